"""The Foundations' lab."""

import inspect
from functools import cache

import numpy as np
import pytest
import torch
from captum import attr

from helpers.foundations import lab, lab_data, planted
from helpers.labs import Data, Lab
from helpers.labs.running import compute
from xaibook.core.errors import InputError

EVERY_TILE = tuple(range(lab.TILES))


@cache
def trained(seed):
    networks = {cue: planted.train(cue, seed) for cue in planted.CUES}
    return networks, lab_data.prepare(networks, seed)


@pytest.fixture(scope="module")
def data():
    return Data(trained(0)[1]["arrays"])


@pytest.mark.parametrize("cue", planted.CUES)
def test_the_scores_are_torchs(data, cue):
    kept = np.random.default_rng(0).integers(2, size=(8, lab.TILES))
    pictures = lab.keeping(data, kept, "blue")
    theirs = trained(0)[0][cue](torch.tensor(pictures).float().permute(0, 3, 1, 2))
    np.testing.assert_allclose(lab.scores(data, cue, pictures), theirs[:, planted.A], atol=1e-4)


def test_shapley_is_exact_where_parts_interact_in_pairs():
    def model(inputs):
        return 4 * inputs[:, 0] + 2 * inputs[:, 0] * inputs[:, 1] - inputs[:, 1] * inputs[:, 3]

    theirs = attr.ShapleyValues(model).attribute(torch.ones(1, 4))
    np.testing.assert_allclose(lab.shapley(model, 4), theirs[0], atol=1e-6)


@pytest.mark.parametrize("reference", lab.REFERENCES)
def test_the_maps_that_add_up_keep_their_promise_for_the_whole_picture(data, reference):
    view = lab.experiment(data, EVERY_TILE, "shape", reference)
    for name in ("SHAP", "Edges"):
        assert view["promises"][name] == pytest.approx(view["fall"], abs=0.11)  # Each is rounded.
    assert view["promises"]["Integrated gradients"] == pytest.approx(view["fall"], abs=0.5)


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))])
def test_the_lesson_holds(seed):
    widget = Lab(lab, **trained(seed)[1])
    opening = widget.answer["result"]
    assert lab.fall_in_score(opening, opening) == lab.GOES
    misses = {name: abs(fall - opening["fall"]) for name, fall in opening["promises"].items()}
    assert max(misses, key=misses.get) == "Edges"
    answers = [asked["choices"][asked["right"]] for asked in widget.data["predictions"]]
    assert answers == [lab.STAYS, lab.TURNS, lab.NONE]


def test_the_edit_that_the_page_proposes_changes_shaps_map(data):
    source = inspect.getsource(lab.shapley)
    edited = source.replace("range(4)", "range(1)").replace("orders +=", "# orders +=")
    maps = [compute(lab.__name__, data, {}, code)["maps"]["SHAP"] for code in (source, edited)]
    assert maps[0] != maps[1]


def test_silly_settings_get_a_true_sentence(data):
    assert lab.experiment(data, ())["sentence"].startswith("Nothing is painted out")
    for painted in [(16,), ((1,),), "dot", 3]:
        with pytest.raises(InputError, match="not tiles"):
            lab.experiment(data, painted)
    with pytest.raises(InputError, match="each of the 16 tiles"):
        lab.experiment(data, shapley=lambda score, parts: None)
    tied = {"fall": 1.0, "promises": {"SHAP": 0.9, "LIME": 1.1, "Edges": 3.0}}
    assert "from SHAP and LIME, off by 0.1" in lab.ranking(tied)


def test_the_picture_is_painted_by_pointer_and_by_keyboard(page, show_live, settled):
    widget = Lab(lab, **trained(0)[1])
    show_live(widget)
    root, surface = page.locator("[data-lab]"), page.locator(".xl-surface")
    page.get_by_role("button", name="Orange").click()
    surface.scroll_into_view_if_needed()
    box = surface.bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 5, box["y"] + 5)
    page.mouse.up()
    for key in ("ArrowLeft", "Space", "ArrowDown", "Space"):
        surface.press(key)
    answer = settled(root)
    painted = [0, 1, 3, 6, 8, 9, 12, 13]
    assert answer["controls"] == {"painted": painted, "network": "dot", "reference": "orange"}
    expected = widget.compute(answer["controls"])
    for name in ("sentence", "promises", "maps"):
        assert answer["result"][name] == expected[name]
