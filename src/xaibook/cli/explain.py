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
    seed: Annotated[int, typer.Option(help="For the episodes and the search.")] = 0,
    save_rules: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write the rules as a Python file.")
    ] = None,
    as_json: AsJson = False,
    html: HtmlFile = None,
) -> None:
    """Find the rules that a trained agent follows, and test them by letting them drive."""
    statistics = Path(normalization) if normalization else None
    outputs = [html, save_rules]
    require_outputs(outputs, [agent, statistics, *source_files(env)])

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
            episodes=episodes,
            normalization=normalization,
            seed=seed,
        )
    require_outputs(outputs, imported_files())
    written = {}
    if save_rules:
        found.save_rules(save_rules)
        written["rules_file"] = save_rules
    print_report(found, as_json, html, **written)
