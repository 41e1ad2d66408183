"""Distillation (Hinton, Vinyals and Dean, 2015): the pruned student learns the original's outputs.

A repair asks each kept channel for what it gave before. In a narrow layer it is better for the few
that stay to share out the work anew, which only gradient steps can do.
"""

import copy
import time

import torch
from torch import nn

from xaibook.core.progress import track
from xaibook.pruning.distill.augmentation import augmented
from xaibook.pruning.evaluate.agreement import imitation_loss
from xaibook.pruning.graph.macs import count_macs
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.settings import Settings

_SMALL_MACS = 20_000_000
_RATE = 0.01
_GENTLE_RATE = 0.0003
_EPOCHS = 16
_MOST_STEPS = 1500
_TIMED_STEPS = 3
_WARM_UP = 0.05
"""The learning rate rises over this share of the steps, and then falls steadily to 0."""


def learning_rate(teacher: nn.Module, inputs: Inputs, settings: Settings) -> float:
    """The one that the settings ask for."""
    if settings.learning_rate != "auto":
        return float(settings.learning_rate)
    return _GENTLE_RATE if count_macs(teacher, inputs) > _SMALL_MACS else _RATE


def step_count(teacher: nn.Module, student: nn.Module, inputs: Inputs, settings: Settings) -> int:
    """The steps that the settings ask for. A few trial steps turn minutes into a number."""
    if student is teacher or settings.distill == 0:
        return 0
    if settings.distill:
        distilled(teacher, student, inputs, 1, settings)  # The first is always slow.
        start = time.perf_counter()
        distilled(teacher, student, inputs, _TIMED_STEPS, settings)
        seconds_each = (time.perf_counter() - start) / _TIMED_STEPS
        return max(1, int(60 * settings.distill / seconds_each))
    if settings.distill_steps != "auto":
        return int(settings.distill_steps)
    if count_macs(teacher, inputs) > _SMALL_MACS:
        return 0
    return min(_EPOCHS * len(inputs) // settings.batch_size, _MOST_STEPS)


@torch.enable_grad()
def distilled(
    teacher: nn.Module, student: nn.Module, inputs: Inputs, steps: int, settings: Settings
) -> nn.Module:
    """A tuned copy. Both stay in eval mode, so batch norms keep their statistics."""
    student = copy.deepcopy(student)
    rate = learning_rate(teacher, inputs, settings)
    groups = []
    for weights in student.parameters():
        if weights.is_floating_point():
            size = float(weights.detach().square().mean().sqrt())
            groups.append({"params": weights.requires_grad_(), "lr": rate * size})
    optimiser = torch.optim.Adam(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
    )
    generator = torch.Generator().manual_seed(settings.seed)
    for _ in track(range(steps), "Distilling"):
        rows = torch.randint(len(inputs), (settings.batch_size,), generator=generator)
        batch = augmented(inputs[rows].beside(student), generator)
        loss = imitation_loss(batch.through(student), batch.through(teacher), settings.task)
        if loss.requires_grad and loss.isfinite():
            loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    return student.requires_grad_(False)
