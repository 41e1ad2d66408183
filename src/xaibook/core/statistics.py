"""Intervals for the rates that the chapters report."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike


def wilson_interval(
    successes: ArrayLike, trials: ArrayLike, confidence: float = 0.95
) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's score interval for a rate. With no trials it is all of [0, 1]."""
    hits, count = np.asarray(successes, dtype=float), np.asarray(trials, dtype=float)
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = (hits + z**2 / 2) / (count + z**2)
    half = z * np.sqrt(hits * (count - hits) / np.maximum(count, 1) + z**2 / 4) / (count + z**2)
    return np.clip(centre - half, 0, 1), np.clip(centre + half, 0, 1)


def mean_interval(values: np.ndarray, confidence: float = 0.95) -> tuple[float, float, float]:
    """The mean of independent values, and the ends of Student's interval for it.

    >>> [round(end, 2) for end in mean_interval(np.array([1, 2, 3]))]
    [2.0, -0.48, 4.48]
    """
    from scipy.special import stdtrit

    mean, error = float(values.mean()), values.std(ddof=1) / len(values) ** 0.5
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
    sums, sizes, rate = np.bincount(group, hits), np.bincount(group), float(hits.mean())
    count, tail = len(sizes), (1 - confidence) / 2
    variance = (count - 1) * np.var((sums.sum() - sums) / (len(hits) - sizes))
    unseen = 0.15 / count  # Misses bunch in rare groups, so allow for one that was not drawn.
    near = np.clip(rate, unseen, 1 - unseen)
    trials = min(near * (1 - near) / (variance + unseen**2), len(hits))
    trials *= (ndtri(tail) / stdtrit(count - 1, tail)) ** 2
    wins, losses = rate * trials, (1 - rate) * trials
    low = betaincinv(wins, losses + 1, tail) if wins else 0
    return float(low), float(betaincinv(wins + 1, losses, 1 - tail) if losses else 1)


def grouped_interval(
    values: ArrayLike, groups: ArrayLike, confidence: float = 0.95, resamples: int = 2000
) -> tuple[float, float]:
    """A bootstrap interval for a mean, where values in one group, such as an episode, are alike.

    Whole groups are drawn with replacement. With fewer than about 20 it is too narrow.
    """
    _, group = np.unique(np.asarray(groups), return_inverse=True)
    sums, sizes = np.bincount(group, np.asarray(values, float)), np.bincount(group)
    random = np.random.default_rng(0)
    draws = (random.integers(len(sums), size=len(sums)) for _ in range(resamples))
    means = [sums[drawn].sum() / sizes[drawn].sum() for drawn in draws]
    low, high = np.quantile(means, [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)
