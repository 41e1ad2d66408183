"""The tests between arms, against exact tests and sums done by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers.vrail.significance import holm, paired_test, trimmed_mean


def test_the_trimmed_mean_drops_a_fifth_from_each_end():
    assert trimmed_mean(np.array([[900, 1, 2, 6, -900]])).tolist() == [3]


def test_runs_are_paired_so_a_steady_gap_is_found_among_widely_spread_seeds():
    theirs = np.random.default_rng(1).exponential(100, 12)
    found = paired_test(theirs + 1, theirs, np.mean)
    assert [found["gap"], found["low"], found["high"]] == pytest.approx([1, 1, 1])
    assert found["p"] == pytest.approx(2 / 2**12)


def test_on_yes_or_no_it_is_the_sign_test():
    ours, theirs = np.array([[1.0] * 7 + [0, 1, 1], [0.0] * 7 + [1, 1, 1]])
    expected = stats.binomtest(7, 8).pvalue
    assert paired_test(ours, theirs, np.mean)["p"] == pytest.approx(expected, abs=0.01)


def test_holms_method_by_hand():
    raised = holm(pd.Series([0.04, 0.01, 0.6, 0.03]))
    assert raised.tolist() == pytest.approx([0.09, 0.04, 0.6, 0.09])
