"""Tuning a pruned model to imitate the original (Hinton, Vinyals and Dean, 2015).

With few inputs, the outputs alone say too little. So feature maps are matched, at every position,
as in FitNets (Romero and others, 2015): first one half way through the model, then a later one,
and then the last. The early stages run only part of the model, on small crops, so they take
several times as many steps, and each step is less noisy.
"""

import copy
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic
from typing import Any

import torch
from torch import Tensor, nn

from xaibook.core.progress import progress
from xaibook.pruning.augmentation import are_images, augmented, in_channels_last
from xaibook.pruning.hints import Hint, find_hints
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.layers import CONVS
from xaibook.pruning.losses import divergence, output_error, relative_error
from xaibook.pruning.macs import layer_macs
from xaibook.pruning.outputs import class_scores
from xaibook.pruning.running import accepts, forward_hooks
from xaibook.pruning.whitening import WhitenedAdam, rate_share

MAX_MINUTES = 24 * 60
_ANSWERS = 0.02
"""The weight of a classifier's answers. The last map, at 1, says far more."""
_BATCH = 16
_TEMPERATURE = 2.0
_MATCHED = 1e-8
"""A map with a loss under this has not been changed by the cuts."""
_WHITENING_INPUTS = 128
_BAR_LENGTH = 1000
_GENTLE = 0.15
"""The share of the early stages' rates that is safe for a model that is not a CNN."""

_Loss = Callable[[nn.Module, Inputs], Tensor]


@dataclass(frozen=True)
class _Stage:
    depth: float
    """The share of the model's MACs that come before the map to match."""
    time: float
    rate: float
    side: int
    """Of the crops, in pixels."""


_STAGES = (
    _Stage(depth=0.5, time=0.25, rate=0.02, side=96),
    _Stage(depth=0.75, time=0.6, rate=0.006, side=160),
    _Stage(depth=1, time=0.15, rate=0.0007, side=160),
)


def _output_loss(found: Any, expected: Any) -> Tensor:
    ours, theirs = class_scores(found), class_scores(expected)
    if ours is None or theirs is None or ours.shape != theirs.shape:
        return output_error(found, expected)
    return _ANSWERS * _TEMPERATURE**2 * divergence(ours, theirs, _TEMPERATURE)


def _with_last_map(model: nn.Module, batch: Inputs) -> tuple[Any, dict[str, Tensor]]:
    """The output; and by its layer, the last tensor that had positions as well as channels."""
    layers = {name: layer for name, layer in model.named_modules() if not any(layer.children())}
    last: dict[str, Tensor] = {}

    def see(name: str, _: Tensor, given: Any) -> None:
        if isinstance(given, Tensor) and sum(size > 1 for size in given.shape[1:]) > 1:
            last.clear()
            last[name] = given.movedim(1, -1) if given.ndim > 3 else given

    with forward_hooks(layers, see):
        return batch.through(model), last


def _final_loss(
    original: nn.Module, kept: Tensor | None, smaller: nn.Module, batch: Inputs
) -> Tensor:
    """How far a smaller model is from the original, in its outputs and in its last map."""
    with torch.no_grad():
        expected, theirs = _with_last_map(original, batch)
    found, ours = _with_last_map(smaller, batch)
    loss = _output_loss(found, expected)
    for name in ours.keys() & theirs.keys():
        wanted = theirs[name]
        if wanted.shape != ours[name].shape and kept is not None and kept[-1] < wanted.shape[-1]:
            wanted = wanted[..., kept]
        loss = loss + relative_error(ours[name], wanted)
    return loss


def _hint_loss(
    original: nn.Module, hint: Hint, kept: Tensor | None, smaller: nn.Module, batch: Inputs
) -> Tensor:
    with torch.no_grad():
        wanted = hint.rows(original, batch)
    weights = hint.weights
    found = hint.rows(smaller, batch)
    if found.shape != wanted.shape:
        wanted = wanted[:, kept]
        weights = weights[kept]
    return (found - wanted).square().mean(dim=0) @ weights / (wanted.var(dim=0) @ weights)


def _stages(
    original: nn.Module, smaller: nn.Module, kept: Mapping[str, Mapping[str, Tensor]], batch: Inputs
) -> Iterator[tuple[_Stage, _Loss]]:
    """Each stage whose map exists and has been changed by the cuts, with its loss."""
    *early, final = _STAGES
    hints = find_hints(original, batch, [stage.depth for stage in early])
    names = list(layer_macs(original, batch))
    convolutions = sum(isinstance(original.get_submodule(name), CONVS) for name in names)
    is_cnn = convolutions > len(names) / 2
    share = 1 if is_cnn else _GENTLE
    for stage in early:
        if hint := hints.get(stage.depth):
            sides = kept.get(hint.layer, {})
            channels = sides.get("inputs", sides.get("outputs"))
            loss = partial(_hint_loss, original, hint, channels)
            if loss(smaller, batch) > _MATCHED:
                yield replace(stage, rate=share * stage.rate), loss
    yield final, partial(_final_loss, original, kept.get(names[-1], {}).get("inputs"))


def _batch_maker(original: nn.Module, inputs: Inputs, side: int) -> Callable[[], Inputs]:
    """Small crops, with channels last in memory, are quicker if the model takes them."""
    generator = torch.Generator().manual_seed(side)

    def plain(share: float = 1) -> Inputs:
        rows = torch.randint(len(inputs), (_BATCH,), generator=generator)
        return augmented(inputs[rows], share, generator)

    def quick() -> Inputs:
        return in_channels_last(plain(min(1, side / max(inputs.tensors[0].shape[2:]))))

    return quick if are_images(inputs) and accepts(original, quick()) else plain


@torch.enable_grad()
def distil(
    original: nn.Module,
    smaller: nn.Module,
    kept: Mapping[str, Mapping[str, Tensor]],
    inputs: Inputs,
    minutes: float,
) -> nn.Module:
    """A copy of ``smaller``, tuned for so long. ``kept`` is as :func:`kept_channels` gives it.

    Both stay in eval mode, so batch norms keep their statistics, and there is no dropout.
    """
    total_seconds = 60 * minutes
    end = monotonic() + total_seconds
    tuned = copy.deepcopy(smaller)
    stages = list(_stages(original, smaller, kept, inputs[:_BATCH]))
    optimiser = WhitenedAdam(tuned, inputs[:_WHITENING_INPUTS].batches())
    with progress("Distilling", _BAR_LENGTH) as bar:
        for number, (stage, loss_of) in enumerate(stages):
            next_batch = _batch_maker(original, inputs, stage.side)
            began = monotonic()
            shares_left = sum(later.time for later, _ in stages[number:])
            seconds = (end - began) * stage.time / shares_left
            while (spent := monotonic() - began) < seconds:
                rate = stage.rate * rate_share(spent / seconds)
                optimiser.descend(loss_of(tuned, next_batch()), rate)
                seconds_left = end - began - spent
                bar.done = int(_BAR_LENGTH * (1 - seconds_left / total_seconds))
    return tuned.requires_grad_(False)
