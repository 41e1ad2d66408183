"""A picture as features: each colour's share of nine regions and its position, in each frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from gymnasium import spaces

from xaibook.core.colours import find_palette
from xaibook.core.errors import InputError
from xaibook.core.formatting import counted
from xaibook.trees import Regions

ABSENT = -1
"""The position of a colour that is not in the frame."""
_THIRDS = (3, 3)
_SHORTEST_SIDE = 6
_MOST_FRAMES = 16
_PALETTE_STATES = 300
_GREY, _RGB = 1, 3


def could_be_picture(space: Any) -> bool:
    """Rows and columns, with at most an axis of channels and one of frames."""
    if not isinstance(space, spaces.Box) or not 2 <= len(space.shape) <= 4:
        return False
    return sorted(space.shape)[-2] >= _SHORTEST_SIDE


@dataclass(frozen=True)
class Layout:
    """How an observation holds its frames."""

    shape: tuple[int, ...]
    axes: tuple[int, ...]
    """The order that puts frames and channels first, and then rows and columns."""
    channels: int
    """Of one frame: 1 or 3."""
    low: float = 0
    high: float = 255
    """The values of black and of white."""
    stacked: bool = False
    """Whether the frames follow each other in time. If not, they are channels of another kind."""

    @property
    def size(self) -> tuple[int, ...]:
        return tuple(self.shape[axis] for axis in self.axes[-2:])

    @property
    def planes(self) -> tuple[int, ...]:
        """(frame, channel, row, column)"""
        depth = int(np.prod(self.shape) // np.prod(self.size))
        return depth // self.channels, self.channels, *self.size

    def split(self, picture: Any) -> np.ndarray:
        """In its own values, as (frame, row, column, channel)."""
        return np.asarray(picture).transpose(self.axes).reshape(self.planes).transpose(0, 2, 3, 1)

    def join(self, frames: np.ndarray) -> np.ndarray:
        """The inverse of :meth:`split`."""
        ordered = frames.transpose(0, 3, 1, 2).reshape([self.shape[axis] for axis in self.axes])
        return np.ascontiguousarray(ordered.transpose(np.argsort(self.axes)))

    def rgb(self, picture: Any) -> np.ndarray:
        """In uint8 RGB, as (frame, row, column, channel)."""
        frames = self.split(picture)
        if frames.dtype != np.uint8 or self.high != 255:
            levels = (frames.astype(float) - self.low) * 255 / (self.high - self.low)
            frames = np.clip(np.rint(levels), 0, 255).astype(np.uint8)
        return frames.repeat(_RGB, axis=-1) if self.channels == _GREY else frames


def find_layout(pictures: Sequence[Any], steps: Sequence[tuple[Any, Any]]) -> Layout:
    """From some ``pictures``, and pairs from one step to the next, which show a stack moving on."""
    shape = np.shape(pictures[0])
    spatial = sorted(np.argsort(shape, kind="stable")[-2:].tolist())
    axes = (*(axis for axis in range(len(shape)) if axis not in spatial), *spatial)
    depth = int(np.prod([shape[axis] for axis in axes[:-2]]))
    is_colour = shape[axes[1]] == _RGB if len(shape) == 4 else depth % _RGB == 0
    layout = Layout(shape, axes, _RGB if is_colour else _GREY)
    for channels in (_GREY, _RGB):
        if depth > channels and depth % channels == 0:
            stack = Layout(shape, axes, channels, stacked=True)
            if _moves_on(stack, steps):
                layout = stack
                break
    if layout.planes[0] > _MOST_FRAMES:
        raise InputError(
            f"An observation of shape {shape} has too many channels to be a picture. "
            "Name the values that the rules may ask about, with --features module:function."
        )
    least, most = float(np.min(pictures)), float(np.max(pictures))
    if least < 0 or most > 255:
        return replace(layout, low=least, high=max(most, least + 1))
    return replace(layout, high=1) if most <= 1 else layout


def _moves_on(layout: Layout, steps: Sequence[tuple[Any, Any]]) -> bool:
    """Whether each step drops the oldest frame and keeps the rest."""
    changes = [(before, after) for before, after in steps if not np.array_equal(before, after)]
    kept = (np.array_equal(layout.split(old)[1:], layout.split(new)[:-1]) for old, new in changes)
    return bool(changes) and all(kept)


class ColourShares:
    """Reads the picture that is an observation, or that is under ``key`` in one.

    Its colours are found in ``observations``. ``opening`` has the first few of one episode.
    """

    def __init__(
        self, observations: Sequence[Any], opening: Sequence[Any], key: str | None, colours: int
    ) -> None:
        self.key = key
        sample = observations[:: len(observations) // _PALETTE_STATES + 1]
        pictures = [self._picture(observation) for observation in sample]
        self.layout = find_layout(pictures, list(pairwise(map(self._picture, opening))))
        # An older frame of a stack has been the latest, or else is padding.
        first = -1 if self.layout.stacked else 0
        frames = [frame for picture in pictures for frame in self.layout.rgb(picture)[first:]]
        self.palette = find_palette(frames, colours)
        self.regions = Regions(self.layout.size, _THIRDS)
        self._places = np.indices(self.layout.size)[::-1].reshape(2, -1) + 0.5

    def _picture(self, observation: Any) -> Any:
        return observation if self.key is None else observation[self.key]

    def frames(self, observation: Any) -> np.ndarray:
        """In uint8 RGB, the oldest first."""
        return self.layout.rgb(self._picture(observation))

    def box(self, region: int) -> list[float]:
        """A region's left, top, right and bottom, as shares of the frame."""
        height, width = self.layout.size
        rows, columns = self.regions.borders
        row, column = divmod(region, len(columns) + 1)
        top, bottom = [0, *rows, height][row : row + 2]
        left, right = [0, *columns, width][column : column + 2]
        return [left / width, top / height, right / width, bottom / height]

    def frame_name(self, frame: int) -> str:
        """What follows a region's name, to say which frame it is in."""
        age = self.layout.planes[0] - 1 - frame
        if self.layout.stacked:
            return f" {counted(age, 'frame')} ago" if age else ""
        return f" in layer {frame}" if self.layout.planes[0] > 1 else ""

    def __call__(self, observation: Any) -> list[float]:
        """In the order (frame, measure, colour). The measures are the regions, and then x and y.

        A colour's position is its pixels' mean, from 0 to 1 across the frame and down it.
        """
        classes = self.palette.classify(self.frames(observation))
        colours = len(self.palette.names)
        counts = self.regions.totals(self.regions.count(classes, colours))
        measures = []
        for frame, regional in zip(classes, counts, strict=True):
            pixels = regional.sum(0)
            measures += list(regional / self.regions.areas[:, None])
            for places, length in zip(self._places, self.layout.size[::-1], strict=True):
                totals = np.bincount(frame.ravel(), places, colours)
                measures.append(np.where(pixels, totals / np.maximum(pixels, 1) / length, ABSENT))
        values: list[float] = np.concatenate(measures).tolist()
        return values

    def paint_out(self, observation: Any, colour: int) -> Any:
        """A copy in which a colour is covered with the commonest of the others."""
        picture = np.asarray(self._picture(observation))
        layout = self.layout
        cover = self.palette.swatches[1 if colour == 0 and len(self.palette.names) > 1 else 0]
        frames = layout.split(picture).copy()
        covered = self.palette.classify(layout.rgb(picture)) == colour
        values = layout.low + cover[: layout.channels] / 255 * (layout.high - layout.low)
        frames[covered] = values if picture.dtype.kind == "f" else np.rint(values)
        return self._with_frames(observation, frames)

    def swap_frame(self, frame: int, observation: Any, donor: Any) -> Any:
        """A copy in which one frame of the stack is the ``donor``'s."""
        frames = self.layout.split(self._picture(observation)).copy()
        frames[frame] = self.layout.split(self._picture(donor))[frame]
        return self._with_frames(observation, frames)

    def _with_frames(self, observation: Any, frames: np.ndarray) -> Any:
        picture = self.layout.join(frames)
        return picture if self.key is None else {**observation, self.key: picture}
