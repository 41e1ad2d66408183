"""Chapter 5's lab."""

import numpy as np
import pytest
from scipy import stats

from helpers.labs import Data, Lab
from helpers.summaries import lab
from helpers.summaries.lab_data import lab_inputs
from xaibook.core.errors import InputError
from xaibook.studies.summaries.drone_sweep import stored_frames
from xaibook.subjects.drone.grid import USER_A, USER_B, VOCABULARY
from xaibook.summaries import Vocabulary, protoforms


@pytest.fixture(scope="module")
def table():
    return stored_frames()


@pytest.fixture(scope="module")
def words():
    return Vocabulary.load(VOCABULARY)


@pytest.fixture(scope="module")
def inputs(table, words):
    return lab_inputs(table, words)


@pytest.fixture(scope="module")
def data(inputs):
    return Data(inputs[0])


@pytest.mark.parametrize(("weighted", "user"), [(False, USER_A), (True, USER_B)])
def test_its_sentences_are_measured_and_ranked_as_the_librarys(table, words, data, weighted, user):
    view = lab.experiment(data, frames=250, weighted=weighted)
    sample = table.iloc[np.random.default_rng(0).permutation(len(table))[:250]]
    sample = sample.assign(confidence=np.where(view["failed"], 0.0, 1.0))
    ranked = protoforms(sample, "confidence", words).rank(**user | {"qualifier": "low"}, top=None)
    ranked = ranked[ranked["conditions"].map(len).between(1, lab.MOST_CONDITIONS)]
    numbers = {
        frozenset(data["conditions"][list(sentence)]): number
        for number, sentence in enumerate(lab.all_sentences(data))
    }

    def number_of(conditions):
        said = (f"{name.replace('_', ' ')} is {word}" for name, word in conditions.items())
        return numbers[frozenset(said)]

    ours = ranked["conditions"].map(number_of).to_numpy()
    np.testing.assert_allclose(view["support"][ours], ranked["support"], atol=1e-3)
    np.testing.assert_allclose(view["shares"][ours], ranked["rate"], atol=1e-3)
    assert sorted(ours[ranked["truth"] == 1]) == view["perfect"].tolist() != []
    assert view["paper"]["number"] == ours[0]


def test_its_z_is_the_root_of_scipys_g():
    sizes, fails = np.array([20, 40, 40, 19, 100]), np.array([8, 20, 4, 19, 20])
    z = lab.z_scores(sizes, fails, all_frames=100, all_fails=20)
    for found, counts in zip(
        z, [[[7.5, 12.5], [12.5, 67.5]], [[19.5, 20.5], [0.5, 59.5]]], strict=False
    ):
        assert found**2 == pytest.approx(stats.chi2_contingency(counts, False, 0).statistic)
    assert z[2:].tolist() == [0, 0, 0]  # Better than the rest; too small; the whole table.


@pytest.mark.slow
@pytest.mark.parametrize(
    ("frames", "corners"),
    [(100, lab.CORNERS), (250, lab.CORNERS), (1000, (5, 20, 30, 35, 50, 150))],
)
def test_at_most_one_shuffle_in_twenty_gives_a_false_alarm(data, frames, corners):
    views = [lab.experiment(data, frames=frames, corners=corners, seed=n) for n in range(400)]
    assert np.mean([view["tested"] is not None for view in views]) <= 0.05


def test_without_the_correction_most_shuffles_do(data):
    def uncorrected(p_values, lengths):
        return p_values <= 0.05

    views = [lab.experiment(data, seed=seed, passes=uncorrected) for seed in range(20)]
    assert sum("false alarm" in view["sentence"] for view in views) > 10
    with pytest.raises(InputError, match="True or False"):
        lab.experiment(data, passes=lambda p_values, lengths: p_values)


@pytest.mark.parametrize("seed", range(5))
def test_the_predictions_hinge_on_neither_the_sample_nor_the_shuffle(table, words, seed):
    data = Data(lab_inputs(table, words, seed)[0])
    before = lab.experiment(data, seed=seed)
    assert len(before["perfect"]) > 20
    outcomes = [
        asked.outcome(before, lab.experiment(data, seed=seed, **asked.change))
        for asked in lab.PREDICTIONS
    ]
    assert outcomes == ["Both", lab.VANISH, "Only the tested search"]


def test_a_word_that_is_dragged_to_fit_a_weak_spot_finds_it(data):
    nearest = {"frames": 3000, "spot": (0, 10, 20), "rate": 0.85}
    assert (
        lab.experiment(data, **nearest, corners=(60, 80, 90, 100, 110, 120))["tested"]["iou"] < 0.5
    )
    fitted = lab.experiment(data, **nearest, corners=(10, 25, 60, 80, 100, 120))["tested"]
    assert (fitted["text"], fitted["iou"]) == ("More frames fail where distance is close.", 1)


def test_with_weights_the_papers_method_finds_a_severe_weak_spot_too(data):
    planted = lab.PREDICTIONS[-1].change | {"weighted": True}
    views = [lab.experiment(data, seed=seed, **planted) for seed in range(20)]
    assert sum(lab.finders(view) == (True, True) for view in views) > 10


def test_silly_settings_get_a_true_sentence(data):
    view = lab.experiment(data, spot=tuple(range(lab.CELLS)), rate=1.0)
    assert len(view["perfect"]) == np.count_nonzero(view["support"])
    assert "none passes the test" in view["sentence"]
    assert view["sentence"].startswith("Every frame fails")
    for scores in lab.SCORES:
        everywhere = lab.experiment(data, scores, spot=tuple(range(lab.CELLS)))["sentence"]
        assert "one failure rate, so there is nothing to find" in everywhere
    nearly = lab.experiment(data, spot=tuple(range(lab.CELLS - 1)))
    assert "neither method can find it" in nearly["sentence"]
    squeezed = lab.experiment(data, frames=50, corners=(0, 1, 2, 3, 4, 5))
    assert squeezed["support"][:4].tolist() == [0, 0, 0, 50]


@pytest.mark.parametrize(
    "controls",
    [
        {"corners": (1, 2, 3)},
        {"corners": (25, 45, 45, 80, 100, 120)},
        {"corners": "123456"},
        {"spot": (30,)},
        {"spot": ((1,),)},
        {"spot": 3},
        {"seed": -1},
        {"seed": 0.5},
    ],
)
def test_malformed_controls_are_refused(data, controls):
    with pytest.raises(InputError, match="Reset"):
        lab.experiment(data, **controls)


def test_words_and_weak_spots_by_pointer_and_by_keyboard(inputs, page, show_live, settled):
    show_live(Lab(lab, *inputs))
    root, surface = page.locator("[data-lab]"), page.locator(".xl-surface")
    handles = page.locator(".luck-handle")
    surface.scroll_into_view_if_needed()
    box = surface.bounding_box()
    column, row = box["width"] / 10, box["height"] / 3

    handles.last.hover()
    page.mouse.down()
    page.mouse.move(box["x"] + 9.5 * column, box["y"])  # 145 m
    page.mouse.up()
    handles.first.press("ArrowLeft")
    page.mouse.move(box["x"] + 0.5 * column, box["y"] + 2.5 * row)
    page.mouse.down()
    page.mouse.move(box["x"] + 2.5 * column, box["y"] + 2.5 * row)
    page.mouse.up()
    for key in ("Space", "ArrowUp", "Space"):
        surface.press(key)
    page.get_by_role("button", name="Shuffle again").click()

    answer = settled(root)
    controls = {"corners": (20, 45, 60, 80, 100, 145), "spot": (20, 21, 12), "seed": 1}
    expected = Lab(lab, *inputs, **controls).answer
    assert answer["controls"] == expected["controls"]
    for name in ("sentence", "failed", "perfect", "passed", "paper", "tested"):
        assert answer["result"][name] == expected["result"][name]
