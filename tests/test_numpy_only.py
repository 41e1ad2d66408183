"""The arithmetic needs only numpy, as in a browser, and gives what the compiled code gives.

Each case runs here, and again in a Python that can import nothing else. So a case imports what
it needs itself. It returns a list of arrays.
"""

import pickle
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np


def escape_room_with_a_table():
    from xaibook.subjects.escape_room import Recipe, Room, exact, train

    room = Room(slip=0.2)
    agent = train(room, Recipe(episodes=(500, 100, 100), hidden=0, rate=0.1))
    results = [agent.q, exact.task_rates(room, agent.policy(0.1))]
    for played in agent.training + agent.roll_out(20, epsilon=0.1, anywhere=True):
        results += [played.moves, played.won, played.steps_left]
    task, policy = room.tasks[0], agent.policy(0.7)[0]
    return [*results, exact.truth(task, policy, exact.expected_visits(task, policy))]


def escape_room_with_a_network():
    from xaibook.subjects.escape_room import Recipe, train
    from xaibook.subjects.escape_room.recipe import QUIRKS

    recipe = Recipe(episodes=(30, 5, 5), hidden=8, rate=1e-4, quirks=tuple(QUIRKS))
    agent = train(recipe=recipe)
    return [agent.q, *(played.moves for played in agent.training)]


def exact_solvers():
    from xaibook.core.mdp import evaluate_policy, greedy_policy, value_iteration
    from xaibook.subjects.escape_room import Room

    mdp = Room(slip=0.2).tasks[1].mdp
    q = value_iteration(mdp, discount=0.9)
    return [q, evaluate_policy(mdp, greedy_policy(q, mdp.legal, epsilon=0.1), discount=0.9)]


def intervals_for_rates():
    from xaibook.core.statistics import newcombe_interval, wilson_interval

    first, second = (0.9, *wilson_interval(9, 10)), (0.3, *wilson_interval(3, 10))
    return [*wilson_interval([0, 3, 10], 10), *newcombe_interval(first, second)]


def arena():
    from xaibook.subjects.arena import Arena, Outcome
    from xaibook.subjects.arena.scene import COLLECTIBLE

    arenas = Arena(6, seed=0, reward="shaped")
    states = arenas.states
    # Half of the agents face the platform, so that they hit it and jump for the coin.
    states["yaw"][:3] = np.arctan2(states["platform_x"], states["platform_z"])[:3]
    results = [arenas.camera(48), arenas.mask(48)]
    assert (results[-1] == COLLECTIBLE).any()
    for _ in range(60):
        actions = arenas.random.integers((1, 0, 0), (2, 3, 2), (6, 3))
        actions[:3, 1] = 0
        results += arenas.step(actions)
    assert Outcome.COLLECTED in states["outcome"]
    fields = [states[name] for name in states.dtype.names]
    return [*results, *fields, arenas.camera((12, 20)), arenas.overhead(40)]


def an_agent_in_the_arena():
    from xaibook.subjects.arena.play import Agent, record_trajectory

    def logits(frames, masks):
        return [masks[:, -1, :choices].astype(float) for choices in (3, 3, 2)]

    trajectory = record_trajectory(Agent(logits, (8, 8)), 40, seed=0, every_tick=False)
    return [trajectory.actions, trajectory.states["x"], trajectory.outcomes]


def taxi_with_shaping():
    from xaibook.core.mdp import value_iteration
    from xaibook.subjects.taxi.rules import table
    from xaibook.vrail.shaping import shaping_bonus

    taxi = table()
    values = value_iteration(taxi, discount=0.9).max(axis=1)
    return [values, shaping_bonus(values[:, None, None], values[taxi.following], discount=0.9)]


def repairs_of_a_last_layer():
    from xaibook.pruning.paper.head import REPAIRS, Head

    random = np.random.default_rng(0)
    features = random.random((50, 8))
    head = Head.calibrated(random.normal(size=(8, 3)), random.normal(size=3), features)
    return [head.logits(features, [1, 5], repair) for repair in REPAIRS]


def fuzzy_measures():
    from xaibook.summaries.fuzzy.measures import ratio, truth, value
    from xaibook.summaries.fuzzy.membership import Numeric

    words = Numeric("share", {"low": (0, 0, 0.3, 0.6), "high": (0.3, 0.6, 1, 1)})
    settings, scores = np.random.default_rng(0).random((2, 200))
    summarizers = words.memberships([*settings, np.nan])
    low_score = words.memberships([*scores, 0])[0]
    truths = truth(ratio(np.minimum(summarizers, low_score).sum(1), summarizers.sum(1)))
    return [summarizers, truths, value(1, truths, summarizers.mean(1), simplicity=0.5)]


def a_decision_tree():
    from xaibook.core.tree import Leaf, Split, Sum, classify, reach

    left, right = Leaf.from_counts([3, 1]), Leaf.from_counts([0, 2])
    inner = Split(Sum(((0, 1), (1, -0.5))), 0, no=left, yes=right)
    tree = Split(Sum.of_feature(1), 0.5, no=inner, yes=left)
    states = np.random.default_rng(0).normal(size=(30, 2))
    return [classify(tree, states), reach(tree, states)]


def chances_over_several_tasks():
    from xaibook.success.hierarchy import global_mean, product

    factors = np.array([[0.5, 0.4, 0.6], [0.9, 0.8, 0.95]])
    return [global_mean(np.array([[np.nan, 0.6], [0.3, 0.9]])), product(factors)]


CASES = [
    escape_room_with_a_table,
    escape_room_with_a_network,
    exact_solvers,
    intervals_for_rates,
    arena,
    an_agent_in_the_arena,
    taxi_with_shaping,
    repairs_of_a_last_layer,
    fuzzy_measures,
    a_decision_tree,
    chances_over_several_tasks,
]


def run_cases(folder):
    assert not any(map(find_spec, ["numba", "pandas", "scipy", "pydantic", "gymnasium"]))
    results = {case.__name__: case() for case in CASES}
    Path(folder, "results.pickle").write_bytes(pickle.dumps(results))


def test_numpy_alone_gives_the_same_results(tmp_path):
    import xaibook

    # With -S, Python finds only the standard library, and what is linked into its folder.
    for source in (Path(np.__file__).parent, Path(xaibook.__file__).parent, Path(__file__)):
        (tmp_path / source.name).symlink_to(source)
    script = f"from {Path(__file__).stem} import run_cases; run_cases('.')"
    command = [sys.executable, "-E", "-S", "-W", "error", "-c", script]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr

    plain = pickle.loads((tmp_path / "results.pickle").read_bytes())
    for case in CASES:
        for ours, expected in zip(plain[case.__name__], case(), strict=True):
            # The compiler may add in another order. Whole numbers are equal at this tolerance.
            np.testing.assert_allclose(ours, expected, 1e-12, 1e-12, err_msg=case.__name__)
