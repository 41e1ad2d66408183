"""Chances of success where states never recur: a tree cuts the starts into regions to count in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xaibook.core.statistics import wilson_interval

_MOST_REGIONS, _FEWEST_EPISODES = 4, 10
_LEAST_CHI_SQUARE = 8
"""A cut must explain this much of the outcomes. The best cut through noise seldom does."""


@dataclass(frozen=True)
class Region:
    """For some features, ``bounds`` has the value that each is above, and the one it is at most."""

    bounds: dict[int, tuple[float, float]]

    def holds(self, starts: np.ndarray) -> np.ndarray:
        """Which rows of (episode, feature) are inside."""
        inside = np.ones(len(starts), bool)
        for feature, (low, high) in self.bounds.items():
            inside &= (low < starts[:, feature]) & (starts[:, feature] <= high)
        return inside

    def text(self, names: Sequence[str]) -> str:
        clauses = [between(names[feature], *ends) for feature, ends in self.bounds.items()]
        return " and ".join(clauses) or "anywhere"


def between(name: str, low: float, high: float) -> str:
    """Such as ``−1 < speed ≤ 2``. An infinite end is left out."""
    bottom, top = (f"{end:.10g}".replace("-", "−") for end in (low, high))
    if math.isinf(high):
        return f"{name} > {bottom}"
    return f"{name} ≤ {top}" if math.isinf(low) else f"{bottom} < {name} ≤ {top}"


def find_regions(starts: np.ndarray, won: np.ndarray) -> list[Region]:
    """Cut the starts, (episode, feature), where that separates successes from failures.

    The cuts are chosen to flatter these episodes, so count on others, with :func:`count_regions`.

    >>> starts = np.arange(100.0)[:, None]
    >>> [region.text(["speed"]) for region in find_regions(starts, starts[:, 0] > 30)]
    ['speed ≤ 30', 'speed > 30']
    """
    from sklearn.tree import DecisionTreeRegressor

    tree = (
        DecisionTreeRegressor(
            max_leaf_nodes=_MOST_REGIONS,
            min_samples_leaf=max(_FEWEST_EPISODES, len(won) // 25),
            min_impurity_decrease=_LEAST_CHI_SQUARE * won.var() / len(won),
            random_state=0,
        )
        .fit(starts, won)
        .tree_
    )

    def walk(node: int, bounds: dict[int, tuple[float, float]]) -> list[Region]:
        if (feature := int(tree.feature[node])) < 0:
            return [Region(bounds)]
        cut, values = float(tree.threshold[node]), starts[:, feature]
        digits = 2 - math.floor(math.log10(2 * values.std()))
        cut = round(cut, digits) if (values % 1).any() else math.floor(cut)
        low, high = bounds.get(feature, (-math.inf, math.inf))
        below = walk(tree.children_left[node], bounds | {feature: (low, cut)})
        return below + walk(tree.children_right[node], bounds | {feature: (cut, high)})

    return walk(0, {})


def count_regions(
    regions: Sequence[Region], starts: np.ndarray, won: np.ndarray
) -> list[dict[str, float]]:
    """Each region's ``episodes``, ``successes``, ``probability``, ``low`` and ``high``."""
    return [tally(won[region.holds(starts)]) for region in regions]


def tally(won: np.ndarray) -> dict[str, float]:
    """The share of successes, with Wilson's 95% interval. Of no episodes, it is NaN."""
    count, wins = len(won), int(won.sum())
    low, high = wilson_interval(wins, count)
    return {
        "episodes": count,
        "successes": wins,
        "probability": wins / count if count else math.nan,
        "low": float(low) if wins else 0.0,
        "high": float(high) if wins < count else 1.0,
    }
