"""Which widths are on offer, and which are chosen."""

from itertools import product

import numpy as np
import pytest

from xaibook.pruning.graph.groups import Group
from xaibook.pruning.surgeon.widths import allowed_widths, choose_widths


def one_mac_a_channel(widths):
    return widths.sum(axis=-1)


@pytest.mark.parametrize(("multiple_of", "blocks"), [(16, 1), (8, 3), (20, 4)])
def test_a_group_stays_whole_or_keeps_any_multiple_of_its_step_and_its_blocks(multiple_of, blocks):
    multiples = [width for width in range(1, 170) if width % multiple_of == width % blocks == 0]
    assert allowed_widths(Group(170), blocks, multiple_of).tolist() == [*multiples, 170]


@pytest.mark.parametrize("budget", [20, 31, 44])
def test_the_chosen_widths_are_the_best_that_trying_them_all_finds(budget):
    errors = [sensitivity * np.arange(17.0) ** 2 for sensitivity in (1, 2.3, 7.1)]
    allowed = [allowed_widths(Group(16), 1, 4)] * 3

    def loss(widths):
        return sum(curve[16 - width] for curve, width in zip(errors, widths, strict=True))

    best = min((widths for widths in product(*allowed) if sum(widths) <= budget), key=loss)
    assert tuple(choose_widths(errors, allowed, one_mac_a_channel, budget)) == best
