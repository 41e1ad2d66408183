"""The two-stage loop and its learners, against values that are known exactly."""

from dataclasses import replace

import gymnasium
import numpy as np
import pandas as pd
import pytest
import torch
from gymnasium.spaces import Discrete
from gymnasium.wrappers import TimeLimit, TransformAction

from xaibook.core.mdp import MDP, evaluate_policy, greedy_policy, value_iteration
from xaibook.subjects.taxi import task
from xaibook.vrail import Settings, train

CORRIDOR = {"desc": ["SFFG"], "is_slippery": False}
EXPLORING = Settings.paper(cycles=2, episodes=150, discount=0.8, epsilon_decay=1, fit_on="latest")


def one_hot(state):
    return np.eye(4)[state]


def hills(states):
    return states @ np.array([2.0, -1.0, 0.5, 3.0])


def learnt(environment, settings, **options):
    run = train(environment, one_hot, settings, **options)
    return np.array([run.q(state) for state in range(3)])


@pytest.fixture
def best(lake):
    return value_iteration(MDP.from_gymnasium(lake(**CORRIDOR)), 0.8)[:3]


@pytest.mark.parametrize(
    ("learner", "within"), [("q-learning", 1e-6), ("dqn", 0.05)], ids=["q-learning", "dqn"]
)
def test_any_potential_leaves_the_true_values_underneath(lake, best, learner, within):
    settings = replace(EXPLORING, learner=learner)
    q = learnt(lake(**CORRIDOR), settings, frozen=hills, compiled=learner == "dqn")
    np.testing.assert_allclose(q, best, atol=within)


def test_a_potential_left_on_at_the_end_is_paid_as_a_prize(lake, best):
    settings = replace(EXPLORING, learner="q-learning", zero_at_end=False)
    q = learnt(lake(**CORRIDOR), settings, frozen=hills)
    np.testing.assert_allclose(q, best * (1 + 0.8 * 3), atol=1e-6)


def test_a_timeout_is_an_ending_only_if_asked(lake, best):
    settings = replace(EXPLORING, learner="q-learning", step_limit=4, episodes=1000, step_size=0.1)
    np.testing.assert_allclose(learnt(lake(**CORRIDOR), settings), best, atol=0.03)
    assert (learnt(lake(**CORRIDOR), replace(settings, timeout_ends=True)) < best - 0.1).any()


def test_sarsa_learns_the_values_of_the_policy_that_explores(lake, best):
    mdp = MDP.from_gymnasium(lake(**CORRIDOR))
    wandering = evaluate_policy(mdp, np.full((4, 4), 0.25), 0.8)[:3]
    settings = replace(EXPLORING, learner="sarsa", step_size=0.02, episodes=500)
    np.testing.assert_allclose(
        learnt(lake(**CORRIDOR), settings, frozen=hills), wandering, atol=0.1
    )
    assert np.abs(wandering - best).max() > 0.3


@pytest.mark.parametrize(("fit_to", "share"), [("shaped", 0.5), ("unshaped", 1)])
def test_the_potential_settles_at_half_the_value_unless_it_is_added_back(lake, best, fit_to, share):
    scaled = gymnasium.wrappers.TransformReward(lake(**CORRIDOR), lambda reward: 5 * reward)
    settings = replace(EXPLORING, learner="q-learning", fit_to=fit_to, cycles=16, episodes=25)
    phi = train(scaled, one_hot, settings).potential(np.eye(4)[:3])
    np.testing.assert_allclose(phi, share * 5 * best.max(1), atol=0.4)


def test_a_handover_keeps_a_tables_unshaped_values_as_they_were(lake):
    plain = Settings(learner="sarsa", cycles=6, episodes=5, epsilon_decay=1, shaping=False)
    expected, shaped = learnt(lake(**CORRIDOR), plain), replace(plain, shaping=True)
    np.testing.assert_allclose(learnt(lake(**CORRIDOR), shaped), expected, atol=1e-6)
    assert np.abs(learnt(lake(**CORRIDOR), replace(shaped, handover=False)) - expected).max() > 0.05


def test_the_ceiling_arm_learns_taxi_with_a_table():
    settings = Settings.paper(learner="q-learning", cycles=1, episodes=1500, epsilon_decay=0.9)
    run = train(task.make(), task.features, settings, frozen=task.exact_potential)
    assert task.greedy_return(np.array([run.q(state) for state in range(500)])) > 7.5


def test_continuous_observations_and_a_seed_that_repeats():
    def run(seed):
        settings = Settings(cycles=2, episodes=3, batch=8, form="quadratic")
        return train(gymnasium.make("CartPole-v1"), lambda seen: seen, settings, seed=seed)

    before = torch.get_rng_state()
    first, again, other = run(1), run(1), run(2)
    assert torch.equal(before, torch.get_rng_state())
    pd.testing.assert_series_equal(first.weights, again.weights, check_exact=True)
    assert not first.weights.equals(other.weights)
    assert list(first.interactions) == ["x0", "x1", "x2", "x3"]
    assert first.episodes["return"].tolist() == first.episodes["steps"].tolist()
    assert "6 episodes" in repr(first)


def test_a_frozen_potential_can_come_from_another_run(lake, squares):
    settings = Settings(learner="q-learning", cycles=1, episodes=300, epsilon_decay=1)
    donor = train(lake(is_slippery=False), squares, settings)
    pupil = train(
        lake(), squares, replace(settings, episodes=1, step_size=0), frozen=donor.potential
    )
    assert donor.weights.idxmax() == "x14"
    np.testing.assert_allclose(pupil.q(14), donor.potential(squares(14)[None])[0])
    assert greedy_policy(donor.q(14)[None], np.ones((1, 4), bool)).argmax() == 2


def test_the_default_weights_have_their_true_size(lake, best):
    settings = Settings(learner="q-learning", cycles=12, episodes=20, discount=0.8)
    run = train(lake(**CORRIDOR), lambda cell: {"cell": cell}, settings)
    assert run.weights["cell"] == pytest.approx((best[2].max() - best[0].max()) / 2, rel=0.05)


def test_actions_may_start_at_one_and_the_environment_may_be_a_vector(lake, best):
    shifted = TransformAction(lake(**CORRIDOR), lambda action: action - 1, Discrete(4, start=1))
    for environment in (shifted, gymnasium.make_vec("FrozenLake-v1", 1, **CORRIDOR)):
        q = learnt(environment, replace(EXPLORING, learner="q-learning", shaping=False))
        np.testing.assert_allclose(q, best, atol=1e-6)


def test_the_compiled_dqn_keeps_the_tighter_of_two_time_limits(lake):
    twice = TimeLimit(lake(desc=["SFFFFFFG"], max_episode_steps=3), 50)
    run = train(twice, lambda cell: [cell], Settings(cycles=1, episodes=5), compiled=True)
    assert set(run.episodes["steps"]) == {3}
