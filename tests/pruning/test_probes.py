"""Which inputs judge a repair, and which widths are on offer."""

import numpy as np
import pytest
import torch
from torch import nn

from xaibook.pruning.augmentation import grainy
from xaibook.pruning.budget import STEPS, allowed_widths, coarsest
from xaibook.pruning.groups import Group
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.probes import probes_last, whole_classes_last
from xaibook.pruning.sensitivity import surviving_shares


@pytest.mark.parametrize("seed", range(5))
def test_at_most_one_class_is_both_fitted_to_and_a_probe(seed):
    answers = np.random.default_rng(seed).integers(0, 80, 400)
    order = whole_classes_last(answers, 66)
    assert sorted(order) == list(range(400))
    assert len(set(answers[order[:-66]]) & set(answers[order[-66:]])) <= 1
    assert (np.diff(order[:-66]) > 0).all()


def shared_classes(classes, shown):
    """How many classes are on both sides, for a model that answers an input's one-hot class."""
    inputs = torch.eye(classes)[torch.arange(shown).repeat(6)]
    ordered, first = probes_last(nn.Identity(), Inputs.of(inputs))
    answers = ordered.tensors[0].argmax(dim=1).tolist()
    assert first == 5 * shown
    return len(set(answers[:first]) & set(answers[first:]))


def test_probes_are_other_classes_when_most_classes_are_absent():
    assert shared_classes(300, shown=60) == 0


@pytest.mark.parametrize(("classes", "shown"), [(10, 10), (120, 100), (300, 8)])
def test_no_class_is_withheld_if_most_are_shown_or_if_they_are_few(classes, shown):
    assert shared_classes(classes, shown) == shown


@pytest.mark.parametrize(
    ("multiple_of", "blocks", "widths"),
    [
        (16, 1, [112, 128, 144, 160, 170]),
        (8, 3, [120, 144, 168, 170]),
        (20, 1, [120, 140, 160, 170]),
    ],
)
def test_widths_are_multiples_of_the_step_and_of_the_blocks(multiple_of, blocks, widths):
    allowed = allowed_widths(Group(170), blocks, multiple_of)
    assert allowed[allowed > 110].tolist() == widths


def test_grain_follows_each_channels_spread_and_spares_whole_numbers_and_tables(inputs):
    generator = torch.Generator().manual_seed(0)
    images = inputs * torch.tensor([1, 100, 0.01])[:, None, None]
    noise = grainy(Inputs.of(images), generator).tensors[0] - images
    shares = noise.std(dim=(0, 2, 3)) / images.std(dim=(0, 2, 3))
    assert ((shares > 0.1) & (shares < 0.4)).all()
    for spared in (inputs.round(), inputs.flatten(1)):
        assert grainy(Inputs.of(spared), generator).tensors[0] is spared


def test_early_cuts_are_discounted_the_more_in_a_deeper_network():
    deep, shallow = surviving_shares(51), surviving_shares(4)
    assert (np.diff(deep) > 0).all()
    assert deep[0] == pytest.approx(1 / 3, abs=0.01)
    assert shallow[0] > 0.8
    assert deep[-1] == shallow[-1] == 1


@pytest.mark.parametrize(
    ("power", "distilling", "step"), [(0.25, False, 16), (1, False, 8), (2, True, 16), (3, True, 8)]
)
def test_steps_of_16_give_way_to_8_unless_they_cost_little(power, distilling, step):
    options = {own: [allowed_widths(Group(64), 1, own)] for own in STEPS}
    errors = [np.arange(65.0) ** power]  # The budget takes 32 channels in 16s, and 24 in 8s.
    found = coarsest(options, errors, lambda widths: widths.sum(axis=-1), 40, distilling)
    assert found is options[step]
