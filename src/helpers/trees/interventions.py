"""A task with a decoy, and the studies of planted reasons and of agents that see, as tables."""

import json
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import pandas as pd

from xaibook.agents.report.widgets import RuleExplorer
from xaibook.core.formatting import counted, percent
from xaibook.core.results import stored_file

METHODS = {"viper": "VIPER", "unscreened": "Ours, all inputs", "explain": "Ours"}
VISUAL_TASKS = {"minigrid": "MiniGrid", "frozen-lake": "FrozenLake", "arena": "Our arena"}
_STEPS = 20


class Oven(gymnasium.Env[Any, Any]):
    """Fresh gauges each step. Cooling pays if the first two average over ``limit``."""

    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (3,), np.float64)
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(
        self, draw: Callable[[int, np.random.Generator], np.ndarray], limit: float
    ) -> None:
        self.draw = draw
        self.limit = limit

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.gauges = self.draw(_STEPS + 1, self.np_random)
        self.time = 0
        return self.gauges[0], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        is_hot = self.gauges[self.time, :2].mean() > self.limit
        self.time += 1
        return self.gauges[self.time], float(action == is_hot), False, self.time == _STEPS, {}


def decoy_table(scores: pd.DataFrame) -> pd.DataFrame:
    """For each kind of decoy and each method, how many agents' rules ask about it."""
    counts = scores.pivot_table("uses decoy", "decoy", "method", aggfunc="sum")[list(METHODS)]
    counts.insert(0, "Agents", scores.groupby("decoy")["unit"].nunique())
    counts.loc["all"] = counts.sum()
    return counts.rename(index=str.capitalize, columns=METHODS).rename_axis("Decoy")


def visual_table(scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each agent that sees."""
    runs = scores.set_index("task").loc[list(VISUAL_TASKS)]
    columns = {
        "Score": runs["score mean"].map("{:.2f}".format),
        "Fidelity": runs["agreement"].map(percent),
        "Verdict": runs["verdict"],
    }
    names = {
        task: f"{VISUAL_TASKS[task]}, {counted(rules, 'rule')}"
        for task, rules in runs["leaves"].items()
    }
    return pd.DataFrame(columns).rename(names).rename_axis("Task")


def stored_explorer(task: str) -> RuleExplorer:
    """The widget of one agent's report, as the study stored it."""
    return RuleExplorer(**json.loads(stored_file("visual-rules", task, "page.json").read_bytes()))
