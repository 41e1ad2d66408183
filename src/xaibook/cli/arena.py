"""``xaibook train`` and ``xaibook record``."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from xaibook.cli.options import AsJson, Parameters, parameter_pairs, policy_file
from xaibook.cli.output import print_report, print_result
from xaibook.core.formatting import counted
from xaibook.core.outputs import require_writable_folder
from xaibook.core.progress import log


def train(
    out: Annotated[Path, typer.Argument(file_okay=False, help="The folder to train into.")],
    encoder: Annotated[str, typer.Option(help="simple or nature.")] = "simple",
    resolution: Annotated[int, typer.Option(help="The camera's width and height.")] = 64,
    reward: Annotated[str, typer.Option(help="shaped, or the paper's: sparse.")] = "shaped",
    steps: Annotated[int, typer.Option(help="Decisions to learn from.")] = 50_000,
    seed: int = 0,
    device: Annotated[str, typer.Option(help="A torch device, such as cuda.")] = "cpu",
    episodes: Annotated[int, typer.Option(min=1, max=10_000, help="To score it on.")] = 500,
    parameters: Parameters = None,
    as_json: AsJson = False,
) -> None:
    """Train an arena agent with the built-in PPO. If it is stopped, the same command resumes."""
    from xaibook.core.parameters import parse_overrides
    from xaibook.core.workers import use_one_thread
    from xaibook.studies.trees import commands
    from xaibook.subjects.arena.recipe import Recipe

    use_one_thread()
    settings = asdict(Recipe())
    settings.update(encoder=encoder, resolution=resolution, reward=reward, steps=steps, seed=seed)
    settings.update(parse_overrides(parameter_pairs(parameters), settings))
    recipe = Recipe(**settings)
    require_writable_folder(out)
    trained = commands.train(recipe, out, device, episodes, log)
    print_report(trained, as_json, policy=out / "policy.onnx")


def record(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL.onnx", help="Or a stored agent, such as simple-64.")
    ],
    out: Annotated[Path, typer.Argument(file_okay=False, help="A new folder for the frames.")],
    frames: Annotated[int, typer.Option(help="How many to record.")] = 1000,
    every_tick: Annotated[
        bool,
        typer.Option(
            "--every-tick/--every-decision", help="The paper records all five ticks of a decision."
        ),
    ] = True,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Let an agent play in the arena, and record its camera, class masks and overhead view."""
    from xaibook.studies.trees import commands

    require_writable_folder(out)
    episodes = commands.record(policy_file(model), out, frames, seed, every_tick)
    print_result(f"Wrote {counted(frames, 'frame')} from {counted(episodes, 'episode')} to {out}")
