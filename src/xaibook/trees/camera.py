"""A policy's cameras: how each wants its pixels, and the size of its last maps."""

from dataclasses import dataclass

import numpy as np

from xaibook.trees.policy import Policy

GREY_OR_RGB = (1, 3)
"""The numbers of channels that a picture can have."""


@dataclass(frozen=True)
class Camera:
    """An input with rows, columns and channels."""

    name: str
    shape: tuple[int, ...]
    channels_last: bool
    """The oldest exports take (height, width, channels), and later ones channels first."""

    @property
    def channels(self) -> int:
        return self.shape[2 if self.channels_last else 0]

    @property
    def size(self) -> tuple[int, ...]:
        """The height and the width."""
        return self.shape[:2] if self.channels_last else self.shape[1:]

    def preprocess(self, frames: np.ndarray) -> np.ndarray:
        """uint8 RGB frames (N, H, W, 3) as the input. A grey camera takes the channels' mean."""
        pixels: np.ndarray = frames / np.float32(255)
        if self.channels == 1:
            pixels = pixels.mean(axis=3, keepdims=True)
        return pixels if self.channels_last else pixels.transpose(0, 3, 1, 2)


def cameras(policy: Policy) -> list[Camera]:
    """Every input that is an image or a grid."""
    visual = {name: shape for name, shape in policy.inputs.items() if len(shape) == 3}
    return [Camera(name, shape, _channels_last(policy, name)) for name, shape in visual.items()]


def _convolutions(policy: Policy, name: str) -> list[str]:
    graph = policy.graph
    tensors = graph.upstream(policy.heads)
    outputs = [tensor for tensor in tensors if graph.operator(tensor) == "Conv"]
    return [tensor for tensor in outputs if name in graph.upstream([tensor])]


def _channels_last(policy: Policy, name: str) -> bool:
    """A convolution takes its channels first, so follow the axes through any ``Transpose``."""
    graph = policy.graph
    convolutions = _convolutions(policy, name)
    if not convolutions:
        shape = policy.inputs[name]
        from_tensorflow = name.endswith(":0")  # Only its names have a port.
        return shape[0] not in GREY_OR_RGB and (shape[2] in GREY_OR_RGB or from_tensorflow)
    axes = [0, 1, 2, 3]
    for step in graph.upstream([graph.makers[convolutions[0]].input[0]]):
        if graph.operator(step) == "Transpose" and name in graph.upstream([step]):
            order = [axis for perm in graph.makers[step].attribute for axis in perm.ints]
            if len(order) == len(axes):
                axes = [axes[axis] for axis in order]
    return axes[1] == 3


def map_cells(policy: Policy, camera: Camera) -> tuple[int, ...] | None:
    """The height and width of the last convolution behind a camera, if there is one."""
    convolutions = _convolutions(policy, camera.name)
    return tuple(policy.trace()[convolutions[-1]].shape[2:]) if convolutions else None
