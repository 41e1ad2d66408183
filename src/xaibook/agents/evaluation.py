"""The agent, its rules and a random policy, compared on episodes that chose nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from xaibook.agents.actions import Actions
from xaibook.agents.task import returns
from xaibook.core.outcomes import SuccessRule
from xaibook.core.rollouts import Episode
from xaibook.core.statistics import bootstrap_interval, mean_interval

TOLERANCE = 0.1
"""Continuous actions agree if every part is within this share of its range."""
_SMALLEST_SPAN = 1e-9
"""Stands in for the agent's lead over random play, in a resample where it has none."""
_CONSTANTS_TRIED = 200


def _mean(values: np.ndarray) -> dict[str, float]:
    return dict(zip(("mean", "low", "high"), mean_interval(values), strict=True))


def beats(agent: Sequence[Episode], random: Sequence[Episode]) -> bool:
    """Whether the agent's return is clearly the higher, from the same starts."""
    _, low, _ = mean_interval(returns(agent[: len(random)]) - returns(random))
    return low > 0


def compare_returns(games: Mapping[str, Sequence[Episode]], rule: SuccessRule) -> dict[str, Any]:
    """Each player's mean return and share ``solved``, and its paired ``gap`` to the agent."""
    agent = returns(games["agent"])
    compared = {}
    for player, episodes in games.items():
        earned = returns(episodes)
        figures: dict[str, Any] = _mean(earned)
        figures["episodes"] = len(episodes)
        figures["solved"] = float(rule(episodes).mean())
        if player != "agent":
            figures["gap"] = _mean(earned - agent[: len(episodes)])
        compared[player] = figures
    return compared


def score(games: Mapping[str, Sequence[Episode]]) -> dict[str, float]:
    """(rules − random) / (agent − random), with a bootstrap that keeps each start's pair whole."""
    agent, rules, random = (returns(games[player]) for player in ("agent", "rules", "random"))

    def normalised(starts: np.ndarray, random_returns: np.ndarray, axis: int) -> Any:
        places = starts.astype(int)
        span = np.maximum(agent[places].mean(axis) - random_returns.mean(axis), _SMALLEST_SPAN)
        return 1 + (rules - agent)[places].mean(axis) / span

    every_start = np.arange(len(agent))
    low, high = bootstrap_interval([every_start, random], normalised, paired=False)
    return {"mean": float(normalised(every_start, random, axis=0)), "low": low, "high": high}


def agrees(actions: Actions, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """For each row of (state, part), whether our action is the agent's."""
    if actions.sizes:
        return np.asarray((ours == theirs).all(1))
    width = actions.high - actions.low
    width = np.where(np.isfinite(width), width, np.ptp(theirs, axis=0))
    gaps = np.abs(np.clip(ours, actions.low, actions.high) - theirs)
    return np.asarray((gaps <= TOLERANCE * width).all(1))


def constant_agreement(actions: Actions, theirs: np.ndarray) -> float:
    """How often the best of the agent's actions would agree, if it were taken everywhere."""
    stride = max(len(theirs) // _CONSTANTS_TRIED, 1)
    tried = np.unique(theirs[::stride], axis=0)
    return max(float(agrees(actions, row[None], theirs).mean()) for row in tried)
