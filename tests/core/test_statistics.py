import numpy as np
import pytest
from scipy.stats import binomtest

from xaibook.core.statistics import wilson_interval


@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_wilson_interval_is_scipys(confidence):
    random = np.random.default_rng(0)
    for trials in (1, 2, 10, 500, 12630):
        for hits in {0, trials, int(random.integers(trials))}:
            expected = binomtest(hits, trials).proportion_ci(confidence, "wilson")
            assert wilson_interval(hits, trials, confidence) == pytest.approx(expected)


def test_no_trials_say_nothing():
    assert wilson_interval(0, 0) == pytest.approx((0, 1))
