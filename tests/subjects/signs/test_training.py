import numpy as np
import pytest
import torch

from xaibook.pruning import count_macs
from xaibook.subjects.signs import stored
from xaibook.subjects.signs.drawn import draw_signs
from xaibook.subjects.signs.network import predict, prepare, prystine
from xaibook.subjects.signs.splits import load_data
from xaibook.subjects.signs.training import Recipe, distort, train


def test_the_network_has_the_papers_last_map_and_our_size():
    network, image = prystine().eval(), torch.zeros(1, 3, 40, 40)
    assert sum(parameter.numel() for parameter in network.parameters()) == 183_597
    assert count_macs(network, image) == 8_075_520
    assert network[:-3](image).shape == (1, 256, 5, 5)


def test_with_no_distortion_training_sees_what_testing_sees():
    images = draw_signs(1, 1).images
    pixels = torch.tensor(images).permute(0, 3, 1, 2).float()
    assert (distort(pixels, 0, torch.Generator()) - prepare(images)).abs().mean() < 0.05


@pytest.mark.parametrize("architecture", ["prystine", "residual"])
@pytest.mark.slow
def test_training_learns_repeats_itself_and_returns_its_best_epoch(architecture):
    signs = draw_signs(10, 4)
    signs = signs[np.isin(signs.labels, (14, 38))]
    known, held = signs[signs.splits == "train"], signs[signs.splits == "test"]
    recipe = Recipe(architecture, epochs=8, batch_size=16, learning_rate=0.003)
    (network, history), (again, _) = train(known, held, recipe), train(known, held, recipe)
    accuracy = np.mean(predict(network, held.images) == held.labels)
    assert accuracy == history["validation_accuracy"].max() > 0.9
    assert all(map(torch.equal, network.parameters(), again.parameters()))


def test_the_stored_network_scores_985_on_the_official_test_set(real_data):
    test = load_data("gtsrb").test
    signs = test[test.labels < 43]
    network = stored.load_network(stored.main_network("gtsrb"))
    assert np.mean(predict(network, signs.images) == signs.labels) >= 0.985
