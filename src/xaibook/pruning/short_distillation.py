"""The distillation that a small model gets by default: a fixed number of steps, and no clock.

A repair asks each kept channel for what it gave before. In a narrow layer it is better for the few
that stay to share out the work anew, which only gradient steps can do. A small model affords many
passes over its inputs, so its outputs alone are enough to learn from.
"""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from xaibook.core.progress import progress
from xaibook.pruning.augmentation import are_images, in_channels_last, varied
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.losses import divergence, output_error, usual_lead
from xaibook.pruning.outputs import class_scores, main_output
from xaibook.pruning.running import accepts
from xaibook.pruning.validation import is_confident
from xaibook.pruning.whitening import WhitenedAdam, rate_share

MOST_MACS = 20_000_000
_BATCH = 32
_PASSES_PER_STEP = 3
_PASSES = 24
_MOST_STEPS = 2000
_RATE = 0.006
_LEAD = 5
"""Scores are scaled so that the top one usually leads by this much."""
_VALUES = 0.2
"""The weight of the outputs' values, beside a classifier's probabilities."""
_SAMPLE = 1024


def step_count(inputs: int) -> int:
    """How many gradient steps are taken on so many inputs."""
    return min(_PASSES * inputs // _BATCH, _MOST_STEPS)


def passes(inputs: int) -> float:
    """About how long they take, in forward passes over the inputs."""
    return _PASSES_PER_STEP * step_count(inputs) * _BATCH / inputs


def imitation_loss(found: Any, expected: Any, temperature: float | None) -> Tensor:
    """The outputs' relative error; and given a temperature, their probabilities' divergence."""
    loss = _VALUES * output_error(found, expected)
    ours, theirs = class_scores(found), class_scores(expected)
    if temperature is None or ours is None or theirs is None:
        return loss
    return loss + divergence(ours, theirs, temperature)


@torch.no_grad()
def distil_shortly(original: nn.Module, smaller: nn.Module, inputs: Inputs) -> nn.Module:
    """A copy of ``smaller``, tuned towards the original on variations of the inputs."""
    tuned = copy.deepcopy(smaller)
    generator = torch.Generator().manual_seed(0)
    sample = inputs[:_SAMPLE].batches()
    optimiser = WhitenedAdam(tuned, sample)
    steps = step_count(len(inputs))
    temperature = None
    if is_confident(original, inputs):  # Otherwise its outputs may not be class scores at all.
        scores, _ = main_output(sample[0].through(original))
        temperature = float(usual_lead(scores)) / _LEAD
    is_quicker = are_images(inputs) and accepts(original, in_channels_last(sample[0]))
    with progress("Distilling", steps) as bar:
        for step in range(steps):
            rows = torch.randint(len(inputs), (_BATCH,), generator=generator)
            batch = varied(inputs[rows], generator)
            if is_quicker:
                batch = in_channels_last(batch)
            expected = batch.through(original)
            with torch.enable_grad():
                loss = imitation_loss(batch.through(tuned), expected, temperature)
            optimiser.descend(loss, _RATE * rate_share((step + 1) / steps))
            bar.done = step + 1
    return tuned.requires_grad_(False)
