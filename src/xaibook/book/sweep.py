"""``xaibook sweep``: one notebook run with several values of its parameters, and their results."""

import itertools
import json
import math
import os
from collections.abc import Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from xaibook.book import notebook, stamps
from xaibook.book.kernels import MOST_WORKERS, worth_forking
from xaibook.book.results import results_of
from xaibook.core.errors import InputError, RunError
from xaibook.core.outputs import require_outputs
from xaibook.core.progress import progress, track
from xaibook.core.report.sections import Section, as_plain_text
from xaibook.core.workers import local_pool

MOST_RUNS = 1000


@dataclass(frozen=True)
class Job:
    """A notebook, the values to inject, and the place for its executed copy."""

    source: Path
    parameters: dict[str, Any]
    target: Path


@dataclass(frozen=True)
class Run:
    """What a job recorded, or else why it failed."""

    job: Job
    results: dict[str, Any] = field(default_factory=dict)
    error: str = ""

    def document(self) -> dict[str, Any]:
        every_parameter = notebook.defaults(self.job.source) | self.job.parameters
        outcome = {"error": self.error} if self.error else {"notebook": str(self.job.target)}
        return {"parameters": every_parameter, "results": self.results, **outcome}


def _split(name: str, text: str) -> list[str]:
    """The values in ``0.1,0.4``, or for a parameter that is a list, in ``[1,2],[3,4]``."""
    if not text.lstrip().startswith(("[", "{")):
        return [value.strip() for value in text.split(",")]
    try:
        return [json.dumps(value) for value in json.loads(f"[{text}]")]
    except ValueError as error:
        raise InputError(
            f"--vary {name} needs JSON with commas between, as [1,2],[3,4]."
        ) from error


def plan(
    source: Path,
    profile: str,
    fixed: Sequence[tuple[str, str]],
    varied: Sequence[tuple[str, str]],
    out: Path,
) -> list[Job]:
    """A job for each combination of the ``varied`` values. All are checked before any runs."""
    names = [name for name, _ in (*fixed, *varied)]
    for name, _ in varied:
        if names.count(name) > 1:
            raise InputError(f"{name} is given twice. Give all its values to one --vary.")
    choices = [[(name, value) for value in _split(name, text)] for name, text in varied]
    count = math.prod(map(len, choices))
    if count > MOST_RUNS:
        raise InputError(f"That is {count:,} runs. The limit is {MOST_RUNS:,}.")
    jobs = []
    for number, chosen in enumerate(itertools.product(*choices), start=1):
        values = notebook.parameters(source, profile, [*fixed, *chosen])
        jobs.append(Job(source, values, out / f"{source.stem}-{number}.ipynb"))
    require_outputs([job.target for job in jobs], [source])
    for job in jobs:
        stamps.require_our_copy(job.target)
    return jobs


def _run(job: Job, fork: bool) -> Run:
    try:
        notebook.execute(job.source, job.target, job.parameters, strict=False, fork=fork)
    except (InputError, RunError) as error:
        return Run(job, error=str(error))
    stamps.write(job.target)
    return Run(job, results_of(notebook.read(job.target)))


@progress("Sweeping")
def run_jobs(jobs: Sequence[Job], workers: int | None = None) -> list[Run]:
    """Run them in parallel. One that fails does not stop the others."""
    workers = min(workers or min(os.cpu_count() or 1, MOST_WORKERS), len(jobs))
    fork = worth_forking(len(jobs), workers)
    with local_pool(workers) as pool:
        futures = [pool.submit(_run, job, fork) for job in jobs]
        for future in track(as_completed(futures), "Runs", len(jobs)):
            future.result()
        return [future.result() for future in futures]


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:.4g}"
    return "-" if value is None else str(value)


def as_table(runs: Sequence[Run], varied: Sequence[str]) -> str:
    """A row for each run: the parameters that vary, then the results."""
    results = list(dict.fromkeys(name for run in runs for name in run.results))
    rows = [[*varied, *results]]
    for run in runs:
        values = [run.job.parameters[name] for name in varied]
        rows.append([_cell(value) for value in (*values, *map(run.results.get, results))])
    remark = f"The executed copies are in {runs[0].job.target.parent}."
    if not results and not any(run.error for run in runs):
        remark += " The notebook records no results: call helpers.record(name=value) in a cell."
    return as_plain_text([Section(rows=rows), Section(remark)])
