"""New inputs made from a few. They need no labels: the original answers them."""

import math
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from xaibook.pruning.inputs import Inputs

_ZOOMS = (0.7, 1.4)
_STRETCHES = (0.87, 1.15)
_MOST_TILT = 0.15
"""In radians."""
_TINT = 0.05
_MOST_BLEND = 0.5
"""An input keeps the greater share of a blend."""
_MOST_NOISE = 0.4
_GRAINS_PER_PIXEL = 0.6
_JITTER = 0.09
_CONTRAST = 0.25
_COLOUR = 0.1
_CAST = 0.15
_BEND = 0.7
_MOST_DEVIATIONS = 3
"""A tone curve is flat beyond so many standard deviations."""
_SHARPNESS = (0.3, 0.9)
_TURN = torch.tensor([[0.0, -1], [1, 0]])


def _uniform(shape: tuple[int, ...], low: float, high: float, generator: torch.Generator) -> Tensor:
    return low + (high - low) * torch.rand(shape, generator=generator)


def _views(images: Tensor, share: float, generator: torch.Generator) -> Tensor:
    """A window of this share of each side, zoomed, tilted, mirrored and tinted at random."""
    count, channels, *sides = images.shape
    scale = (share / _uniform((count, 1), *_ZOOMS, generator)).clamp_max(1)
    matrix = torch.diag_embed(scale * _uniform((count, 2), *_STRETCHES, generator))
    matrix += scale[..., None] * _uniform((count, 1, 1), -_MOST_TILT, _MOST_TILT, generator) * _TURN
    matrix[:, :, 0] *= _uniform((count, 1), -1, 1, generator).sign()
    shift = (1 - scale[..., None]) * _uniform((count, 2, 1), -1, 1, generator)
    size = [count, channels, *(round(side * share) for side in sides)]
    grid = functional.affine_grid(torch.cat([matrix, shift], dim=2), size, align_corners=False)
    views: Tensor = functional.grid_sample(
        images, grid, padding_mode="reflection", align_corners=False
    )
    gain, offset = _uniform((2, count, channels, 1, 1), -_TINT, _TINT, generator).unbind()
    return views * (1 + gain + gain.mean(dim=1, keepdim=True)) + offset * images[0].std()


def are_images(inputs: Inputs) -> bool:
    """Whether the model takes one (N, C, H, W) tensor of floats, and nothing else."""
    if len(inputs.tensors) != 1:
        return False
    return inputs.tensors[0].ndim == 4 and inputs.tensors[0].is_floating_point()


def are_photographs(inputs: Inputs) -> bool:
    """Whether they are images, and not masks or a game's boards."""
    return are_images(inputs) and not _is_mask(inputs.tensors[0])


def mixed(inputs: Inputs, generator: torch.Generator) -> Inputs:
    """Every other input blended with its neighbour: mixup (Zhang and others, 2018)."""
    shares = _uniform((len(inputs),), 0, _MOST_BLEND, generator)
    shares[::2] = 0

    def blended(tensor: Tensor) -> Tensor:
        if not tensor.is_floating_point() or _is_mask(tensor):
            return tensor
        return tensor.lerp(tensor.roll(1, 0), shares.view(-1, *[1] * (tensor.ndim - 1)))

    return replace(inputs, tensors=[blended(tensor) for tensor in inputs.tensors])


def grainy(inputs: Inputs, generator: torch.Generator) -> Inputs:
    """Images with a dim photograph's noise, from none to 40% of their spread. Others as given."""
    if not are_photographs(inputs):
        return inputs
    images = inputs.tensors[0]
    count, channels, *sides = images.shape
    grains = [math.ceil(_GRAINS_PER_PIXEL * side) for side in sides]
    noise = torch.randn(count, channels, *grains, generator=generator)
    noise *= _uniform((count, 1, 1, 1), 0, _MOST_NOISE, generator)
    noise *= images.std(dim=(0, 2, 3), keepdim=True)
    return replace(inputs, tensors=[images + functional.interpolate(noise, sides, mode="bilinear")])


def jittered(inputs: Inputs, generator: torch.Generator) -> Inputs:
    """Images shifted, stretched and tilted a little, and never mirrored."""
    images = inputs.tensors[0]
    matrix = torch.eye(2, 3) + _JITTER * torch.randn(len(images), 2, 3, generator=generator)
    grid = functional.affine_grid(matrix.to(images), list(images.shape), align_corners=False)
    moved = functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
    return replace(inputs, tensors=[moved])


def _toned(images: Tensor, generator: torch.Generator) -> Tensor:
    """Under a random tone curve, as with another gamma. Each keeps its mean and its spread."""

    def standard(values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        spread, mean = torch.std_mean(values, dim=(1, 2, 3), correction=0, keepdim=True)
        return (values - mean) / (spread + 1e-12), spread, mean

    scores, spread, mean = standard(images)
    bend = _BEND * torch.randn(len(images), 1, 1, 1, generator=generator)
    curved = (bend * scores.clamp(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)).expm1() * bend.sign()
    curved_scores, _, _ = standard(curved)
    return curved_scores * spread + mean


def _relit(images: Tensor, generator: torch.Generator) -> Tensor:
    """With another contrast, colour balance and cast, and half of them blurred."""
    count, channels, *sides = images.shape
    contrast = _CONTRAST * torch.randn(count, 1, 1, 1, generator=generator)
    colour, cast = torch.randn(2, count, channels, 1, 1, generator=generator)
    images = images * (1 + contrast + _COLOUR * colour) + _CAST * images.std() * cast
    sharpness = float(_uniform((), *_SHARPNESS, generator))
    small = [math.ceil(sharpness * side) for side in sides]
    blurred = functional.interpolate(images[: count // 2], small, mode="bilinear")
    images[: count // 2] = functional.interpolate(blurred, sides, mode="bilinear")
    return images


def varied(inputs: Inputs, generator: torch.Generator) -> Inputs:
    """A harder batch like this one. Images are moved, relit and blurred; other inputs, blended."""
    if not are_photographs(inputs):
        return mixed(inputs, generator)
    moved = jittered(replace(inputs, tensors=[_toned(inputs.tensors[0], generator)]), generator)
    return replace(inputs, tensors=[_relit(moved.tensors[0], generator)])


def in_channels_last(images: Inputs) -> Inputs:
    """The same images, laid out in memory as a CPU convolves and pools them fastest."""
    return replace(images, tensors=[images.tensors[0].to(memory_format=torch.channels_last)])


def _is_mask(tensor: Tensor) -> bool:
    """Whole numbers, even as floats, may be a mask or an index, which must not be blended."""
    sample = tensor[:4]
    return torch.equal(sample, sample.round())


def augmented(inputs: Inputs, share: float, generator: torch.Generator) -> Inputs:
    """A batch like this one. Images are cropped to ``share`` of each side."""
    if are_images(inputs):
        inputs = replace(inputs, tensors=[_views(inputs.tensors[0], share, generator)])
    return mixed(inputs, generator)
