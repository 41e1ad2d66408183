"""The rows of each finding, as a CSV file."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from xaibook.core.table import Table
from xaibook.summaries.slices.analysis import Analysis
from xaibook.summaries.slices.conditions import narrowed

_FORMULA = r"^(?![-+]?[0-9.,]+(?:[eE][-+]?[0-9]+)?%?$|-$)(?=[-=+@\t\r])"


def rows_as_csv(parts: Sequence[tuple[str, Table, Analysis]]) -> str:
    """Each part has a prefix for its findings' numbers. A row is listed for each that has it.

    A text that a spreadsheet would take for a formula gets an apostrophe before it.
    """
    frames = []
    for prefix, table, analysis in parts:
        added = [
            _free(name, table) for name in ("finding", str(table.source.places.names[0]), "fails")
        ]
        frames.append(pd.DataFrame(columns=[*added, *table]))
        for rank, found in enumerate(analysis.found, start=1):
            part = narrowed(analysis.whole, found.conditions)
            if len(rows := part.rows[part.weights >= 0.5]):
                taken = table.take(analysis.places[rows])
                fails = np.where(analysis.failing[rows] >= 0.5, "yes", "no")
                lead = f"{prefix}{rank}", list(map(str, taken.source.places)), fails
                columns = dict(zip(added, lead, strict=True)) | {c: taken[c].texts() for c in taken}
                frames.append(pd.DataFrame(columns, dtype=object))
    whole = pd.concat(frames).replace(_FORMULA, "'", regex=True)
    whole.columns = pd.Series(whole.columns, dtype=object).replace(_FORMULA, "'", regex=True)
    return str(whole.to_csv(index=False, lineterminator="\n"))


def _free(name: str, table: Table) -> str:
    return _free(f"{name}_", table) if name in set(table) else name
