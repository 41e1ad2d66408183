"""Each mistake is refused with a message that says how to mend it."""

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import TransformReward

from xaibook import InputError
from xaibook.subjects.taxi import task
from xaibook.vrail import Settings, tabular, train, weight_intervals

TABLE = Settings(learner="q-learning", cycles=1, episodes=5)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (lambda state: [1.0] * (state + 1), "gave 1 features at first, and"),
        (lambda state: {f"at {state}": 1}, "is in only one of them"),
        (lambda state: {"depth": np.nan if state else 0}, "'depth' is nan for the observation"),
        (lambda state: [1e60], "'x0' is 1e\\+60"),
        (lambda state: {"colour": "red"}, "flat list of numbers"),
        (lambda state: state, "flat list of numbers"),
        (lambda state: None, "flat list of numbers"),
        (lambda state: np.eye(2), "flat list of numbers"),
        (lambda state: [], "gave 0 features"),
        (lambda state: np.zeros(1001), "from 1 to 1,000"),
        (np.eye(16), "must be a function"),
    ],
)
def test_bad_features(lake, features, message):
    with pytest.raises(InputError, match=message):
        train(lake(), features, TABLE)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"learner": "qlearning"}, "Did you mean 'q-learning'"),
        ({"form": "cubic"}, "Choices: linear, quadratic"),
        ({"cycles": 0}, "cycles is 0"),
        ({"episodes": 1.5}, "whole number"),
        ({"discount": "0.9"}, "Give a number"),
        ({"shaping": "no"}, "True or False"),
        ({"discount": float("nan")}, "discount is nan"),
        ({"memory": 10}, "from 64 to 1,000,000"),
        ({"hidden": 5000}, "hidden is 5000"),
        ({"learner": "sarsa", "pooled_bonus": True}, "needs batches"),
    ],
)
def test_bad_settings(changes, message):
    with pytest.raises(InputError, match=message):
        Settings(**changes)


def test_bad_environments(lake, squares):
    for environment, message in [
        (gymnasium.make("Pendulum-v1"), "The actions are Box.*needs Discrete"),
        (np.eye(2), "not a Gymnasium environment"),
        (TransformReward(lake(), lambda reward: np.nan), "reward that is not a finite"),
    ]:
        with pytest.raises(InputError, match=message):
            train(environment, squares, TABLE)


def test_the_compiled_dqn_refuses_what_its_table_would_miss(lake):
    for environment, message in [
        (gymnasium.make("CartPole-v1"), "does not list its transitions"),
        (TransformReward(lake(), abs), "would ignore TransformReward"),
        (gymnasium.make("Taxi-v4", fickle_passenger=True), "fickle"),
        (lake(desc=["S" + "F" * 20_000]), "up to 20,000 states"),
    ]:
        with pytest.raises(InputError, match=f"{message}.*compiled=False"):
            train(environment, lambda seen: [1.0], compiled=True)
    with pytest.raises(InputError, match="Only the DQN is compiled"):
        train(lake(), lambda seen: [1.0], TABLE, compiled=True)


def test_sizes_past_the_limits(lake, monkeypatch):
    with pytest.raises(InputError, match="up to 32 features, and there are 33"):
        train(lake(), lambda state: np.zeros(33), Settings(form="quadratic"))
    with pytest.raises(InputError, match="Lower memory"):
        train(lake(), lambda state: np.zeros(1000), Settings(memory=1_000_000))
    monkeypatch.setattr(tabular, "MAX_ROWS", 20)
    with pytest.raises(InputError, match="more than 20 different values"):
        train(gymnasium.make("CartPole-v1"), lambda seen: seen, TABLE)


def test_values_that_overflow(lake):
    with pytest.raises(InputError, match="overflowed"):
        train(lake(), lambda state: [3e38] * 99, Settings(episodes=2, batch=1), compiled=True)


def test_bad_potentials_and_questions(lake, squares):
    run, other = train(lake(), squares, TABLE), train(task.make(), task.features, TABLE)
    for call, message in [
        (lambda: train(lake(), squares, TABLE, frozen=other.potential), "16 features.*failed"),
        (lambda: train(lake(), squares, TABLE, frozen=lambda x: x), "one finite number a state"),
        (lambda: train(lake(), squares, Settings(shaping=False), frozen=abs), "Leave one out"),
        (lambda: train(lake(), squares, TABLE, seed=-1), "seed is -1"),
        (lambda: train(lake(), squares, {"cycles": 1}), "must be a Settings"),
        (lambda: Settings.authors("liner"), "Did you mean 'linear'"),
        (lambda: run.interactions, "no interactions"),
        (lambda: weight_intervals([run]), "two runs or more"),
        (lambda: weight_intervals([run, other]), "different features"),
        (lambda: weight_intervals([run, run], 95), "such as 0.95"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
