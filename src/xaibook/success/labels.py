"""A log's labels, in the order in which they are shown."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from xaibook.core.table import Column
from xaibook.core.table.cells import Cells, fullmatch
from xaibook.core.table.column import MISSING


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
    notes = [f"The {kind} {odd!r} is counted as {usual!r}." for odd, usual in respelt.items()][:3]
    texts = cells.texts.to_pylist()
    ordered = isinstance(column.data, pd.Series) and column.data.dtype == "category"
    shown = texts if ordered else sorted(texts, key=_natural)
    places = pd.Index(shown, dtype=object).get_indexer(texts)
    return Labels(
        np.array(shown, object), cells.spread(places, -1), (*notes, *_doubts(kind, shown))
    )


def read_ids(column: Column) -> Cells:
    """Episodes or runs. Here ``NA`` and ``#REF!`` are missing."""
    return _whole(column.cells.where(~fullmatch(column.cells.texts, f"NA|{MISSING}")))


def _natural(text: str) -> list[tuple[float, str]]:
    """Sorts s2 before s10."""
    return [(float(digits or -1), rest) for digits, rest in re.findall(r"([0-9]*)([^0-9]*)", text)]


def _doubts(kind: str, labels: list[str]) -> list[str]:
    """Labels that are taken as they stand, though they may be slips."""
    seen: dict[str, str] = {}
    twins = [(first, own) for own in labels if (first := seen.setdefault(own.lower(), own)) != own]
    notes = [f"{a!r} and {b!r} are counted as different {kind}s." for a, b in twins[:3]]
    blanks = filter(re.compile(f"NA|{MISSING}").fullmatch, labels)
    return notes + [f"The {kind} {own!r} is counted as a label, not as missing." for own in blanks]
