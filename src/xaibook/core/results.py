"""Reading the stored results of studies. ``docs/formats.md`` describes the layout."""

import json
from pathlib import Path
from typing import Any

from xaibook.core.errors import InputError
from xaibook.core.files import project_folder

FORMAT = 1
PROVENANCE = "provenance.json"


def results_folder() -> Path:
    """The results that come with the book."""
    return project_folder() / "results"


def stored_units(study: str, results: Path | None = None) -> dict[str, Path]:
    """The folder of each finished unit of a study, by name."""
    records = ((results or results_folder()) / study).glob(f"[!.]*/{PROVENANCE}")
    return {record.parent.name: record.parent for record in sorted(records)}


def stored_file(study: str, unit: str, name: str) -> Path:
    """One file of a result that comes with the book."""
    path = results_folder() / study / unit / name
    if not path.is_file():
        raise InputError(f"{path} is missing. Run `xaibook reproduce {study}` to make it.")
    return path


def read_provenance(unit: Path) -> dict[str, Any]:
    """How a unit was made: command, parameters, commit, versions, hardware and checksums."""
    path = unit / PROVENANCE
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
        newer = record["format"] > FORMAT
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged. Delete {unit} and run its study again.") from error
    if newer:
        raise InputError(f"{path} has format {record['format']}. Upgrade xaibook to read it.")
    return record
