"""Which widths are on offer, and which are chosen."""

from itertools import product

import numpy as np
import pytest

from xaibook.pruning.budget import STEPS, allowed_widths, choose_widths, coarsest
from xaibook.pruning.groups import Group
from xaibook.pruning.sensitivity import surviving_shares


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


def width_kept(errors, distilling):
    """Of 64 channels, 40 fit the budget. Steps of 16 keep 32 of them, and steps of 8 all 40."""
    options = {step: [allowed_widths(Group(64), 1, step)] for step in STEPS}
    allowed = coarsest(options, [errors], one_mac_a_channel, 40, distilling)
    return choose_widths([errors], allowed, one_mac_a_channel, 40).item()


def test_coarse_steps_are_taken_only_while_they_cost_little_and_longer_before_distilling():
    curves = [np.arange(65.0) ** power for power in np.linspace(0.05, 6, 30)]  # Ever steeper.
    plain = [width_kept(errors, distilling=False) for errors in curves]
    distilled = [width_kept(errors, distilling=True) for errors in curves]
    for widths in (plain, distilled):
        assert set(widths) == {32, 40}
        assert widths == sorted(widths)
    assert distilled.count(32) > plain.count(32)


def test_an_error_counts_for_less_the_more_refits_follow_it_but_never_for_nothing():
    deep, shallow = surviving_shares(51), surviving_shares(4)
    assert (np.diff(deep) > 0).all()
    assert 0 < deep[0] < shallow[0]
    assert deep[-1] == shallow[-1] == 1
