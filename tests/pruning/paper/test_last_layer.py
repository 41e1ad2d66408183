import pytest
import torch
from torch import nn

from xaibook import InputError
from xaibook.pruning import LastLayer, count_macs
from xaibook.pruning.paper.head import REPAIRS
from xaibook.pruning.paper.last_layer import RANKINGS


@pytest.fixture
def layer(classifier, inputs):
    return LastLayer(classifier, inputs, maps="5")


@pytest.mark.parametrize("repair", REPAIRS)
@pytest.mark.parametrize("ranking", RANKINGS)
def test_the_shortcut_gives_what_the_physically_cut_model_gives(layer, inputs, ranking, repair):
    order = layer.order(ranking)
    assert sorted(order.tolist()) == list(range(16))
    smaller = layer.cut(order[:10], repair)
    assert smaller[3].weight.shape == (6, 8, 3, 3)
    assert count_macs(smaller, inputs) == layer.macs(10) == layer.macs() - 10 * (72 * 25 + 4)
    found = layer.logits(layer.features(inputs), order[:10], repair)
    torch.testing.assert_close(found, smaller(inputs), rtol=0, atol=1e-4)


def test_each_repair_comes_closer_than_the_one_before(layer, classifier, inputs):
    features, logits = layer.features(inputs), classifier(inputs)
    none, mean, fitted = ((layer.logits(features, range(8), r) - logits).norm() for r in REPAIRS)
    assert none > mean > fitted


def test_taylors_ranking_is_the_one_autograd_gives(classifier, inputs):
    labels = torch.randint(4, (len(inputs),))
    features = classifier[:-1](inputs)
    loss = nn.functional.cross_entropy(classifier[-1](features), labels)
    importance = (features * torch.autograd.grad(loss, features)[0]).abs().mean(dim=0)
    assert torch.equal(
        LastLayer(classifier, inputs, "5", labels).order("taylor"), importance.argsort()
    )


def test_a_kernel_that_only_sees_the_padding_is_the_vaguest(classifier, inputs):
    classifier[3].weight.data[11] = -1
    classifier[0].bias.data += 50  # So the sum is least negative in a corner.
    classifier[4].running_var.fill_(1e7)
    classifier[3].weight.data[:11].abs_()
    assert LastLayer(classifier, inputs, "5").order("paper")[0] == 11


def test_misuse_is_explained(layer, classifier, inputs):
    with pytest.raises(InputError, match="Did you mean 'paper'"):
        layer.order("Paper")
    with pytest.raises(InputError, match="leave at least one"):
        layer.cut(range(16))
    with pytest.raises(InputError, match="no layer 'sigmoid'"):
        LastLayer(classifier, inputs, "sigmoid")
    with pytest.raises(InputError, match="Give 200 labels"):
        LastLayer(classifier, inputs, "5", labels=[0, 1])
    classifier[6] = nn.AvgPool2d(5)
    with pytest.raises(InputError, match=r"use xaibook\.pruning\.prune"):
        LastLayer(classifier, inputs, "5")
