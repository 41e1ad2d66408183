"""A log's labels, in the order in which they are shown."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from xaibook.core.table import Column
from xaibook.core.table.cells import Cells, fullmatch
from xaibook.core.table.column import MISSING

_MOST_EXAMPLES = 3
"""How many labels of one kind of slip get a note."""


@dataclass(frozen=True)
class Labels:
    """The distinct labels, and each row's place among them."""

    labels: np.ndarray
    codes: np.ndarray
    """−1 for an empty cell."""
    notes: tuple[str, ...] = ()


def _whole(cells: Cells) -> Cells:
    """With ``1.0`` as ``1``: pandas writes whole numbers so if their column has a gap."""
    if not fullmatch(cells.texts, r"-?[0-9]+(?:\.00?)?").all():
        return cells
    return cells.recoded(pc.replace_substring_regex(cells.texts, r"\.00?$", ""))


def read_labels(column: Column, kind: str) -> Labels:
    """States, actions or tasks. Whatever is not empty is a label, even ``NA``."""
    if column.is_integer:
        integers = [int(text) for text in column.cells.texts.to_pylist()]
        unsigned = max(integers, default=0) >= 2**63
        return Labels(np.array(integers, np.uint64 if unsigned else np.int64), column.cells.codes)
    cells, respelt = _whole(column.cells).respelt()
    notes = [f"The {kind} {odd!r} is counted as {usual!r}." for odd, usual in respelt.items()]
    texts = cells.texts.to_pylist()
    ordered = isinstance(column.data, pd.Series) and column.data.dtype == "category"
    shown = texts if ordered else sorted(texts, key=_natural)
    places = pd.Index(shown, dtype=object).get_indexer(texts)
    notes = notes[:_MOST_EXAMPLES] + _doubts(kind, shown)
    return Labels(np.array(shown, object), cells.spread(places, -1), tuple(notes))


def read_ids(column: Column) -> Cells:
    """Episodes or runs. Here ``NA`` and ``#REF!`` are missing."""
    return _whole(column.cells.where(~fullmatch(column.cells.texts, f"NA|{MISSING}")))


def _natural(text: str) -> list[tuple[float, str]]:
    """Sorts s2 before s10."""
    return [(float(digits or -1), rest) for digits, rest in re.findall(r"([0-9]*)([^0-9]*)", text)]


def _doubts(kind: str, labels: list[str]) -> list[str]:
    """Labels that are taken as they stand, though they may be slips."""
    first_spellings: dict[str, str] = {}
    twins = []
    for label in labels:
        first = first_spellings.setdefault(label.lower(), label)
        if first != label:
            twins.append(f"{first!r} and {label!r} are counted as different {kind}s.")
    blanks = [
        f"The {kind} {label!r} is counted as a label, not as missing."
        for label in filter(re.compile(f"NA|{MISSING}").fullmatch, labels)
    ]
    return twins[:_MOST_EXAMPLES] + blanks
