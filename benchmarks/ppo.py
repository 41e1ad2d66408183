"""The built-in PPO beside ``mlagents-learn``: steps for each CPU-second, on the same arena.

Run it on a quiet machine, after ``make mlagents``: ``python benchmarks/ppo.py``.
``docs/benchmarks.md`` has the figures.
"""

import re
import resource
import time
from typing import Annotated

import pandas as pd
import typer
from _shared import Tiny, skip_if_missing

from xaibook.core.provenance import environment
from xaibook.core.workers import use_one_thread
from xaibook.subjects.arena.mlagents import config_file, learn, require_trainer
from xaibook.subjects.arena.ppo import Trainer
from xaibook.subjects.arena.recipe import Recipe

WARM_UP_ROLLOUTS = 2
"""Neither side is timed on these, so that starting up counts against neither."""


def built_in(recipe: Recipe) -> float:
    trainer = Trainer(recipe)
    for _ in range(WARM_UP_ROLLOUTS):
        trainer.iterate()
    untimed = trainer.steps
    start = time.process_time()
    while not trainer.finished:
        trainer.iterate()
    return (trainer.steps - untimed) / (time.process_time() - start)


def seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def mlagents(recipe: Recipe, shared_critic: bool) -> float:
    """A long run less a short one, over the trainer, its worker and the player."""

    def cost(steps: int) -> tuple[int, float]:
        """The steps that it really took, and their seconds."""
        start = seconds_of_children()
        run = learn(
            config_file(recipe.encoder),
            recipe.resolution,
            steps,
            arenas=recipe.arenas,
            batch_size=recipe.batch_size,
            buffer_size=recipe.rollout,
            num_epoch=recipe.epochs,
            shared_critic=shared_critic,
        )
        last_export = re.findall(r"Arena-(\d+)\.onnx", run.log)[-1]
        return int(last_export), seconds_of_children() - start

    short_steps, short_seconds = cost(WARM_UP_ROLLOUTS * recipe.rollout)
    long_steps, long_seconds = cost(recipe.steps)
    return (long_steps - short_steps) / (long_seconds - short_seconds)


def compare(recipe: Recipe) -> dict[str, float]:
    ours = built_in(recipe)
    one_network = mlagents(recipe, shared_critic=True)
    two_networks = mlagents(recipe, shared_critic=False)
    return {
        "built-in": ours,
        "mlagents, one network": one_network,
        "ratio": ours / one_network,
        "mlagents, its own critic": two_networks,
        "ratio to that": ours / two_networks,
    }


def main(
    agents: Annotated[list[str] | None, typer.Argument(help="Such as simple-48.")] = None,
    steps: int = 16_384,
    tiny: Tiny = False,
) -> None:
    use_one_thread()
    with skip_if_missing():
        require_trainer()
    recipes = {}
    for agent in agents or ["simple-48", "simple-64"]:
        encoder, resolution = agent.split("-")
        recipes[agent] = Recipe(encoder, int(resolution), steps=steps)
    if tiny:
        recipes = {
            "simple-20": Recipe("simple", 20, steps=256, arenas=2, horizon=16, batch_size=32)
        }
    rows = {agent: compare(recipe) for agent, recipe in recipes.items()}
    print(environment(), pd.DataFrame(rows).T.round(1).to_string(), sep="\n")


if __name__ == "__main__":
    typer.run(main)
