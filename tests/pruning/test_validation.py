"""Which inputs judge a repair."""

import numpy as np
import pytest
import torch
from torch import nn

from xaibook.pruning.inputs import Inputs
from xaibook.pruning.validation import is_confident, validation_last, whole_classes_last


@pytest.mark.parametrize("seed", range(5))
def test_at_most_one_class_is_both_fitted_to_and_validated_on(seed):
    answers = np.random.default_rng(seed).integers(0, 80, 400)
    order = whole_classes_last(answers, 66)
    assert sorted(order) == list(range(400))
    assert len(set(answers[order[:-66]]) & set(answers[order[-66:]])) <= 1
    assert (np.diff(order[:-66]) > 0).all()


def shared_classes(classes, shown):
    """How many classes are on both sides, for a model that answers an input's one-hot class."""
    inputs = torch.eye(classes)[torch.arange(shown).repeat(6)]
    ordered, first = validation_last(nn.Identity(), Inputs.of(inputs))
    answers = ordered.tensors[0].argmax(dim=1).tolist()
    assert sorted(answers) == sorted(inputs.argmax(dim=1).tolist())
    assert len(answers) / 2 < first < len(answers)
    return len(set(answers[:first]) & set(answers[first:]))


def test_the_validation_set_is_other_classes_when_most_classes_are_absent():
    assert shared_classes(300, shown=60) == 0


@pytest.mark.parametrize(("classes", "shown"), [(10, 10), (120, 100), (300, 8)])
def test_no_class_is_withheld_if_most_are_shown_or_if_they_are_few(classes, shown):
    assert shared_classes(classes, shown) == shown


def test_a_classifier_is_confident_only_with_wide_margins_and_many_inputs_for_each_class():
    one_hot = torch.eye(3).repeat(100, 1)
    assert is_confident(nn.Identity(), Inputs.of(10 * one_hot))
    assert not is_confident(nn.Identity(), Inputs.of(0.1 * one_hot))
    assert not is_confident(nn.Identity(), Inputs.of(10 * one_hot[:6]))
    assert not is_confident(nn.Identity(), Inputs.of(10 * one_hot[..., None]))
