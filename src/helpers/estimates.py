"""Measurements with their 95% intervals, as the verdicts need them."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from xaibook.core import statistics

Interval = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    """A measurement and its 95% interval. Shares are fractions, never percentages."""

    value: float
    low: float
    high: float
    over: str = ""
    """What the interval is over, such as ``30 seeds``. An exact value has none."""
    extremes: tuple[Interval, ...] = field(default=(), repr=False)
    """The intervals that other results of the same trial would have given, where known."""

    def __post_init__(self) -> None:
        if not self.low - 1e-9 <= self.value <= self.high + 1e-9:
            raise ValueError(f"{self.value} is not within {self.low} to {self.high}.")
        if self.low < self.high and not self.over:
            raise ValueError("Say what the interval is over, such as `30 seeds`.")


def exact(value: float) -> Estimate:
    """A figure with no sampling error: arithmetic, or a count of all that there is."""
    return Estimate(float(value), float(value), float(value))


def mean_of(values: ArrayLike, over: str) -> Estimate:
    """The mean of independent runs, by Student's t. For paired runs, give their differences.

    >>> estimate = mean_of([1, 2, 3], "seeds")
    >>> estimate.over, round(estimate.low, 2)
    ('3 seeds', -0.48)
    """
    runs = np.asarray(values, float)
    return Estimate(*statistics.mean_interval(runs), f"{len(runs)} {over}")


def rate_of(hits: ArrayLike, over: str) -> Estimate:
    """The share of runs that are true, with Wilson's interval.

    >>> round(rate_of([True] * 10, "seeds").low, 2)
    0.72
    """
    runs = np.asarray(hits, bool)
    count, found = len(runs), int(runs.sum())
    lows, highs = statistics.wilson_interval(np.arange(count + 1), count)
    every = tuple(zip(lows.tolist(), highs.tolist(), strict=True))
    return Estimate(found / count, *every[found], f"{count} {over}", every)


def mean_difference(first: ArrayLike, second: ArrayLike, over: str) -> Estimate:
    """The first group's mean less the second's, for unpaired runs, by Welch's t.

    >>> round(mean_difference([4, 5, 6], [1, 2, 3], "seeds").low, 2)
    0.73
    """
    from scipy.stats import ttest_ind

    ours, theirs = np.asarray(first, float), np.asarray(second, float)
    low, high = ttest_ind(ours, theirs, equal_var=False).confidence_interval()
    gap = float(ours.mean() - theirs.mean())
    return Estimate(gap, float(low), float(high), f"{len(ours)} and {len(theirs)} {over}")


def rate_difference(first: ArrayLike, second: ArrayLike, over: str) -> Estimate:
    """The first group's rate less the second's, for unpaired runs, by Newcombe's method.

    >>> round(rate_difference([1] * 9 + [0], [1] * 3 + [0] * 7, "seeds").low, 3)
    0.171
    """
    rates = [rate_of(runs, over) for runs in (first, second)]
    figures = statistics.newcombe_interval(*((rate.value, rate.low, rate.high) for rate in rates))
    gap, low, high = map(float, figures)
    return Estimate(gap, low, high, f"{np.size(first)} and {np.size(second)} {over}")


def rank_correlation(first: ArrayLike, second: ArrayLike, over: str) -> Estimate:
    """Spearman's correlation, with Bonett and Wright's interval.

    >>> round(rank_correlation(range(6), [0, 2, 1, 3, 5, 4], "agents").value, 2)
    0.89
    """
    import pandas as pd

    pairs = pd.DataFrame({"first": np.asarray(first), "second": np.asarray(second)})
    rho = float(pairs.corr("spearman").to_numpy()[0, 1])
    # The interval is symmetric in Fisher's z. Adding there is tanh's addition formula here.
    half = np.tanh(1.96 * np.sqrt((1 + rho**2 / 2) / (len(pairs) - 3)))
    low, high = (float((rho + step) / (1 + rho * step)) for step in (-half, half))
    return Estimate(rho, low, high, f"{len(pairs)} {over}")


def spread(shares: ArrayLike) -> str:
    """Several runs' shares as ``mean ± standard deviation``, in per cent."""
    points = 100 * np.asarray(shares, float)
    return f"{points.mean():.1f} ± {points.std(ddof=1):.1f}"


def mean_interval(values: ArrayLike) -> Interval:
    """Student's 95% interval for the mean of several runs."""
    return statistics.mean_interval(np.asarray(values, float))[1:]


def with_interval(values: ArrayLike, form: str = ".1%") -> str:
    """Several runs as ``mean (low to high)``, each number in the format ``form``."""
    mean, low, high = statistics.mean_interval(np.asarray(values, float))
    return f"{mean:{form}} ({low:{form}} to {high:{form}})".replace("-", "−")
