"""``xaibook explain`` beside VIPER: the score at each number of leaves, and the time to reach it.

It needs the RL Zoo's agents in ``$XAIBOOK_DATA/agents``. Run it on a quiet machine:
``python benchmarks/agents.py``. ``docs/benchmarks.md`` has the figures.
"""

import subprocess
import sys
import time
from collections.abc import Sequence
from typing import Annotated

import pandas as pd
import typer
from _shared import Tiny, skip_if_missing

from xaibook.agents import Settings
from xaibook.agents.loading.watching import watch
from xaibook.agents.search.dagger import Search
from xaibook.agents.search.race import Race, Trial
from xaibook.core.tree import Tree, count_leaves
from xaibook.core.workers import use_one_thread
from xaibook.studies.trees.baselines import Bench, viper
from xaibook.studies.trees.zoo import agent_file, environment_of


class TimedRace(Race):
    finished: dict[Tree, float]

    def run(self, tree: Tree, to_the_end: bool = False) -> Trial:
        trial = super().run(tree, to_the_end)
        self.finished[tree] = time.perf_counter()
        return trial


def whole_command(agent: str, *options: str) -> float:
    """Seconds, from a cold start."""
    words = ["explain", agent_file(agent), "--env", environment_of(agent), *options]
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "xaibook", *words], check=True, capture_output=True)
    return time.perf_counter() - start


def against_leaves(agent: str, sizes: Sequence[int], episodes: int) -> pd.DataFrame:
    """Our search passes through every smaller size, so its seconds include theirs."""
    bench = Bench(agent_file(agent), environment_of(agent), Settings())
    scorer = bench.scorer(episodes // 2)
    race = TimedRace(watch(bench.task, Settings(episodes=episodes)), bench.view, seed=0)
    race.finished = {}
    search = Search(race)
    start = time.perf_counter()
    chosen = search.run(max(sizes))
    rows = {}
    for leaves in sizes:
        small = [trial for trial in search.trials if count_leaves(trial.tree) <= leaves]
        ours = chosen if chosen in small else max(small, key=lambda trial: trial.lower_bound)
        began = time.perf_counter()
        theirs = viper(bench, leaves, seed=0)
        rows[leaves] = {
            "VIPER seconds": time.perf_counter() - began,
            "VIPER score": scorer(bench.driver(theirs))["score"],
            "our seconds": max(race.finished[trial.tree] for trial in small) - start,
            "our score": scorer(bench.driver(ours.tree))["score"],
            "our leaves": count_leaves(ours.tree),
        }
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("most leaves")
    return table.assign(**{"time ratio": table["our seconds"] / table["VIPER seconds"]})


def main(agents: Annotated[list[str] | None, typer.Argument()] = None, tiny: Tiny = False) -> None:
    use_one_thread()
    agents = agents or ["sac/Pendulum-v1", "ppo/LunarLander-v2"]
    sizes = [2, 4, 8, 16, 32]
    episodes = 100
    options = []
    if tiny:
        agents = ["ppo/CartPole-v1"]
        sizes = [2]
        episodes = 10
        options = ["--leaves", "2"]
    with skip_if_missing():
        for agent in agents:
            agent_file(agent)
    for agent in agents:
        print(f"{agent}: the whole command takes {whole_command(agent, *options):.1f} s")
        table = against_leaves(agent, sizes, episodes)
        print(table.to_string(float_format="{:.2f}".format), flush=True)


if __name__ == "__main__":
    typer.run(main)
