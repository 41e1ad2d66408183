import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from xaibook import InputError
from xaibook.subjects.arena import Arena, Outcome
from xaibook.subjects.arena.play import Agent, play, record_trajectory, sample, visit

RANDOM = Agent(lambda frames, masks: [np.zeros((len(frames), n)) for n in (3, 3, 2)], (2, 2))


def facing(platform_z, reward="sparse"):
    arena = Arena(1, reward=reward)
    arena.states["yaw"], arena.states["platform_x"], arena.states["platform_z"] = 0, 0, platform_z
    return arena, arena.states[0]


def test_speeds_are_the_scenes():
    arena, s = facing(-5)
    arena.step([[1, 0, 0]], ticks=50)
    assert (s["x"], s["z"]) == pytest.approx((0, 5))
    arena.step([[0, 1, 0]], ticks=15)
    assert np.degrees(s["yaw"]) == pytest.approx(90)
    arena.step([[2, 0, 0]])
    assert (s["x"], s["z"]) == pytest.approx((-0.5, 5))


def test_a_jump_is_a_parabola_that_keeps_its_momentum_unless_steered():
    arena, s = facing(-5)
    arena.step([[1, 0, 1]], ticks=1)
    arena.step([[0, 0, 1]], ticks=29)
    assert s["y"] == pytest.approx(6**2 / (2 * 9.81), abs=0.07)
    assert s["z"] == pytest.approx(5 * 0.6)
    arena.step([[1, 0, 0]], ticks=10)
    assert s["z"] == pytest.approx(3 + 2.5 * 0.2)


def test_the_platform_blocks_a_walk_until_time_is_up():
    arena, s = facing(5)
    rewards, outcomes = arena.step([[1, 0, 0]], ticks=10_000)
    assert (rewards[0], outcomes[0], s["tick"]) == (0, Outcome.TIMED_OUT, 4000)
    assert s["z"] == pytest.approx(4)


def test_the_coin_pays_once_and_straying_costs_one():
    arena, _ = facing(1.5)
    assert [x[0] for x in arena.step([[1, 0, 1]], ticks=50)] == [1, Outcome.COLLECTED]
    assert arena.step([[1, 0, 1]])[0] == 0
    arena, s = facing(5)
    assert [x[0] for x in arena.step([[2, 0, 0]], ticks=500)] == [-1, Outcome.STRAYED]
    assert s["z"] == pytest.approx(-10, abs=0.11)


def test_shaping_adds_a_tenth_of_the_distance_gained():
    assert facing(5, "shaped")[0].step([[1, 0, 0]])[0] == pytest.approx(0.05)
    assert facing(5, "sparse")[0].step([[1, 0, 0]])[0] == 0


def test_arenas_in_a_batch_are_independent_and_never_enter_the_platform():
    together, random = Arena(200, seed=0), np.random.default_rng(0)
    alone = Arena(1)
    alone.states[0] = together.states[7]
    for _ in range(200):
        actions = random.integers((3, 3, 2), size=(200, 3))
        together.step(actions)
        alone.step(actions[[7]])
        low = together.states["y"] < 0.5
        assert (together.distance()[low] > 0.999).all()
    assert alone.states[0].tolist() == pytest.approx(together.states[7].tolist())


@pytest.mark.parametrize("actions", [[[3, 0, 0]], [[0, 0, 2]], [[-1, 0, 0]], [[0.5, 0, 0]], [0]])
def test_impossible_actions_are_refused(actions):
    with pytest.raises(InputError, match="Actions must be"):
        Arena(1).step(actions)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("resolution", [48, (36, 60)])
def test_gymnasiums_checker_passes(resolution):
    made = gymnasium.make("xaibook/Arena-v0", resolution=resolution, render_mode="rgb_array")
    check_env(made.unwrapped)


def test_gymnasium_sees_a_time_out_as_truncation():
    environment = gymnasium.make("xaibook/Arena-v0", resolution=8)
    environment.reset(seed=0)
    flags = [environment.step([0, 0, 0])[2:4] for _ in range(800)]
    assert flags == [(False, False)] * 799 + [(False, True)]


def test_sampling_follows_the_softmax():
    logits = [np.log(np.tile([0.7, 0.2, 0.1], (20_000, 1)))]
    drawn = sample(logits, np.random.default_rng(0))[:, 0]
    assert np.bincount(drawn) / 20_000 == pytest.approx([0.7, 0.2, 0.1], abs=0.01)
    assert not sample(logits, None).any()


def test_visit_lists_the_decisions_that_play_counts():
    states, episodes = visit(RANDOM, 20, seed=3)
    assert np.bincount(episodes).tolist() == play(RANDOM, 20, seed=3)["decisions"].tolist()
    assert states["tick"][episodes == 4][:3].tolist() == [0, 5, 10]


def test_a_film_holds_each_decision_for_five_ticks():
    played = record_trajectory(RANDOM, 50, seed=0)
    assert played.states["tick"].tolist() == list(range(50))
    assert (played.actions == played.actions[::5].repeat(5, axis=0)).all()
    assert len(np.unique(played.actions, axis=0)) > 3
