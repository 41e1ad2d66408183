from dataclasses import replace

import numpy as np
import pytest

from xaibook import InputError
from xaibook.core.mdp import value_iteration
from xaibook.subjects.escape_room import PRESETS, Recipe, Room, exact, train
from xaibook.subjects.escape_room.environment import EscapeRoomEnv
from xaibook.subjects.escape_room.learning import Learner


def plain_training(room, number, recipe, seed):
    """The kernel's reference: plain numpy, on the Gymnasium environment."""
    random, task, quirks = np.random.default_rng([seed, number]), room.tasks[number], recipe.quirks
    learner = table, first, first_bias, second, second_bias = Learner.fresh(
        100, recipe.hidden, random
    )
    environment = EscapeRoomEnv(task.name, slip=room.slip)
    environment.np_random = random

    def legal(state):
        narrow = state == 24 and "cell 24" in quirks
        return np.array([0, 2]) if narrow else np.flatnonzero(task.mdp.legal[state])

    def best(state):
        among = np.arange(4) if "no mask" in quirks else legal(state)
        return among[learner.q()[state, among].argmax()]

    rows = []
    for _ in range(recipe.episodes[number]):
        (state, _), moves, over = environment.reset(), [], False
        while not over:
            action = best(state)
            if random.random() < recipe.epsilon or action not in legal(state):
                action = legal(state)[int(random.random() * len(legal(state)))]
            following, target, ended, late, info = environment.step(action)
            if "all rewards" in quirks:
                target = {31: 200, 93: 200, 7: 500}.get(following, target)
            if not ended or "no terminals" in quirks:
                target += recipe.discount * learner.q()[following, best(following)]
            step = recipe.rate * (target - learner.q()[state, action])
            table[state, action] += step
            hidden = np.maximum(first[state] + first_bias, 0)
            back = step / 2 * second[action] * (hidden > 0)
            first[state] += back
            first_bias += back
            second[action] += step / 2 * hidden
            second_bias[action] += step / 2
            moves.append([state, action])
            state, over = following, ended or late
        won = info["is_success"] and not (len(moves) == task.limit and "late goals" in quirks)
        rows += [[*move, won] for move in moves]
    return learner.q(), rows


@pytest.mark.parametrize("preset", PRESETS)
def test_the_kernel_takes_the_plain_learners_every_step(preset):
    room, recipe = Room(slip=0.1), replace(PRESETS[preset], episodes=(400, 30, 20))
    agent = train(room, recipe, seed=3)
    for number, (_, log) in enumerate(agent.memory.groupby("task", observed=True)):
        q, rows = plain_training(room, number, recipe, seed=3)
        assert np.c_[log["state"], log["action"].cat.codes, log["success"]].tolist() == rows
        np.testing.assert_allclose(agent.q[number], q, atol=1e-9)


def test_the_network_descends_the_gradient_of_a_quarter_of_the_squared_error():
    room, recipe = Room("S123", limits=(1, 1, 1)), Recipe((1, 1, 1), hidden=8, rate=1e-3)
    learner = Learner.fresh(4, 8, np.random.default_rng([0, 0]))
    loss, slopes = lambda: (200 - learner.q()[0, 3]) ** 2 / 4, []
    for part in learner[1:]:
        for place in np.ndindex(part.shape):
            before = loss()
            part[place] += 1e-6
            slopes.append((part, place, (loss() - before) / 1e-6))
            part[place] -= 1e-6
    for part, place, slope in slopes:
        part[place] -= recipe.rate * slope
    np.testing.assert_allclose(train(room, recipe).q[0], learner.q(), atol=1e-4)


def test_the_table_learns_the_optimal_values():
    agent = train(recipe=PRESETS["table"])
    task = agent.room.tasks[0]
    best = value_iteration(task.mdp, 0.9)
    np.testing.assert_allclose(agent.q[0][task.playable], best[task.playable], atol=0.01)


@pytest.mark.full
def test_the_greedy_agent_escapes_in_ten_of_ten_seeds():
    for seed in range(10):
        agent = train(seed=seed)
        assert exact.task_rates(agent.room, agent.policy()).tolist() == [1, 1, 1]


@pytest.mark.parametrize("anywhere", [False, True])
@pytest.mark.parametrize("first", [False, True])
def test_the_exact_visits_and_chances_are_those_of_play(first, anywhere):
    room = Room("S.O.\n.1..\n2..3", slip=0.2, limits=(6, 6, 6))
    agent, episodes = train(room, Recipe((300,) * 3, hidden=0, rate=0.2)), 60_000
    log = agent.play(episodes, 0.5, anywhere=anywhere)
    log = log.drop_duplicates(["task", "episode", "state", "action"]) if first else log
    rates = room.matrix(log.groupby(["task", "state", "action"]).mean().reset_index(), "success")
    for task, policy, rate in zip(room.tasks, agent.policy(0.5), rates, strict=True):
        visits, seen = (
            exact.expected_visits(task, policy, first, anywhere),
            exact.logged_visits(task, log),
        )
        np.testing.assert_allclose(seen / episodes, visits, atol=0.008)
        often = seen.sum(0) > 5000
        assert often.sum() > 3
        np.testing.assert_allclose(
            rate[often], exact.truth(task, policy, visits)[often], atol=0.025
        )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Recipe(epsilon=70), "epsilon is 70"),
        (lambda: Recipe(episodes=(10,)), "three counts"),
        (lambda: Recipe(quirks=("no masks",)), "Did you mean 'no mask'"),
        (lambda: train(Room("S123"), PRESETS["authors"]), "belongs to the paper's map"),
        (lambda: train(recipe=Recipe((200,) * 3, rate=0.1)), "diverged"),
    ],
)
def test_a_bad_recipe_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
