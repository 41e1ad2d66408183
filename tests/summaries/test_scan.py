"""The kernels and the tests, against plain versions and against SciPy."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from xaibook.summaries.slices import scan
from xaibook.summaries.slices.features import Aim, Labels, Part
from xaibook.summaries.slices.ranges import Ranges
from xaibook.summaries.slices.significance import grouped_z, paired_z, rate_interval, z_score
from xaibook.summaries.table.variables import Numbers


def plain_half_g(n, k, total, failures):
    counts = [[k, n - k], [failures - k, total - n - failures + k]]
    return stats.chi2_contingency(counts, correction=False, lambda_="log-likelihood").statistic / 2


def test_the_z_score_is_the_root_of_scipys_g():
    assert z_score(50.0, 30.0, 1000.0, 200.0) ** 2 == pytest.approx(
        2 * plain_half_g(50, 29.5, 1000, 200)
    )
    assert z_score(50.0, 5.0, 1000.0, 200.0) == 0


def test_bins_and_histograms_are_numpys():
    random = np.random.default_rng(0)
    values, starts = random.normal(size=999).round(2), np.unique(random.normal(size=400).round(2))
    values[:3] = np.nan, np.inf, -np.inf
    codes = scan.bin_of(values, starts)
    assert codes.tolist() == [len(starts) + 1, *np.searchsorted(starts, values[1:], "right")]
    rows, (weights, failing) = np.arange(0, 999, 3), random.random((2, 333))
    expected = [np.bincount(codes[rows], summed, len(starts) + 2) for summed in (weights, failing)]
    np.testing.assert_allclose(
        scan.histogram(codes, len(starts) + 2, rows, weights, failing).T, expected
    )


def every_condition(bins):
    """Each run, the outside of each band, and the missing values."""
    for start, stop in itertools.combinations(range(bins + 1), 2):
        yield tuple(range(start, stop))
        if start > 0 and stop < bins:
            yield (*range(start), *range(stop, bins))
    yield (bins,)


@pytest.mark.parametrize("seed", range(25))
def test_the_scan_finds_the_best_of_all_runs(seed):
    random = np.random.default_rng(seed)
    feature = Ranges.of(Numbers("x", "x", np.arange(10.0), "whole"))
    conditions = list(every_condition(10))
    risk = np.full(11, 0.1)
    risk[list(conditions[random.integers(len(conditions))])] = 0.5
    sums = np.column_stack([np.full(11, 100.0), random.binomial(100, risk)])
    total, failures = sums.sum(axis=0)

    def score(bins):
        gain = scan.half_g(*sums[list(bins)].sum(axis=0), total, failures)
        return scan.BREVITY ** (len(feature.runs(bins)) == 2) * gain - feature.cost(bins)

    found, bins = feature.worst(sums, Aim(total, failures, 20.0, 1.0))
    assert bins == max(conditions, key=score)
    assert found == pytest.approx(score(bins))


@pytest.mark.parametrize("seed", range(5))
def test_the_scan_finds_the_best_of_all_sets(seed):
    random = np.random.default_rng(seed)
    feature = Labels("x", "x", np.zeros(1, "i4"), list("abcdefg"), 7)
    risk = np.r_[random.permutation([0.5] * (seed + 1) + [0.1] * (6 - seed)), 0.1]
    sums = np.column_stack([np.full(8, 100.0), random.binomial(100, risk)])
    sets = [chosen for size in range(1, 6) for chosen in itertools.combinations(range(7), size)]
    counts = {chosen: sums[list(chosen)].sum(axis=0) for chosen in sets}
    best = max(sets, key=lambda s: scan.half_g(*counts[s], *sums.sum(axis=0)) - feature.cost(s))
    assert feature.worst(sums, Aim(*sums.sum(axis=0), 20.0, 1.0))[1] == best


@pytest.mark.parametrize("bins", [3, 4, 17, 60])
def test_the_conditions_share_no_more_than_the_whole_level(bins):
    feature = Ranges.of(Numbers("x", "x", np.arange(bins, dtype=float).repeat(30), "whole"))
    assert sum(
        math.exp(-feature.cost(chosen)) for chosen in every_condition(bins)
    ) == pytest.approx(1)


def test_with_even_groups_of_one_kind_each_the_groups_agree_by_welchs_t():
    random, groups = np.random.default_rng(0), np.arange(800) // 20
    failing = random.random(800) < random.uniform(0.1, 0.5, 40)[groups] + 0.3 * (groups < 20)
    means, whole = np.bincount(groups, failing) / 20, Part.of(failing.astype(float))
    modelled, agreed = grouped_z(whole.where(groups < 20), whole, groups)
    assert agreed == pytest.approx(stats.ttest_ind(means[:20], means[20:]).statistic, rel=0.02)
    assert modelled == pytest.approx(
        39**0.5 * stats.pearsonr(means, np.arange(40) < 20)[0], rel=0.03
    )


@pytest.mark.parametrize(("worse", "better"), [(12, 0), (30, 10), (300, 220)])
def test_the_paired_test_is_close_to_the_exact_one(worse, better):
    part = Part.of(np.repeat([1, 0, 0.5], [worse, better, 500]))
    exact = stats.binomtest(worse, worse + better, alternative="greater").pvalue
    assert stats.norm.sf(paired_z(part, part, [])) == pytest.approx(exact, rel=0.2)


def test_an_interval_covers_the_rate_of_grouped_rows():
    random, groups, covered = np.random.default_rng(0), np.arange(1200) // 30, []
    for _ in range(300):
        failing = random.random(1200) < random.beta(1.5, 3.5, 40)[groups]
        low, high = rate_interval(Part.of(failing.astype(float)), [groups])
        covered.append(low <= 0.3 <= high)
    assert 0.91 <= np.mean(covered) <= 0.98
