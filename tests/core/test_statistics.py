import numpy as np
import pytest
from scipy.stats import binomtest

from xaibook.core.statistics import clustered_rate_interval, grouped_interval, wilson_interval


@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_wilson_interval_is_scipys(confidence):
    random = np.random.default_rng(0)
    for trials in (1, 2, 10, 500, 12630):
        for hits in {0, trials, int(random.integers(trials))}:
            expected = binomtest(hits, trials).proportion_ci(confidence, "wilson")
            assert wilson_interval(hits, trials, confidence) == pytest.approx(expected)


def test_no_trials_say_nothing():
    assert wilson_interval(0, 0) == pytest.approx((0, 1))


def test_a_grouped_interval_covers_the_truth_when_groups_are_copies():
    random, groups = np.random.default_rng(0), np.arange(60).repeat(20)
    samples = ((random.random(60) < 0.7).repeat(20) for _ in range(200))
    intervals = np.array([grouped_interval(hits, groups, resamples=300) for hits in samples])
    assert 0.9 <= np.mean((intervals[:, 0] <= 0.7) & (intervals[:, 1] >= 0.7)) <= 0.99


@pytest.mark.parametrize("episodes", [5, 10, 19])
def test_a_rate_from_few_episodes_is_covered(episodes):
    random, covered, widths = np.random.default_rng(0), [], []
    for _ in range(300):
        group = np.repeat(range(episodes), random.integers(10, 100, episodes))
        hits = random.random(len(group)) < random.beta(7.2, 1.8, episodes)[group]
        low, high = clustered_rate_interval(hits, group)
        covered.append(low <= 0.8 <= high)
        widths.append(high - low)
    assert np.mean(covered) >= 0.95
    assert np.mean(widths) < 1.2 / episodes**0.5


def test_wilsons_interval_holds_a_rate_of_none_or_all_exactly():
    trials = np.arange(1, 2000)
    assert (wilson_interval(0, trials)[0] == 0).all()
    assert (wilson_interval(trials, trials)[1] == 1).all()
