"""``xaibook explain`` on twelve agents of the RL Zoo, beside behaviour cloning and VIPER."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xaibook.core.datasets import data_folder
from xaibook.core.errors import InputError
from xaibook.core.files import checksum
from xaibook.studies.runner import Files, Study, as_csv

if TYPE_CHECKING:
    from xaibook.agents.task import Task
    from xaibook.core.rollouts import Episode, Policy

AGENTS = (
    *("dqn/CartPole-v1", "ppo/CartPole-v1", "dqn/MountainCar-v0", "ppo/MountainCar-v0"),
    *("ppo/Acrobot-v1", "sac/MountainCarContinuous-v0", "ppo/Pendulum-v1", "sac/Pendulum-v1"),
    *("dqn/LunarLander-v2", "ppo/LunarLander-v2", "ppo/LunarLanderContinuous-v2"),
    "ppo/BipedalWalker-v3",
)
FRESH = range(2 * 10**9, 2**31)
"""Seeds that no search or report reaches."""


def agent_file(agent: str) -> Path:
    """The zip, in the layout of the repository ``DLR-RM/rl-trained-agents``."""
    path = data_folder() / "agents" / f"{agent}_1" / f"{agent.partition('/')[2]}.zip"
    if not path.is_file():
        raise InputError(
            f"{path} is missing. Copy that folder of github.com/DLR-RM/rl-trained-agents there."
        )
    return path


def environment_of(agent: str) -> str:
    """Gymnasium no longer has the Landers' second version."""
    return agent.partition("/")[2].replace("-v2", "-v3")


def _inputs(parameters: Mapping[str, Any]) -> dict[str, str]:
    path = agent_file(parameters["agent"])
    return {file.name: checksum(file) for file in (path, *path.parent.glob("*/*.pkl"))}


def program(source: str) -> "Policy":
    """Saved rules as a policy. They run alone, as a user would run them."""
    module: dict[str, Any] = {}
    exec(source, module)
    return lambda observation, info: module["act"](observation)


class Judge:
    """Scores any policy on the same fresh seeds, against the agent and random play."""

    def __init__(self, task: "Task", episodes: int) -> None:
        from xaibook.core.outcomes import default_rule

        self.task, self.seeds = task, FRESH[:episodes]
        self.games: dict[str, Sequence[Episode]] = {
            "agent": task.play(task.agent, self.seeds),
            "random": task.at_random(self.seeds),
        }
        self.rule = default_rule(
            task.environment, self.games["agent"], lambda: self.games["random"]
        )
        self.states = [own for episode in self.games["agent"] for own in episode.observations[::5]]

    def __call__(self, policy: "Policy", episodes: int | None = None) -> dict[str, float]:
        from xaibook.agents import evaluation

        actions, played = self.task.actions, self.task.play(policy, self.seeds[:episodes])
        games = {player: own[:episodes] for player, own in self.games.items()} | {"rules": played}
        ours = actions.rows(np.array([np.ravel(policy(own, {})) for own in self.states]))
        returns, score = evaluation.compare_returns(games, self.rule), evaluation.score(games)
        return {
            "episodes": len(played),
            "score": score["mean"],
            "low": score["low"],
            "high": score["high"],
            "agreement": evaluation.agrees(actions, ours, self.task.agent.rows(self.states)).mean(),
            "solved": returns["rules"]["solved"],
            "agent solved": returns["agent"]["solved"],
            **{f"{player} return": own["mean"] for player, own in returns.items()},
            "first return": played[0].total,
        }


def compute(agent: str, seed: int, episodes: int, baseline_episodes: int) -> Files:
    """Explain with the defaults. The baselines get as many leaves as that chose, and 32."""
    from xaibook.agents import explain
    from xaibook.agents.task import open_task
    from xaibook.studies.trees import baselines

    start = time.process_time()
    found = explain(agent_file(agent), environment_of(agent), seed=seed)
    seconds = time.process_time() - start
    seeds = range(10**9 + 100 * seed, 10**9 + 100 * seed + 20)
    task, played, _ = open_task(agent_file(agent), environment_of(agent), None, None, None, seeds)
    played += task.play(task.agent, seeds[len(played) :])
    judge = Judge(task, min(episodes, found.success["episodes"]))
    rows = [
        {"method": "explain", "leaves": found.leaves, "seconds": seconds, "verdict": found.verdict}
        | judge(program(found.source))
    ]
    for leaves in sorted({max(found.leaves, 2), 32}):
        for method in (baselines.cloning, baselines.viper):
            start = time.process_time()
            tree = method(task, played, leaves, seed)
            row = {
                "method": method.__name__,
                "leaves": leaves,
                "seconds": time.process_time() - start,
            }
            rows.append(row | judge(task.driver(tree), baseline_episodes))
    return {
        "scores.csv": as_csv(pd.DataFrame(rows).assign(agent=agent, seed=seed)),
        "curve.csv": as_csv(pd.DataFrame(found.document()["curve"])),
        "rules.txt": found.source.encode(),
    }


STUDY = Study(
    name="zoo-rules",
    description="Find rules that drive for twelve agents of the RL Zoo, beside cloning and VIPER",
    compute=compute,
    units={
        f"{agent.replace('/', '-')}-seed-{seed}": {"agent": agent, "seed": seed}
        for seed in range(3)
        for agent in AGENTS
    },
    settings={"episodes": 100, "baseline_episodes": 40},
    inputs=_inputs,
)
