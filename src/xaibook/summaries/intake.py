"""From a user's table to memberships: how well each word fits each row."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.progress import track
from xaibook.core.table import Column, Table
from xaibook.summaries.discretize import Unusable, discretize, discretize_score, tokens
from xaibook.summaries.lattice import require_feasible
from xaibook.summaries.membership import Attribute, Categorical, Numeric
from xaibook.summaries.vocabulary import Vocabulary

VocabularyLike = Vocabulary | str | PathLike[str] | None
_VERSIONS = {"version", "firmware"}
_CHECK_EVERY = 100


@dataclass(frozen=True)
class Rows:
    """The rows that have a score, in words."""

    vocabulary: Vocabulary
    memberships: np.ndarray
    """A row for each of :attr:`words`, and a column for each row of the table."""
    outcomes: np.ndarray
    """The same for the score's words, from the lowest to the highest."""
    group: str | None
    groups: np.ndarray | None
    skipped: Mapping[str, str]
    missing: Mapping[str, int]
    notes: Sequence[str]

    @cached_property
    def words(self) -> list[tuple[str, str]]:
        """Every column and word, in order."""
        return [(c, word) for c, known in self.vocabulary.columns.items() for word in known.words]

    @property
    def sizes(self) -> list[int]:
        """The number of words for each column."""
        return [len(attribute.words) for attribute in self.vocabulary.columns.values()]

    @property
    def score(self) -> Attribute:
        """The score's words."""
        return next(iter(self.vocabulary.score.values()))

    def conditions(self, cell: Sequence[int]) -> dict[str, str]:
        """A cell of the lattice, as a word for each of its columns."""
        return dict(self.words[word] for word in cell if word >= 0)

    def degrees(self, cell: Sequence[int]) -> np.ndarray:
        """Eq. 1: how far each row meets all of a cell's conditions."""
        chosen = self.memberships[[word for word in cell if word >= 0]]
        degrees: np.ndarray = chosen.min(axis=0, initial=1)
        return degrees


def read_rows(
    table: Table,
    score: str,
    vocabulary: VocabularyLike = None,
    *,
    depth: int | None = None,
    high_is_bad: bool = False,
    group: str | None = None,
    ignore: Sequence[str] = (),
) -> Rows:
    """Infer what ``vocabulary`` does not give, and measure the memberships."""
    if vocabulary is not None and not isinstance(vocabulary, Vocabulary):
        vocabulary = Vocabulary.load(vocabulary)
    score, group = table[score].name, None if group is None else table[group].name
    if group == score:
        raise InputError(f"{score} cannot be both the score and the group.")
    unused = {score, group, *_named(table, ignore)}

    words, scores = _score(table, score, vocabulary, high_is_bad)
    scored = ~np.isnan(scores)
    missing, notes = {score: int((~scored).sum())}, list(table.notes)
    table = table.take(np.flatnonzero(scored)) if missing[score] else table
    columns, skipped = _columns(table, vocabulary, unused, depth)
    require_feasible([len(known.words) for known, _ in columns.values()], depth, len(table))

    memberships = []
    for column, (attribute, values) in columns.items():
        memberships.append(attribute.memberships(values))
        unknown = pd.isna(attribute.known(values) if isinstance(attribute, Numeric) else values)
        missing[column] = int(unknown.sum())
        notes += _remarks(table, column, attribute, values, ~unknown & ~memberships[-1].any(axis=0))
    groups = None
    if group is not None:
        labels = table[group].labels()
        groups, missing[group] = pd.factorize(labels.str.lower().fillna(""))[0], labels.isna().sum()
    return Rows(
        Vocabulary({column: known for column, (known, _) in columns.items()}, {score: words}),
        np.concatenate(memberships),
        words.memberships(scores[scored]),
        group,
        groups,
        skipped,
        {column: int(count) for column, count in missing.items() if count},
        notes,
    )


def _named(table: Table, texts: Sequence[str]) -> list[str]:
    """Each text is one column, or several with commas between."""
    texts = [texts] if isinstance(texts, str) else texts
    names = (name for text in texts for name in ([text] if text in table else text.split(",")))
    return [table[name.strip()].name for name in names if name.strip()]


def _score(
    table: Table, score: str, vocabulary: Vocabulary | None, high_is_bad: bool
) -> tuple[Numeric, np.ndarray]:
    given = {table[c].name: words for c, words in (vocabulary.score if vocabulary else {}).items()}
    words, scores = given.get(score), table[score].numbers()
    if isinstance(words, Categorical):
        raise InputError(f"The vocabulary must give the score {score} `words`, not `categories`.")
    scores = words.known(scores) if words else scores
    known = scores[~np.isnan(scores)]
    if not len(known) or known.min() == known.max():
        state = f"is {known[0]:g} in every row" if len(known) else "is empty"
        raise InputError(
            f"{table.name}: {score} {state}. A constant score has no failures to explain."
        )
    words = words or discretize_score(score, known, high_is_bad)
    return replace(words, words=dict(sorted(words.words.items(), key=lambda w: w[1]))), scores


def _columns(
    table: Table, vocabulary: Vocabulary | None, unused: set[str | None], depth: int | None
) -> tuple[dict[str, tuple[Attribute, pd.Series]], dict[str, str]]:
    """Each usable column's words and values, and the reason why each other one was skipped."""
    given = {table[c].name: w for c, w in (vocabulary.columns if vocabulary else {}).items()}
    columns: dict[str, tuple[Attribute, pd.Series]] = {}
    skipped = {}
    listed = [*given, *(column for column in table if column not in given)]
    for column in track([column for column in listed if column not in unused], "Reading columns"):
        if vocabulary and column not in given:
            skipped[column] = "not in the vocabulary"
            continue
        try:
            columns[column] = _words_and_values(table[column], given.get(column))
        except Unusable as reason:
            skipped[column] = str(reason)
        if len(columns) % _CHECK_EVERY == _CHECK_EVERY - 1:  # Refuse a vast table early.
            require_feasible([len(own.words) for own, _ in columns.values()], depth, len(table))
    names = Counter(attribute.name for attribute, _ in columns.values())
    for column, (attribute, values) in columns.items():
        if names[attribute.name] > 1 and column not in given:  # As size_px and size_m would be.
            columns[column] = replace(attribute, name=column), values
    if not columns:
        reasons = "; ".join(f"{column} is {reason}" for column, reason in skipped.items())
        raise InputError(
            f"{table.name} has no column to describe the rows by. {reasons or 'Add one'}."
        )
    return columns, skipped


def _words_and_values(column: Column, given: Attribute | None) -> tuple[Attribute, pd.Series]:
    if isinstance(given, Numeric):
        return given, pd.Series(column.numbers())
    try:
        values = column.labels() if _VERSIONS & {*tokens(column.name)} else column.values()
    except InputError:
        if given is None and not _is_id(column):
            raise
        values = column.labels()
    attribute = given or discretize(column.name, values)
    if isinstance(attribute, Categorical) and values.dtype == float:
        values = values.map("{:.15g}".format, na_action="ignore")
    return attribute, values


def _is_id(column: Column) -> bool:
    """Whether its name alone makes a column an id, so that a letter among its digits is no slip."""
    try:
        discretize(column.name, pd.Series(column.cells.codes * 2.0))
    except Unusable:
        return True
    return False


def _remarks(
    table: Table, column: str, attribute: Attribute, values: pd.Series, unmatched: np.ndarray
) -> list[str]:
    """What the reader should know of how one column's values met its words."""
    remarks = []
    if unmatched.any():
        example = values[unmatched].iloc[0]
        shown = repr(example) if isinstance(example, str) else f"{example:g}"
        if unmatched.sum() == values.notna().sum():
            raise InputError(
                f"{table.name}: no word of the vocabulary fits any value of {column}, such as "
                f"{shown}. Check its units and its spelling."
            )
        remarks.append(f"No word fits {unmatched.sum():,} values of {column}, such as {shown}.")
    if (
        isinstance(attribute, Numeric)
        and attribute.missing
        and values.isin(attribute.missing).any()
    ):
        listed = " and ".join(f"{number:g}" for number in attribute.missing)
        remarks.append(f"In {column}, {listed} is taken to mean missing.")
    return remarks
