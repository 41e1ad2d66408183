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
from xaibook.core.text import printable

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(book.build)
app.command()(book.run)
app.command()(explain.explain)
app.command()(arena.train)
app.command()(arena.record)
app.command()(convert.convert)
app.command()(trees.trees)
app.command()(success.success)
app.command()(prune.prune)
app.command()(summarize.summarize)
app.add_typer(data.app, name="data")
app.command()(reproduce.reproduce)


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
        _fail(str(error), 2)
    except OSError as error:
        _fail(
            printable(f"{error.filename}: {error.strerror}." if error.filename else str(error)), 2
        )
    except RunError as error:
        _fail(str(error), 1)
    except ModuleNotFoundError as error:
        if advice := extras.advice(error.name or "", words):
            _fail(advice, 2)
        raise
