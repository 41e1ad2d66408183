"""Running the calibration data through a model to gather the sums that repair needs."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

import torch
from torch import Tensor, nn

from xaibook.pruning.layers import (
    Mixer,
    channels_last,
    coefficients,
    patches,
    set_coefficients,
    watching,
)
from xaibook.pruning.repair import refit, with_ones

_ROWS = 40_000
_ROWS_PER_WEIGHT = 20
_VALUES_PER_BATCH = 2**19


def mixer(model: nn.Module, name: str) -> Mixer:
    """The convolution or linear layer with this name."""
    return cast(Mixer, model.get_submodule(name))


def batches(inputs: Tensor) -> tuple[Tensor, ...]:
    """The inputs in batches small enough to stay in cache."""
    return torch.split(inputs, max(4, _VALUES_PER_BATCH // inputs[0].numel()))


def _places(layer: Mixer, outputs: Tensor, share: float, seed: int) -> tuple[Tensor, ...]:
    """Random places in a batch's maps: neighbours say much the same, so a sample will do."""
    shape = channels_last(layer, outputs).shape[:-1]
    wanted = math.ceil(share * max(_ROWS, _ROWS_PER_WEIGHT * layer.weight[0].numel()))
    chosen = torch.randperm(shape.numel(), generator=torch.Generator().manual_seed(seed))
    return torch.unravel_index(chosen[:wanted], shape)


def _rows(layer: Mixer, inputs: Tensor, places: tuple[Tensor, ...]) -> Tensor:
    return with_ones(patches(layer, inputs)[places].flatten(1))


def grams(model: nn.Module, names: Sequence[str], inputs: Tensor) -> dict[str, Tensor]:
    """``XᵀX`` for each named layer, in one pass."""
    layers = {name: mixer(model, name) for name in names}
    sizes = {name: layer.weight[0].numel() + 1 for name, layer in layers.items()}
    sums = {name: torch.zeros(size, size, dtype=torch.float64) for name, size in sizes.items()}

    def see(name: str, seen: Tensor, given: Tensor) -> None:
        places = _places(layers[name], given, len(batch) / len(inputs), number)
        rows = _rows(layers[name], seen, places)
        sums[name].addmm_(rows.T, rows)

    with torch.no_grad(), watching(layers, see):
        for number, batch in enumerate(batches(inputs)):  # noqa: B007 (`see` reads them)
            model(batch.clone())
    return sums


class _Reached(BaseException):
    """Ends a forward pass early. Not an Exception, so that no model's code catches it."""


def _run_until(model: nn.Module, name: str, batch: Tensor) -> tuple[Tensor, Tensor]:
    """One layer's input and output."""
    found = []

    def see(_: str, seen: Tensor, given: Tensor) -> None:
        found.append((seen, given))
        raise _Reached

    with torch.no_grad(), watching({name: model.get_submodule(name)}, see), suppress(_Reached):
        model(batch.clone())
    return found[0]


def weight_rows(layer: Mixer, channels: Tensor) -> Tensor:
    """The rows of ``coefficients(layer)`` that these input channels feed: one more axis."""
    each = layer.weight[0, 0].numel()
    return channels[..., None] * each + torch.arange(each)


def repair_layer(
    smaller: nn.Module, original: nn.Module, name: str, kept: Tensor | None, inputs: Tensor
) -> None:
    """Refit one layer of ``smaller``, in place, to give what it gives in ``original``.

    It is fitted on what the pruned layers before it really produce, so it also makes up for
    their errors. ``kept`` lists the outputs it still has; None means all.
    """
    layer = mixer(smaller, name)
    old = coefficients(layer)
    gram, cross = old.new_zeros(len(old), len(old)), torch.zeros_like(old)
    for number, batch in enumerate(batches(inputs)):
        seen, _ = _run_until(smaller, name, batch)
        _, wanted = _run_until(original, name, batch)
        places = _places(layer, wanted, len(batch) / len(inputs), number)
        rows, targets = _rows(layer, seen, places), channels_last(layer, wanted)[places]
        gram.addmm_(rows.T, rows)
        cross.addmm_(rows.T, (targets if kept is None else targets[:, kept]).double())
    set_coefficients(layer, refit(gram, cross, old))
