"""Chapter 1's lab."""

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.tree import DecisionTreeClassifier

from helpers.labs import Data, Lab
from helpers.trees import driving, lab, lab_data
from xaibook.core.errors import InputError
from xaibook.studies.trees.distillation import mask_features
from xaibook.studies.trees.policies import load_agent, stored_policy
from xaibook.subjects.arena import ACTIONS
from xaibook.subjects.arena.camera import render
from xaibook.subjects.arena.play import sample, visit


@pytest.fixture(scope="module")
def data():
    return Data(lab_data.arrays())


@pytest.fixture(scope="module")
def teacher():
    return load_agent(stored_policy(lab_data.AGENT))


def test_the_fitted_rules_are_what_cart_fits(teacher):
    states, _ = visit(teacher, episodes=50, seed=0, limit=60)
    _, masks = render(states, *teacher.size)
    features, labels = mask_features(masks), sample(teacher.decide(states), None)
    ours = lab.rules_actions(masks, lab.FITTED_RULES, lab.decide)
    for branch in range(len(ACTIONS)):
        stump = DecisionTreeClassifier(max_leaf_nodes=2, random_state=0)
        stump.fit(features, labels[:, branch])
        # Rounding a threshold to a whole per cent changes a few answers.
        assert np.mean(stump.predict(features) == ours[:, branch]) > 0.97


def test_agreement_is_with_onnxruntimes_likeliest_action_on_the_networks_frames(data, teacher):
    always = (
        ("sky", "North", 0, "back", "back"),
        ("sky", "North", 0, "left", "left"),
        ("sky", "North", 0, "no jump", "no jump"),
    )
    view = lab.experiment(data, coin=(-4, 2.6), rules=always)
    start = driving.Start((0, 0), (-4, 2.6), "nothing")
    drives, _ = lab.drive_by_network(data, start, True, 0)
    states = np.concatenate([drive.states[:-1] for drive in drives])
    labels = sample(teacher.decide(states), None)
    np.testing.assert_allclose(view["agreement_by_branch"], np.mean(labels == (2, 2, 0), axis=0))
    shares = [np.bincount(branch).max() / len(branch) for branch in labels.T]
    assert view["baseline"] == pytest.approx(np.mean(shares))
    assert view["rules"]["wins"] == 0


@pytest.mark.parametrize("seed", range(5))
def test_the_lessons_do_not_hinge_on_the_seed(data, seed):
    before = lab.experiment(data, seed=seed)
    outcomes = [
        asked.outcome(before, lab.experiment(data, seed=seed, **asked.change))
        for asked in lab.PREDICTIONS
    ]
    assert outcomes == [lab.WIN_LESS, lab.STILL_WINS, lab.SELDOM_WINS]


def test_a_blind_guess_wins_nothing_and_agrees_more_than_the_rules(data):
    """As the answer to the page's "Try it" says."""
    blind = lab.experiment(data, decide=lambda shares, rules: ["forward", "none", "no jump"])
    assert blind["rules"]["wins"] == 0
    assert blind["agreement"] == pytest.approx(blind["baseline"])
    assert blind["agreement"] > lab.experiment(data)["agreement"]


def test_the_network_stalls_on_its_likeliest_actions(data):
    view = lab.experiment(data, sampled=False)
    outcomes = view["network"]["outcomes"]
    assert outcomes.count("running") > len(outcomes) / 2


@pytest.mark.parametrize(
    ("controls", "message"),
    [
        ({"coin": (0.5, 0.5)}, "no room to stand"),
        ({"coin": (99, 0)}, "not a place"),
        ({"agent": ("a", None)}, "not a place"),
        ({"agent": ()}, "not a place"),
        ({"rules": lab.RULES[:2]}, "not rules"),
        ({"rules": lab.RULES[::-1]}, "not rules"),
        ({"rules": (1, 2, 3)}, "not rules"),
        ({"decide": lambda shares, rules: None}, "gave None"),
        ({"decide": lambda shares, rules: ["fly", "none", "jump"]}, "must give a move"),
    ],
)
def test_what_cannot_be_driven_is_refused_in_words(data, controls, message):
    with pytest.raises(InputError, match=message):
        lab.experiment(data, **controls)


def test_the_scene_and_the_rules_change_by_pointer_and_by_keyboard(page, show_live, settled):
    widget = Lab(lab, lab_data.arrays(), lab_data.scenery())
    show_live(widget)
    root, plan = page.locator("[data-lab]"), page.locator(".drive-plan").first
    page.get_by_label("Decision").fill("0")  # With its back to the platform, the move rule says no.
    expect(page.get_by_label("move: if not")).not_to_have_css("box-shadow", "none")
    expect(page.get_by_label("move: if so")).to_have_css("box-shadow", "none")
    coin = plan.get_by_label("The coin.")
    coin.locator("rect").hover(force=True)
    box = plan.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 0.25 * box["width"], box["y"] + 0.6 * box["height"])
    page.mouse.up()
    coin.press("ArrowUp")
    plan.get_by_label("The start.").press("ArrowRight")
    page.get_by_label("turn: if not").select_option("left")
    page.get_by_label("jump: share").press("ArrowLeft")
    page.get_by_role("button", name="Gold coin").click()

    answer = settled(root)
    controls = answer["controls"]
    assert controls["coin"] == pytest.approx([-4, -1.1], abs=0.11)
    assert controls["agent"] == [0.5, 0]
    assert controls["rules"][1][-1] == "left"
    assert controls["rules"][2][2] == 0.79
    expected = widget.compute(controls)
    assert answer["result"]["sentence"] == expected["sentence"]
    for driver in ("network", "rules"):
        assert answer["result"][driver]["view"] == expected[driver]["view"]
    heat = answer["result"]["network"]["heat"]
    np.testing.assert_allclose(heat, expected["network"]["heat"], atol=1e-5)
