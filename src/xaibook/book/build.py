"""``xaibook build``: run the notebooks that have changed, then render."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xaibook.book import fingerprint, notebook, stamps
from xaibook.book.contents import notebooks, pages, read_contents
from xaibook.book.kernels import MOST_WORKERS, worth_forking
from xaibook.book.render import PROSE_FOLDERS, render
from xaibook.book.runtime import installed_files
from xaibook.book.site import require_site
from xaibook.core.datasets import data_folder
from xaibook.core.errors import InputError, RunError
from xaibook.core.progress import progress, track
from xaibook.core.workers import local_pool
from xaibook.subjects.sources import DATASETS


@dataclass(frozen=True)
class _Job:
    """A notebook to run."""

    name: Path
    source: Path
    target: Path
    parameters: dict[str, Any]
    fingerprint: str


def _plan(project: Path, names: Sequence[Path], executed: Path, profile: str) -> list[_Job]:
    surroundings = fingerprint.surroundings(project)
    jobs = []
    for name in names:
        source = project / name
        parameters = notebook.parameters(source, profile)
        neighbours = fingerprint.files_under(source.parent)
        files = [source, *(path for path in neighbours if path.suffix != ".ipynb")]
        digest = fingerprint.digest(surroundings, fingerprint.contents(files), parameters)
        jobs.append(_Job(name, source, executed / name, parameters, digest))
    return jobs


def _run(job: _Job, fork: bool) -> float:
    """Returns the seconds that it took."""
    start = time.monotonic()
    stamps.write(job.target)  # If the run fails, an edit to the last copy is still noticed.
    notebook.execute(job.source, job.target, job.parameters, fork=fork)
    stamps.write(job.target, job.fingerprint)
    return time.monotonic() - start


def _interleave_chapters(jobs: Iterable[_Job]) -> list[_Job]:
    """Every chapter's first page, then every second: two of one would compile the same code."""
    seen: Counter[Path] = Counter()
    numbered = []
    for job in jobs:
        seen[job.name.parent] += 1
        numbered.append((seen[job.name.parent], job))
    return [job for _, job in sorted(numbered, key=lambda pair: pair[0])]


def _run_all(jobs: Sequence[_Job], report: Callable[[str], object]) -> None:
    """A notebook that fails does not stop the others. All the failures are raised at the end."""
    workers = min(os.cpu_count() or 1, MOST_WORKERS)
    fork = worth_forking(len(jobs), workers)
    failures = []
    with local_pool(workers) as pool:
        running = {pool.submit(_run, job, fork): job for job in _interleave_chapters(jobs)}
        for count, future in enumerate(track(as_completed(running), "Notebooks", len(jobs)), 1):
            try:
                outcome = f"{future.result():.0f} s"
            except (InputError, RunError) as error:
                failures.append(error)
                outcome = "failed"
            report(f"[{count}/{len(jobs)}] {running[future].name.as_posix()}: {outcome}")
    if failures:
        kind = InputError if all(isinstance(error, InputError) for error in failures) else RunError
        raise kind("\n\n".join(map(str, failures)))


@progress("Building")
def build(
    project: Path,
    out: Path,
    chapters: Sequence[str] = (),
    profile: str = "book",
    report: Callable[[str], object] = print,
) -> Path:
    """Build the book, or some chapters of it, under ``out``. Returns its first page."""
    html = out / "html"
    executed = out / "executed"
    contents = read_contents(project, chapters)
    require_site(html, pages(contents))
    jobs = _plan(project, notebooks(contents), executed, profile)
    stale = [job for job in jobs if not stamps.is_current(job.target, job.fingerprint)]
    for job in stale:
        stamps.require_our_copy(job.target)

    present = ", ".join(dataset.name for dataset in DATASETS if dataset.files())
    report(f"Data in {data_folder()}: {present or 'none, so the pages use built-in stand-ins'}")
    unchanged = len(jobs) - len(stale)
    report(f"Notebooks: {len(stale)} to run, {unchanged} unchanged ({profile} profile)")
    _run_all(stale, report)

    prose = [project / "_config.yml", *installed_files()]
    for folder in PROSE_FOLDERS:
        prose += fingerprint.files_under(project / folder)
    of_notebooks = [job.fingerprint for job in jobs]
    of_book = fingerprint.digest(of_notebooks, contents, fingerprint.contents(prose))
    if stamps.is_current(html, of_book) and (html / "index.html").exists():
        report("Pages: unchanged")
    else:
        report("Pages: rendering")
        stamps.remove(html)
        render(project, contents, executed, html)
        stamps.write(html, of_book)
    return html / "index.html"
