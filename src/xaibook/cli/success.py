"""``xaibook success``."""

from pathlib import Path
from typing import Annotated

import typer

from xaibook.cli.options import AsJson, HtmlFile
from xaibook.cli.output import print_report
from xaibook.core.errors import InputError
from xaibook.core.outputs import require_outputs


def _roles(texts: list[str]) -> dict[str, str]:
    columns = {}
    for text in texts:
        role, equals, name = text.partition("=")
        if not equals:
            raise InputError(f"--column {text} needs a role, as in --column state={text}")
        columns[role.strip()] = name
    return columns


def success(
    log: Annotated[
        Path,
        typer.Argument(
            help="A table with a row for each step: episode (or done), state, action, "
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
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=NAME",
            help="The log's own name for episode, state, action, success, task or done.",
        ),
    ] = None,
    win: Annotated[
        list[str] | None,
        typer.Option(metavar="VALUE", help="A value of success that wins. Repeatable."),
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="Which sheet of a workbook.")] = None,
    as_json: AsJson = False,
    html: HtmlFile = None,
) -> None:
    """Give each action's chance of success in each state, from a log of episodes."""
    from xaibook.success import estimate

    require_outputs([html], [log])
    found = estimate(
        log,
        every_visit=every_visit,
        chain=chain or (),
        last_row=last_row,
        sheet=sheet,
        columns=_roles(column or []),
        wins=win or (),
    )
    print_report(found.focus(*state or (), top=top), as_json, html)
