"""``xaibook explain``."""

from contextlib import chdir
from pathlib import Path
from typing import Annotated

import typer

from xaibook.cli.options import AsJson, HtmlFile
from xaibook.cli.output import print_report
from xaibook.core.modules import imported_files, source_files
from xaibook.core.outputs import require_outputs


def _listed(text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",")]


def _or_auto(count: int | None) -> int | str:
    return "auto" if count is None else count


def explain(
    agent: Annotated[Path, typer.Argument(help="A Stable-Baselines3 zip, or an ONNX policy.")],
    env: Annotated[
        str, typer.Option(metavar="ID", help="A Gymnasium id, or module:function that makes one.")
    ],
    names: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="A name for each number in an observation.")
    ] = None,
    actions: Annotated[
        str | None,
        typer.Option(metavar="A,B,C", help="A name for each action, or each part of one."),
    ] = None,
    features: Annotated[
        str | None,
        typer.Option(
            metavar="MODULE:FUNCTION",
            help="From an observation to a dict of named values, for the rules to ask about.",
        ),
    ] = None,
    colours: Annotated[
        int | None, typer.Option(help="The most colour classes in a picture.", show_default="6")
    ] = None,
    unread_below: Annotated[
        float, typer.Option(help="Keep from the tree an input that changes fewer actions.")
    ] = 0.005,
    leaves: Annotated[int, typer.Option(help="The most rules to try.")] = 32,
    success: Annotated[
        str | None,
        typer.Option(
            metavar="RULE",
            help="survive, finish, reward, is_success, or a return to reach.",
            show_default="the task's own",
        ),
    ] = None,
    episodes: Annotated[
        int | None,
        typer.Option(
            help="How many choose the rules, and how many test them.",
            show_default="by their length",
        ),
    ] = None,
    normalization: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="A saved VecNormalize, or none.",
            show_default="the one beside the zip",
        ),
    ] = None,
    frame_stack: Annotated[
        int | None,
        typer.Option(help="How many observations the agent sees at once.", show_default="1"),
    ] = None,
    pixels: Annotated[
        str, typer.Option(metavar="RANGE", help="0-1 or 0-255: how an ONNX file takes pixels.")
    ] = "auto",
    onnx_inputs: Annotated[
        str | None,
        typer.Option(metavar="A,B,C", help="The key of a Dict that each ONNX input takes."),
    ] = None,
    seed: Annotated[int, typer.Option(help="For the episodes and the search.")] = 0,
    save_rules: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write the rules as a Python file.")
    ] = None,
    as_json: AsJson = False,
    html: HtmlFile = None,
) -> None:
    """Find the rules that a trained agent follows, and test them by driving and by intervention."""
    statistics = Path(normalization) if normalization else None
    outputs = [html, save_rules]
    require_outputs(outputs, [agent, statistics, *source_files(env), *source_files(features or "")])

    from xaibook import agents

    # An environment may change folder. So the inputs' paths are made absolute, and the outputs
    # are written after a return to this one.
    if statistics and statistics.is_file():
        normalization = str(statistics.absolute())
    with chdir(Path.cwd()):
        found = agents.explain(
            agent.absolute() if agent.exists() else agent,
            env,
            names=_listed(names),
            actions=_listed(actions),
            leaves=leaves,
            success=success,
            episodes=_or_auto(episodes),
            features=features,
            colours=_or_auto(colours),
            unread_below=unread_below,
            frame_stack=_or_auto(frame_stack),
            pixels=pixels,
            onnx_inputs=_listed(onnx_inputs),
            pictures=html is not None,
            normalization=normalization,
            seed=seed,
        )
    require_outputs(outputs, imported_files())
    written = {}
    if save_rules:
        found.save_rules(save_rules)
        written["rules_file"] = save_rules
    print_report(found, as_json, html, **written)
