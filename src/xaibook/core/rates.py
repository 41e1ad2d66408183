"""A rate of success with its interval: counting it, comparing two, and writing it out."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from xaibook.core.formatting import percent
from xaibook.core.statistics import newcombe_interval, wilson_interval

_TAIL = 0.025
"""What a 95% interval leaves out at each end."""
_ROUNDING_ERROR = 1e-9


def tally(won: np.ndarray) -> dict[str, float]:
    """The share of successes, with Wilson's 95% interval. Of no episodes, it is NaN."""
    episodes = len(won)
    successes = int(won.sum())
    low, high = wilson_interval(successes, episodes)
    return {
        "episodes": episodes,
        "successes": successes,
        "probability": successes / episodes if episodes else math.nan,
        "low": float(low),
        "high": float(high),
    }


def compare(first: Any, second: Any, comparisons: int = 1) -> Any:
    """1 where the first has the better chance, −1 where the second has, 0 where it is unclear.

    Each is (probability, low, high). One is better if Newcombe's interval for the difference
    leaves out 0. Without intervals, any gap counts. With several ``comparisons``, the interval
    widens so that they share one 5% risk (Bonferroni).
    """
    gap, low, high = newcombe_interval(first, second)
    widening = NormalDist().inv_cdf(_TAIL / comparisons) / NormalDist().inv_cdf(_TAIL)
    # fmax passes over the NaN of a missing interval.
    ahead = gap > np.fmax(widening * (gap - low), _ROUNDING_ERROR)
    behind = -gap > np.fmax(widening * (high - gap), _ROUNDING_ERROR)
    return np.select([ahead, behind], [1, -1], default=0)


def chance(probability: float, low: float, high: float) -> str:
    """Such as ``45% (42–48%)``. The interval is rounded outwards."""
    if math.isnan(probability):
        return "never tried"
    if math.isnan(low):
        return percent(probability)
    return f"{percent(probability)} ({math.floor(100 * low)}–{math.ceil(100 * high)}%)"
