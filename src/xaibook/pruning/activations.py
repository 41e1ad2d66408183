"""Running the calibration data through a model to gather what repair needs."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

import torch
from torch import Tensor, nn

from xaibook.pruning.groups import output_tensors
from xaibook.pruning.layers import (
    Affine,
    channels_last,
    coefficients,
    forward_hooks,
    patches,
    set_coefficients,
)
from xaibook.pruning.repair import weighted_refit, with_ones

_ROWS = 40_000
_ROWS_PER_WEIGHT = 20
_VALUES_PER_BATCH = 2**19
_MOST_VALUES = 2**28
_MIN_IMPORTANCE = 0.1


def affine_layer(model: nn.Module, name: str) -> Affine:
    """The convolution or linear layer with this name."""
    return cast(Affine, model.get_submodule(name))


def batches(inputs: Tensor) -> tuple[Tensor, ...]:
    """The inputs in batches small enough to stay in cache."""
    return torch.split(inputs, max(4, _VALUES_PER_BATCH // inputs[0].numel()))


def _enough_rows(layer: Affine) -> int:
    return max(_ROWS, _ROWS_PER_WEIGHT * layer.weight[0].numel())


def _places(layer: Affine, outputs: Tensor, wanted: float, seed: int) -> tuple[Tensor, ...]:
    """Random places in a batch's maps: neighbours say much the same, so a sample will do."""
    shape = channels_last(layer, outputs).shape[:-1]
    chosen = torch.randperm(shape.numel(), generator=torch.Generator().manual_seed(seed))
    return torch.unravel_index(chosen[: math.ceil(wanted)], shape)


def grams(model: nn.Module, names: Sequence[str], inputs: Tensor) -> dict[str, Tensor]:
    """``XᵀX`` for each named layer, in one pass."""
    layers = {name: affine_layer(model, name) for name in names}
    sizes = {name: layer.weight[0].numel() + 1 for name, layer in layers.items()}
    sums = {name: torch.zeros(size, size, dtype=torch.float64) for name, size in sizes.items()}

    def see(name: str, seen: Tensor, given: Tensor) -> None:
        layer = layers[name]
        places = _places(layer, given, _enough_rows(layer) * len(batch) / len(inputs), number)
        rows = with_ones(patches(layer, seen)[places].flatten(1))
        sums[name].addmm_(rows.T, rows)

    with torch.no_grad(), forward_hooks(layers, see):
        for number, batch in enumerate(batches(inputs)):  # noqa: B007 (`see` reads them)
            model(batch.clone())
    return sums


class _Reached(BaseException):
    """Ends a forward pass early. Not an Exception, so that no model's code catches it."""


def _input_of(model: nn.Module, name: str, batch: Tensor) -> Tensor:
    found = []

    def see(_: str, seen: Tensor, __: Tensor) -> None:
        found.append(seen)
        raise _Reached

    with torch.no_grad(), forward_hooks({name: model.get_submodule(name)}, see), suppress(_Reached):
        model(batch.clone())
    return found[0]


def output_and_saliency(
    model: nn.Module, name: str, batch: Tensor, seed: int
) -> tuple[Tensor, Tensor]:
    """One layer's output, and how strongly the model's result depends on each value of it.

    The saliency is the size of the derivative of the results, summed with random signs. It
    is 0 where a max-pool passes the value over, or an activation is flat.
    """
    found = []

    def tap(_: nn.Module, __: object, given: Tensor) -> Tensor:
        found.append(given.detach().requires_grad_())
        return found[0].clone()  # The next layer may work in place.

    with torch.enable_grad(), model.get_submodule(name).register_forward_hook(tap):
        results = torch.cat([part.flatten() for part in output_tensors(model(batch.clone()))])
        signs = torch.randn(len(results), generator=torch.Generator().manual_seed(seed)).sign()
        (slope,) = torch.autograd.grad(results @ signs, found, materialize_grads=True)
    return found[0].detach(), slope.abs().nan_to_num(0, 0)


def weight_rows(layer: Affine, channels: Tensor) -> Tensor:
    """The rows of ``coefficients(layer)`` that these input channels feed: one more axis."""
    each = layer.weight[0, 0].numel()
    return channels[..., None] * each + torch.arange(each)


def repair_layer(
    smaller: nn.Module, original: nn.Module, name: str, kept: Tensor | None, inputs: Tensor
) -> None:
    """Refit one layer of ``smaller``, in place, to give what it gives in ``original``.

    It is fitted on what the pruned layers before it really produce, so it also makes up for
    their errors. An error counts for more where the model's result depends on the value.
    ``kept`` lists the outputs it still has; None means all.
    """
    layer = affine_layer(smaller, name)
    values_per_row = layer.weight[0].numel() + 2 * len(layer.weight)
    count = min(4 * _enough_rows(layer), _MOST_VALUES // values_per_row)
    samples = []
    for number, batch in enumerate(batches(inputs)):
        wanted, saliency = output_and_saliency(original, name, batch, number)
        places = _places(layer, wanted, count * len(batch) / len(inputs), number)
        seen = patches(layer, _input_of(smaller, name, batch))[places].flatten(1)
        given = (channels_last(layer, maps)[places] for maps in (wanted, saliency))
        samples.append((seen, *(part if kept is None else part[:, kept] for part in given)))
    rows, targets, saliency = map(torch.cat, zip(*samples, strict=True))
    importance = saliency / (saliency.mean(dim=0) + 1e-30) + _MIN_IMPORTANCE
    importance /= importance.mean(dim=0)
    set_coefficients(layer, weighted_refit(rows, targets, importance, coefficients(layer)))
