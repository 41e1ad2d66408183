"""The results of the long studies, and the note that marks them as stored."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from helpers.page import aside
from xaibook.core.errors import InputError
from xaibook.core.results import read_provenance, rerun_units, stored_file, stored_units


def _units(study: str, prefix: str) -> list[str]:
    units = [unit for unit in stored_units(study) if unit.startswith(prefix)]
    if not units:
        raise InputError(
            f"{study} has no stored {prefix} results. Run `xaibook reproduce {study}`."
        )
    return units


def read_study(study: str, file: str, prefix: str = "") -> pd.DataFrame:
    """One table from each unit whose name starts with ``prefix``, with a ``unit`` column."""
    tables = {unit: pd.read_csv(stored_file(study, unit, file)) for unit in _units(study, prefix)}
    return pd.concat(tables, names=["unit"]).reset_index("unit").reset_index(drop=True)


def _cost(records: Sequence[Mapping[str, Any]]) -> str:
    """The processor time, if every unit has it. Wall time depends on what else was running.

    >>> _cost([{"cpu_seconds": 100}, {"cpu_seconds": 80}])
    ', in 3 minutes of one core'
    >>> _cost([{"cpu_seconds": 100}, {"seconds": 900}])
    ''
    """
    if not all("cpu_seconds" in record for record in records):
        return ""
    seconds = sum(record["cpu_seconds"] for record in records)
    time = f"{seconds / 60:.0f} minutes" if seconds >= 120 else f"{seconds:.0f} seconds"
    return f", in {time} of one core"


def stored_note(study: str, prefix: str = "", data: str = "") -> None:
    """Say that what follows was not computed by this page, and how to compute it again."""
    folders = stored_units(study)
    units = _units(study, prefix)
    rerun = [unit for unit in units if unit in rerun_units(study)]
    if rerun:
        rest = "" if rerun == units else " The others are the book's."
        folder = folders[rerun[0]].parent
        aside("Your result", f"{len(rerun)} of these {len(units)} runs are from `{folder}`.{rest}")
        return
    records = [read_provenance(folders[unit]) for unit in units]
    on_data = f" on {data}" if data else ""
    aside(
        "Stored result",
        f"Computed beforehand{on_data}{_cost(records)}. "
        f"To repeat it: `{records[0]['command']} --out my-results`",
    )
