"""Images as Stable-Baselines3 treats them: which spaces they are, and where the channels are."""

from typing import Any

import numpy as np
from gymnasium import spaces


def is_image(space: Any) -> bool:
    """Three axes of bytes, from 0 to 255."""
    if not isinstance(space, spaces.Box) or len(space.shape) != 3 or space.dtype != np.uint8:
        return False
    return bool(np.all(space.low == 0) and np.all(space.high == 255))


def has_image(space: Any) -> bool:
    """Whether it holds bytes of a picture, with or without an axis for channels or frames."""
    if isinstance(space, spaces.Dict):
        return any(map(has_image, space.values()))
    return isinstance(space, spaces.Box) and len(space.shape) > 1 and space.dtype == np.uint8


def channels_come_first(shape: tuple[int, ...]) -> bool:
    """Of three axes, the shortest holds the channels."""
    return int(np.argmin(shape)) == 0


def channels_first(shape: tuple[int, ...]) -> tuple[int, ...]:
    """An image's shape, as ``VecTransposeImage`` leaves it."""
    return shape if channels_come_first(shape) else (shape[2], shape[0], shape[1])
