"""Reading the stored results of studies. ``docs/formats.md`` describes the layout."""

import json
import os
from pathlib import Path
from typing import Any

from xaibook.core.errors import InputError
from xaibook.core.files import project_folder

FORMAT = 1
PROVENANCE = "provenance.json"
RERUNS_VARIABLE = "XAIBOOK_RESULTS"


def results_folder() -> Path:
    """The results that come with the book."""
    return project_folder() / "results"


def _units_in(results: Path, study: str) -> dict[str, Path]:
    records = (results / study).glob(f"[!.]*/{PROVENANCE}")
    return {record.parent.name: record.parent for record in sorted(records)}


def reruns_folder() -> Path | None:
    """The folder of the user's own results that the pages should read, if they have named one."""
    if not os.environ.get(RERUNS_VARIABLE):
        return None
    folder = Path(os.environ[RERUNS_VARIABLE]).resolve()
    if not any(folder.glob(f"*/*/{PROVENANCE}")):
        raise InputError(
            f"{folder} holds no study's results. Name the folder that you gave to "
            "`xaibook reproduce` as --out."
        )
    return folder


def rerun_units(study: str) -> dict[str, Path]:
    """The units of a study that the user has computed again."""
    folder = reruns_folder()
    return _units_in(folder, study) if folder else {}


def stored_units(study: str, results: Path | None = None) -> dict[str, Path]:
    """The folder of each finished unit of a study, by name.

    Unless ``results`` is given they are the book's, with any of the user's reruns in their place.
    """
    if results:
        return _units_in(results, study)
    return dict(sorted((_units_in(results_folder(), study) | rerun_units(study)).items()))


def stored_file(study: str, unit: str, name: str) -> Path:
    """One file of a unit: the user's rerun of it, or else the book's."""
    path = rerun_units(study).get(unit, results_folder() / study / unit) / name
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
