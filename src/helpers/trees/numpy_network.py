"""The paper's Simple network and its Grad-CAM maps, on numpy alone, so that a browser can run them.

The tests hold the logits equal to onnxruntime's, and the maps to ``xaibook.trees.gradcam``'s.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from helpers.labs import Data
from xaibook.subjects.arena.scene import ACTIONS

LAYERS = ("first_convolution", "last_convolution", "embedding", "first", "second", *ACTIONS)
"""Each has a ``weight`` and a ``bias``. The last three are the heads, one for each branch."""
STRIDES = {"first_convolution": 4, "last_convolution": 2}
LEAK = 0.01  # The leaky ReLU's slope below zero.


class ForwardPass(NamedTuple):
    """The layers' outputs before their activation functions, a row for each frame."""

    maps: np.ndarray  # Of the last convolution: (N, channels, H, W).
    embedding: np.ndarray
    first: np.ndarray
    second: np.ndarray
    logits: list[np.ndarray]


def _leaky_slope(x: np.ndarray) -> np.ndarray:
    return np.where(x > 0, 1.0, LEAK)


def _leaky(x: np.ndarray) -> np.ndarray:
    return np.where(x > 0, x, LEAK * x)


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return np.asarray(1 / (1 + np.exp(-x)))


def _swish(x: np.ndarray) -> np.ndarray:
    return np.asarray(x * _sigmoid(x))


def _swish_slope(x: np.ndarray) -> np.ndarray:
    return np.asarray(_sigmoid(x) + _swish(x) * (1 - _sigmoid(x)))


class Network:
    """It computes in float64, so that no machine's rounding changes the likeliest action."""

    def __init__(self, data: Data) -> None:
        self.weights = {layer: data[f"{layer}_weight"].astype(float) for layer in LAYERS}
        self.biases = {layer: data[f"{layer}_bias"].astype(float) for layer in LAYERS}

    def _convolve(self, layer: str, images: np.ndarray) -> np.ndarray:
        kernels, stride = self.weights[layer], STRIDES[layer]
        windows = sliding_window_view(images, kernels.shape[2:], axis=(2, 3))
        patches = windows[:, :, ::stride, ::stride]  # (N, channels, H, W, rows, columns)
        maps = np.tensordot(patches, kernels, axes=([1, 4, 5], [1, 2, 3])) + self.biases[layer]
        channels_first: np.ndarray = np.moveaxis(maps, 3, 1)
        return channels_first

    def _dense(self, layer: str, rows: np.ndarray) -> np.ndarray:
        return np.asarray(rows @ self.weights[layer].T + self.biases[layer])

    def forward(self, frames: np.ndarray) -> ForwardPass:
        """Run uint8 camera frames, (N, H, W, 3)."""
        pixels = np.moveaxis(frames / 255, 3, 1)
        maps = self._convolve("first_convolution", pixels)
        maps = self._convolve("last_convolution", _leaky(maps))
        embedding = self._dense("embedding", _leaky(maps).reshape(len(frames), -1))
        first = self._dense("first", _leaky(embedding))
        second = self._dense("second", _swish(first))
        logits = [self._dense(branch, _swish(second)) for branch in ACTIONS]
        return ForwardPass(maps, embedding, first, second, logits)

    def gradcam(self, outputs: ForwardPass, branch: str, actions: np.ndarray) -> np.ndarray:
        """Each frame's map for one action of a branch, from 0 to 1: (N, H, W)."""
        # Backpropagation: the gradient of that action's logit, one layer after another.
        gradient = self.weights[branch][actions] * _swish_slope(outputs.second)
        gradient = gradient @ self.weights["second"] * _swish_slope(outputs.first)
        gradient = gradient @ self.weights["first"] * _leaky_slope(outputs.embedding)
        gradient = (gradient @ self.weights["embedding"]).reshape(outputs.maps.shape)
        gradient = gradient * _leaky_slope(outputs.maps)

        importance = gradient.mean(axis=(2, 3), keepdims=True)  # Equation 4
        heat = np.maximum((importance * outputs.maps).sum(axis=1), 0)  # Equation 5
        heat -= heat.min(axis=(1, 2), keepdims=True)
        peaks = heat.max(axis=(1, 2), keepdims=True)
        return np.asarray(heat / np.where(peaks > 0, peaks, 1))
