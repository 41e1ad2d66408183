"""New inputs made from a few. They need no labels: the original answers them."""

import math
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from xaibook.pruning.inputs.calls import Inputs

_MOVEMENT = 0.1
"""The standard deviation of each entry of an image's affine transform."""
_LIGHTING = 0.2
"""That of its contrast, and of its colour cast in units of the images' own."""
_LEAST_SHARPNESS = 0.3
"""A blurred image keeps from this share of its resolution to all of it."""


def _is_continuous(tensor: Tensor) -> bool:
    """Whole numbers, even as floats, may be a mask, an index or a game's board."""
    return tensor.is_floating_point() and not torch.equal(tensor, tensor.round())


def _varied(images: Tensor, generator: torch.Generator) -> Tensor:
    """Moved, stretched and relit, and half of them blurred. A mirror image may mean otherwise."""
    count, channels, *sides = images.shape

    def normal(*shape: int) -> Tensor:
        return torch.randn(count, *shape, generator=generator).to(images)

    matrix = torch.eye(2, 3).to(images) + _MOVEMENT * normal(2, 3)
    grid = functional.affine_grid(matrix, list(images.shape), align_corners=False)
    moved = functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
    contrast = 1 + _LIGHTING * normal(1, 1, 1)
    cast = _LIGHTING * normal(channels, 1, 1)
    relit: Tensor = contrast * moved + cast * images.std()
    sharpness = float(torch.empty(()).uniform_(_LEAST_SHARPNESS, 1, generator=generator))
    small = [math.ceil(sharpness * side) for side in sides]
    blurred = functional.interpolate(relit[: count // 2], small, mode="bilinear")
    relit[: count // 2] = functional.interpolate(blurred, sides, mode="bilinear")
    return relit


def augmented(batch: Inputs, generator: torch.Generator) -> Inputs:
    """Images are varied. Other continuous inputs are blended in pairs (Zhang and others, 2018)."""
    if batch.images is not None and _is_continuous(batch.images):
        return replace(batch, tensors=[_varied(batch.images, generator)])
    shares = torch.rand(len(batch), generator=generator) / 2
    shares[::2] = 0  # Half stay as they are.

    def blended(tensor: Tensor) -> Tensor:
        if not _is_continuous(tensor):
            return tensor
        return tensor.lerp(tensor.roll(1, 0), shares.to(tensor).view(-1, *[1] * (tensor.ndim - 1)))

    return replace(batch, tensors=[blended(tensor) for tensor in batch.tensors])
