"""The rows of each finding, as a CSV file."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from xaibook.core.spreadsheets import FORMULA_START
from xaibook.core.table import Table
from xaibook.summaries.slices.findings import Finding
from xaibook.summaries.table.names import free_name


def rows_as_csv(parts: Sequence[tuple[str, Table, Sequence[Finding]]]) -> str:
    """Each part has a prefix for its findings' numbers. A row is listed for each that has it.

    The cells are the user's own, but a text that a spreadsheet would take for a formula gets an
    apostrophe before it.
    """
    frames = []
    for prefix, table, findings in parts:
        added = ("finding", str(table.source.places.names[0]), "fails")
        number, place, fails = (free_name(name, set(table)) for name in added)
        frames.append(pd.DataFrame(columns=[number, place, fails, *table]))
        for rank, finding in enumerate(findings, start=1):
            if not len(finding.rows):
                continue
            taken = table.take(finding.rows)
            columns = {
                number: f"{prefix}{rank}",
                place: list(map(str, taken.source.places)),
                fails: np.where(finding.details.failing, "yes", "no"),
                **{column: taken[column].as_written() for column in taken},
            }
            frames.append(pd.DataFrame(columns, dtype=object))
    whole = pd.concat(frames).replace(FORMULA_START, "'", regex=True)
    whole.columns = pd.Series(whole.columns, dtype=object).replace(FORMULA_START, "'", regex=True)
    return str(whole.to_csv(index=False, lineterminator="\n"))
