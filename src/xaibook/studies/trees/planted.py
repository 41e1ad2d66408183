"""Agents whose reasons are known, each given one more input that it never reads.

Do the rules ask about that decoy? ``xaibook explain`` is run with and without its test by
intervention, and VIPER beside it.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

import gymnasium
import numpy as np
import pandas as pd
from gymnasium import spaces

from xaibook.studies.runner import Files, Study, as_csv

DECOYS = ("near copy", "other units", "summary", "last action", "noise")
_STEP_LIMIT = 200
_NEAR_COPY_NOISE = 0.02
"""As a share of the number that is copied."""
_ALARM_CHANCE = 0.002
_ALARM_STAKES = 50


class Boiler(gymnasium.Env[Any, Any]):
    """Three gauges, drawn afresh at each step: heat, pressure, and an alarm that is seldom on.

    Venting is right if heat and pressure are high together, or if ``has_alarm`` and it rings.
    """

    observation_space = spaces.Box(0, 1, (3,))
    action_space = spaces.Discrete(2)

    def __init__(self, has_alarm: bool) -> None:
        self.has_alarm = has_alarm

    def _look(self) -> np.ndarray:
        heat, pressure, draw = self.np_random.random(3)
        rings = self.has_alarm and draw < _ALARM_CHANCE
        self.gauges = np.array([heat, pressure, rings], np.float32)
        return self.gauges

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        return self._look(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        heat, pressure, rings = self.gauges
        should_vent = rings or min(heat, pressure) > 0.5
        reward = float(action == should_vent) * (_ALARM_STAKES if rings else 1)
        return self._look(), reward, False, False, {}


@dataclass(frozen=True)
class Plant:
    """An agent that chooses by a few margins, each a weighted sum of the task's numbers."""

    make: Callable[[], Any]
    weights: list[list[float]]
    offsets: list[float]
    choose: Callable[[np.ndarray], int]
    leading: int
    """The number on which it leans most."""


def _boiler(has_alarm: bool) -> Plant:
    return Plant(
        lambda: gymnasium.wrappers.TimeLimit(Boiler(has_alarm), _STEP_LIMIT),
        np.eye(3).tolist(),
        [-0.5, -0.5, -0.5],
        lambda margins: int(min(margins[:2]) > 0 or margins[2] > 0),
        leading=0,
    )


def _classic(name: str, weights: list[float], positive: int, leading: int) -> Plant:
    return Plant(
        lambda: gymnasium.make(name, max_episode_steps=_STEP_LIMIT),
        [weights],
        [0],
        lambda margins: positive if margins[0] > 0 else 0,
        leading,
    )


PLANTS = {
    "CartPole": _classic("CartPole-v1", [0.1, 0.5, 9, 1.5], positive=1, leading=3),
    "MountainCar": _classic("MountainCar-v0", [0, 1], positive=2, leading=1),
    "Acrobot": _classic("Acrobot-v1", [0, 0, 0, 0, -0.3, 1], positive=2, leading=5),
    "Boiler": _boiler(has_alarm=False),
    "Boiler with alarm": _boiler(has_alarm=True),
}


class Planted(gymnasium.Wrapper[Any, Any, Any, Any]):
    """A task with a decoy among its numbers, and an agent, :meth:`act`, that never reads it.

    The seed decides the decoy's place, and varies the agent's weights by about a tenth.
    """

    def __init__(self, plant: Plant, decoy: str, seed: int) -> None:
        super().__init__(plant.make())
        random = np.random.default_rng(seed)
        self.plant = plant
        self.decoy = decoy
        self.weights = plant.weights * random.lognormal(0, 0.1, np.shape(plant.weights))
        count = self.weights.shape[1]
        self.place = int(random.integers(count + 1))
        self.real = np.delete(np.arange(count + 1), self.place)
        self.observation_space = spaces.Box(-np.inf, np.inf, (count + 1,), np.float64)

    def margins(self, numbers: np.ndarray) -> np.ndarray:
        return np.asarray(self.weights @ numbers + self.plant.offsets)

    def act(self, observation: np.ndarray) -> int:
        return self.plant.choose(self.margins(observation[self.real]))

    def _with_decoy(self, numbers: np.ndarray, last_action: int) -> np.ndarray:
        leading = numbers[self.plant.leading]
        noise = self._noise.normal()
        values = {
            "near copy": leading * (1 + _NEAR_COPY_NOISE * noise),
            "other units": 1.8 * leading + 32,
            "summary": self.margins(numbers)[:2].min(),  # It all but gives the action away.
            "last action": last_action,
            "noise": noise,
        }
        observation = np.full(len(numbers) + 1, float(values[self.decoy]))
        observation[self.real] = numbers
        return observation

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self._noise = np.random.default_rng([seed or 0, 1])
        numbers, info = self.env.reset(seed=seed)
        return self._with_decoy(numbers, 0), info

    def step(self, action: Any) -> Any:
        numbers, *rest = self.env.step(action)
        return self._with_decoy(numbers, action), *rest


def compute(task: str, decoy: str, seed: int, episodes: int, leaves: int) -> Files:
    """A row for each method. VIPER gets as many leaves as our rules have, and two at least."""
    from xaibook.agents import Settings, explain
    from xaibook.core.tree import features_of
    from xaibook.studies.trees import baselines

    planted = Planted(PLANTS[task], decoy, seed)
    name = f"x[{planted.place}]"
    settings = Settings(episodes=episodes, leaves=leaves, seed=seed)
    rows: list[dict[str, Any]] = []
    for method, choices in {"explain": {}, "unscreened": {"unread_below": 0}}.items():
        start = time.process_time()
        found = explain(planted.act, planted, settings, **choices)
        asked = [part["weights"] for rule in found.rules for part in rule["conditions"]]
        row: dict[str, Any] = {
            "method": method,
            "leaves": found.leaves,
            "uses decoy": any(name in weights for weights in asked),
            "agreement": found.agreement,
            "score": found.score["mean"] if found.score else None,
            "verdict": found.verdict,
            "seconds": time.process_time() - start,
        }
        if task == "Boiler with alarm":
            alarm = f"x[{planted.real[-1]}]"
            row["keeps alarm"] = any(
                line["read"] and line["feature"] == alarm for line in found.reliance
            )
            row["asks alarm"] = any(alarm in weights for weights in asked)
        rows.append(row)

    start = time.process_time()
    bench = baselines.Bench(planted.act, planted, settings)
    size = max(rows[0]["leaves"], 2)
    tree = baselines.viper(bench, size, seed)
    seconds = time.process_time() - start
    scores = bench.scorer(episodes)(bench.driver(tree))
    row = {"method": "viper", "leaves": size, "uses decoy": planted.place in features_of(tree)}
    rows.append(
        row | {"agreement": scores["agreement"], "score": scores["score"], "seconds": seconds}
    )
    return {"scores.csv": as_csv(pd.DataFrame(rows).assign(task=task, decoy=decoy, seed=seed))}


STUDY = Study(
    name="planted-reasons",
    description="Explain 50 agents that each have an input they never read, beside VIPER",
    compute=compute,
    # The tests, and the work on the method, use seeds under 100.
    units={
        f"{task}-{decoy}-{repeat}".lower().replace(" ", "-"): {
            "task": task,
            "decoy": decoy,
            "seed": seed,
        }
        for seed, (repeat, task, decoy) in enumerate(product(range(2), PLANTS, DECOYS), start=100)
    },
    settings={"episodes": 30, "leaves": 8},
)
