"""The convolutions, computed once for each run of identical patches.

Most of a frame is plain sky or grass, where a kernel meets the same pixels as one stride before.
Skipping those changes no result. It would save nothing on a textured scene.
"""

from typing import Any, cast

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn
from torch.nn.functional import linear

from xaibook.core.jit import njit

_COLOURS = 3


@njit(cache=True)
def _runs(lines: np.ndarray, size: int, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """For frames (N, H, W × 3): the first patch of each run along a row, and each patch's run."""
    span, step = _COLOURS * size, _COLOURS * stride
    rows = (lines.shape[1] - size) // stride + 1
    columns = (lines.shape[2] - span) // step + 1
    runs = np.empty((len(lines), rows, columns), np.int64)
    patches = np.empty((runs.size, size, span), np.uint8)
    count = 0
    changed = np.empty(lines.shape[2] - step, np.uint8)
    for n in range(len(lines)):
        for i in range(rows):
            band = lines[n, i * stride : i * stride + size]
            changed.fill(0)
            for y in range(size):
                here, onward = band[y], band[y, step:]
                for x in range(len(changed)):
                    changed[x] |= here[x] ^ onward[x]
            for j in range(columns):
                if j == 0 or changed[(j - 1) * step : (j - 1) * step + span].any():
                    for y in range(size):
                        source, copy = band[y, j * step :], patches[count, y]
                        for x in range(span):
                            copy[x] = source[x]
                    count += 1
                runs[n, i, j] = count - 1
    return patches[:count], runs


@njit(cache=True)
def _add_up(gradients: np.ndarray, runs: np.ndarray, count: int) -> np.ndarray:
    sums = np.zeros((count, gradients.shape[1]), gradients.dtype)
    for row in range(len(runs)):
        total, part = sums[runs[row]], gradients[row]
        for channel in range(len(part)):
            total[channel] += part[channel]
    return sums


class _Repeat(torch.autograd.Function):
    """``values[runs]``, whose gradient torch is slow to add up for narrow rows."""

    @staticmethod
    def forward(context: Any, values: Tensor, runs: np.ndarray) -> Tensor:
        context.rows = runs, len(values)
        return values.index_select(0, torch.from_numpy(runs))

    @staticmethod
    def backward(context: Any, gradients: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(_add_up(gradients.contiguous().numpy(), *context.rows)), None


def _runs_of_runs(runs: np.ndarray, size: int, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """The same for a later layer, whose patches are alike where they cover the same runs."""
    patches = sliding_window_view(runs, (size, size), axis=(1, 2))[:, ::stride, ::stride]
    first = np.ones(patches.shape[:3], bool)
    # Runs only rise along a row, so equal sums mean equal patches.
    first[:, :, 1:] = np.diff(np.einsum("nijyx->nij", patches)) > 0
    return patches[first], first.cumsum().reshape(first.shape) - 1


def encode(layers: nn.Sequential, frames: Tensor, offset: float, scale: float) -> Tensor:
    """``layers`` on ``(frames - offset) * scale``, from uint8 (N, H, W, 3) to (N, h, w, K).

    The layers are unpadded convolutions, each followed by the same activation, on the CPU.
    """
    first, *others = cast(list[nn.Conv2d], list(layers)[::2])
    activation = layers[1]
    pixels, runs = _runs(frames.contiguous().flatten(2).numpy(), *_window(first))
    centred = torch.from_numpy(np.subtract(pixels, offset, dtype=np.float32)).flatten(1)
    values = activation(linear(centred, scale * _kernels(first), first.bias))
    for layer in others:
        covered, runs = _runs_of_runs(runs, *_window(layer))
        patches = _Repeat.apply(values, covered.ravel()).view(len(covered), -1)
        values = activation(linear(patches, _kernels(layer), layer.bias))
    maps: Tensor = _Repeat.apply(values, runs.ravel())
    return maps.view(*runs.shape, -1)


def _window(layer: nn.Conv2d) -> tuple[int, int]:
    return layer.kernel_size[0], layer.stride[0]


def _kernels(layer: nn.Conv2d) -> Tensor:
    return layer.weight.permute(0, 2, 3, 1).flatten(1)
