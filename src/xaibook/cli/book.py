"""``xaibook build``, ``xaibook run`` and ``xaibook sweep``."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from xaibook.cli.options import AsJson, Parameters, parameter_pairs
from xaibook.cli.output import print_result
from xaibook.core.errors import RunError
from xaibook.core.files import project_folder
from xaibook.core.outputs import require_outputs, require_writable_folder
from xaibook.core.progress import log, progress
from xaibook.core.results import RERUNS_VARIABLE, reruns_folder

Profile = Annotated[
    str,
    typer.Option(metavar="book|quick", help="The notebooks' defaults, or small runs for tests."),
]
Notebook = Annotated[Path, typer.Argument(help="Such as notebooks/3-pruning/2-method.ipynb.")]
Results = Annotated[
    Path | None,
    typer.Option(
        envvar=RERUNS_VARIABLE, help="Your own reruns of studies, to show in place of the book's."
    ),
]


@contextmanager
def _reading(results: Path | None) -> Iterator[None]:
    """Point the pages at the user's results. Their kernels inherit the variable."""
    before = os.environ.get(RERUNS_VARIABLE, "")
    os.environ[RERUNS_VARIABLE] = str(results.resolve()) if results else ""
    try:
        reruns_folder()  # It refuses a folder with none, before any work.
        yield
    finally:
        os.environ[RERUNS_VARIABLE] = before


def _found(notebook: Path) -> Path:
    """The file itself, or else the book's page of that name."""
    in_the_book = project_folder() / notebook
    return in_the_book if in_the_book.exists() and not notebook.exists() else notebook


def build(
    chapters: Annotated[
        list[str] | None, typer.Argument(help="Such as 3 or pruning.", show_default="all")
    ] = None,
    profile: Profile = "book",
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder to build in.")] = Path(
        "_build"
    ),
    results: Results = None,
) -> None:
    """Run the notebooks that have changed, and render the book."""
    from xaibook.book.build import build as build_book

    require_writable_folder(out)
    with _reading(results):
        print_result(build_book(project_folder(), out.resolve(), chapters or (), profile, log))


def run(
    notebook: Notebook,
    parameters: Parameters = None,
    profile: Profile = "book",
    out: Annotated[
        Path | None,
        typer.Option(
            dir_okay=False, help="The executed copy.", show_default="_build/runs/NOTEBOOK"
        ),
    ] = None,
    results: Results = None,
) -> None:
    """Run one notebook, with other parameters if you like, and keep a copy with its outputs."""
    from xaibook.book import notebook as notebooks
    from xaibook.book import stamps

    notebook = _found(notebook)
    values = notebooks.parameters(notebook, profile, parameter_pairs(parameters))
    target = out or Path("_build", "runs", notebook.resolve().parent.name, notebook.name)
    require_outputs([target], [notebook])
    if out is None:  # The user did not name this file, so it is replaced only if it is ours.
        stamps.require_our_copy(target)
    settings = [f"{name}={value!r}" for name, value in values.items()]
    log(", ".join([f"Running {notebook}", *settings]))
    with _reading(results), progress("Running"):
        notebooks.execute(notebook, target, values, strict=not parameters)
    if out is None:
        stamps.write(target)
    print_result(target)


def sweep(
    notebook: Notebook,
    vary: Annotated[
        list[str],
        typer.Option(metavar="NAME A,B,C", help="Values to try. Repeat it for every combination."),
    ],
    parameters: Parameters = None,
    profile: Profile = "book",
    out: Annotated[
        Path | None,
        typer.Option(
            file_okay=False, help="For the executed copies.", show_default="_build/sweeps"
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Runs at once.", show_default="the cores, up to 4")
    ] = None,
    results: Results = None,
    as_json: AsJson = False,
) -> None:
    """Run a notebook for each value of a parameter, in parallel, and tabulate its results."""
    from xaibook.book.sweep import as_table, plan, run_jobs

    notebook = _found(notebook)
    varied = parameter_pairs(vary, "--vary")
    folder = out or Path("_build", "sweeps", notebook.resolve().parent.name)
    jobs = plan(notebook, profile, parameter_pairs(parameters), varied, folder)
    with _reading(results):
        runs = run_jobs(jobs, workers)
    if as_json:
        print_result(json.dumps([run.document() for run in runs], indent=2))
    else:
        print_result(as_table(runs, [name for name, _ in varied]))
    failures = [f"With {run.job.parameters}: {run.error}" for run in runs if run.error]
    if failures:
        raise RunError("\n\n".join(failures))
