"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from xaibook.core.errors import InputError
from xaibook.core.outputs import require_page


def _page(path: Path | None) -> Path | None:
    if path:
        require_page(path)
    return path


Parameters = Annotated[
    list[str] | None,
    typer.Option("-p", "--parameter", metavar="NAME VALUE", help="Set a parameter. Repeatable."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
HtmlFile = Annotated[
    Path | None,
    typer.Option(
        dir_okay=False, callback=_page, help="Write one self-contained page, with a widget."
    ),
]


def join_parameters(arguments: list[str]) -> list[str]:
    """Rewrite papermill's ``-p NAME VALUE`` as ``-p NAME=VALUE``, which Typer can repeat."""
    joined = list(arguments)
    for place, word in enumerate(joined):
        pair = joined[place + 1 : place + 3]
        if word in ("-p", "--parameter", "--vary") and len(pair) == 2 and "=" not in pair[0]:
            joined[place + 1 : place + 3] = ["=".join(pair)]
    return joined


def parameter_pairs(parameters: list[str] | None, flag: str = "-p") -> list[tuple[str, str]]:
    """The names and values given with ``flag``."""
    pairs = []
    for text in parameters or []:
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{flag} {name} has no value. Write {flag} {name} VALUE.")
        pairs.append((name, value))
    return pairs


def policy_file(model: Path) -> Path:
    """The file itself, or for a bare name that is no file, the stored agent with that name."""
    if model.exists() or model.suffix or len(model.parts) > 1:
        return model
    from xaibook.studies.trees.policies import stored_policy

    return stored_policy(str(model))
