"""``xaibook explain`` on twelve agents of the RL Zoo, beside behaviour cloning and VIPER."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from xaibook.core.datasets import data_folder
from xaibook.core.errors import InputError
from xaibook.core.files import checksum
from xaibook.studies.runner import Files, Study, as_csv

if TYPE_CHECKING:
    from xaibook.core.rollouts import Policy

AGENTS = (
    *("dqn/CartPole-v1", "ppo/CartPole-v1", "dqn/MountainCar-v0", "ppo/MountainCar-v0"),
    *("ppo/Acrobot-v1", "sac/MountainCarContinuous-v0", "ppo/Pendulum-v1", "sac/Pendulum-v1"),
    *("dqn/LunarLander-v2", "ppo/LunarLander-v2", "ppo/LunarLanderContinuous-v2"),
    "ppo/BipedalWalker-v3",
)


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


def compute(agent: str, seed: int, episodes: int, baseline_episodes: int) -> Files:
    """Explain with the defaults. The baselines get as many leaves as that chose, and 32."""
    from xaibook.agents import Settings, explain
    from xaibook.studies.trees import baselines

    start = time.process_time()
    found = explain(agent_file(agent), environment_of(agent), seed=seed)
    row = {"method": "explain", "leaves": found.leaves, "seconds": time.process_time() - start}
    row |= {"verdict": found.verdict, "kappa": found.kappa}
    bench = baselines.Bench(agent_file(agent), environment_of(agent), Settings(seed=seed))
    scorer = bench.scorer(min(episodes, found.success["episodes"]))
    rows = [row | scorer(program(found.source))]
    for leaves in sorted({max(found.leaves, 2), 32}):
        for method in (baselines.cloning, baselines.viper):
            start = time.process_time()
            tree = method(bench, leaves, seed)
            row = {
                "method": method.__name__,
                "leaves": leaves,
                "seconds": time.process_time() - start,
            }
            rows.append(row | scorer(bench.driver(tree), baseline_episodes))
    return {
        "scores.csv": as_csv(pd.DataFrame(rows).assign(agent=agent, seed=seed)),
        "curve.csv": as_csv(pd.DataFrame(found.document()["curve"])),
        "reliance.csv": as_csv(pd.DataFrame(found.reliance)[["feature", "agent", "rules", "read"]]),
        "rules.txt": found.source.encode(),
    }


STUDY = Study(
    name="zoo-rules",
    description="Find rules that drive for twelve agents of the RL Zoo, beside cloning and VIPER",
    compute=compute,
    units={f"{agent.replace('/', '-')}-seed-0": {"agent": agent, "seed": 0} for agent in AGENTS},
    settings={"episodes": 100, "baseline_episodes": 20},
    inputs=_inputs,
)
