"""Finding the table in a grid of text: its header, and which rows and columns hold data."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from xaibook.core.errors import InputError
from xaibook.core.table.cells import Cells
from xaibook.core.table.column import TableSource
from xaibook.core.table.numbers import decimal_mark
from xaibook.core.table.table import Table
from xaibook.core.table.totals import added_rows
from xaibook.core.text import as_text, matching

HEADER_WITHIN = 100
_MOST_LISTED = 10
Rows = Sequence[Sequence[str]]


class Header(NamedTuple):
    """The row that is likeliest to be a table's header."""

    row: int
    found: int
    """How many of the wanted columns it names."""
    names: int
    """How many of its cells have a letter in them."""

    @property
    def fit(self) -> tuple[int, int]:
        """Of two headers, the one with the greater fit is the likelier."""
        return self.found, self.names


def find_header(rows: Rows, wanted: Sequence[str]) -> Header:
    """The row with the best fit. Of equals, it is the first with something right under it."""
    top = [{cell.strip() for cell in row} - {""} for row in rows[: HEADER_WITHIN + 1]]
    candidates = []
    for row, cells in enumerate(top):
        names = [cell for cell in cells if re.search(r"[^\W\d]", cell)]
        found = 0
        if len(cells) > 1:  # A lone cell may be a title.
            found = sum(bool(matching(name, names)) for name in wanted)
        candidates.append(Header(row, found, len(names)))

    def rank(header: Header) -> tuple[tuple[int, int], bool]:
        below = header.row + 1
        return header.fit, below < len(top) and bool(top[below])

    return max(candidates, key=rank, default=Header(0, 0, 0))


def assemble(
    name: str,
    header: Sequence[str],
    columns: Sequence[pa.Array],
    places: pd.Index,
    separator: str = ",",
    widths: np.ndarray | None = None,
) -> Table:
    """The table in the cells under a header. ``widths`` counts each line's own cells."""
    names = [as_text(cell) for cell in header] + [""] * (len(columns) - len(header))
    cells = [Cells.of(column) for column in columns]
    filled = np.zeros(len(places), bool)
    repeats = np.ones(len(places), bool)  # The rows that repeat the header.
    for label, column in zip(names, cells, strict=True):
        filled |= column.codes >= 0
        if label and repeats.any():
            repeats &= column.spread(np.asarray(column.texts) == label, False)
    rows = np.flatnonzero(filled & ~repeats)
    if not len(rows):
        raise InputError(f"{name} needs a header row, and rows of data under it.")
    if len(rows) < len(places):
        cells = [column.take(rows) for column in cells]

    added = added_rows([column for column in cells if len(column.texts)])
    notes: tuple[str, ...] = ()
    if added.any():
        notes = (_left_out(places[rows[added]]),)
        rows = rows[~added]
        cells = [column.take(np.flatnonzero(~added)) for column in cells]
    source = TableSource(
        name, places[rows], decimal_mark([column.texts for column in cells], separator)
    )

    if widths is not None:
        last_named = max(number for number, label in enumerate(names, start=1) if label)
        ragged = widths[rows] < last_named
        for column in cells[len(header) :]:
            ragged |= column.codes >= 0
        if ragged.any():
            row = int(ragged.argmax())
            raise source.error(
                row,
                f"{widths[rows[row]]} cells, where the header has {len(header)}. "
                "Mend or delete that line.",
            )
    named = (
        (label or f"Unnamed: {number}", column)
        for number, (label, column) in enumerate(zip(names, cells, strict=True))
        if label or len(column.texts)
    )
    return Table(source, named, notes)


def _left_out(places: pd.Index) -> str:
    listed = ", ".join(map(str, places[:_MOST_LISTED]))
    if len(places) > _MOST_LISTED:
        listed += "…"
    return f"Left out as units, a total or a footnote: {places.name} {listed}."
