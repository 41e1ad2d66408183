"""Tuning a pruned model to imitate the original (Hinton, Vinyals and Dean, 2015).

With few inputs, the outputs alone say too little. So feature maps are matched, at every place, as
in FitNets (Romero and others, 2015): first one half way through the model, then a later one, and
then the last. The early stages run only part of the model, on small crops, so they take several
times as many steps, and each step is less noisy.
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
from xaibook.pruning.harm import divergence, output_error, relative_error
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.layers import CONVS
from xaibook.pruning.macs import layer_macs
from xaibook.pruning.outputs import class_scores
from xaibook.pruning.running import accepts, forward_hooks
from xaibook.pruning.waypoints import Waypoint, find_waypoints
from xaibook.pruning.whitening import WhitenedAdam, rate_share

MAX_MINUTES = 24 * 60
_ANSWERS = 0.02
"""The weight of a classifier's answers. The last map, at 1, says far more."""
_BATCH = 16
_TEMPERATURE = 2.0
_MATCHED = 1e-8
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


_STAGES = (_Stage(0.5, 0.25, 0.02, 96), _Stage(0.75, 0.6, 0.006, 160), _Stage(1, 0.15, 0.0007, 160))


def _output_loss(found: Any, expected: Any) -> Tensor:
    ours, theirs = class_scores(found), class_scores(expected)
    if ours is None or theirs is None or ours.shape != theirs.shape:
        return output_error(found, expected)
    return _ANSWERS * _TEMPERATURE**2 * divergence(ours, theirs, _TEMPERATURE)


def _with_last_map(model: nn.Module, batch: Inputs) -> tuple[Any, dict[str, Tensor]]:
    """The output; and by its layer, the last tensor that had places as well as channels."""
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


def _waypoint_loss(
    original: nn.Module, waypoint: Waypoint, kept: Tensor | None, smaller: nn.Module, batch: Inputs
) -> Tensor:
    with torch.no_grad():
        wanted, weights = waypoint.rows(original, batch), waypoint.weights
    found = waypoint.rows(smaller, batch)
    if found.shape != wanted.shape:
        wanted, weights = wanted[:, kept], weights[kept]
    return (found - wanted).square().mean(dim=0) @ weights / (wanted.var(dim=0) @ weights)


def _stages(
    original: nn.Module, smaller: nn.Module, kept: Mapping[str, Mapping[str, Tensor]], batch: Inputs
) -> Iterator[tuple[_Stage, _Loss]]:
    """Each stage whose map exists and has been changed by the cuts, with its loss."""
    *early, final = _STAGES
    waypoints = find_waypoints(original, batch, [stage.depth for stage in early])
    names = list(layer_macs(original, batch))
    convolutions = sum(isinstance(original.get_submodule(name), CONVS) for name in names)
    share = 1 if 2 * convolutions > len(names) else _GENTLE
    for stage in early:
        if waypoint := waypoints.get(stage.depth):
            sides = kept.get(waypoint.layer, {})
            channels = sides.get("inputs", sides.get("outputs"))
            loss = partial(_waypoint_loss, original, waypoint, channels)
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
    end = monotonic() + 60 * minutes
    tuned, stages = copy.deepcopy(smaller), list(_stages(original, smaller, kept, inputs[:_BATCH]))
    optimiser = WhitenedAdam(tuned, inputs[:128].batches())
    with progress("Distilling", 1000) as bar:
        for number, (stage, loss_of) in enumerate(stages):
            next_batch, began = _batch_maker(original, inputs, stage.side), monotonic()
            seconds = (end - began) * stage.time / sum(own.time for own, _ in stages[number:])
            while (spent := monotonic() - began) < seconds:
                rate = stage.rate * rate_share(spent / seconds)
                optimiser.descend(loss_of(tuned, next_batch()), rate)
                bar.done = int(1000 - 1000 * (end - began - spent) / (60 * minutes))
    return tuned.requires_grad_(False)
