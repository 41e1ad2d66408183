"""How far a pruned model is from the original, by measures fine enough to compare two cuts."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from xaibook.pruning.gradients import RIVALS
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.outputs import class_scores, main_output, output_tensors

_USUAL_LEAD = 10
"""Scores are scaled so that the top one usually leads by this much."""


def relative_error(found: Tensor, expected: Tensor) -> Tensor:
    """The squared error over the variance. It is 0 for outputs that differ in length."""
    if found.shape != expected.shape or expected.numel() < 2:
        return found.new_zeros(())
    return functional.mse_loss(found, expected) / (expected.var() + 1e-12)


def output_error(found: Any, expected: Any) -> Tensor:
    """The relative errors of all the tensors that two models return, summed."""
    pairs = zip(output_tensors(found), output_tensors(expected), strict=False)
    return sum((relative_error(*pair) for pair in pairs), torch.zeros(()))


def divergence(found: Tensor, expected: Tensor, temperature: float) -> Tensor:
    """The mean KL divergence between the probabilities that two sets of class scores give."""
    ours, theirs = ((scores / temperature).log_softmax(dim=1) for scores in (found, expected))
    return functional.kl_div(ours, theirs, log_target=True, reduction="batchmean")


def usual_lead(scores: Tensor) -> Tensor:
    """The mean gap between the top two of each row's scores."""
    return scores.topk(2).values.diff().abs().mean() + 1e-12


def _error(expected: Tensor, found: Tensor) -> Tensor:
    """An output that has changed in length is all error."""
    return expected - found if expected.shape == found.shape else found


@torch.no_grad()
def squared_change(original: nn.Module, smaller: nn.Module, batches: Sequence[Inputs]) -> float:
    """The squared change in the outputs, and in a classifier's lead."""
    total = 0.0
    for batch in batches:
        expected, found = batch.through(original), batch.through(smaller)
        theirs, ours = class_scores(expected), class_scores(found)
        if theirs is None or ours is None or theirs.shape != ours.shape:
            pairs = zip(output_tensors(expected), output_tensors(found), strict=False)
            errors = [_error(*pair) for pair in pairs]
            squares = [float(error.square().mean()) for error in errors if error.numel()]
            total += len(batch) * sum(squares)
            continue
        leading = theirs.topk(min(RIVALS + 1, theirs.shape[1])).indices
        top = (ours - theirs).gather(1, leading)
        lead = (top[:, :1] - top[:, 1:]).square().mean(dim=1) / 2
        total += float((lead + (ours - theirs).var(dim=1)).sum())
    return total


def _answers(model: nn.Module, batches: Sequence[Inputs]) -> Tensor:
    """For each input, 1 for its top class; but a low-margin one is shared between its classes."""
    scores = torch.cat([main_output(batch.through(model))[0] for batch in batches])
    return (scores * _USUAL_LEAD / usual_lead(scores)).softmax(dim=1)


@torch.no_grad()
def changed_answers(original: nn.Module, smaller: nn.Module, batches: Sequence[Inputs]) -> float:
    """The share of a classifier's answers that change, with low-margin ones counted in part.

    A squared change is mostly that of clear cases, whose answers are safe. It overrates the last
    layer's channels, and so leaves too few to the middle ones, on which the hard cases depend.
    """
    return float((_answers(original, batches) - _answers(smaller, batches)).abs().sum(1).mean() / 2)
