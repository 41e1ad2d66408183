"""What describes a free text: its length, its words and its punctuation."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from xaibook.summaries.table.names import free_name
from xaibook.summaries.table.variables import UNSPACED, Categories, Numbers, list_items

_MOST_TOKENS = 5000
"""Only the commonest are tried, since each one takes a share of the level."""
_MARKS = "?!.,:;\"'()[]-…#@&%$*/"


@dataclass(frozen=True, eq=False)
class Tokens:
    """Which words, marks or items each row holds."""

    column: str
    name: str
    codes: np.ndarray
    """Each row's text, as a column of ``holds``. The last is for rows without one."""
    labels: Sequence[str]
    """What a sentence calls each token."""
    holds: sparse.csr_array
    """A row for each token, which is 1 for the texts that hold it."""


def text_length(texts: Categories, taken: Container[str]) -> Numbers:
    """In characters, which every script has."""
    lengths = np.array([*map(len, texts.labels), np.nan])[texts.codes]
    column = free_name(f"{texts.column} length", taken)
    return Numbers(column, f"{texts.name} length", lengths, "whole", "characters", is_measured=True)


def text_words(texts: Categories, min_support: float) -> Tokens:
    """The words that enough rows have, in lower case. In Chinese or Japanese, the characters."""
    lowered = pc.replace_substring(pc.utf8_lower(_arrow(texts)), "’", "'")
    spaced = pc.replace_substring_regex(lowered, f"([{UNSPACED}])", r" \1 ")
    pieces = pc.utf8_split_whitespace(pc.replace_substring_regex(spaced, r"[^\pL\pM\pN' ]+", " "))
    words = pc.utf8_trim(pc.list_flatten(pieces), "'")
    owners = np.asarray(pc.list_parent_indices(pieces))
    return _tokens(texts, texts.column, words, owners, "the word “{}”", min_support)


def text_punctuation(texts: Categories, taken: Container[str], min_support: float) -> Tokens:
    """The marks that enough rows have."""
    strings = _arrow(texts)
    owners = [np.flatnonzero(np.asarray(pc.match_substring(strings, mark))) for mark in _MARKS]
    marks = pa.array(list(_MARKS)).take(np.repeat(range(len(_MARKS)), list(map(len, owners))))
    column = free_name(f"{texts.column} punctuation", taken)
    return _tokens(texts, column, marks, np.concatenate(owners), "“{}”", min_support)


def set_items(sets: Categories, min_support: float) -> Tokens:
    """The items that enough rows' lists have."""
    lists = pa.array([list_items(text) for text in sets.labels], pa.list_(pa.string()))
    owners = np.asarray(pc.list_parent_indices(lists))
    return _tokens(sets, sets.column, pc.list_flatten(lists), owners, "{}", min_support)


def _arrow(texts: Categories) -> pa.Array:
    return pa.array(texts.labels, pa.large_string())


def _tokens(
    texts: Categories,
    column: str,
    tokens: pa.Array,
    owners: np.ndarray,
    wording: str,
    min_support: float,
) -> Tokens:
    """From every occurrence of a token, and the text that it is in."""
    encoded = tokens.dictionary_encode()
    shape = len(encoded.dictionary), texts.distinct + 1
    places = np.asarray(encoded.indices), owners
    holds = sparse.csr_array((np.ones(len(owners), bool), places), shape)
    codes = np.where(texts.missing, texts.distinct, texts.codes).astype(np.int32)
    support = holds @ np.bincount(codes, minlength=shape[1])
    is_usable = (support >= min_support) & (support < len(codes))
    is_usable &= np.asarray(pc.not_equal(encoded.dictionary, ""))
    commonest = np.argsort(-support, kind="stable")
    kept = commonest[is_usable[commonest]][:_MOST_TOKENS]
    labels = [wording.format(token) for token in encoded.dictionary.take(kept).to_pylist()]
    return Tokens(column, texts.name, codes, labels, holds[kept].astype(float))
