"""The inner loops of the search: a column's histogram, and its worst run of bins or set of labels.

Each scan maximises half the G statistic, times ``scale``, less the condition's *cost*: the log of
one over its share of the significance level. ``total`` and ``failures`` are those of all the rows
that the slice is to be compared with, which may be more than the histogram holds.
"""

import math

import numba
import numpy as np

BREVITY = 0.9
"""In a ranking, a slice keeps this share of its evidence for each further thing that it says."""


@numba.njit(cache=True)
def bin_of(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """``np.searchsorted(starts, values, "right")``, for under 512 starts. NaN gets one more."""
    padded, codes = np.empty(512), np.empty(len(values), np.int32)
    for at in range(512):
        padded[at] = starts[at] if at < len(starts) else np.nan
    for row in range(len(values)):
        value, at = values[row], 0
        for power in range(8, -1, -1):
            at += (padded[at + (1 << power) - 1] <= value) << power
        codes[row] = at if value == value else len(starts) + 1
    return codes


@numba.njit(cache=True)
def histogram(
    codes: np.ndarray, size: int, rows: np.ndarray, weights: np.ndarray, failing: np.ndarray
) -> np.ndarray:
    """For each bin, the sums of ``weights`` and of ``failing``. Both run parallel to ``rows``."""
    sums = np.zeros((size, 2))
    for place in range(len(rows)):
        code = np.uintp(codes[np.uintp(rows[place])])
        sums[code, 0] += weights[place]
        sums[code, 1] += failing[place]
    return sums


@numba.njit(cache=True, error_model="numpy")
def half_g(support: float, failed: float, total: float, failures: float) -> float:
    """The log-likelihood ratio of two failure rates, inside and outside, to one common rate.

    It is 0 unless the rate inside is the higher.
    """
    rate, rest, others = failures / total, total - support, failures - failed
    if failed <= rate * support + 1e-9 or rest < 0.5:
        return 0.0
    gain = 0.0
    for observed, expected in (
        (failed, rate * support),
        (support - failed, (1 - rate) * support),
        (others, rate * rest),
        (rest - others, (1 - rate) * rest),
    ):
        if observed > 0 and expected > 0:
            gain += observed * math.log(observed / expected)
    return max(gain, 0.0)


@numba.njit(cache=True, error_model="numpy")
def run_cost(bins: int, start: int, stop: int, outside: bool) -> float:
    """Runs with one limit share half of the level, bands a quarter, and their outsides an eighth.

    The rest is for "missing" and "not missing".
    """
    if stop - start in (0, bins):
        return math.log(16)
    if start == 0 or stop == bins:
        return math.log(4 * (bins - 1))
    return math.log((4 if outside else 2) * (bins - 1) * (bins - 2))


@numba.njit(cache=True, error_model="numpy")
def worst_run(
    sums: np.ndarray, total: float, failures: float, min_support: float, scale: float
) -> tuple[float, int, int, bool]:
    """The best score, its run's start and stop, and whether the slice is outside that run.

    The last bin holds the missing values, and an empty run stands for it. A slice must be worse
    than the histogram as a whole, and so must the bins at both limits of a band. Outside a
    band, each side needs ``min_support``.
    """
    bins, rate = len(sums) - 1, failures / total
    support, failed, bad = np.empty(bins + 2), np.empty(bins + 2), np.empty(bins + 2, np.intp)
    support[0] = failed[0] = 0
    for at in range(bins + 1):
        support[at + 1], failed[at + 1] = support[at] + sums[at, 0], failed[at] + sums[at, 1]
    own_rate, count = failed[-1] / support[-1], 0
    for at in range(1, bins - 1):
        bad[count] = at
        count += sums[at, 1] > own_rate * sums[at, 0]
    best, found = -np.inf, (0, 0, False)
    for shape in range(4):  # Under a limit, from a limit, a band, and outside a band.
        cost = run_cost(max(bins, 3), 1, 2, shape == 3)
        for first in range(1 if shape < 2 else count + 1):
            for last in range(bins + 1) if shape < 2 else range(first, count + (shape == 3)):
                if shape < 2:
                    start, stop = (0, last) if shape == 0 else (last, bins)
                    cost = run_cost(bins, start, stop, shape == 3)
                elif shape == 2:
                    start, stop = bad[first], bad[last] + 1
                else:
                    start = bad[first - 1] + 1 if first else 1
                    stop = bad[last] if last < count else bins - 1
                n, k = support[stop] - support[start], failed[stop] - failed[start]
                if shape == 3:
                    sides = min(support[start], support[bins] - support[stop])
                    n, k = (
                        (start < stop and sides >= min_support) * (support[bins] - n),
                        failed[bins] - k,
                    )
                elif start == stop:
                    n, k = sums[bins, 0], sums[bins, 1]
                # Pearson's statistic is never below half of G, and needs no logarithm.
                bound = scale * (k - rate * n) ** 2 * total
                hopeless = bound <= (best + cost) * n * (total - n) * rate * (1 - rate)
                if n >= min_support and k > own_rate * n + 1e-9 and not hopeless:
                    score = scale * BREVITY ** (shape == 3) * half_g(n, k, total, failures) - cost
                    if score > best:
                        best, found = score, (start, stop, shape == 3)
    return best, found[0], found[1], found[2]


@numba.njit(cache=True, error_model="numpy")
def set_cost(labels: int, chosen: int) -> float:
    """Single labels share half of the level, sets of two a quarter, and so on."""
    ways = math.lgamma(labels + 1) - math.lgamma(chosen + 1) - math.lgamma(labels - chosen + 1)
    return ways + chosen * math.log(2)


@numba.njit(cache=True, error_model="numpy")
def worst_labels(
    sums: np.ndarray,
    total: float,
    failures: float,
    min_support: float,
    scale: float,
    labels: int,
    order: np.ndarray,
) -> tuple[float, int]:
    """The best score of the worst label, with the next worst while they add to it, and their count.

    Their bins are left in ``order``, whose length is the most that a set may have. The last bin
    holds the missing values, and stands only alone. ``labels`` is how many bins have
    ``min_support`` rows in the whole table.
    """
    support = failed = 0.0
    for at in range(len(sums)):
        support, failed = support + sums[at, 0], failed + sums[at, 1]
    gains, missing = np.empty(len(sums)), len(sums) - 1
    for at in range(len(sums)):
        n, k = sums[at, 0], sums[at, 1]
        worse = n >= min_support and k > failed / support * n + 1e-9
        gains[at] = half_g(n, k, total, failures) if worse else 0
    best, count, n, k = -np.inf, 0, 0.0, 0.0
    for place in range(len(order)):
        worst = 0
        for at in range(missing):
            worst = at if gains[at] > gains[worst] else worst
        if gains[worst] == 0:
            break
        order[place], gains[worst], n, k = worst, 0, n + sums[worst, 0], k + sums[worst, 1]
        score = scale * half_g(n, k, total, failures) - set_cost(labels, place + 1)
        if score > best:
            best, count = score, place + 1
    # It costs 1 more, since a label that has the same rows says more.
    score = scale * gains[missing] - set_cost(labels, 1) - 1
    if gains[missing] > 0 and score > best:
        best, count, order[0] = score, 1, missing
    return best, count
