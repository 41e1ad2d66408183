"""Run a study's independent units on any executor, storing each as it finishes."""

import hashlib
import json
import os
import platform
import shlex
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor, as_completed
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from xaibook.core.errors import InputError, RunError, unknown
from xaibook.core.files import checksum
from xaibook.core.outputs import atomic, require_writable_folder, unchanged_files
from xaibook.core.parameters import parse_overrides
from xaibook.core.progress import progress, track
from xaibook.core.provenance import code_checksum, commit, environment
from xaibook.core.results import FORMAT, PROVENANCE, read_provenance, stored_units
from xaibook.core.workers import use_one_thread

Files = dict[str, bytes]
_ONE_AT_A_TIME = threading.Lock()
"""Units in one process would share torch's random numbers, and their results would vary."""


@dataclass(frozen=True)
class Study:
    """A set of units that can run in any order, anywhere."""

    name: str
    description: str
    compute: Callable[..., Files]
    """Takes the settings and one unit's own parameters, and returns that unit's files.

    It is a module-level function and writes nothing, so a worker needs no shared disk.
    """
    units: Mapping[str, Mapping[str, Any]]
    """What sets each unit apart, such as its seed, by the unit's name."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Parameters common to all units. The user can change these."""
    inputs: Callable[[Mapping[str, Any]], dict[str, str]] | None = None
    """Checksums of the data and models that a unit with these parameters reads."""


def as_csv(table: pd.DataFrame) -> bytes:
    """A table in the form that studies store."""
    text: str = table.to_csv(index=False, float_format="%.6g", lineterminator="\n")
    return text.encode()


def _require_alike(study: Study, plan: Mapping[str, Any], code: str) -> None:
    """A worker has its own copies of the library and the data, and they must be the client's."""
    worker = f"The worker on {platform.node()}"
    if code != code_checksum():
        raise InputError(f"{worker} has another version of xaibook. Install this one there.")
    try:
        found = study.inputs(plan["parameters"]) if study.inputs else {}
    except InputError as error:
        raise InputError(f"{worker} lacks an input. {error}") from error
    for name, digest in plan["inputs"].items():
        if found.get(name) != digest:
            raise InputError(f"{worker} has another copy of {name}. Give it the one used here.")


def _cpu_seconds() -> float:
    """The processor time of this process, and of those that it started and waited for."""
    used = os.times()
    return used.user + used.system + used.children_user + used.children_system


def _work(study: Study, plan: Mapping[str, Any], code: str) -> tuple[Files, dict[str, Any]]:
    with _ONE_AT_A_TIME:
        use_one_thread()
        _require_alike(study, plan, code)
        start = time.monotonic()
        used = _cpu_seconds()
        files = study.compute(**plan["parameters"])
        return files, environment() | {
            "seconds": round(time.monotonic() - start, 1),
            "cpu_seconds": round(_cpu_seconds() - used, 1),
        }


def _our_files(unit: Path) -> set[str]:
    """A unit's provenance is its manifest."""
    if not (unit / PROVENANCE).is_file():
        return set()
    return {PROVENANCE, *unchanged_files(unit, read_provenance(unit)["files"])}


def _make_way(unit: Path, report: Callable[[str], object]) -> None:
    """Before a unit is computed again, set aside each of its files that someone has changed."""
    if not (unit / PROVENANCE).is_file():
        if unit.is_file() or any(unit.glob("*")):
            raise InputError(
                f"{unit} is not a stored unit, and would be replaced. Choose another --out."
            )
        return
    ours = _our_files(unit)
    for file in sorted(unit.iterdir()):
        if file.name in read_provenance(unit)["files"] and file.name not in ours:
            aside = file
            while aside.exists():
                aside = aside.with_stem(f"{aside.stem}.changed")
            file.rename(aside)
            report(f"{file} has changed, and is kept as {aside.name}")


def _store(folder: Path, files: Files, record: dict[str, Any]) -> None:
    record = record | {
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "files": {name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
    }
    with atomic(folder, _our_files) as draft:
        draft.mkdir()
        for name, content in files.items():
            (draft / name).write_bytes(content)
        (draft / PROVENANCE).write_bytes(json.dumps(record, indent=2).encode() + b"\n")


def is_whole(unit: Path) -> bool:
    """Whether a stored unit's files are all there, as they were written."""
    return all(
        (unit / name).is_file() and checksum(unit / name) == digest
        for name, digest in read_provenance(unit)["files"].items()
    )


def _through_json(values: dict[str, Any]) -> dict[str, Any]:
    """The values as they will read back from a provenance file, with lists for tuples."""
    return dict(json.loads(json.dumps(values)))


def _plan(study: Study, unit: str, settings: dict[str, Any]) -> dict[str, Any]:
    """What decides a unit's result."""
    parameters = {**settings, **study.units[unit]}
    inputs = study.inputs(parameters) if study.inputs else {}
    return _through_json({"parameters": parameters, "inputs": inputs})


def _refuse_mixing(unit: Path, expected: Mapping[str, Mapping[str, Any]]) -> None:
    record = read_provenance(unit)
    for part, values in expected.items():
        for name, value in values.items():
            if (stored := record[part].get(name)) != value:
                raise InputError(
                    f"{unit} was computed with {name} = {stored}, and this run has {value}. "
                    f"Results are never mixed: choose another --out, or delete {unit.parent}."
                )


@progress("Running the study")
def run_study(
    study: Study,
    results: Path,
    executor: Executor,
    overrides: Sequence[tuple[str, str]] = (),
    only: Sequence[str] = (),
    report: Callable[[str], object] = print,
) -> list[str]:
    """Compute the units that ``results`` lacks, and return their names.

    ``executor`` is anything with the interface of ``concurrent.futures``. Only this process
    writes, a whole unit at a time, so an interrupted run loses just the units in progress.
    """
    settings = {**study.settings, **parse_overrides(overrides, study.settings)}
    for unit in only:
        if unit not in study.units:
            raise unknown(f"unit of {study.name} called", unit, study.units)
    plans = {unit: _plan(study, unit, settings) for unit in only or study.units}
    stored = stored_units(study.name, results)
    for unit, folder in stored.items():
        _refuse_mixing(folder, plans.get(unit) or _through_json({"parameters": settings}))
    waiting = [unit for unit in plans if unit not in stored or not is_whole(stored[unit])]
    report(f"{study.name}: {len(plans) - len(waiting)} of {len(plans)} units already done")

    if waiting:
        require_writable_folder(results / study.name)
    for unit in waiting:
        _make_way(results / study.name / unit, report)
    flags = [word for pair in overrides for word in ("-p", *pair)]
    origin = {
        "command": shlex.join(["xaibook", "reproduce", study.name, *flags]),
        "commit": commit(),
    }
    code = code_checksum()
    futures = {executor.submit(_work, study, plans[unit], code): unit for unit in waiting}
    failures: dict[str, BaseException] = {}
    for count, future in enumerate(track(as_completed(futures), study.name, len(futures)), start=1):
        unit = futures[future]
        if future.cancelled():
            raise RunError("The workers were lost. Finished units are stored; run again to resume.")
        error = future.exception()
        if isinstance(error, BrokenExecutor):
            raise error
        if error:
            failures[unit] = error
            report(f"[{count}/{len(futures)}] {unit} failed")
            continue
        files, worker = future.result()
        record = {"format": FORMAT, "study": study.name, "unit": unit, **origin, **plans[unit]}
        _store(results / study.name / unit, files, record | worker)
        report(f"[{count}/{len(futures)}] {unit} done in {worker['seconds']:.0f} s")
    if failures:
        _raise_failures(failures)
    return waiting


def _raise_failures(failures: Mapping[str, BaseException]) -> None:
    first = next(iter(failures.values()))
    if isinstance(first, InputError | ModuleNotFoundError):
        raise first
    causes = "; ".join(f"{unit} ({error!r})" for unit, error in failures.items())
    raise RunError(f"Failed: {causes}. The other units are stored; run again to resume.") from first
