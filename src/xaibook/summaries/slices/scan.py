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
MISSING_COST = 1.0
"""A missing value costs this much more than a label, since a label with the same rows says more."""
_UNDER, _FROM, _BAND, _OUTSIDE = range(4)
"""The shapes of a range: under a limit, from a limit, a band, and outside a band."""


@numba.njit(cache=True)
def bin_of(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """``np.searchsorted(starts, values, "right")``, for under 512 starts. NaN gets one more."""
    padded = np.empty(512)
    codes = np.empty(len(values), np.int32)
    for at in range(512):
        padded[at] = starts[at] if at < len(starts) else np.nan
    for row in range(len(values)):
        value = values[row]
        at = 0
        for power in range(8, -1, -1):  # A binary search, with no branch to mispredict.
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
    rate = failures / total
    rest = total - support
    others = failures - failed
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
    bins = len(sums) - 1
    rate = failures / total
    support = np.zeros(bins + 2)  # Of all the bins before each.
    failed = np.zeros(bins + 2)
    for at in range(bins + 1):
        support[at + 1] = support[at] + sums[at, 0]
        failed[at + 1] = failed[at] + sums[at, 1]
    histogram_rate = failed[-1] / support[-1]
    bad = np.empty(bins + 2, np.intp)  # The inner bins that are worse than the whole.
    count = 0
    for at in range(1, bins - 1):
        if sums[at, 1] > histogram_rate * sums[at, 0]:
            bad[count] = at
            count += 1

    best = -np.inf
    found = (0, 0, False)
    for shape in (_UNDER, _FROM, _BAND, _OUTSIDE):
        outside = shape == _OUTSIDE
        has_one_limit = shape in (_UNDER, _FROM)
        cost = run_cost(max(bins, 3), 1, 2, outside)  # All bands cost the same.
        kept_share = BREVITY if outside else 1.0
        for first in range(1 if has_one_limit else count + 1):
            lasts = range(first, count + 1 if outside else count)
            for last in range(bins + 1) if has_one_limit else lasts:
                if has_one_limit:
                    start, stop = (0, last) if shape == _UNDER else (last, bins)
                    cost = run_cost(bins, start, stop, outside)
                elif outside:
                    start = bad[first - 1] + 1 if first else 1
                    stop = bad[last] if last < count else bins - 1
                else:
                    start, stop = bad[first], bad[last] + 1
                rows = support[stop] - support[start]
                fails = failed[stop] - failed[start]
                if outside:
                    smaller_side = min(support[start], support[bins] - support[stop])
                    if start >= stop or smaller_side < min_support:
                        continue
                    rows, fails = support[bins] - rows, failed[bins] - fails
                elif start == stop:
                    rows, fails = sums[bins, 0], sums[bins, 1]
                if rows < min_support or fails <= histogram_rate * rows + 1e-9:
                    continue
                # Pearson's statistic is never below half of G, and needs no logarithm.
                bound = scale * (fails - rate * rows) ** 2 * total
                if bound <= (best + cost) * rows * (total - rows) * rate * (1 - rate):
                    continue
                score = scale * kept_share * half_g(rows, fails, total, failures) - cost
                if score > best:
                    best, found = score, (start, stop, outside)
    return best, found[0], found[1], found[2]


@numba.njit(cache=True, error_model="numpy")
def worst_bin(
    sums: np.ndarray, total: float, failures: float, min_support: float
) -> tuple[float, int]:
    """The highest :func:`half_g` of a single bin, and that bin."""
    best, found = 0.0, 0
    for at in range(len(sums)):
        if sums[at, 0] >= min_support:
            gain = half_g(sums[at, 0], sums[at, 1], total, failures)
            if gain > best:
                best, found = gain, at
    return best, found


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
    histogram_rate = sums[:, 1].sum() / sums[:, 0].sum()
    missing = len(sums) - 1
    gains = np.zeros(len(sums))
    for at in range(len(sums)):
        rows, fails = sums[at, 0], sums[at, 1]
        if rows >= min_support and fails > histogram_rate * rows + 1e-9:
            gains[at] = half_g(rows, fails, total, failures)
    best, count = -np.inf, 0
    rows = fails = 0.0
    for place in range(len(order)):
        worst = gains[:missing].argmax()
        if gains[worst] == 0:
            break
        order[place] = worst
        gains[worst] = 0
        rows += sums[worst, 0]
        fails += sums[worst, 1]
        score = scale * half_g(rows, fails, total, failures) - set_cost(labels, place + 1)
        if score > best:
            best, count = score, place + 1
    score = scale * gains[missing] - set_cost(labels, 1) - MISSING_COST
    if gains[missing] > 0 and score > best:
        order[0] = missing
        best, count = score, 1
    return best, count
