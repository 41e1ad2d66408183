"""Samples of chapter 4's study, computed again.

A DQN's whole run is chaotic: with another CPU's rounding it ends elsewhere. So short runs are
compared closely, and whole ones as samples, with the stored seeds.
"""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

from helpers.vrail.runs import converged, read_arrays, read_runs, true_weights, weights
from xaibook.studies.vrail import taxi_arms
from xaibook.subjects.taxi import task
from xaibook.vrail import Settings

pytestmark = pytest.mark.full


def test_every_arm_starts_as_it_did():
    then = read_runs().xs(17, level="seed")["probe"]
    assert taxi_arms.probes(17) == pytest.approx(then.to_dict(), abs=0.03)


def test_a_tabular_run_is_the_stored_one_to_its_end():
    [run] = taxi_arms.run_arms(23, ["sarsa"]).values()
    now = pd.Series(taxi_arms.outcome(run))
    np.testing.assert_allclose(now, read_runs().loc[("sarsa", 23), now.index].astype(float), 1e-5)
    np.testing.assert_allclose(run.weights, weights("sarsa").loc[23], atol=0.02)


def differences(seeds, **changes):
    """The p-values of t-tests of fresh runs against the stored ones, in the surest arm."""
    runs = [taxi_arms.run_arms(seed, ["ceiling"], **changes)["ceiling"] for seed in seeds]
    now, then = pd.DataFrame(map(taxi_arms.outcome, runs)), read_runs().loc["ceiling"]
    measures = ["steps", "to -10", "to 5", "mean return"]
    return ttest_ind(now[measures], then[measures]).pvalue


def test_fresh_dqn_runs_are_like_the_stored_ones_and_changed_ones_are_not():
    assert differences(range(100, 110)).min() > 0.001
    assert (
        np.nanmin(differences(range(100, 110), learning_rate=Settings().learning_rate / 2)) < 0.001
    )


def test_a_unit_holds_what_the_pages_read(monkeypatch):
    monkeypatch.setattr(taxi_arms, "ARMS", {"sarsa-linear": taxi_arms.ARMS["sarsa-linear"]})
    files = taxi_arms.compute(first_seed=10, seeds=1, cycles=2)
    arrays = np.load(io.BytesIO(files["arrays.npz"]))
    for name, index in (("curve", 10), ("history", 1)):
        [now] = arrays[f"sarsa-linear/{name}"]
        np.testing.assert_allclose(now, read_arrays("sarsa-linear", name)[index, : len(now)], 2e-3)
    [visits] = arrays["sarsa-linear/visits"].astype(float)
    assert visits[task.LIVE].sum() == 10_000
    assert pd.read_csv(io.BytesIO(files["runs.csv"]))["to 5"].isna().all()


def test_a_crossing_counts_the_episodes_until_the_window_gets_there():
    returns = pd.Series([-100.0] * 10 + [10.0] * 60)
    assert [taxi_arms.crossing(returns, mark) for mark in (-50, 5, 10)] == [50, 58, 60]
    assert np.isnan(taxi_arms.crossing(returns, 11))


def test_every_arm_has_30_seeds_and_in_taxi_leads_in_four_fifths_of_the_linear_ones():
    assert read_runs().groupby("arm").size().reindex(taxi_arms.ARMS).ge(30).all()
    for arm in ("linear", "authors-linear"):
        assert (weights(arm).idxmax(axis=1) == "in taxi").mean() >= 0.8
        assert (true_weights(arm)[converged(arm)].idxmax(axis=1) == "in taxi").all()
