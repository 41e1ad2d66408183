"""``xaibook explain`` beside VIPER: the score at each number of leaves, and the time to reach it.

It needs the RL Zoo's agents in ``$XAIBOOK_DATA/agents``. Run it on a quiet machine:
``python benchmarks/agents.py``. ``docs/agents.md`` has the figures.
"""

import subprocess
import sys
import time
from typing import Annotated

import pandas as pd
import typer

from xaibook.agents.race import Race, Trial
from xaibook.agents.search import Search
from xaibook.agents.task import open_task, returns
from xaibook.agents.tree import Tree, count_leaves
from xaibook.core.workers import use_one_thread
from xaibook.studies.trees.baselines import viper
from xaibook.studies.trees.zoo import Judge, agent_file, environment_of


class TimedRace(Race):
    finished: dict[Tree, float]

    def run(self, tree: Tree, to_the_end: bool = False) -> Trial:
        trial = super().run(tree, to_the_end)
        self.finished[tree] = time.perf_counter()
        return trial


def whole_command(agent: str) -> float:
    """Seconds, from a cold start, with no option but the environment."""
    words = ["explain", agent_file(agent), "--env", environment_of(agent)]
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "xaibook", *words], check=True, capture_output=True)
    return time.perf_counter() - start


def against_leaves(agent: str) -> pd.DataFrame:
    """Our search passes through every smaller size, so its seconds include theirs."""
    seeds = range(100)
    task, played, _ = open_task(agent_file(agent), environment_of(agent), None, None, None, seeds)
    played += task.play(task.agent, seeds[len(played) :])
    judge, rows = Judge(task, 50), {}
    race = TimedRace(task, played, returns(task.at_random(seeds)).mean(), judge.rule, seed=0)
    race.finished, search, start = {}, Search(race), time.perf_counter()
    chosen = search.run(32)
    for leaves in (2, 4, 8, 16, 32):
        small = [own for own in search.trials if count_leaves(own.tree) <= leaves]
        ours = chosen if chosen in small else max(small, key=lambda own: own.merit)
        began = time.perf_counter()
        theirs = viper(task, played[:20], leaves, seed=0)
        rows[leaves] = {
            "VIPER seconds": time.perf_counter() - began,
            "VIPER score": judge(task.driver(theirs))["score"],
            "our seconds": max(race.finished[own.tree] for own in small) - start,
            "our score": judge(task.driver(ours.tree))["score"],
            "our leaves": count_leaves(ours.tree),
        }
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("most leaves")
    return table.assign(**{"time ratio": table["our seconds"] / table["VIPER seconds"]})


def main(agents: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    use_one_thread()
    for agent in agents or ["sac/Pendulum-v1", "ppo/LunarLander-v2"]:
        print(f"{agent}: the whole command takes {whole_command(agent):.1f} s")
        print(against_leaves(agent).to_string(float_format="{:.2f}".format), flush=True)


if __name__ == "__main__":
    typer.run(main)
