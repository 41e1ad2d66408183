"""``xaibook build`` and ``xaibook run``."""

from pathlib import Path
from typing import Annotated

import typer

from xaibook.cli.options import Parameters, parameter_pairs
from xaibook.cli.output import print_result
from xaibook.core.files import project_folder
from xaibook.core.outputs import require_outputs, require_writable_folder
from xaibook.core.progress import log, progress

Profile = Annotated[
    str,
    typer.Option(metavar="book|quick", help="The notebooks' defaults, or small runs for tests."),
]


def build(
    chapters: Annotated[
        list[str] | None, typer.Argument(help="Such as 3 or pruning.", show_default="all")
    ] = None,
    profile: Profile = "book",
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder to build in.")] = Path(
        "_build"
    ),
) -> None:
    """Run the notebooks that have changed, and render the book."""
    from xaibook.book.build import build as build_book

    require_writable_folder(out)
    print_result(build_book(project_folder(), out.resolve(), chapters or (), profile, log))


def run(
    notebook: Annotated[Path, typer.Argument(help="Such as notebooks/3-pruning/2-method.ipynb.")],
    parameters: Parameters = None,
    profile: Profile = "book",
    out: Annotated[
        Path | None,
        typer.Option(
            dir_okay=False, help="The executed copy.", show_default="_build/runs/NOTEBOOK"
        ),
    ] = None,
) -> None:
    """Run one notebook, with other parameters if you like, and keep a copy with its outputs."""
    from xaibook.book import notebook as notebooks

    if not notebook.exists() and (project_folder() / notebook).exists():
        notebook = project_folder() / notebook
    values = notebooks.parameters(notebook, profile, parameter_pairs(parameters))
    target = out or Path("_build", "runs", notebook.resolve().parent.name, notebook.name)
    require_outputs([target], [notebook])
    log(f"Running {notebook}" + "".join(f", {name}={value!r}" for name, value in values.items()))
    with progress("Running"):
        notebooks.execute(notebook, target, values, strict=not parameters)
    print_result(target)
