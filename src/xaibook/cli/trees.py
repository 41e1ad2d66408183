"""``xaibook trees``."""

import re
from pathlib import Path
from typing import Annotated

import typer

from xaibook.cli.options import AsJson, HtmlFile, policy_file
from xaibook.cli.output import print_report
from xaibook.core.errors import InputError
from xaibook.core.outputs import require_outputs


def _named_lists(flag: str, texts: list[str] | None, example: str) -> dict[str, list[str]]:
    lists = {}
    for text in texts or []:
        name, equals, items = (part.strip() for part in text.rpartition("="))
        if not (name and equals) or name in lists:
            raise InputError(f"{flag} {text} needs a name of its own, as in {flag} {example}")
        lists[name] = [item.strip() for item in items.split(",")]
    return lists


def _colour(name: str, parts: list[str]) -> list[int]:
    if match := re.fullmatch(r"#([0-9a-fA-F]{6})", ",".join(parts)):
        return list(bytes.fromhex(match[1]))
    if len(parts) not in (1, 3) or not all(part.isdecimal() for part in parts):
        raise InputError(
            f"The colour of {name} must be R,G,B from 0 to 255, one grey level, or #RRGGBB."
        )
    levels = [int(part) for part in parts]
    return levels * 3 if len(levels) == 1 else levels


def trees(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL.onnx", help="Or a stored agent, such as simple-64.")
    ],
    recording: Annotated[Path, typer.Argument(help="A folder of camera frames, and any masks.")],
    classes: Annotated[
        list[str] | None,
        typer.Option(
            "--class",
            metavar="NAME=R,G,B",
            help="A class and its colour in the masks. Repeatable.",
            show_default="the recording's, or the paper's",
        ),
    ] = None,
    actions: Annotated[
        list[str] | None,
        typer.Option(metavar="BRANCH=A,B,C", help="Names for a branch. Give each, in order."),
    ] = None,
    leaves: Annotated[int, typer.Option(help="The most rules for a branch.")] = 8,
    method: Annotated[
        str, typer.Option(help="naive, or weigh the pixels by a map: gradcam or authors.")
    ] = "naive",
    alpha: Annotated[float, typer.Option(help="The power to which a map is raised.")] = 1.0,
    threshold: Annotated[float, typer.Option(help="Weights below this count as 0.")] = 0.0,
    colours: Annotated[int, typer.Option(help="Without masks, the most classes to find.")] = 6,
    pixels: Annotated[
        str, typer.Option(metavar="RANGE", help="0-1 or 0-255: how the policy takes pixels.")
    ] = "auto",
    as_json: AsJson = False,
    html: HtmlFile = None,
) -> None:
    """Explain a visual agent with a small decision tree for each action branch."""
    from xaibook.trees import explain

    policy = policy_file(model)
    require_outputs([html], [policy, recording])
    named = _named_lists("--class", classes, "wall=255,0,0")
    explanation = explain(
        policy,
        recording,
        classes={name: _colour(name, parts) for name, parts in named.items()},
        actions=_named_lists("--actions", actions, "turn=none,right,left"),
        leaves=leaves,
        method=method,
        alpha=alpha,
        threshold=threshold,
        colours=colours,
        pixels=pixels,
    )
    print_report(explanation, as_json, html)
