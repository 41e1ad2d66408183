"""Any convolution or linear layer as a matrix product, ``y = x W + b``, at each position.

``x`` is the patch of inputs that the layer sees there. A grouped convolution is several such
products side by side: the columns of ``x`` and of ``W`` then fall into equal blocks.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from xaibook.pruning.graph.layers import TRANSPOSED, Affine, blocks

_TOLERANCE = 1e-3
"""As a share of the largest output."""


def _as_convolution(layer: Affine, weight: Tensor) -> Tensor:
    """A transposed convolution's weight as a plain one's, or back again."""
    if not isinstance(layer, TRANSPOSED):
        return weight
    swapped: Tensor = weight.unflatten(0, (layer.groups, -1)).transpose(1, 2).flatten(0, 1)
    return swapped.flip(list(range(2, weight.ndim)))


def coefficients(layer: Affine) -> Tensor:
    """A layer as one matrix: a row for each weight of an output, then one for the bias."""
    weight = _as_convolution(layer, layer.weight.detach()).flatten(1)
    bias = weight.new_zeros(len(weight)) if layer.bias is None else layer.bias.detach()
    return torch.cat([weight.T, bias[None]])


def predicted(rows: Tensor, matrix: Tensor) -> Tensor:
    """What a layer with these :func:`coefficients` gives for each row."""
    return torch.addmm(matrix[-1], rows, matrix[:-1])


def as_parameters(layer: Affine, matrix: Tensor) -> dict[str, Tensor]:
    """The inverse of :func:`coefficients`: the layer's ``weight`` and ``bias``."""
    matrix = matrix.to(layer.weight)
    kernel = layer.weight.shape[2:]
    weight = _as_convolution(layer, matrix[:-1].T.reshape(matrix.shape[1], -1, *kernel))
    return {"weight": weight.contiguous(), "bias": matrix[-1].clone()}


def set_coefficients(layer: Affine, matrix: Tensor) -> None:
    """Give a layer these coefficients. If it has no bias, it gains one."""
    parameters = as_parameters(layer, matrix)
    layer.weight.data = parameters["weight"]
    if layer.bias is None:
        layer.bias = nn.Parameter(parameters["bias"], layer.weight.requires_grad)
    layer.bias.data = parameters["bias"]


def weights_per_output(layer: Affine) -> int:
    """The length of one block's ``x``."""
    outputs = layer.out_features if isinstance(layer, nn.Linear) else layer.out_channels
    return int(layer.weight.numel() // outputs)


def weight_rows(layer: Affine, channels: Tensor) -> Tensor:
    """The entries of ``x``, over all blocks, that these input channels feed: one more axis."""
    each: int = layer.weight[0, 0].numel()
    return channels[..., None] * each + torch.arange(each)


def _padded(layer: Affine, inputs: Tensor) -> Tensor:
    """A transposed convolution is a plain one over inputs that are spread out with zeros."""
    if not isinstance(layer, TRANSPOSED):
        mode = "constant" if layer.padding_mode == "zeros" else layer.padding_mode
        sides = layer._reversed_padding_repeated_twice
        return functional.pad(inputs, sides, mode) if any(sides) else inputs
    sizes = [
        (size - 1) * step + 1 for size, step in zip(inputs.shape[2:], layer.stride, strict=True)
    ]
    spread = inputs.new_zeros(*inputs.shape[:2], *sizes)
    every: Any = (..., *(slice(None, None, step) for step in layer.stride))
    spread[every] = inputs
    sides = []
    for axis in reversed(range(len(sizes))):
        reach = layer.dilation[axis] * (layer.kernel_size[axis] - 1) - int(layer.padding[axis])
        sides += [reach, reach + layer.output_padding[axis]]
    return functional.pad(spread, sides)


def patches(layer: Affine, inputs: Tensor) -> Tensor:
    """A view of what the layer sees at each position: (positions..., channels, kernel...)."""
    if isinstance(layer, nn.Linear):
        return inputs
    windows = _padded(layer, inputs)
    axes = len(layer.kernel_size)
    strides = [1] * axes if isinstance(layer, TRANSPOSED) else layer.stride
    shapes = zip(layer.kernel_size, strides, layer.dilation, strict=True)
    for axis, (size, stride, dilation) in enumerate(shapes, start=2):
        windows = windows.unfold(axis, dilation * (size - 1) + 1, stride)[..., ::dilation]
    return windows.movedim(1, 1 + axes)


def channels_last(layer: Affine, outputs: Tensor) -> Tensor:
    """A view of what the layer gives at each position: (positions..., channels)."""
    return outputs if isinstance(layer, nn.Linear) else outputs.movedim(1, -1)


def by_block(layer: Affine, matrix: Tensor) -> Tensor:
    """A view of (rows, columns) as (blocks, rows, one block's columns)."""
    return torch.unflatten(matrix, 1, (blocks(layer), -1)).transpose(0, 1)


def is_linear(layer: Affine, inputs: Tensor, outputs: Tensor) -> bool:
    """Whether the layer gave ``x W + b``. A subclass with a ``forward`` of its own may not."""
    given = channels_last(layer, outputs)
    seen = patches(layer, inputs)
    if seen.shape[: given.ndim - 1] != given.shape[:-1]:
        return False
    rows = seen.reshape(given.shape[:-1].numel(), -1)
    matrix = by_block(layer, coefficients(layer))
    found = torch.baddbmm(matrix[:, -1:], by_block(layer, rows), matrix[:, :-1])
    expected = by_block(layer, given.flatten(0, -2))
    return torch.allclose(found, expected, rtol=0, atol=_TOLERANCE * float(expected.abs().max()))
