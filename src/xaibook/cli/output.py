"""The one way in which a result leaves the command."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

import typer

from xaibook.core.outputs import result_stream

if TYPE_CHECKING:
    from xaibook.core.report import Report


class Result(Protocol):
    """A report, or whatever else has a text and a document."""

    def document(self) -> dict[str, Any]: ...


def print_result(text: object) -> None:
    """Print to stdout. While a command runs, anything else that is printed goes to stderr."""
    typer.echo(text, file=result_stream())


def print_report(report: Result, as_json: bool, html: Path | None = None, **written: Path) -> None:
    """Print a result as text or JSON, after writing its page. ``written`` names other files."""
    if html:
        cast("Report", report).save_html(html)
    if as_json:
        files = {key: str(path) for key, path in written.items()}
        print_result(json.dumps(report.document() | files, indent=2))
    else:
        print_result("\n".join([str(report), *(f"Wrote {path}" for path in written.values())]))
