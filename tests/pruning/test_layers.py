import pytest
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from xaibook.pruning import count_macs
from xaibook.pruning.layers import channels_last, coefficients, patches
from xaibook.pruning.repair import with_ones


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
    ],
)
def test_patches_times_coefficients_is_the_layer(layer, shape):
    batch = torch.randn(shape)
    expected = channels_last(layer, layer(batch)).reshape(-1, 4)
    rows = with_ones(patches(layer, batch).reshape(len(expected), -1))
    torch.testing.assert_close((rows @ coefficients(layer)).float(), expected)
