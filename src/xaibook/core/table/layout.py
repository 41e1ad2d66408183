"""Finding the table in a grid of text: its header, and which rows and columns hold data."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from xaibook.core.errors import InputError
from xaibook.core.table.cells import Cells
from xaibook.core.table.column import Source
from xaibook.core.table.numbers import decimal_mark
from xaibook.core.table.table import Table
from xaibook.core.table.totals import added_rows
from xaibook.core.text import as_text, matching

HEADER_WITHIN = 100
Rows = Sequence[Sequence[str]]


def find_header(rows: Rows, wanted: Sequence[str]) -> tuple[tuple[int, int], int]:
    """How well the likeliest header fits, and its row.

    It names the most of the ``wanted`` columns, and then has the most cells with a letter in them.
    """
    top = [{cell.strip() for cell in row} - {""} for row in rows[: HEADER_WITHIN + 1]]

    def fit(place: int) -> tuple[int, int, bool, int]:
        names = [cell for cell in top[place] if re.search(r"[^\W\d]", cell)]
        found = sum(bool(matching(name, names)) for name in wanted) * (len(top[place]) > 1)
        return found, len(names), any(top[place + 1 : place + 2]), -place

    found, names, _, place = max(map(fit, range(len(top))), default=(0, 0, False, 0))
    return (found, names), -place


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
    kept, repeats = np.zeros(len(places), bool), np.ones(len(places), bool)
    for label, own in zip(names, cells, strict=True):
        kept |= own.codes >= 0
        if label and repeats.any():
            repeats &= own.spread(np.asarray(own.texts) == label, False)
    rows = np.flatnonzero(kept & ~repeats)
    if not len(rows):
        raise InputError(f"{name} needs a header row, and rows of data under it.")
    if len(rows) < len(places):
        cells = [own.take(rows) for own in cells]

    added = added_rows([own for own in cells if len(own.texts)])
    left_out = ", ".join(map(str, places[rows[added]][:10])) + ("…" if added.sum() > 10 else "")
    if added.any():
        rows, cells = rows[~added], [own.take(np.flatnonzero(~added)) for own in cells]
    source = Source(name, places[rows], decimal_mark([own.texts for own in cells], separator))

    if widths is not None:
        ragged = widths[rows] < max(place for place, label in enumerate(names, 1) if label)
        for own in cells[len(header) :]:
            ragged |= own.codes >= 0
        if ragged.any():
            row = int(ragged.argmax())
            raise source.error(
                row,
                f"{widths[rows[row]]} cells, where the header has {len(header)}. "
                "Mend or delete that line.",
            )
    named = (
        (label or f"Unnamed: {place}", own)
        for place, (label, own) in enumerate(zip(names, cells, strict=True))
        if label or len(own.texts)
    )
    notes = (
        (f"Left out as units, a total or a footnote: {places.name} {left_out}.",)
        if left_out
        else ()
    )
    return Table(source, named, notes)
