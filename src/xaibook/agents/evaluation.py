"""The agent, its rules and a random policy, compared on episodes that chose nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from xaibook.agents.actions import Actions
from xaibook.agents.task import returns
from xaibook.core.outcomes import SuccessRule
from xaibook.core.rollouts import Episode
from xaibook.core.statistics import mean_interval

TOLERANCE = 0.1
"""Continuous actions agree if every part is within this share of its range."""
_RESAMPLES = 2000


def _mean(values: np.ndarray) -> dict[str, float]:
    return dict(zip(("mean", "low", "high"), mean_interval(values), strict=True))


def beats(agent: Sequence[Episode], random: Sequence[Episode]) -> bool:
    """Whether the agent's return is clearly the higher, from the same starts."""
    return mean_interval(returns(agent[: len(random)]) - returns(random))[1] > 0


def compare_returns(games: Mapping[str, Sequence[Episode]], rule: SuccessRule) -> dict[str, Any]:
    """Each player's mean return and share ``solved``, and its paired ``gap`` to the agent."""
    agent = returns(games["agent"])
    return {
        player: _mean(returns(own))
        | {"episodes": len(own), "solved": float(rule(own).mean())}
        | ({} if player == "agent" else {"gap": _mean(returns(own) - agent[: len(own)])})
        for player, own in games.items()
    }


def score(games: Mapping[str, Sequence[Episode]]) -> dict[str, float]:
    """(rules − random) / (agent − random), with a bootstrap that keeps each start's pair whole."""
    agent, rules, random = (returns(games[player]) for player in ("agent", "rules", "random"))
    draw = np.random.default_rng(0)
    starts = draw.integers(len(agent), size=(_RESAMPLES, len(agent)))
    floors = draw.choice(random, (_RESAMPLES, len(random))).mean(1)
    spans = np.maximum(agent[starts].mean(1) - floors, 1e-9)
    low, high = np.quantile(1 + (rules - agent)[starts].mean(1) / spans, [0.025, 0.975])
    mean = 1 + (rules - agent).mean() / max(agent.mean() - random.mean(), 1e-9)
    return {"mean": float(mean), "low": float(low), "high": float(high)}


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
    tried = np.unique(theirs[:: max(len(theirs) // 200, 1)], axis=0)
    return max(float(agrees(actions, row[None], theirs).mean()) for row in tried)
