"""``xaibook success``."""

import json
from pathlib import Path
from typing import Annotated

import typer

from xaibook.cli.options import AsJson, HtmlFile
from xaibook.core.errors import InputError


def success(
    log: Annotated[
        Path,
        typer.Argument(
            help="CSV, Excel or Parquet, with a row for each step: episode, state, action, "
            "success, and optionally task."
        ),
    ],
    state: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="Answer for every action in this state. Repeatable."),
    ] = None,
    top: Annotated[
        int, typer.Option(min=1, help="Else, how many states of each task to show.")
    ] = 10,
    chain: Annotated[
        list[str] | None,
        typer.Option(metavar="TASK", help="Tasks done one after another. Repeat it, in order."),
    ] = None,
    every_visit: Annotated[
        bool, typer.Option("--every-visit", help="Count repeats in an episode, as the paper does.")
    ] = False,
    last_row: Annotated[
        bool, typer.Option("--last-row", help="Only an episode's last row says how it ended.")
    ] = False,
    sheet: Annotated[str | None, typer.Option(help="Which sheet of a workbook.")] = None,
    as_json: AsJson = False,
    html: HtmlFile = None,
) -> None:
    """Give each action's chance of success in each state, from a log of episodes."""
    from xaibook.success import estimate
    from xaibook.success.sections import describe

    if html and html.resolve() == log.resolve():
        raise InputError(f"{html} is the log. Give the page another name.")
    found = estimate(
        log, every_visit=every_visit, chain=chain or (), last_row=last_row, sheet=sheet
    )
    parts = found.pairs, found.tasks, found.overall, found.notes
    report = describe(*parts, top, state or ())
    if html:
        found.widget().save_html(html, f"Chances of success in {log.name}", describe(*parts, top=0))
    typer.echo(json.dumps(found.document()) if as_json else report)
