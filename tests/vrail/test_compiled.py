"""The compiled DQN against torch's autograd and Adam."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from xaibook.subjects.taxi import task
from xaibook.vrail import Settings, train
from xaibook.vrail.matmul import aligned_zeros, multiply

SHORT = {"cycles": 3, "episodes": 2, "step_limit": 25, "epsilon_decay": 0.7, "batch": 16}


def q_table(run, states):
    return np.array([run.q(state) for state in range(states)])


def assert_same(make, features, settings, states, **options):
    plain, fast = (
        train(make(), features, settings, seed=3, compiled=compiled, **options)
        for compiled in (False, True)
    )
    pd.testing.assert_frame_equal(plain.episodes, fast.episodes)
    np.testing.assert_allclose(q_table(plain, states), q_table(fast, states), atol=2e-3)
    np.testing.assert_allclose(plain.weights, fast.weights, atol=2e-3)
    return plain


@pytest.mark.parametrize(("rows", "inner", "columns"), [(1, 1, 64), (5, 19, 64), (64, 70, 192)])
def test_the_product_is_numpys(rows, inner, columns):
    random = np.random.default_rng(0)
    a, b = random.random((rows, inner), np.float32), random.random((inner, columns), np.float32)
    for left in (a, np.asfortranarray(a)):
        out = np.full((rows + 1, columns), -1, np.float32)
        multiply(left, b, out[:rows])
        np.testing.assert_allclose(out[:rows], a @ b, rtol=1e-5)
        assert (out[rows] == -1).all()
    assert aligned_zeros(rows).ctypes.data % 64 == 0


@pytest.mark.parametrize(
    "settings",
    [
        Settings.paper(),
        Settings.paper(form="quadratic", hidden=70, memory=64, refresh=1),
        Settings.authors("quadratic"),
        Settings(hidden=9),
    ],
    ids=["linear", "wide and forgetful", "authors", "improved"],
)
def test_both_dqns_take_the_same_steps_to_the_same_values(settings):
    run = assert_same(task.make, task.features, replace(settings, **SHORT), 500)
    assert run.episodes["steps"].sum() - SHORT["batch"] > 100  # So many updates were compared.


@pytest.mark.parametrize("zero_at_end", [True, False])
def test_they_agree_where_moves_slip_and_episodes_end(lake, squares, zero_at_end):
    settings = Settings.paper(**SHORT | {"episodes": 6, "batch": 7}, zero_at_end=zero_at_end)
    run = assert_same(lake, squares, settings, 16, frozen=lambda x: x @ np.arange(16.0))
    assert run.episodes["steps"].min() < SHORT["step_limit"]


@pytest.mark.parametrize(
    "change",
    [
        {"shaping": False},
        {"timeout_ends": True},
        {"pooled_bonus": True},
        {"handover": True},
        {"fit_to": "unshaped"},
        {"fit_on": "latest"},
        {"solver": "exact"},
        {"discount": 0.5},
    ],
    ids=str,
)
def test_each_setting_moves_the_values_by_more_than_the_two_may_differ(change):
    base, changed = (
        q_table(train(task.make(), task.features, Settings.paper(**SHORT, **c), compiled=True), 500)
        for c in ({}, change)
    )
    assert np.abs(base - changed).max() > 1e-2


def test_the_package_loads_neither_torch_nor_numba_nor_gymnasium():
    code = "import sys, xaibook.vrail; print({'torch', 'numba', 'gymnasium'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
