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
_STATE_STRIDE = 5
"""Agreement is counted on one in so many of the agent's states."""
_BASELINE_EPISODES = 20
"""How many of the agent's episodes the baselines learn from."""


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


class Scorer:
    """Scores any policy on the same fresh seeds, against the agent and random play."""

    def __init__(self, task: "Task", episodes: int) -> None:
        from xaibook.core.outcomes import default_rule

        self.task = task
        self.seeds = FRESH[:episodes]
        self.games: dict[str, Sequence[Episode]] = {
            "agent": task.play(task.agent, self.seeds),
            "random": task.at_random(self.seeds),
        }
        self.rule = default_rule(
            task.environment, self.games["agent"], lambda: self.games["random"]
        )
        self.states = [
            state
            for episode in self.games["agent"]
            for state in episode.observations[::_STATE_STRIDE]
        ]

    def __call__(self, policy: "Policy", episodes: int | None = None) -> dict[str, float]:
        from xaibook.agents import evaluation

        actions = self.task.actions
        played = self.task.play(policy, self.seeds[:episodes])
        games = {player: earlier[:episodes] for player, earlier in self.games.items()}
        games["rules"] = played
        ours = actions.rows(np.array([np.ravel(policy(state, {})) for state in self.states]))
        returns = evaluation.compare_returns(games, self.rule)
        score = evaluation.score(games)
        return {
            "episodes": len(played),
            "score": score["mean"],
            "low": score["low"],
            "high": score["high"],
            "agreement": evaluation.agrees(actions, ours, self.task.agent.rows(self.states)).mean(),
            "solved": returns["rules"]["solved"],
            "agent solved": returns["agent"]["solved"],
            **{f"{player} return": earned["mean"] for player, earned in returns.items()},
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
    first_seed = 10**9 + 100 * seed  # Apart from the search's seeds, and from the fresh ones.
    seeds = range(first_seed, first_seed + _BASELINE_EPISODES)
    task, played, _ = open_task(agent_file(agent), environment_of(agent), None, None, None, seeds)
    played += task.play(task.agent, seeds[len(played) :])
    scorer = Scorer(task, min(episodes, found.success["episodes"]))
    rows = [
        {"method": "explain", "leaves": found.leaves, "seconds": seconds, "verdict": found.verdict}
        | scorer(program(found.source))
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
            rows.append(row | scorer(task.driver(tree), baseline_episodes))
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
