"""``xaibook build``: run the notebooks that have changed, then render."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import as_completed
from pathlib import Path
from typing import Any

from xaibook.book import fingerprint, notebook
from xaibook.book.contents import notebooks, read_contents
from xaibook.book.kernels import worth_forking
from xaibook.book.render import render
from xaibook.core.datasets import data_folder
from xaibook.core.errors import InputError, RunError
from xaibook.core.outputs import write_text
from xaibook.core.progress import progress, track
from xaibook.core.workers import local_pool
from xaibook.subjects.sources import DATASETS

_MAX_WORKERS = 4
"""A notebook can need over a gigabyte, so more cores than this go unused."""


def _stamp(output: Path) -> Path:
    return output.with_name(f".{output.name}.sha256")


def _is_current(output: Path, key: str) -> bool:
    return output.exists() and _stamp(output).is_file() and _stamp(output).read_text() == key


def _run(source: Path, target: Path, values: Mapping[str, Any], key: str, fork: bool) -> float:
    start = time.monotonic()
    _stamp(target).unlink(missing_ok=True)
    notebook.execute(source, target, values, fork=fork)
    write_text(_stamp(target), key)
    return time.monotonic() - start


def _execute_changed(
    project: Path, names: Sequence[Path], out: Path, profile: str, report: Callable[[str], object]
) -> list[str]:
    """Bring the executed notebooks under ``out`` up to date, and return their fingerprints."""
    shared = fingerprint.surroundings(project)
    jobs, keys = {}, []
    for name in names:
        source, values = project / name, notebook.parameters(project / name, profile)
        beside = [
            path for path in fingerprint.files_under(source.parent) if path.suffix != ".ipynb"
        ]
        keys.append(fingerprint.digest(shared, fingerprint.contents([source, *beside]), values))
        if not _is_current(out / name, keys[-1]):
            jobs[name] = (source, out / name, values, keys[-1])
    report(f"Notebooks: {len(jobs)} to run, {len(names) - len(jobs)} unchanged ({profile} profile)")

    failures, workers = [], min(os.cpu_count() or 1, _MAX_WORKERS)
    fork = worth_forking(len(jobs), workers)
    # Every chapter's first page, then every second: two of one chapter would compile the same code.
    order = sorted(jobs, key=lambda name: [n for n in jobs if n.parent == name.parent].index(name))
    with local_pool(workers) as pool:
        running = {pool.submit(_run, *jobs[name], fork): name for name in order}
        for count, future in enumerate(track(as_completed(running), "Notebooks", len(jobs)), 1):
            try:
                outcome = f"{future.result():.0f} s"
            except (InputError, RunError) as error:
                failures.append(error)
                outcome = "failed"
            report(f"[{count}/{len(jobs)}] {running[future].as_posix()}: {outcome}")
    if failures:
        kind = InputError if all(isinstance(error, InputError) for error in failures) else RunError
        raise kind("\n\n".join(map(str, failures)))
    return keys


@progress("Building")
def build(
    project: Path,
    out: Path,
    chapters: Sequence[str] = (),
    profile: str = "book",
    report: Callable[[str], object] = print,
) -> Path:
    """Build the book, or some chapters of it, under ``out``. Returns its first page."""
    html, executed = out / "html", out / "executed"
    if html.exists() and any(html.iterdir()) and not (html / ".buildinfo").exists():
        raise InputError(
            f"{html} is not a built book, and would be replaced. Choose another --out."
        )
    contents = read_contents(project, chapters)
    present = ", ".join(dataset.name for dataset in DATASETS if dataset.files())
    report(f"Data in {data_folder()}: {present or 'none, so the pages use built-in stand-ins'}")
    keys = _execute_changed(project, notebooks(contents), executed, profile, report)
    pages = [project / "_config.yml", *fingerprint.files_under(project / "book")]
    key = fingerprint.digest(keys, contents, fingerprint.contents(pages))
    if _is_current(html, key) and (html / "index.html").exists():
        report("Pages: unchanged")
    else:
        report("Pages: rendering")
        _stamp(html).unlink(missing_ok=True)
        render(project, contents, executed, html)
        write_text(_stamp(html), key)
    return html / "index.html"
