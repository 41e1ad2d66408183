"""Taxi's table and features, against Gymnasium's own steps and map."""

import numpy as np
import pytest

from xaibook.core.mdp import value_iteration
from xaibook.subjects.taxi import rules, task


def test_every_transition_is_the_one_that_gymnasium_takes():
    environment, mdp = task.make(), rules.table()
    environment.reset(seed=0)
    assert mdp.probability.shape == (500, 6, 1)
    assert np.count_nonzero(mdp.start) == 300
    assert environment.spec.max_episode_steps == rules.STEP_LIMIT
    for at in np.ndindex(500, 6, 1):
        environment.unwrapped.s = at[0]
        taken = environment.unwrapped.step(at[1])[:3]
        assert taken == (mdp.following[at], mdp.reward[at], mdp.ends[at])


def test_the_best_mean_return_is_7_93():
    assert task.greedy_return(value_iteration(rules.table(), 0.99)) == pytest.approx(7.93)
    assert task.greedy_return(np.zeros((500, 6))) == pytest.approx(-rules.STEP_LIMIT)


def test_the_features_say_what_gymnasium_decodes():
    taxi = task.make().unwrapped
    assert list(rules.STANDS.values()) == taxi.locs
    assert task.PARTS.tolist() == [list(taxi.decode(state)) for state in range(500)]
    on = [name for name, value in task.features(taxi.encode(3, 1, 4, 2)).items() if value]
    assert on == ["row 3", "column 1", "in taxi", "destination Y"]
    assert np.linalg.matrix_rank(task.ONE_HOT) == 16
    np.testing.assert_array_equal(task.exact_potential(task.ONE_HOT), task.exact_values())


def test_the_walls_are_those_on_the_map():
    picture = task.make().unwrapped.desc
    for state, (row, column, _, _) in enumerate(task.PARTS):
        around = picture[[row + 2, row, row + 1, row + 1], 2 * column + np.array([1, 1, 2, 0])]
        walls = list(task.features_with_walls(state).values())[19:]
        assert walls == [mark in (b"|", b"-") for mark in around]


def test_exact_values_give_the_best_advice_and_a_flat_potential_only_knows_the_drop_off():
    assert task.advice(task.exact_values())[1].all()
    actions, right = task.advice(np.zeros(500))
    assert (actions == rules.ACTIONS.index("drop off")).sum() == len(rules.STANDS)
    assert right[task.LIVE].mean() < 0.5
