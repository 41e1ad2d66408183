"""The fit, and the weights that are read from it."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats

from xaibook.subjects.taxi import rules, task
from xaibook.vrail import Settings, train, weight_intervals
from xaibook.vrail.attribution import main_effects, pair_effects
from xaibook.vrail.potential import Potential, fit

STATES = task.ONE_HOT[task.LIVE]
GROUP = np.repeat(range(4), rules.SHAPE)


@pytest.mark.parametrize("shape", [(19,), (19, 19)])
def test_the_fit_is_fifty_steps_of_torchs_adam(shape):
    random = np.random.default_rng(0)
    states = STATES[random.integers(60, size=500)]
    values, start = random.normal(3, 2, 500), random.normal(size=shape)
    x, weights = torch.tensor(states), torch.tensor(start, requires_grad=True)
    optimizer = torch.optim.Adam([weights], 0.01)
    for _ in range(50):
        optimizer.zero_grad()
        phi = x @ weights if len(shape) == 1 else torch.einsum("ni,ij,nj->n", x, weights, x)
        torch.nn.functional.mse_loss(phi, torch.tensor(values)).backward()
        optimizer.step()
    ours = fit(Potential(start), states, values, "adam")
    np.testing.assert_allclose(ours.weights, weights.detach(), atol=1e-8)


def test_the_exact_fit_finds_an_intercept_and_counts_repeats():
    states, values = np.array([[0.0], [0], [0], [1], [2]]), np.array([5.0, 6, 7, 9, 8])
    found = fit(Potential(np.zeros(1)), states, values, "exact")
    np.testing.assert_allclose([*found.weights, found.offset], np.polyfit(states[:, 0], values, 1))


def test_identifiable_weights_are_the_raw_ones_centred_in_each_group():
    raw = np.random.default_rng(0).normal(size=19)
    centred = raw - pd.Series(raw).groupby(GROUP).transform("mean")
    for shift in ([0, 0, 0, 0], [5, -5, 0, 0], [1, 2, 3, 4]):
        phi = STATES @ (raw + np.array(shift)[GROUP])
        np.testing.assert_allclose(main_effects(STATES, phi), centred, atol=1e-9)


def test_a_feature_that_never_varies_has_no_weight():
    states = np.array([[1, 0.1, 0], [1, 0.5, 0], [1, 0.7, 0]])
    np.testing.assert_allclose(main_effects(states, 3 * states[:, 1] + 4), [np.nan, 3, np.nan])


def test_a_planted_pair_is_the_largest_interaction_and_a_linear_potential_has_none():
    pair = task.NAMES.index("column 4"), task.NAMES.index("destination G")
    linear = STATES @ np.arange(19.0)
    assert np.nanmax(np.abs(pair_effects(STATES, linear))) < 1e-9
    effects = pair_effects(STATES, linear + STATES[:, pair].prod(1))
    assert np.unravel_index(np.nanargmax(effects), effects.shape) == pair
    assert effects[pair] == effects[pair[::-1]] == pytest.approx((1 - 1 / 5) * (1 - 1 / 4))
    never = task.NAMES.index("passenger at R"), task.NAMES.index("destination R")
    assert np.isnan([effects[never], effects[0, 1], effects[0, 0]]).all()


def test_a_square_of_a_continuous_feature_is_an_interaction():
    grid = np.stack(np.meshgrid(*[np.linspace(-1, 1, 5)] * 2), -1).reshape(-1, 2)
    phi = 7 * grid[:, 0] + 2 * grid[:, 0] ** 2 - 3 * grid.prod(1)
    np.testing.assert_allclose(pair_effects(grid, phi), [[2, -3], [-3, 0]], atol=1e-9)


def test_intervals_are_students_over_the_runs(lake):
    settings = Settings(learner="q-learning", cycles=1, episodes=9, epsilon_decay=1)
    runs = [
        train(lake(desc=["SFFG"]), lambda s: {"far": s, "odd": s % 2, "one": 1}, settings, seed=n)
        for n in range(5)
    ]
    found, far = weight_intervals(runs, 0.9), [run.weights["far"] for run in runs]
    assert np.std(far) > 0
    expected = stats.ttest_1samp(far, 0).confidence_interval(0.9)
    np.testing.assert_allclose(found.loc["far", ["low", "high"]], expected)
    assert found.loc["far", "first"] == np.mean([run.weights.idxmax() == "far" for run in runs])
    assert found.loc["one", ["weight", "low", "high"]].isna().all()
