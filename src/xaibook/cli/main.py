"""The command's entry point, where errors become messages and exit codes."""

import io
import sys
from typing import Annotated, NoReturn

import typer

from xaibook import __version__
from xaibook.cli import (
    arena,
    book,
    convert,
    course,
    data,
    explain,
    extras,
    prune,
    reproduce,
    success,
    summarize,
    trees,
)
from xaibook.cli.options import join_parameters
from xaibook.core.errors import InputError, RunError
from xaibook.core.outputs import stdout_for_results
from xaibook.core.text import printable

_RUN_FAILED = 1
_BAD_INPUT = 2

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for _command in (
    book.build,
    book.run,
    book.sweep,
    course.exercises,
    course.mark,
    explain.explain,
    arena.train,
    arena.record,
    convert.convert,
    trees.trees,
    success.success,
    prune.prune,
    summarize.summarize,
    reproduce.reproduce,
):
    app.command()(stdout_for_results()(_command))
app.add_typer(data.app, name="data")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(__version__)
        raise typer.Exit


@app.callback()
def _xaibook(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Explanations You Can Check: build the book, rerun its studies, use its methods."""


def _fail(message: str, code: int) -> NoReturn:
    typer.echo(f"Error: {message}", err=True)
    sys.exit(code)


def main(arguments: list[str] | None = None) -> None:
    """Run the command. Bad input exits with 2; a failed notebook, page or unit with 1."""
    words = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a letter of a label.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(join_parameters(words), prog_name="xaibook")
    except InputError as error:
        _fail(str(error), _BAD_INPUT)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        _fail(printable(message), _BAD_INPUT)
    except RunError as error:
        _fail(str(error), _RUN_FAILED)
    except ModuleNotFoundError as error:
        if advice := extras.advice(error.name or "", words):
            _fail(advice, _BAD_INPUT)
        raise
