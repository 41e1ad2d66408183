"""Agents whose rules are known, in tasks of every kind of space."""

import ast
import copy
import json
import os
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete, Text, Tuple
from playwright.sync_api import expect

from xaibook import InputError
from xaibook.agents import Settings, explain
from xaibook.agents.loading.actions import Actions
from xaibook.agents.loading.assembly import open_task
from xaibook.agents.loading.view import Column, open_view
from xaibook.agents.loading.watching import watch
from xaibook.agents.report.program import write_program
from xaibook.agents.report.widgets import RuleExplorer
from xaibook.agents.report.wording import Wording
from xaibook.agents.search.growing import Grower
from xaibook.core.features import Feature, Features
from xaibook.core.mdp import MDP, value_iteration
from xaibook.core.rollouts import play
from xaibook.core.tree import Leaf, Split, Sum, decide, paths, predict, reach


def sign(seen):
    return int(seen[0] > 0)


def test_a_planted_threshold_is_found_in_its_own_units(dial):
    task = dial(Box(0, 500, (2,)), pay=lambda seen, action: action == (seen[1] > 320), steps=5)
    found = explain(lambda seen: seen[1] > 320, task, names=["noise", "heat"], episodes=60)
    [condition] = found.rules[0]["conditions"]
    assert (found.verdict, found.leaves, condition["weights"]) == ("faithful", 2, {"heat": 1})
    assert condition["above"] == pytest.approx(320, abs=5)
    assert found.returns["agent"]["mean"] == 5
    assert found.returns["random"]["mean"] == pytest.approx(2.5, abs=0.5)


def test_a_seed_fixes_the_result_and_the_test_has_seeds_of_its_own(dial):
    task, seeds = dial(), []
    first, again, other = (explain(sign, task, episodes=40, seed=n).document() for n in (1, 1, 2))
    assert first == again != other
    reset = task.reset
    task.reset = lambda seed=None: seeds.append(seed) or reset(seed=seed)
    worst = explain(sign, task, episodes=40).success["worst"][0]["seed"]
    began = seeds.index(50_000)
    assert max(seeds[:began]) < 40 < min(seeds[began:]) <= worst


def test_rules_that_drive_without_agreeing_are_called_a_substitute(dial):
    def fickle(seen):
        return 2 if seen[0] > 0 else int(seen[1] * 1000) % 2

    task = dial(None, Discrete(3), lambda seen, action: (action == 2) == (seen[0] > 0), steps=5)
    found = explain(fickle, task, episodes=60)
    assert (found.verdict, found.leaves) == ("substitute", 2)
    assert found.agreement == pytest.approx(0.75, abs=0.08)
    assert "is not the agent's reasoning" in " ".join(str(found).split())


def test_when_no_small_tree_exists_it_says_so(dial):
    def stripes(seen):
        return int(seen[0] * 50) % 2

    task = dial(pay=lambda seen, action: action == stripes(seen), steps=5)
    found = explain(stripes, task, leaves=3, episodes=30)
    assert str(found).startswith("No tree of up to 3 rules was found")
    assert found.score["high"] < 0.6


def test_an_agent_no_better_than_random_is_told_so_first(dial):
    found = explain(lambda seen: int(seen[1] > 0), dial(), episodes=100)
    assert str(found).startswith("This agent plays no better than random.")
    assert found.score is None
    assert found.agreement > 0.9


def test_the_starts_that_fail_are_found_and_the_worst_replay(dial):
    def flawed(seen):
        return sign(seen) ^ (seen[1] > 0.6)

    task = dial()
    found = explain(flawed, task, episodes=200, leaves=1).success
    assert found["probability"] == pytest.approx(0.8, abs=0.08)
    [bad] = found["regions"][0]["conditions"]
    assert (bad["feature"], bad["above"]) == ("x[1]", pytest.approx(0.6, abs=0.04))
    assert found["regions"][0]["high"] < 0.3 < 0.9 < found["regions"][1]["low"]
    assert all(task.reset(seed=episode["seed"])[0][1] > 0.6 for episode in found["worst"])
    assert explain(flawed, task, episodes=20, leaves=1, success=-1).success["probability"] == 1


SPACES = [
    (Box(-1, 1, (2, 2)), Discrete(3, start=-1)),
    (Dict(door=Discrete(4), arm=Box(0, 9, (2,))), MultiDiscrete([[2, 3]], start=[[1, 0]])),
    (Tuple([Discrete(9, start=2), Box(0, 1, ())]), Box(-2, np.inf, (2, 1))),
    (MultiDiscrete([5, 5]), gymnasium.spaces.MultiBinary(2)),
]
NAMES = ['"""\nimport os # \\', "np", "if", "2 × \x1b[2J\u2028é"]


@pytest.mark.parametrize(("observations", "actions"), SPACES)
def test_the_program_and_both_ways_of_walking_a_tree_agree(dial, observations, actions):
    task, random = dial(observations, actions), np.random.default_rng(0)
    task.pay = lambda *_: 0
    settings = Settings(names=NAMES[: len(Features(task).names)], episodes=10)
    still = np.zeros(Actions(task).outputs)
    features = open_view(watch(open_task(lambda seen: still, task, settings), settings), settings)
    moves = Actions(task, NAMES[: len(Actions(task).names)])
    observations.seed(0)
    seen = [observations.sample() for _ in range(300)]
    table = features.table(seen)
    mixed = (table - table.mean(0)) @ random.normal(size=(table.shape[1], moves.outputs))
    tree = Grower(table, moves.rows(mixed**3), moves, random, kinds=features.columns).grow(6)
    source, module = write_program(tree, features, moves, NAMES[0]), {}
    exec(source, module)
    leaves = [leaf for _, leaf in paths(tree)]
    assert len(leaves) > 2
    for state, row, place in zip(seen, predict(tree, table), reach(tree, table), strict=True):
        assert decide(tree, features(state)) == decide(leaves[place], features(state)) == list(row)
        np.testing.assert_array_equal(module["act"](state), moves.action(row))
        assert actions.contains(module["act"](state))
    imports = [n.names[0].name for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Import)]
    assert imports in ([], ["numpy"])
    assert "\x1b" not in source


def test_a_clipped_linear_policy_is_one_rule(dial, act):
    def push(seen):
        return np.clip([3 * seen[0] - 0.5], -1, 1)

    task = dial(None, Box(-1, 1), lambda seen, action: -abs(action - push(seen))[0], steps=5)
    found = explain(push, task, episodes=40)
    assert (found.leaves, found.verdict) == (1, "faithful")
    assert act(found)([0.2, 0.9]) == pytest.approx([0.1], abs=0.05)
    assert "x[1]" not in found.rules[0]["text"]
    assert "no success or failure of its own" in " ".join(str(found).split())


def test_a_torch_module_gets_its_states_as_it_wants_them(load_agent, dial):
    scores = torch.tensor([[0.0, 1, 0], [1, 0, 0]])
    one_hot, task = torch.nn.Linear(3, 2, bias=False), dial(Discrete(3))
    one_hot.weight.data = scores
    embedded = torch.nn.Sequential(torch.nn.Embedding.from_pretrained(scores.T), torch.nn.Dropout())
    for module in (one_hot, embedded):
        assert load_agent(module, task).rows([0, 1] * 20).ravel().tolist() == [1, 0] * 20
    assert embedded.training


@pytest.mark.parametrize(
    ("agent", "spaces", "message"),
    [
        (lambda seen: 7, {}, "it chose 7"),
        (lambda seen: [1, 2, 3], {}, "it gives 3 numbers"),
        (lambda seen: None, {}, "NaN|no action"),
        (lambda seen: "left", {}, "which is no action"),
        (torch.nn.Linear(5, 2), {}, "does not fit"),
        (np.zeros(3), {}, "is not an agent"),
        (sign, {"observation_space": Box(0, 1, (600,))}, "no picture, and the limit is 512"),
        (sign, {"observation_space": Text(5)}, "no fixed size"),
        (sign, {"action_space": Tuple([Discrete(2)])}, "must be Discrete"),
    ],
)
def test_what_does_not_fit_is_refused(dial, agent, spaces, message):
    with pytest.raises(InputError, match=message):
        explain(agent, dial(**spaces))


def test_an_agent_that_samples_is_noted(dial):
    random = np.random.default_rng(0)
    found = explain(lambda seen: random.integers(2), dial(steps=5), episodes=10)
    assert "does not always act the same" in found.notes[0]


def optimal(name):
    return value_iteration(MDP.from_gymnasium(gymnasium.make(name)), 0.99).argmax(1).__getitem__


def test_a_grid_with_no_time_limit_gets_rules_in_rows_and_columns(act):
    found = explain(optimal("CliffWalking-v1"), "CliffWalking-v1", episodes=10)
    assert found.returns["rules"]["mean"] == -13
    assert (found.leaves, found.success["probability"]) == (3, 1)
    assert "no time limit" in found.notes[0]
    assert [act(found)(state) for state in (36, 24, 35)] == [0, 1, 2]


@pytest.fixture(scope="module")
def pole():
    def balance(seen):
        return int(seen[2] + 0.3 * seen[3] + 0.02 * seen[1] > 0)

    task = gymnasium.make("CartPole-v1", max_episode_steps=200)
    return explain(
        balance, task, names=["<img src=x>", "v", "<b>", "</script>"], episodes=20, pictures=True
    )


@pytest.mark.full
def test_the_saved_rules_run_alone_and_earn_what_the_report_says(pole, act, tmp_path):
    pole.save_rules(tmp_path / "rules.py")
    code = "import sys, rules; rules.act([0] * 4); print({'xaibook', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"set()"
    task, rules = gymnasium.make("CartPole-v1", max_episode_steps=200), act(pole)
    earned = [play(task, lambda seen, _: rules(seen), 50_000 + n, 200).total for n in range(20)]
    assert np.mean(earned) == pole.returns["rules"]["mean"] > 190
    assert json.dumps(copy.deepcopy(pole).document()) == json.dumps(pole.document())


@pytest.mark.full
def test_drawing_the_replay_is_silent_and_leaves_sigterm_alone():
    code = """if True:
        import os, signal, xaibook
        found = xaibook.agents.explain(lambda seen: 1, "CartPole-v1", episodes=10, pictures=True)
        assert found.widget().data["replay"]["agent"]["pictures"]
        os.kill(os.getpid(), signal.SIGTERM)
    """
    run = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (run.returncode, run.stderr) == (-15, b"")


@pytest.mark.slow
def test_drawing_the_replay_leaves_the_environment_and_the_process_as_they_were(monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    monkeypatch.delenv("SDL_VIDEODRIVER", raising=False)
    task = gymnasium.make("CartPole-v1")
    found = explain(lambda seen: 1, task, episodes=10, pictures=True)
    assert found.widget().data["replay"]["agent"]["pictures"]
    assert task.unwrapped.render_mode is None
    assert "SDL_VIDEODRIVER" not in os.environ
    assert os.environ["SDL_AUDIODRIVER"] == "dummy"


def test_a_large_tree_folds_its_rare_subtrees(pole, page, show):
    tree = Leaf((Sum(),))
    for threshold in range(9):
        tree = Split(Sum.of_feature(0), threshold, no=tree, yes=Leaf((Sum(),)))
    shares = [0.95] + [0.05 / 9] * 9
    rules = [
        {"action": "push", "text": "Always: push", "share": share, "agreement": 1}
        for share in shares
    ]
    diagram = Wording(
        [Column(Feature("a", ""), 0)], Actions(gymnasium.make("CartPole-v1"))
    ).diagram(tree)
    show(RuleExplorer(pole.document() | {"rules": rules}, diagram, pole._replay))
    expect(page.locator(".xw-tree .xw-do:visible")).to_have_count(1)
    page.get_by_text("show 9 rules · 5%").click()
    expect(page.locator(".xw-tree .xw-do:visible")).to_have_count(10)
    expect(page.locator(".xw-tree .xw-do").last).to_contain_text(
        "rule 10 · 0.6% of steps · 100% agree"
    )


def test_the_page_lights_the_rule_in_use(pole, page, tmp_path):
    pole.save_html(tmp_path / "page.html")
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto((tmp_path / "page.html").as_uri())
    assert "plays about as well" in page.locator(".xr p").first.inner_text()
    used = pole._replay["rules"]["rules"]
    for rule in set(used):
        page.locator("[name=frame]").fill(str(used.index(rule)))
        expect(page.locator(".xw-tree .xw-do.xw-lit")).to_contain_text(f"rule {rule + 1} ")
        expect(page.locator(".xw-active")).to_contain_text(pole.rules[rule]["text"])
    assert len(set(used)) > 1
    expect(page.locator(".xw-players img[src^='data:']")).to_have_count(2)
    expect(page.locator("img")).to_have_count(2)
    expect(page.locator(".xw-chart .xw-point")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert not page.faults
