"""Could chance alone have put this many failures in a slice?

Each test gives a z-score. With groups, it is never higher than for independent rows.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_ndtr, ndtri, stdtr

from xaibook.core.statistics import wilson_interval
from xaibook.summaries.slices.features import Part
from xaibook.summaries.slices.scan import half_g

ENDLESS = 1e9
"""A table this large, in which half of the rows fail, is the null hypothesis of a paired test."""
_AGREEMENT = 0.01
"""The level of the test that the groups agree. The search has been paid for by the other."""


def minus_log_p(z: float) -> float:
    """Minus the log of the one-sided p-value."""
    return -float(log_ndtr(-z))


def z_score(support: float, failed: float, total: float, failures: float) -> float:
    """The root of the G statistic for independent rows, inside against outside.

    Half a failure is held back, because counts are discrete.
    """
    return float(np.sqrt(2 * half_g(support, failed - 0.5, total, failures))) if total else 0.0


def intraclass(sizes: np.ndarray, sums: np.ndarray, squares: float) -> float:
    """The correlation between rows of one group, by one-way analysis of variance."""
    rows = sizes.sum()
    groups = len(sizes)
    if groups < 2 or rows - groups < 1:
        return 0.0
    explained = sums @ (sums / sizes)
    within = max(squares - explained, 0) / (rows - groups)
    typical = (rows - sizes @ sizes / rows) / (groups - 1)
    between = max((explained - sums.sum() ** 2 / rows) / (groups - 1) - within, 0) / typical
    return float(between / max(between + within, 1e-12))


def _by_group(groups: np.ndarray, part: Part, *values: np.ndarray, count: int = 0) -> np.ndarray:
    of_rows = groups.take(part.rows)
    return np.array([np.bincount(of_rows, column, count) for column in values])


def _sandwich(shares: np.ndarray, information: np.ndarray) -> tuple[float, float]:
    """How far the groups' shares of an excess agree: a t statistic, and its degrees of freedom.

    It is 0 if too few groups carry the excess.
    """
    leverage = information / information.sum()
    freedom = 1 / (leverage @ leverage) - 1
    spread = np.square(shares - shares.sum() * leverage) @ (1 / (1 - leverage).clip(1e-9))
    t = float(shares.sum() / np.sqrt(max(spread, 1e-12)))
    agree = freedom > 2 and stdtr(freedom, -t) < _AGREEMENT
    return (t if agree else 0.0), float(freedom)


def _as_z(t: float, freedom: float) -> float:
    """The z-score with the same p-value as Student's t."""
    return float(-ndtri(stdtr(freedom, -t))) if t > 0 else 0.0


def grouped_z(inside: Part, whole: Part, groups: np.ndarray) -> tuple[float, float]:
    """Two z-scores for rows that come in groups. A slice must pass both.

    The first is the score test of a model in which each group has a difficulty of its own. It
    trusts a contrast within groups fully, and one between groups as far as their number allows.
    The second takes its variance from how much the groups disagree about this very slice.
    """
    sizes, failures = _by_group(groups, whole, whole.weights, whole.failing)
    support, failed = _by_group(groups, inside, inside.weights, inside.failing, count=len(sizes))
    sizes, failures, support, failed = np.array([sizes, failures, support, failed])[:, sizes > 0]
    total, all_failures = whole.counts
    count, hits = inside.counts
    rate = whole.rate
    plain = z_score(count, hits, total, all_failures)
    if plain == 0 or len(sizes) == 1:
        return plain, np.inf
    squares = whole.failing @ whole.outcomes
    correlation = min(intraclass(sizes, failures, squares), 0.99)
    weights = sizes * (1 - correlation) / (1 + (sizes - 1).clip(0) * correlation)
    exposure = support / sizes - np.average(support / sizes, weights=weights)
    difficulty = failures / sizes - np.average(failures / sizes, weights=weights)
    # Each group's share of the excess failures: within it, and then between it and the others.
    shares = failed - support * failures / sizes + weights * exposure * difficulty
    within = support - support**2 / sizes
    within[within < 1e-9] = 0  # Of a group that is wholly inside, but for rounding.
    information = within + weights * exposure**2
    variance = (1 - correlation) * (squares / total - rate**2) * information.sum()
    # Rare failures have a long tail, which the G test knows of and a normal curve does not.
    normal = (hits - rate * count) / np.sqrt(rate * (1 - rate) * count * (1 - count / total))
    modelled = shares.sum() / np.sqrt(max(variance, 1e-12)) * min(plain / normal, 1)
    # The effect may differ from group to group, so the largest must not drown out the others.
    typical = np.median(within[within > 0]) if within.max() > 0 else 1
    damping = 1 / (1 + within / typical)
    agreed, _ = _sandwich(damping * shares, damping * information)
    return max(float(modelled), 0.0), agreed


def outlier_z(inside: Part, whole: Part, groups: np.ndarray) -> float:
    """A z-score for whole groups, given how much all the groups but the worst of them differ."""
    sizes, failures = _by_group(groups, whole, whole.weights, whole.failing)
    [support] = _by_group(groups, inside, inside.weights, count=len(sizes))
    others = sizes > 0
    excess = (failures - whole.rate * sizes) / np.sqrt(sizes + 1)
    others[np.where(support > 0, excess, 0).argmax()] = False
    squares = whole.failing @ (whole.outcomes * others.take(groups.take(whole.rows)))
    correlation = intraclass(sizes[others], failures[others], squares)
    effect = 1 + (support @ support / support.sum() - 1) * correlation
    return z_score(*inside.counts, *whole.counts) / float(np.sqrt(max(effect, 1)))


def paired_z(inside: Part, whole: Part, groupings: Sequence[np.ndarray]) -> float:
    """McNemar's test, by the G statistic. An outcome is 1 if it got worse, 0 if better, else ½.

    With groups, it is divided by the design effect, and the groups must agree.
    """
    change = inside.weights * (2 * inside.outcomes - 1)
    changed = float(np.abs(change).sum())
    plain = z = z_score(changed, (changed + change.sum()) / 2, ENDLESS, ENDLESS / 2)
    for groups in groupings:
        if not z:
            break
        shares, counts, sizes = _by_group(groups, inside, change, np.abs(change), inside.weights)
        effect = 1 + (counts @ counts / changed - 1) * _correlation_of_changes(
            inside, whole, groups
        )
        z = min(z, plain / np.sqrt(max(effect, 1)), _as_z(*_sandwich(shares, sizes)))
    return z


def _correlation_of_changes(inside: Part, whole: Part, groups: np.ndarray) -> float:
    """How far a group's rows change in the same way, apart from what the slice explains."""
    changed = whole.where(whole.outcomes != 0.5)
    residuals = changed.outcomes.copy()
    is_inside = np.isin(changed.rows, inside.rows)
    for side in (is_inside, ~is_inside):
        if side.any():
            residuals[side] -= residuals[side].mean()
    sizes, sums = _by_group(groups, changed, np.ones(len(residuals)), residuals)
    return intraclass(sizes[sizes > 0], sums[sizes > 0], residuals @ residuals)


def rate_interval(part: Part, groupings: Sequence[np.ndarray] = ()) -> tuple[float, float]:
    """Wilson's 95% interval, for as many independent rows as would give the same variance."""
    effect = max((_design_effect(part, groups) for groups in groupings), default=1)
    rows = part.counts[0] / max(effect, 1)
    low, high = wilson_interval(part.rate * rows, rows)
    return round(float(low), 6), round(float(high), 6)


def _design_effect(part: Part, groups: np.ndarray) -> float:
    support, rate = part.counts[0], part.rate
    sizes, failures = _by_group(groups, part, part.weights, part.failing)
    if sizes.max() >= support - 1e-9:
        return 1.0
    if not 0 < rate < 1:  # No spread to go by: count each group once.
        return float(sizes @ sizes / support)
    spread = np.square(failures - rate * sizes) @ (1 / (1 - sizes / support))
    return float(spread / (support * rate * (1 - rate)))


def mean_is_positive(values: np.ndarray) -> bool:
    """Whether their mean is two standard errors above 0. Infinity counts as the largest."""
    finite = values[np.isfinite(values)]
    largest = np.abs(finite).max(initial=1)
    values = values.clip(-largest, largest)
    return bool(len(values) and values.mean() > 2 * values.std() / np.sqrt(len(values)))
