"""Could chance alone have put this many failures in a slice?

Each test gives a z-score. With groups, it is never higher than for independent rows.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_ndtr, stdtr

from xaibook.core.statistics import wilson_interval
from xaibook.summaries.slices.features import Part
from xaibook.summaries.slices.scan import half_g

NO_END = 1e9
"""A table this large, in which half of the rows fail, is the null hypothesis of a paired test."""
_AGREEMENT = 0.01


def evidence(z: float) -> float:
    """Minus the log of the one-sided p-value."""
    return -float(log_ndtr(-z))


def z_score(support: float, failed: float, total: float, failures: float) -> float:
    """The root of the G statistic for independent rows, inside against outside.

    Half a failure is held back, because counts are discrete.
    """
    return float(np.sqrt(2 * half_g(support, failed - 0.5, total, failures))) if total else 0.0


def intraclass(sizes: np.ndarray, sums: np.ndarray, squares: float) -> float:
    """The correlation between rows of one group, by one-way analysis of variance."""
    rows, groups = sizes.sum(), len(sizes)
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


def _sandwich(shares: np.ndarray, information: np.ndarray) -> float:
    """How far the groups' shares of an excess agree, as a t statistic. 0 if too few carry it."""
    leverage = information / information.sum()
    freedom = 1 / (leverage @ leverage) - 1
    spread = np.square(shares - shares.sum() * leverage) @ (1 / (1 - leverage).clip(1e-9))
    t = float(shares.sum() / np.sqrt(max(spread, 1e-12)))
    return t if freedom > 2 and stdtr(freedom, -t) < _AGREEMENT else 0.0


def grouped_z(inside: Part, whole: Part, groups: np.ndarray) -> tuple[float, float]:
    """Two z-scores for rows that come in groups. A slice must pass both.

    The first is the score test of a model in which each group has a difficulty of its own. It
    trusts a contrast within groups fully, and one between groups as far as their number allows.
    The second takes its variance from how much the groups disagree about this very slice.
    """
    sizes, failures = _by_group(groups, whole, whole.weights, whole.failing)
    support, failed = _by_group(groups, inside, inside.weights, inside.failing, count=len(sizes))
    sizes, failures, support, failed = (
        sums[sizes > 0] for sums in (sizes, failures, support, failed)
    )
    (total, all_failures), (count, hits), rate = whole.counts, inside.counts, whole.rate
    if (plain := z_score(count, hits, total, all_failures)) == 0 or len(sizes) == 1:
        return plain, np.inf
    squares = whole.failing @ whole.outcomes
    alike = min(intraclass(sizes, failures, squares), 0.99)
    weights = sizes * (1 - alike) / (1 + (sizes - 1).clip(0) * alike)
    x, y = (
        sums / sizes - np.average(sums / sizes, weights=weights) for sums in (support, failures)
    )
    shares = failed - support * failures / sizes + weights * x * y
    within = support - support**2 / sizes
    information = within + weights * x**2
    variance = (1 - alike) * (squares / total - rate**2) * information.sum()
    # Rare failures have a long tail, which the G test knows of and a normal curve does not.
    normal = (hits - rate * count) / np.sqrt(rate * (1 - rate) * count * (1 - count / total))
    modelled = shares.sum() / np.sqrt(max(variance, 1e-12)) * min(plain / normal, 1)
    # The effect may differ from group to group, so the largest must not drown out the others.
    say = 1 / (1 + within / (np.median(within[within > 0]) if within.max() > 0 else 1))
    return max(float(modelled), 0.0), _sandwich(say * shares, say * information)


def outlier_z(inside: Part, whole: Part, groups: np.ndarray) -> float:
    """A z-score for whole groups, given how much all the groups but the worst of them differ."""
    sizes, failures = _by_group(groups, whole, whole.weights, whole.failing)
    [support] = _by_group(groups, inside, inside.weights, count=len(sizes))
    others = sizes > 0
    others[((failures - whole.rate * sizes) / np.sqrt(sizes + 1) * (support > 0)).argmax()] = False
    squares = whole.failing @ (whole.outcomes * others.take(groups.take(whole.rows)))
    alike = intraclass(sizes[others], failures[others], squares)
    effect = 1 + (support @ support / support.sum() - 1) * alike
    return z_score(*inside.counts, *whole.counts) / float(np.sqrt(max(effect, 1)))


def paired_z(inside: Part, groupings: Sequence[np.ndarray]) -> float:
    """McNemar's test, by the G statistic. An outcome is 1 if it got worse, 0 if better, else ½."""
    change = inside.weights * (2 * inside.outcomes - 1)
    changed = float(np.abs(change).sum())
    z = z_score(changed, (changed + change.sum()) / 2, NO_END, NO_END / 2)
    for groups in groupings if z else ():
        z = min(z, _sandwich(*_by_group(groups, inside, change, inside.weights)))
    return z


def rate_interval(part: Part, groups: np.ndarray | None) -> tuple[float, float]:
    """Wilson's 95% interval, for as many independent rows as would give the same variance."""
    (support, _), rate, effect = part.counts, part.rate, 1.0
    if groups is not None:
        sizes, failures = _by_group(groups, part, part.weights, part.failing)
        if sizes.max() < support and 0 < rate < 1:
            spread = np.square(failures - rate * sizes) @ (1 / (1 - sizes / support))
            effect = max(spread / (support * rate * (1 - rate)), 1)
        elif sizes.max() < support:  # No spread to go by: count each group once.
            effect = max(sizes @ sizes / support, 1)
    low, high = wilson_interval(rate * support / effect, support / effect)
    return round(float(low), 6), round(float(high), 6)
