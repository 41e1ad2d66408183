"""A policy's cameras: how each wants its pixels, and the size of its last maps."""

from dataclasses import dataclass

import numpy as np

from xaibook.trees.policy import Policy


@dataclass(frozen=True)
class Camera:
    """An input with rows, columns and channels."""

    name: str
    shape: tuple[int, ...]

    @property
    def channels_last(self) -> bool:
        """The oldest exports take (height, width, channels), and later ones channels first."""
        return self.shape[2] < self.shape[0]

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
    return [Camera(name, shape) for name, shape in policy.inputs.items() if len(shape) == 3]


def map_cells(policy: Policy, camera: Camera) -> tuple[int, ...] | None:
    """The height and width of the last convolution behind a camera, if there is one."""
    graph = policy.graph
    convolutions = [name for name in graph.upstream(policy.heads) if graph.operator(name) == "Conv"]
    own = [name for name in convolutions if camera.name in graph.upstream([name])]
    return tuple(policy.trace()[own[-1]].shape[2:]) if own else None
