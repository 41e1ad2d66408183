"""Inputs that are made from others."""

import torch

from xaibook.pruning.augmentation import grainy
from xaibook.pruning.inputs import Inputs


def with_grain(inputs):
    return grainy(Inputs.of(inputs), torch.Generator().manual_seed(0)).tensors[0]


def test_grain_changes_an_image_but_does_not_drown_it(inputs):
    noise = with_grain(inputs) - inputs
    assert 0 < noise.std() < inputs.std() / 2


def test_grain_does_not_depend_on_a_channels_units(inputs):
    units = torch.tensor([1, 100, 0.01])[:, None, None]
    torch.testing.assert_close(with_grain(inputs * units) / units, with_grain(inputs))


def test_whole_numbers_and_tables_get_no_grain(inputs):
    for spared in (inputs.round(), inputs.flatten(1)):
        assert torch.equal(with_grain(spared), spared)
