"""What the tree sees in place of plain numbers: a picture's colours, or the user's features."""

import math
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Dict, Discrete
from playwright.sync_api import expect

from xaibook import InputError
from xaibook.agents import Settings, explain
from xaibook.agents.loading.assembly import open_task
from xaibook.agents.loading.view import open_view
from xaibook.agents.loading.watching import watch
from xaibook.agents.report.readers import colour_shares_source
from xaibook.studies.trees.visual_agents import minigrid

CASES = Path(__file__).parents[1] / "cases" / "agents"


class Scene(gymnasium.Env):
    """A red square on grey, and a blue one beside it. Say whether the red one is in the West."""

    observation_space = Box(0, 255, (24, 30, 3), np.uint8)
    action_space = Discrete(2)

    def _look(self):
        self.column = 10 * self.np_random.integers(3) + 2
        frame = np.full((24, 30, 3), 120, np.uint8)
        frame[10:14, self.column : self.column + 4] = 250, 20, 20
        frame[18:22, self.column : self.column + 6] = 20, 20, 250
        frame[0, 0] = 120 + self.np_random.integers(4)  # Too faint to be a colour.
        return frame

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self._look(), {}

    def step(self, action):
        reward, self.steps = float(action == (self.column < 10)), self.steps + 1
        return self._look(), reward, False, self.steps == 10, {}


def by_red(frame):
    return int(frame[:, :10, 0].max() > 200)


@pytest.fixture(scope="module")
def scene():
    return explain(by_red, Scene(), episodes=20)


def test_the_rules_ask_about_the_colour_that_is_read_and_act_on_frames(scene, act):
    assert scene.verdict == "faithful"
    assert {row["feature"]: row["read"] for row in scene.reliance} == {
        "grey": False,
        "blue": False,
        "red": True,
    }
    assert scene.reliance[2]["swatch"] == [250, 20, 20]
    assert all("red" in rule["text"] for rule in scene.rules)
    frames = [Scene().reset(seed=seed)[0] for seed in range(20)]
    assert list(map(act(scene), frames)) == list(map(by_red, frames))


def test_the_page_lights_where_the_rule_looks(scene, page, show):
    show(scene.widget())
    expect(page.locator(".xw-ask .xw-swatch")).to_have_css("background-color", "rgb(250, 20, 20)")
    expect(page.locator(".xw-screen img")).to_have_count(2)
    frame = page.locator(".xw-screen").last.bounding_box()
    lit = page.locator(".xw-box").bounding_box()
    assert frame["x"] <= lit["x"] < frame["x"] + frame["width"]
    assert 0 < lit["width"] < frame["width"]


def transformed(change, space):
    return gymnasium.wrappers.TransformObservation(Scene(), change, space)


def grey():
    return transformed(lambda frame: frame[..., :1], Box(0, 255, (24, 30, 1), np.uint8))


@pytest.mark.parametrize(
    ("task", "stack", "planes", "stacked"),
    [
        (Scene, 1, (1, 3), False),
        (Scene, 2, (2, 3), True),
        (grey, 3, (3, 1), True),
        (lambda: gymnasium.wrappers.FrameStackObservation(Scene(), 2), 1, (2, 3), True),
        (
            lambda: transformed(lambda frame: frame.T / 255, Box(0, 1, (3, 30, 24))),
            1,
            (1, 3),
            False,
        ),
        (
            lambda: transformed(lambda frame: frame[..., 0] - 128.0, Box(-128, 128, (24, 30))),
            1,
            (1, 1),
            False,
        ),
    ],
)
def test_each_layout_is_read_alike_by_the_tree_and_by_the_saved_rules(task, stack, planes, stacked):
    settings = Settings(episodes=10, frame_stack=stack)
    watched = watch(open_task(lambda seen: 0, task, settings), settings)
    shares = open_view(watched, settings).picture
    assert (shares.layout.planes[:2], shares.layout.stacked) == (planes, stacked)
    module = {"np": np}
    exec("\n".join(colour_shares_source(shares)), module)
    for seen in watched.played[0].observations:
        np.testing.assert_array_equal(module["colour_shares"](seen).ravel(), shares(seen))
        painted = shares.paint_out(seen, 2)
        assert (painted.shape, painted.dtype) == (seen.shape, seen.dtype)
        before, after = (shares.palette.classify(shares.frames(each)) for each in (seen, painted))
        np.testing.assert_array_equal(after, np.where(before == 2, 0, before))


def test_older_frames_that_are_never_read_are_kept_from_the_tree():
    found = explain(lambda stack: by_red(stack[..., 3:]), Scene(), frame_stack=2, episodes=20)
    read = {row["feature"]: row["read"] for row in found.reliance}
    assert (read["the picture 1 frame ago"], read["the picture now"]) == (False, True)
    assert found.verdict == "faithful"


def test_a_picture_beside_numbers(act):
    space = Dict(eye=Scene.observation_space, dial=Box(0, 1, (1,)))
    task = transformed(lambda frame: {"eye": frame, "dial": frame[0, 0, :1] / 255}, space)
    found = explain(lambda seen: by_red(seen["eye"]), task, episodes=20)
    assert [row["feature"] for row in found.reliance if row["read"]] == ["red"]
    assert found.reliance[0]["feature"] == "dial"
    seen, _ = task.reset(seed=3)
    assert act(found)(seen) == by_red(seen["eye"])


def test_where_colours_cannot_carry_the_scene_the_verdict_says_so():
    class Faint(Scene):
        def step(self, action):
            reward = float(action == self.frame[0, 0, 0] % 2)
            frame, _, *rest = super().step(action)
            return frame, reward, *rest

        def _look(self):
            self.frame = super()._look()
            return self.frame

    found = explain(lambda frame: frame[0, 0, 0] % 2, Faint(), episodes=20, leaves=3)
    assert found.verdict == "no small tree"
    assert "cannot carry all that this agent sees" in found.document()["summary"]


@pytest.mark.parametrize(("level", "pixels"), [(200, "0-255"), (200 / 255, "0-1")])
def test_a_modules_range_of_pixels_is_found_by_play_or_asked_for(level, pixels):
    class Eye(torch.nn.Module):
        def forward(self, frames):
            return frames[:, :, :10, 0].amax((1, 2)) > level

    assert open_task(Eye(), Scene(), Settings()).agent.pixels == pixels
    unpaid = gymnasium.wrappers.TransformReward(Scene(), lambda reward: 0)
    with pytest.raises(InputError, match="--pixels 0-1 or --pixels 0-255"):
        open_task(Eye(), unpaid, Settings())


@pytest.mark.full
def test_stable_baselines_cnn_in_minigrid_gets_rules(act):
    found = explain(CASES / "minigrid-cnn.zip", minigrid, episodes=40, leaves=8)
    assert found.returns["agent"]["mean"] == pytest.approx(0.96, abs=0.01)
    assert found.score["mean"] >= 0.95
    assert max(found.reliance, key=lambda row: row["agent"])["feature"] == "green"
    assert act(found)(minigrid().reset(seed=0)[0]) in range(3)


EDGE = 0.0


def side(seen):
    return "left" if seen[0] < EDGE else "right"


def named(seen):
    return {"side": side(seen), "noise": math.exp(np.abs(seen[1]))}


def sign(seen):
    return int(seen[0] > 0)


def test_the_users_features_are_asked_about_and_copied_into_the_rules(dial, act):
    found = explain(sign, dial(steps=5), features=named, episodes=30)
    texts = {rule["text"] for rule in found.rules}
    assert texts == {"If side is left: action 0", "If side is right: action 1"}
    assert found.verdict == "faithful"
    assert [row["feature"] for row in found.reliance] == ["x[0]", "x[1]"]
    assert found.notes == ["Features made only from unread inputs were kept from the tree: noise."]
    assert [act(found)([x, 0]) for x in (-1, 1)] == [0, 1]


def test_features_that_cannot_be_copied_are_passed_to_the_rules(dial, act):
    features = lambda seen: {"twice": 2 * seen[0]}  # noqa: E731
    found = explain(sign, dial(steps=5), features=features, episodes=30)
    assert [act(found)([x, 0], features) for x in (-1, 1)] == [0, 1]


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (lambda seen: [1, 2], "Return a dict"),
        (lambda seen: {"all": seen}, "must be a number or a text"),
        (lambda seen: {str(seen[0] > 0): 1}, "sometimes missing"),
        (lambda seen: {"x": math.nan}, "not always a finite number"),
        ("math:absent", "Cannot find the features"),
    ],
)
def test_faulty_features_are_refused(dial, features, message):
    with pytest.raises(InputError, match=message):
        explain(sign, dial(), features=features, episodes=10)
