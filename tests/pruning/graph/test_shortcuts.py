"""A layer that adds to a shortcut is refitted to make the sum right."""

import pytest
import torch
from torch import nn
from transformers import BertConfig, BertModel, ConvNextConfig, ConvNextModel

from xaibook.pruning import Settings
from xaibook.pruning.graph.layers import WEIGHTED
from xaibook.pruning.graph.shortcuts import carrying, find_shortcuts
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.surgeon.analysis import Analysis
from xaibook.subjects.signs.network import residual


def shortcuts_of(model, *example):
    names = [name for name, layer in model.named_modules() if isinstance(layer, WEIGHTED)]
    return find_shortcuts(model.eval().requires_grad_(False), names, Inputs.of(*example))


class Block(nn.Module):
    def __init__(self, join, hidden=8):
        super().__init__()
        self.join, self.up, self.down = join, nn.Linear(8, hidden), nn.Linear(hidden, 8)

    def forward(self, x):
        return self.join(x, self.down(self.up(x).relu()))


@pytest.mark.parametrize(
    ("join", "gain"),
    [
        (lambda x, y: x + y, 1),
        (lambda x, y: torch.add(y, x), 1),
        (lambda x, y: (0.2 * y + 3).add_(x), 0.2),
        (lambda x, y: x + y * torch.linspace(1, 2, 8), torch.linspace(1, 2, 8)),
    ],
)
def test_a_sum_is_found_however_it_is_written(join, gain):
    found = shortcuts_of(Block(join), torch.randn(2, 8))
    assert list(found) == ["down"]
    assert found["down"].scale * gain == pytest.approx(torch.ones(8), abs=0.01)


@pytest.mark.parametrize(
    "join",
    [
        lambda x, y: x * y,
        lambda x, y: x + y.tanh(),
        lambda x, y: x + y.roll(1, 1),
        lambda x, y: x + y * x,
        lambda x, y: x + 0 * y,
        lambda x, y: torch.add(y, x, alpha=2),
        lambda x, y: x[:1] + y,
    ],
)
def test_what_is_not_a_plain_sum_is_no_shortcut(join):
    assert not shortcuts_of(Block(join), torch.randn(2, 8))


def test_in_a_resnet_the_last_layer_before_each_sum_has_the_other_term():
    model, images = residual(), torch.randn(2, 3, 16, 16)
    model.block1.second.norm.weight.data.uniform_(1, 2)
    found = shortcuts_of(model, images)
    assert list(found) == ["block1.second.conv", "block2.shortcut.conv", "block3.shortcut.conv"]
    gain = model.block1.second.norm.weight
    assert found["block1.second.conv"].scale * gain == pytest.approx(torch.ones(16), abs=0.01)
    with carrying(model, found) as carried:
        model(images)
    assert torch.equal(carried("block1.second.conv"), model[:2](images).movedim(1, -1))


def test_the_shortcuts_of_hugging_faces_models_are_found():
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 16}
    bert = BertModel(BertConfig(vocab_size=9, num_hidden_layers=1, **sizes))
    assert list(shortcuts_of(bert, torch.randint(9, (2, 5)))) == [
        "encoder.layer.0.attention.output.dense",
        "encoder.layer.0.output.dense",
    ]
    convnext = ConvNextModel(ConvNextConfig(num_stages=1, hidden_sizes=[4], depths=[1]))
    (shortcut,) = shortcuts_of(
        convnext, torch.randn(2, 3, 16, 16)
    ).values()  # Its maps are 4 x 4 x 4.
    assert shortcut.axis == 1
    assert shortcut.scale == pytest.approx(torch.full((4,), 1e6), rel=0.01)


def test_a_block_that_cancels_its_shortcut_still_cancels_the_errors_in_it():
    """The second block takes away all that the first adds, so a cut in the first costs nothing."""
    first, second = Block(torch.add, 32), Block(torch.add, 8)
    first.down.weight.data[4:] = 0
    second.up.weight.data, second.down.weight.data = torch.eye(8), -torch.eye(8)
    second.up.bias.data.fill_(20)
    second.down.weight.data[4:] = 0
    model = nn.Sequential(first, second).eval().requires_grad_(False)
    inputs, unseen = torch.randn(2, 2000, 8)

    def error(settings):
        analysis = Analysis(model, Inputs.of(inputs), settings)
        (group,) = (group for group in analysis.groups if group.width == 32)
        smaller = analysis.repaired([(group, torch.arange(24))], settings)
        return (smaller(unseen) - model(unseen)).square().mean()

    assert error(Settings()) < error(Settings(shortcuts=False)) / 100
