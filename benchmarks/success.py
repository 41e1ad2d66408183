"""Training the escape room's three tasks, and ``xaibook success`` on a million-row log.

The peers are the same network in plain numpy, and a pandas script that trusts its file. Run it on
a quiet machine: ``python benchmarks/success.py``. ``docs/benchmarks.md`` has the figures.
"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from _shared import Tiny

from xaibook.core.provenance import environment
from xaibook.core.timing import median_seconds
from xaibook.core.workers import use_one_thread
from xaibook.subjects.escape_room import Agent, Recipe, train
from xaibook.subjects.escape_room.learning import Learner
from xaibook.success import estimate

GROUPBY = """
import sys, pandas as pd
log = pd.read_csv(sys.argv[1]).drop_duplicates(["task", "episode", "state", "action"])
pairs = log.groupby(["task", "state", "action"])["success"].agg(visits="size", probability="mean")
print(pairs.reset_index().to_json(orient="records"))
"""
REPLAYED = 20_000


def numpy_updates(agent: Agent) -> None:
    """The network's arithmetic alone, on moves already made. It leaves out playing them."""
    recipe = agent.recipe
    learner = Learner.fresh(len(agent.room.cells), recipe.hidden, np.random.default_rng(0))
    _, first, first_bias, second, second_bias = learner
    log = agent.memory[:REPLAYED]
    mdp = agent.room.tasks[0].mdp
    for state, action in zip(log["state"], log["action"].cat.codes, strict=True):
        hidden = np.maximum(first[state] + first_bias, 0)
        later = np.maximum(first[mdp.following[state, action, 0]] + first_bias, 0)
        target = (
            mdp.reward[state, action, 0] + recipe.discount * (second @ later + second_bias).max()
        )
        step = recipe.rate / 2 * (target - (second @ hidden + second_bias)[action])
        back = step * second[action] * (hidden > 0)
        first[state] += back
        first_bias += back
        second[action] += step * hidden
        second_bias[action] += step


def groupby(log: pd.DataFrame) -> pd.DataFrame:
    firsts = log.drop_duplicates(["task", "episode", "state", "action"])
    return firsts.groupby(["task", "state", "action"])["success"].agg(["size", "mean"])


def run(*arguments: object) -> str:
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True)


def time_training(agent: Agent, rounds: int) -> None:
    calls = {"ours": partial(train, recipe=agent.recipe), "numpy": partial(numpy_updates, agent)}
    seconds = median_seconds(calls, rounds)
    steps = len(agent.memory)
    ours = steps / seconds["ours"]
    plain = min(steps, REPLAYED) / seconds["numpy"]
    print(f"Three tasks, {steps:,} steps: {seconds['ours']:.2f} s")
    print(f"Steps a second: ours {ours:,.0f}, numpy {plain:,.0f}, ratio {ours / plain:.1f}")


def time_counting(agent: Agent, rows: int, rounds: int) -> None:
    episodes = rows // 25  # Of each task. Together they take more steps than that.
    log = agent.play(episodes, agent.recipe.epsilon).drop(columns="steps_left")
    log = log.sample(rows, random_state=0)
    with tempfile.TemporaryDirectory() as folder:
        csv, parquet = Path(folder, "log.csv"), Path(folder, "log.parquet")
        log.sort_index().to_csv(csv, index=False)
        log.sort_index().to_parquet(parquet, index=False)
        calls = {
            "xaibook success log.csv": partial(run, "-m", "xaibook", "success", csv, "--json"),
            "xaibook success log.parquet": partial(run, "-m", "xaibook", "success", parquet),
            "a pandas script on log.csv": partial(run, "-c", GROUPBY, csv),
            "estimate(frame)": partial(estimate, log),
            "groupby on the frame": partial(groupby, log),
        }
        found = json.loads(calls["xaibook success log.csv"]())["pairs"]
        theirs = json.loads(calls["a pandas script on log.csv"]())
        for key in ("visits", "probability"):
            np.testing.assert_allclose(
                sorted(pair[key] for pair in found), sorted(pair[key] for pair in theirs), atol=1e-9
            )
        for name, taken in median_seconds(calls, rounds).items():
            print(f"{rows:,} rows, {name}: {taken:.2f} s")


def main(rows: int = 1_000_000, rounds: int = 3, tiny: Tiny = False) -> None:
    use_one_thread()
    recipe = Recipe()
    if tiny:
        recipe = Recipe(episodes=(300, 30, 30))
        rows = 1000
        rounds = 1
    agent = train(recipe=recipe)
    print(environment())
    time_training(agent, rounds)
    time_counting(agent, rows, rounds)


if __name__ == "__main__":
    typer.run(main)
