"""Chapter 3's lab."""

import numpy as np
import pytest
import torch

from helpers.labs import Data, Lab
from helpers.pruning import lab
from helpers.pruning.lab_data import RANDOM_ORDERS, TEST_IMAGES, lab_inputs
from xaibook.core.errors import InputError
from xaibook.studies.pruning.rankings import last_layer
from xaibook.subjects.signs import stored
from xaibook.subjects.signs.network import prepare
from xaibook.subjects.signs.splits import load_data

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def signs():
    return load_data("drawn")


@pytest.fixture(scope="module")
def network():
    return stored.load_network(stored.main_network("drawn"))


@pytest.fixture(scope="module")
def layer(signs, network):
    return last_layer(network, signs.training.sample(500))


@pytest.fixture(scope="module")
def inputs(signs, layer):
    return lab_inputs(layer, signs.training.sample(500), signs)


@pytest.fixture(scope="module")
def data(inputs):
    return Data(inputs[0])


def test_its_vagueness_and_its_order_are_the_librarys(layer, data):
    view = lab.experiment(data)
    np.testing.assert_allclose(view["vagueness"], layer.vagueness()[layer.order("paper")])
    assert view["vaguest_first"] == list(range(lab.KERNELS))


@pytest.mark.parametrize(("repair", "name"), [(False, "none"), (True, "least squares")])
def test_it_scores_as_a_network_that_is_really_cut(signs, layer, data, repair, name):
    cut = lab.LEAST_VAGUE_FIRST[:230]
    test = signs.test.sample(TEST_IMAGES)
    with torch.no_grad():
        answers = layer.cut(layer.order("paper")[list(cut)], name)(prepare(test.images)).argmax(1)
    accuracy = np.mean(answers.numpy() == test.labels)
    # The page stores features in half precision, which may tip an image or two.
    assert lab.experiment(data, cut, repair)["yours"][-1] == pytest.approx(accuracy, abs=0.003)


@pytest.mark.parametrize(("repair", "name"), [(False, "random"), (True, "random_repaired")])
def test_the_band_is_what_random_orders_score_in_the_lab(data, repair, name):
    orders = [np.random.default_rng(seed).permutation(256) for seed in range(RANDOM_ORDERS)]
    right = [lab.is_right(data, order[:237], repair).sum() for order in orders]
    assert data[name][237].tolist() == right
    view = lab.experiment(data, tuple(orders[np.argmin(right)][:237].tolist()), repair)
    assert view["yours"][-1] == view["lowest"][view["counts"].index(237)]
    assert "Yours beats none of them, and ties with" in view["sentence"]


@pytest.mark.parametrize("seed", range(4))
def test_the_predictions_do_not_hinge_on_the_calibration_images(signs, network, seed):
    layer = last_layer(network, signs.training.sample(500, seed))
    features, order = layer.features(prepare(signs.test.images)), layer.order("paper")

    def accuracy(cut, repair="none"):
        return np.mean(layer.logits(features, cut, repair).argmax(1).numpy() == signs.test.labels)

    few, most = (order[list(asked.change["cut"])] for asked in lab.PREDICTIONS)
    assert accuracy(few) > accuracy([]) - 0.02
    assert accuracy(most, "least squares") > accuracy(order[: len(most)]) + 0.1


def test_the_predictions_are_marked_so(inputs):
    asked = Lab(lab, *inputs).data["predictions"]
    assert [each["choices"][each["right"]] for each in asked] == [lab.LITTLE, lab.REPAIR]


def test_the_readers_vagueness_sets_the_papers_line(data):
    view = lab.experiment(data, tuple(range(200)))
    assert view["paper"][: len(view["yours"])] == view["yours"]
    flipped = lab.experiment(data, tuple(range(200)), vagueness=lambda peaks: np.arange(256))
    reverse = lab.experiment(data, lab.LEAST_VAGUE_FIRST[:200])
    assert flipped["paper"][: len(view["yours"])] == reverse["yours"] != view["yours"]
    with pytest.raises(InputError, match="256 finite numbers"):
        lab.experiment(data, vagueness=lambda peaks: peaks)


def test_silly_settings_get_a_true_sentence(data):
    view = lab.experiment(data, (), repair=True)
    assert view["sentence"].startswith("With all its kernels")
    assert view["hardest_hit"] == []
    assert lab.experiment(data, tuple(range(255)))["yours"][-1] < 0.2
    with pytest.raises(InputError, match="every kernel cut"):
        lab.experiment(data, tuple(range(256)))


@pytest.mark.parametrize("cut", [(1, 1), (256,), (-1,), (0.5,), ((1,),), "12", 3, ({},)])
def test_a_malformed_cut_is_refused(data, cut):
    with pytest.raises(InputError, match="not a list"):
        lab.experiment(data, cut)


def test_kernels_are_cut_by_pointer_and_by_keyboard(inputs, data, page, show_live, settled):
    show_live(Lab(lab, *inputs))
    root, surface = page.locator("[data-lab]"), page.locator(".xl-surface")
    page.get_by_role("button", name="Put all back").click()
    page.get_by_role("button", name="Cut 16 vaguest").click()
    page.get_by_role("checkbox").check()
    surface.scroll_into_view_if_needed()
    box = surface.bounding_box()

    def move_to(row, column):
        across, down = (column + 0.5) / 16, (row + 0.5) / 16
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])

    move_to(1, 3)
    page.mouse.down()
    move_to(1, 0)
    page.mouse.up()
    for key in ("ArrowUp", "Space", "ArrowDown", "ArrowDown", "Space"):
        surface.press(key)
    answer = settled(root)
    cut = (*range(1, 16), 19, 18, 17, 16, 32)
    assert answer["controls"] == {"cut": list(cut), "repair": True}
    assert answer["result"]["sentence"] == lab.experiment(data, cut, True)["sentence"]
    assert page.locator(".kernel-cut").count() == len(cut)
    outlined = page.locator(".kernel-tile").evaluate_all(
        "tiles => [...tiles.keys()].filter(i => tiles[i].matches('.kernel-inspected'))"
    )
    assert outlined == [32]
    assert f"Vagueness: {answer['result']['vagueness'][32]:.0%}" in root.inner_text()
