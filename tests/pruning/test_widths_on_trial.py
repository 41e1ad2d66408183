"""Where repairs are quick, widths are chosen by measuring them."""

import numpy as np
import pytest
import torch
from torch import nn

from xaibook.pruning.augmentation import jittered
from xaibook.pruning.budget import MOST_TRIALS, tried_widths
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.losses import changed_answers

LOST = np.arange(33.0) ** 2


def search(sensitivities, budget):
    """Groups of 32 channels that all cost one MAC, and are all estimated alike."""
    tried = []
    allowed = [np.arange(1, 33)] * len(sensitivities)

    def measure(widths):
        tried.append(widths)
        return LOST[32 - np.array(widths)] @ sensitivities

    found = tried_widths(
        [LOST] * len(allowed), allowed, lambda widths: widths.sum(-1), budget, measure
    )
    return found, tried.copy(), measure


def test_trials_find_the_group_that_is_more_sensitive_than_estimated():
    """The least loss is where the cuts are in inverse proportion to the sensitivities."""
    assert search([1, 5, 1], 96 - 22)[0] == (22, 30, 22)


@pytest.mark.parametrize("seed", range(5))
def test_trials_are_few_and_within_the_budget_and_the_best_of_them_wins(seed):
    found, tried, measure = search(np.random.default_rng(seed).lognormal(size=9), 200)
    assert len(set(tried)) == len(tried) <= MOST_TRIALS
    assert max(map(sum, tried)) <= 200
    assert measure(found) == min(map(measure, tried))


def test_nothing_is_tried_where_there_is_no_choice():
    assert search([1], 20)[:2] == ((20,), [])


def linear(matrix):
    layer = nn.Linear(*matrix.shape, bias=False)
    layer.weight.data = matrix
    return layer


def test_changed_answers_counts_flips_and_not_a_change_of_confidence():
    batches, same = Inputs.of(torch.eye(4).repeat(5, 1)).batches(8), torch.eye(4)
    assert changed_answers(linear(same), linear(same / 7), batches) == pytest.approx(0, abs=1e-6)
    swapped = linear(same[[1, 0, 2, 3]])
    assert changed_answers(linear(same), swapped, batches) == pytest.approx(0.5, abs=1e-3)


def test_jitter_moves_an_image_and_never_mirrors_it():
    ramps = torch.linspace(0, 1, 16).expand(200, 1, 16, 16)
    (moved,) = jittered(Inputs.of(ramps), torch.Generator().manual_seed(0)).tensors
    assert (moved.diff() > -1e-6).all()
    assert 0.01 < (moved - ramps).abs().mean() < 0.1
