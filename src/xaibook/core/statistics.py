"""Confidence intervals. Those for rates need only numpy, so that a browser can compute them."""

from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

_MOST_DRAWS_AT_ONCE = 2**22
"""Bounds a bootstrap's memory."""


def wilson_interval(
    successes: ArrayLike, trials: ArrayLike, confidence: float = 0.95
) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's score interval for a rate. With no trials it is all of [0, 1]."""
    hits, count = np.asarray(successes, dtype=float), np.asarray(trials, dtype=float)
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = (hits + z**2 / 2) / (count + z**2)
    half = z * np.sqrt(hits * (count - hits) / np.maximum(count, 1) + z**2 / 4) / (count + z**2)
    # With no hit, or no miss, that end is exactly 0 or 1. Rounding would leave it a hair inside.
    low = np.where(hits <= 0, 0.0, np.clip(centre - half, 0, 1))
    high = np.where(hits >= count, 1.0, np.clip(centre + half, 0, 1))
    return low[()], high[()]


def newcombe_interval(first: Sequence[Any], second: Sequence[Any]) -> tuple[Any, Any, Any]:
    """The first rate less the second, with the ends of Newcombe's interval for that difference.

    Each is (rate, low, high), as numbers or arrays, with the ends of Wilson's interval. The two
    margins that face each other are added in quadrature.

    >>> first, second = (0.9, *wilson_interval(9, 10)), (0.3, *wilson_interval(3, 10))
    >>> [round(float(value), 3) for value in newcombe_interval(first, second)]
    [0.6, 0.171, 0.809]
    """
    first_rate, first_low, first_high = first
    second_rate, second_low, second_high = second
    difference = first_rate - second_rate
    below = np.hypot(first_rate - first_low, second_high - second_rate)
    above = np.hypot(first_high - first_rate, second_rate - second_low)
    return difference, difference - below, difference + above


def mean_interval(values: np.ndarray, confidence: float = 0.95) -> tuple[float, float, float]:
    """The mean of independent values, and the ends of Student's interval for it.

    >>> [round(end, 2) for end in mean_interval(np.array([1, 2, 3]))]
    [2.0, -0.48, 4.48]
    """
    from scipy.special import stdtrit

    mean = float(values.mean())
    error = values.std(ddof=1) / len(values) ** 0.5
    half = float(stdtrit(len(values) - 1, (1 + confidence) / 2) * error)
    return mean, mean - half, mean + half


def clustered_rate_interval(
    hits: np.ndarray, groups: np.ndarray, confidence: float = 0.95
) -> tuple[float, float]:
    """An interval for a rate, where hits in one group are alike. It holds for few groups too.

    It is Korn and Graubard's (1998): Clopper and Pearson's interval at the effective number of
    trials. That comes from a jackknife over the groups, and shrinks by Student's t.

    >>> hits = np.repeat([1, 1, 1, 1, 0], 100)
    >>> [round(end, 2) for end in clustered_rate_interval(hits, np.arange(500) // 100)]
    [0.07, 1.0]
    """
    from scipy.special import betaincinv, ndtri, stdtrit

    _, group = np.unique(groups, return_inverse=True)
    sums, sizes = np.bincount(group, hits), np.bincount(group)
    rate = float(hits.mean())
    count = len(sizes)
    tail = (1 - confidence) / 2
    rates_without_each_group = (sums.sum() - sums) / (len(hits) - sizes)
    variance = (count - 1) * np.var(rates_without_each_group)
    unseen = 0.15 / count  # Misses bunch in rare groups, so allow for one that was not drawn.
    near = np.clip(rate, unseen, 1 - unseen)
    trials = min(near * (1 - near) / (variance + unseen**2), len(hits))
    trials *= (ndtri(tail) / stdtrit(count - 1, tail)) ** 2
    wins, losses = rate * trials, (1 - rate) * trials
    low = betaincinv(wins, losses + 1, tail) if wins else 0
    high = betaincinv(wins + 1, losses, 1 - tail) if losses else 1
    return float(low), float(high)


def bootstrap_interval(
    samples: Sequence[np.ndarray],
    statistic: Callable[..., Any],
    *,
    paired: bool,
    confidence: float = 0.95,
    resamples: int = 2000,
) -> tuple[float, float]:
    """SciPy's percentile bootstrap interval for a statistic, with a fixed seed.

    ``statistic`` takes an array for each of the ``samples``, and reduces along its keyword
    ``axis``. If they are ``paired``, the same places are drawn from each.

    >>> low, high = bootstrap_interval([np.arange(100)], np.mean, paired=False)
    >>> round(low), round(high)
    (44, 55)
    """
    from scipy.stats import bootstrap

    longest = max(len(sample) for sample in samples)
    result = bootstrap(
        samples,
        statistic,
        n_resamples=resamples,
        batch=max(1, _MOST_DRAWS_AT_ONCE // longest),
        vectorized=True,
        paired=paired,
        confidence_level=confidence,
        method="percentile",
        rng=np.random.default_rng(0),
    )
    return float(result.confidence_interval.low), float(result.confidence_interval.high)


def grouped_interval(
    values: ArrayLike, groups: ArrayLike, confidence: float = 0.95, resamples: int = 2000
) -> tuple[float, float]:
    """A bootstrap interval for a mean, where values in one group, such as an episode, are alike.

    Whole groups are drawn with replacement. With fewer than about 20 it is too narrow.
    """

    def pooled_mean(sums: np.ndarray, sizes: np.ndarray, axis: int) -> Any:
        return sums.sum(axis) / sizes.sum(axis)

    _, group = np.unique(np.asarray(groups), return_inverse=True)
    sums, sizes = np.bincount(group, np.asarray(values, float)), np.bincount(group)
    if len(sums) == 1:  # Every draw is that one group.
        return float(sums[0] / sizes[0]), float(sums[0] / sizes[0])
    return bootstrap_interval(
        [sums, sizes], pooled_mean, paired=True, confidence=confidence, resamples=resamples
    )
