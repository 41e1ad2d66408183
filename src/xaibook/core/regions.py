"""Chances of success where states never recur: a tree cuts the starts into regions to count in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xaibook.core.formatting import round_to_spread
from xaibook.core.rates import tally
from xaibook.core.tree import Range, paths, ranges

_MOST_REGIONS = 4
_FEWEST_EPISODES = 10
_SMALLEST_PART = 25
"""A region holds at least one in so many of the episodes."""
_LEAST_CHI_SQUARE = 8
"""A cut must explain this much of the outcomes. The best cut through noise seldom does."""


@dataclass(frozen=True)
class Region:
    """A box of starts. ``bounds`` has the range of each feature that matters."""

    bounds: dict[int, Range]

    def holds(self, starts: np.ndarray) -> np.ndarray:
        """Which rows of (episode, feature) are inside."""
        inside = np.ones(len(starts), bool)
        for feature, (low, high) in self.bounds.items():
            inside &= (low < starts[:, feature]) & (starts[:, feature] <= high)
        return inside

    def text(self, names: Sequence[str]) -> str:
        clauses = [bounds.text(names[feature]) for feature, bounds in self.bounds.items()]
        return " and ".join(clauses) or "anywhere"


def find_regions(starts: np.ndarray, won: np.ndarray) -> list[Region]:
    """Cut the starts, (episode, feature), where that separates successes from failures.

    The cuts are chosen to flatter these episodes, so count on others, with :func:`count_regions`.

    >>> starts = np.arange(100.0)[:, None]
    >>> [region.text(["speed"]) for region in find_regions(starts, starts[:, 0] > 30)]
    ['speed ≤ 30', 'speed > 30']
    """
    from sklearn.tree import DecisionTreeRegressor

    from xaibook.core.tree.cart import from_regressor

    model = DecisionTreeRegressor(
        max_leaf_nodes=_MOST_REGIONS,
        min_samples_leaf=max(_FEWEST_EPISODES, len(won) // _SMALLEST_PART),
        min_impurity_decrease=_LEAST_CHI_SQUARE * won.var() / len(won),
        random_state=0,
    )
    regions = []
    for path, _ in paths(from_regressor(model.fit(starts, won))):
        bounds = {}
        for question, (low, high) in ranges(path).items():
            values = starts[:, question.feature]
            bounds[question.feature] = Range(_rounded(low, values), _rounded(high, values))
        regions.append(Region(bounds))
    return regions[::-1]  # The low side of each cut first.


def _rounded(cut: float, values: np.ndarray) -> float:
    """A cut through ``values``, with only the digits that matter."""
    if math.isinf(cut):
        return cut
    if not (values % 1).any():
        return math.floor(cut)
    return round_to_spread(cut, 2 * values.std(), figures=3)


def count_regions(
    regions: Sequence[Region], starts: np.ndarray, won: np.ndarray
) -> list[dict[str, float]]:
    """Each region's ``episodes``, ``successes``, ``probability``, ``low`` and ``high``."""
    return [tally(won[region.holds(starts)]) for region in regions]
