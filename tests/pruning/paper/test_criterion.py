import pytest
import torch

from xaibook import InputError
from xaibook.pruning import involvement
from xaibook.pruning.paper.criterion import centre_mask, perturb


def test_c_is_1_exactly_where_the_peak_is_on_the_border():
    maps = torch.rand(50, 8, 5, 5)
    row, column = torch.unravel_index(maps.flatten(2).argmax(dim=2), (5, 5))
    assert torch.equal(involvement(maps), (row % 4 == 0) | (column % 4 == 0))


def test_a_tie_between_centre_and_border_counts_as_unchanged():
    assert involvement(torch.ones(1, 1, 5, 5)).item()


def test_the_mask_puts_the_fill_in_the_centre():
    found = perturb(torch.full((3, 3), 2.0), centre_mask(3, 3, hole=1), fill=7)
    assert found.tolist() == [[2, 2, 2], [2, 7, 2], [2, 2, 2]]


@pytest.mark.parametrize(("side", "hole"), [(5, 5), (5, 2), (4, 3), (5, 0)])
def test_a_hole_that_cannot_be_centred_is_refused(side, hole):
    with pytest.raises(InputError, match="middle"):
        involvement(torch.rand(1, 1, side, side), hole)
