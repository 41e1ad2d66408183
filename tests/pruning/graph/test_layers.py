import pytest
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from xaibook.pruning import count_macs
from xaibook.pruning.graph.linear import (
    by_block,
    channels_last,
    coefficients,
    patches,
    set_coefficients,
)


def test_macs_are_half_of_torchs_flops(inputs):
    model = nn.Sequential(
        nn.Conv2d(3, 8, 3, stride=2),
        nn.Conv2d(8, 8, 3, padding=1, groups=4),
        nn.ConvTranspose2d(8, 6, 2, stride=2),
        nn.Flatten(2),
        nn.Conv1d(6, 4, 5),
        nn.Linear(60, 7),
    )
    with FlopCounterMode(display=False) as counter:
        model(inputs[:1])
    assert 2 * count_macs(model, inputs) == counter.get_total_flops()
    assert model.training


@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (nn.Conv2d(3, 4, 3, stride=2, padding=1), (2, 3, 9, 8)),
        (nn.Conv2d(3, 4, (1, 3), dilation=2, padding="same", bias=False), (2, 3, 7, 7)),
        (nn.Conv2d(3, 4, 3, padding=(2, 1), padding_mode="reflect"), (2, 3, 7, 7)),
        (nn.Conv1d(3, 4, 5, padding=2, padding_mode="circular"), (2, 3, 11)),
        (nn.Conv3d(3, 4, 2), (2, 3, 4, 4, 4)),
        (nn.Linear(3, 4), (2, 5, 3)),
        (nn.Conv2d(6, 4, 3, groups=2), (2, 6, 5, 5)),
        (nn.ConvTranspose2d(3, 4, 2, stride=2), (2, 3, 4, 5)),
        (nn.ConvTranspose2d(6, 4, 3, 2, 1, output_padding=1, groups=2, dilation=2), (2, 6, 4, 5)),
        (nn.ConvTranspose1d(3, 4, 4, stride=2, padding=1, bias=False), (2, 3, 6)),
    ],
)
def test_patches_times_coefficients_is_the_layer(layer, shape):
    batch = torch.randn(shape)
    expected = channels_last(layer, layer(batch)).reshape(-1, 4)
    rows = by_block(layer, patches(layer, batch).reshape(len(expected), -1))
    matrix = by_block(layer, coefficients(layer))
    torch.testing.assert_close(rows @ matrix[:, :-1] + matrix[:, -1:], by_block(layer, expected))
    set_coefficients(layer, 2 * coefficients(layer))
    torch.testing.assert_close(channels_last(layer, layer(batch)).reshape(-1, 4), 2 * expected)


def test_attentions_own_products_are_counted():
    layer = nn.TransformerEncoderLayer(16, 4, 32, batch_first=True)
    tokens, width = 10, 16
    by_hand = tokens * (4 * width * width + 2 * width * 32) + 2 * tokens * tokens * width
    assert count_macs(layer, torch.randn(2, tokens, width)) == by_hand
