"""The DQN's network in numba: its forward pass, its gradient by hand, and Adam.

All the weights lie in one vector. ``sizes`` is (inputs, width, actions). The last input is always
1, and its weights are the first layer's biases. Hidden layers are padded to a multiple of 32 with
units whose weights are 0: such a unit never fires, and never gets a gradient.
"""

import math

import numpy as np
from numba import njit

from xaibook.vrail.matmul import LANES, aligned_zeros, multiply

Sizes = tuple[int, int, int]
_ZERO = np.float32(0)
_TINY = np.float32(1e-30)
_fast = njit(cache=True, fastmath=True, error_model="numpy")


@_fast
def layers(flat: np.ndarray, sizes: Sizes) -> tuple[np.ndarray, ...]:
    """Views of the first layer, the second and its biases, and the output and its biases."""
    inputs, width, actions = sizes
    rows = inputs + width + 1 + actions
    grid = flat[: rows * width].reshape(rows, width)
    second = inputs + width
    return grid[:inputs], grid[inputs:second], grid[second], grid[second + 1 :], flat[grid.size :]


def pack(parts: list[np.ndarray]) -> tuple[np.ndarray, Sizes]:
    """The weights and biases of three torch layers as one vector, and its sizes."""
    weights1, biases1, weights2, biases2, weights3, biases3 = parts
    hidden, features = weights1.shape
    actions = len(biases3)
    width = math.ceil(hidden / LANES) * LANES
    sizes = features + 1, width, actions
    flat = aligned_zeros((features + width + 2 + actions) * width + actions)
    w1, w2, b2, w3, b3 = layers(flat, sizes)
    w1[:-1, :hidden] = weights1.T
    w1[-1, :hidden] = biases1
    w2[:hidden, :hidden] = weights2.T
    b2[:hidden] = biases2
    w3[:, :hidden] = weights3
    b3[:] = biases3
    return flat, sizes


@_fast
def workspace(batch: int, width: int) -> np.ndarray:
    """Room for both hidden layers, their gradients and a transposed matrix."""
    rows = max(batch, width)
    room: np.ndarray = aligned_zeros(5 * rows * width).reshape(5, rows, width)
    return room


@_fast
def _hidden(flat: np.ndarray, sizes: Sizes, x: np.ndarray, room: np.ndarray) -> None:
    w1, w2, b2, _, _ = layers(flat, sizes)
    h1, h2 = room[0, : len(x)], room[1, : len(x)]
    multiply(x, w1, h1)
    for i in range(len(x)):
        for j in range(sizes[1]):
            h1[i, j] = max(h1[i, j], _ZERO)
    multiply(h1, w2, h2)
    for i in range(len(x)):
        for j in range(sizes[1]):
            h2[i, j] = max(h2[i, j] + b2[j], _ZERO)


@_fast
def forward(flat: np.ndarray, sizes: Sizes, x: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Q as (state, action)."""
    _hidden(flat, sizes, x, room)
    _, _, _, w3, b3 = layers(flat, sizes)
    q = np.empty((len(x), sizes[2]), np.float32)
    for i in range(len(x)):
        for action in range(sizes[2]):
            value = b3[action]
            for j in range(sizes[1]):
                value += room[1, i, j] * w3[action, j]
            q[i, action] = value
    return q


@_fast
def backward(
    flat: np.ndarray,
    sizes: Sizes,
    x: np.ndarray,
    actions: np.ndarray,
    targets: np.ndarray,
    room: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Fill ``gradient`` with that of the mean of (Q(x, action) − target)²."""
    _hidden(flat, sizes, x, room)
    count = len(x)
    width = sizes[1]
    _, w2, _, w3, b3 = layers(flat, sizes)
    g1, g2, gb2, g3, gb3 = layers(gradient, sizes)
    h1, h2 = room[0, :count], room[1, :count]  # The hidden layers' values,
    d1, d2 = room[2, :count], room[3, :count]  # and the gradients before their ReLUs.
    gb2[:], g3[:], gb3[:] = 0, 0, 0
    for i in range(count):
        action = np.uintp(actions[i])
        value = b3[action]
        for j in range(width):
            value += h2[i, j] * w3[action, j]
        error = (value - targets[i]) * np.float32(2 / count)
        gb3[action] += error
        for j in range(width):
            # Multiplying by ReLU's slope, 0 or 1, keeps the loop free of branches.
            d2[i, j] = error * w3[action, j] * np.float32(h2[i, j] > 0)
            g3[action, j] += error * h2[i, j]
            gb2[j] += d2[i, j]
    multiply(h1.T, d2, g2)
    transposed = room[4, :width]
    for i in range(width):
        for j in range(width):
            transposed[i, j] = w2[j, i]
    multiply(d2, transposed, d1)
    for i in range(count):
        for j in range(width):
            d1[i, j] *= np.float32(h1[i, j] > 0)
    multiply(x.T, d1, g1)


@_fast
def adam(
    flat: np.ndarray, gradient: np.ndarray, moments: np.ndarray, step: int, rate: float
) -> None:
    """Adam's update number ``step``, from 1, with torch's defaults."""
    size = np.float32(rate / (1 - 0.9**step))
    scale = np.float32(1 / np.sqrt(1 - 0.999**step))
    for i in range(len(flat)):
        mean = np.float32(0.9) * moments[0, i] + np.float32(0.1) * gradient[i]
        square = np.float32(0.999) * moments[1, i] + np.float32(0.001) * gradient[i] * gradient[i]
        # A dead unit's moments fade into denormal numbers, on which some CPUs are very slow.
        mean = mean if abs(mean) > _TINY else _ZERO
        square = max(square, _TINY)
        moments[0, i], moments[1, i] = mean, square
        flat[i] -= size * mean / (np.sqrt(square) * scale + np.float32(1e-8))
