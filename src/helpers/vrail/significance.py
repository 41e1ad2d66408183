"""Tests between chapter 4's arms, on the paper's two measures. Arms share seeds, so they pair."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from scipy import stats

from helpers.estimates import Estimate, rate_difference
from helpers.vrail.runs import converged, read_runs
from xaibook.core.statistics import bootstrap_interval

PAIRS = [
    *((f"authors-{arm}", "authors-dqn") for arm in ("walls", "linear", "quadratic", "transfer")),
    ("authors-dqn-0.98", "authors-dqn"),
    *((arm, "dqn") for arm in ("walls", "linear", "quadratic", "transfer", "ceiling")),
    *((arm, "dqn") for arm in ("unshaped", "improved", "quadratic-handover")),
    ("q-learning-linear", "q-learning"),
    ("sarsa-linear", "sarsa"),
    ("authors-quadratic", "authors-dqn-0.98"),
    ("quadratic-handover", "quadratic"),
]
"""Every comparison of speed in the paper's setting: an arm, and its baseline."""
_DRAWS = 10_000
_LEVEL = 0.05
_TRIMMED = 0.2


def trimmed_mean(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The paper's summary: the mean without the best and the worst fifth."""
    return np.asarray(stats.trim_mean(values, _TRIMMED, axis))


def paired_test(
    ours: np.ndarray, theirs: np.ndarray, summary: Callable[..., np.ndarray]
) -> dict[str, float]:
    """The gap in a summary, its 95% bootstrap interval, and a two-sided permutation p-value.

    ``summary`` takes an array and an ``axis``, as ``np.mean`` does.
    """

    def gap(first: np.ndarray, second: np.ndarray, axis: int = -1) -> np.ndarray:
        return np.asarray(summary(first, axis=axis) - summary(second, axis=axis))

    def size_of_gap(first: np.ndarray, second: np.ndarray, axis: int) -> np.ndarray:
        return np.asarray(np.abs(gap(first, second, axis)))

    low, high = bootstrap_interval([ours, theirs], gap, paired=True, resamples=_DRAWS)
    test = stats.permutation_test(
        (ours, theirs),
        size_of_gap,
        permutation_type="samples",
        alternative="greater",
        n_resamples=_DRAWS,
        rng=np.random.default_rng(0),
    )
    return {"gap": float(gap(ours, theirs)), "low": low, "high": high, "p": float(test.pvalue)}


def holm(p: pd.Series) -> pd.Series:
    """P-values raised to allow for making all these tests, by Holm's method."""
    rising = p.sort_values()
    return (rising * np.arange(len(p), 0, -1)).cummax().clip(upper=1)[p.index]


@cache
def speed_test(arm: str, baseline: str) -> pd.Series:
    """The gap between two arms in the paper's trimmed mean of the episodes to +5."""
    episodes = read_runs()["to 5"]
    return pd.Series(
        paired_test(episodes[arm].to_numpy(), episodes[baseline].to_numpy(), trimmed_mean)
    )


@cache
def comparisons() -> pd.DataFrame:
    """The speed test of each of ``PAIRS``, with its p-value after Holm's correction."""
    found = pd.DataFrame([speed_test(*pair) for pair in PAIRS], pd.MultiIndex.from_tuples(PAIRS))
    return found.assign(holm=holm(found["p"]))


def reliability_gain(arm: str, baseline: str) -> Estimate:
    """The gap in the share of runs that converge. Failures are too few for a bootstrap."""
    return rate_difference(converged(arm), converged(baseline), "seeds")


def reading(test: pd.Series) -> str:
    """What a comparison of times shows, after Holm's correction."""
    if test["holm"] >= _LEVEL:
        return "Inconclusive"
    return "Sooner" if test["gap"] < 0 else "Later"


def in_words(test: pd.Series) -> str:
    """One comparison as ``gap (low to high)``."""
    gap, low, high = (format(test[part], "+z.0f") for part in ("gap", "low", "high"))
    return f"{gap} ({low} to {high})".replace("-", "−")
