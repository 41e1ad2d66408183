import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.spaces import Box, Dict, Discrete, Tuple
from gymnasium.wrappers import TransformObservation

from xaibook import InputError
from xaibook.core.mdp import MDP, greedy_policy, success_probability, value_iteration
from xaibook.success import estimate, record


@pytest.mark.slow
def test_detours_give_the_exact_chances_of_actions_that_the_policy_never_takes():
    lake = gymnasium.make("FrozenLake-v1", max_episode_steps=1000)
    mdp = MDP.from_gymnasium(lake)
    policy = greedy_policy(value_iteration(mdp, 0.9), mdp.legal)
    truth = success_probability(mdp, policy, mdp.reward > 0, 1000)[-1]
    act = policy.argmax(1).__getitem__
    plain = estimate(record(lake, act, 500)).pairs
    assert plain["usual"].all()

    pairs = estimate(record(lake, act, 4000, detours=True)).pairs
    true = truth[pairs["state"], pairs["action"]]
    assert pairs["state"].isin(plain["state"]).sum() == 4 * len(plain) == 40
    assert np.mean((pairs["low"] <= true) & (true <= pairs["high"])) > 0.85
    assert np.average(np.abs(pairs["probability"] - true), weights=pairs["visits"]) < 0.03
    assert (pairs["usual"] == (pairs["action"] == act(pairs["state"]))).all()


def test_detours_leave_the_usual_action_the_policys_on_a_route_that_never_varies():
    lake, route = gymnasium.make("FrozenLake-v1", is_slippery=False), [0, 4, 8, 9, 13, 14]
    choices = dict(zip(route, [1, 1, 2, 1, 2, 2], strict=True))
    pairs = estimate(record(lake, lambda state: choices.get(state, 1), detours=True)).pairs
    pairs = pairs[pairs["state"].isin(route)]
    assert len(pairs) == 6 * 4
    assert pairs.loc[pairs["usual"], "action"].tolist() == list(choices.values())


def test_tuples_are_states_and_a_seed_fixes_the_log():
    def play(seed):
        return record(
            gymnasium.make("Blackjack-v1"), lambda hand: int(hand[0] < 18), 2000, seed=seed
        )

    log = play(0)
    pd.testing.assert_frame_equal(log, play(0))
    assert not log.equals(play(1))
    assert estimate(log).why((20, 10, 0)).startswith("I choose “0”")


def balance(seen):
    return int(seen[2] + 0.3 * seen[3] + 0.02 * seen[1] + 0.005 * seen[0] > 0)


def around_the_cliff(state):
    return {36: 0, 35: 2}.get(state, 1)


def disguised(name, **options):
    """The same task under a class of the user's, so that its rule must be inferred."""
    task = gymnasium.make(name, **options)
    task.unwrapped.__class__ = type("Mine", (type(task.unwrapped),), {})
    return task


def chance(log):
    return estimate(log).tasks["probability"].item()


@pytest.mark.parametrize("make", [gymnasium.make, disguised])
@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("CartPole-v1", balance, lambda seen: int(seen[0] * 1e6) % 2),
        ("MountainCar-v0", lambda seen: 2 * int(seen[1] > 0), None),
        pytest.param("Acrobot-v1", lambda seen: 2 * int(seen[4] < 0), None, marks=pytest.mark.full),
        ("CliffWalking-v1", around_the_cliff, None),
    ],
)
def test_success_is_the_tasks_own_aim(make, name, good, bad, monkeypatch):
    monkeypatch.setattr("xaibook.success.recording._RANDOM_EPISODES", 3)
    assert chance(record(make(name), good, 3)) == 1
    if bad:
        assert chance(record(make(name), bad, 20)) == 0


def test_success_can_be_defined():
    cliff = gymnasium.make("CliffWalking-v1")
    for rule, won in [(lambda state, *_: state == 47, 1), ("reward", 0), (-13, 1), (-12, 0)]:
        assert chance(record(cliff, around_the_cliff, 2, success=rule)) == won


def test_a_task_with_no_success_uses_the_return_and_says_so():
    task = gymnasium.make("Pendulum-v1", max_episode_steps=10)
    found = estimate(record(task, lambda seen: -seen[2:], 40))
    assert "no success of its own, so an episode succeeds if its return" in " ".join(found.notes)
    assert found.pairs["action"].nunique() <= 4
    assert found.pairs["visits"].max() > 3
    assert found.pairs["state"].str.contains("cos angle").all()


@pytest.mark.parametrize(
    ("space", "change", "label"),
    [
        (Box(0, 9), lambda s: np.float32([s]), (1,)),
        (Box(0, 9, ()), lambda s: np.float32(s / 4), "state = 0.25"),
        (
            Dict(cell=Discrete(9), far=Box(0, 9)),
            lambda s: {"cell": s, "far": [s / 2]},
            "cell = 1, far = 0.5",
        ),
        (
            Tuple([Discrete(9), Box(0, 9, (2,))]),
            lambda s: (s, np.ones(2)),
            "x0 = 1, x1[0] = 1, x1[1] = 1",
        ),
    ],
)
def test_any_observation_is_a_state(space, change, label):
    lake = gymnasium.make("FrozenLake-v1", desc=["SFG"], is_slippery=False)
    log = record(TransformObservation(lake, change, space), lambda seen: np.array(2), 2)
    assert (log["state"][1], log["action"][1], chance(log)) == (label, 2, 1)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_environment_gives_the_log_of_one(mode):
    def log(task):
        return record(task, lambda state: 1 + state % 2, 30, success=lambda state, *_: state == 5)

    lakes = gymnasium.make_vec("FrozenLake-v1", 2, vector_kwargs={"autoreset_mode": mode})
    both = log(lakes)
    assert 0 < chance(both) < 1
    assert (both.groupby("episode")["state"].first() == 0).all()
    assert not both["state"].isin([5, 7, 11, 12, 15]).any()


def test_detours_keep_to_any_mask_and_to_actions_that_start_at_one():
    class Masked(gymnasium.Wrapper):
        action_space = Discrete(4, start=1)

        def reset(self, **options):
            return self.env.reset(**options)[0], {"action_mask": [False, True, True, False]}

        def step(self, action):
            return *self.env.step(action - 1)[:4], {"action_mask": np.array([0.0, 1, 1, 0])}

    lake = Masked(gymnasium.make("FrozenLake-v1", desc=["SFG"], is_slippery=False))
    assert set(record(lake, lambda state: 3, 40, detours=True)["action"]) == {2, 3}


def test_a_chain_of_logs_with_detours_is_the_policys_own(tmp_path):
    lake = gymnasium.make("FrozenLake-v1", desc=["SFG", "HHH"], is_slippery=False)
    log = record(lake, lambda state: 2, 200, detours=True)
    assert log.groupby("episode")["success"].first().mean() < 0.95
    pd.concat([log.assign(task="a"), log.assign(task="b")]).to_csv(
        tmp_path / "log.csv", index=False
    )
    found = estimate(tmp_path / "log.csv", chain=["a", "b"])
    assert found.tasks["probability"].tolist() == [1, 1]
    assert found.overall.query("usual")["probability"].tolist() == [1] * 4


def test_what_cannot_be_played_is_refused(monkeypatch):
    with pytest.raises(InputError, match="as a function"):
        record(gymnasium.make("FrozenLake-v1"), np.zeros(16))
    monkeypatch.setattr("xaibook.success.recording.MAX_STEPS", 50)
    with pytest.raises(InputError, match="max_episode_steps"):
        record(gymnasium.make("CliffWalking-v1"), lambda state: 0)
