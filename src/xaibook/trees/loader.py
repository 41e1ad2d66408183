"""Matching a policy's inputs to a recording's files, and reading them a batch at a time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xaibook.core.colours import Palette, find_palette
from xaibook.core.errors import InputError
from xaibook.core.progress import track
from xaibook.trees.camera import GREY_OR_RGB, cameras
from xaibook.trees.policy import Policy
from xaibook.trees.recording import CAMERA, MASK, Recording

_PIXELS_AT_ONCE = 2**19
_SAMPLE_FRAMES = 200
_BYTE = 255

InputReader = Callable[[np.ndarray], np.ndarray]
"""From places in the recording to one input's values there."""


@dataclass(frozen=True)
class Batch:
    """Some frames: uint8 RGB pictures and masks, and all of the policy's inputs."""

    pictures: np.ndarray
    masks: np.ndarray
    inputs: dict[str, np.ndarray]


class FrameLoader:
    """A recording, as one policy reads it. ``camera`` is the input that the masks describe.

    Attributes:
        palette: If the recording has no masks, the classes that were found from its ``colours``.
        white: The value of a white pixel, as the policy takes it: 1 or 255.
    """

    def __init__(self, policy: Policy, recording: Recording, colours: int, pixels: str) -> None:
        if not policy.branches:
            raise InputError(
                f"{policy.path} has no discrete branch, only {policy.continuous} continuous "
                "actions. The trees explain choices among discrete actions."
            )
        if not (visual := cameras(policy)):
            raise InputError(
                f"{policy.path} has no camera: its inputs are {policy.inputs}. "
                "The trees explain a policy that acts on pictures."
            )
        self.policy, self.recording = policy, recording
        self._cameras = {camera.name: camera for camera in visual}
        found = {name: self._source(name, shape) for name, shape in policy.inputs.items()}
        self._sources = {name: source for name, source in found.items() if source}
        # NNNNNN_i.png is for the first plain camera that has no files under its own name.
        unfed = [camera for camera in visual if camera.name not in self._sources]
        plain = [camera for camera in unfed if camera.channels in GREY_OR_RGB]
        self.camera = (plain or visual)[0]
        shown = {self.camera.name} if plain else set()
        if missing := [name for name in found if name not in self._sources.keys() | shown]:
            wanted = "; ".join(
                f"{name} {policy.inputs[name]}, as {self._files(name)}" for name in missing
            )
            raise InputError(
                f"{policy.path} needs more inputs than {recording.folder} has. Add {wanted}."
            )
        scales_itself = policy.graph.divides_by_255(self.camera.name)
        self.white = _BYTE if pixels == "0-255" or (pixels == "auto" and scales_itself) else 1
        self._sample = np.arange(0, len(recording), math.ceil(len(recording) / _SAMPLE_FRAMES))
        self.palette: Palette | None = None
        if not recording.has(MASK):
            frames = (self._pictures(row)[0] for row in self._sample[:, None])
            self.palette = find_palette(frames, colours)
        if pixels == "auto" and not scales_itself:
            self._require_fractions()

    def _require_fractions(self) -> None:
        """To a network that takes bytes, pixels from 0 to 1 are all but black."""
        if self._is_constant():
            self.white = _BYTE
            if not self._is_constant():
                raise InputError(
                    f"{self.policy.path} always chooses the same if it is given pixels from 0 to "
                    "1, as ML-Agents gives them, but not if they run to 255. Say which it takes: "
                    "--pixels 0-255 or --pixels 0-1."
                )
            self.white = 1

    def _is_constant(self) -> bool:
        """Whether the network chooses alike in a sample of the frames."""
        choices = set()
        for rows in self._parts(self._sample):
            logits = self.policy.logits(self._inputs(rows, self._pictures(rows)))
            choices |= set(zip(*(part.argmax(axis=1) for part in logits), strict=True))
            if len(choices) > 1:
                return False
        return True

    def _parts(self, rows: np.ndarray) -> list[np.ndarray]:
        size = max(1, min(self.policy.capacity, _PIXELS_AT_ONCE // math.prod(self.camera.size)))
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    def _pictures(self, rows: np.ndarray) -> np.ndarray:
        why = f"the policy's camera {self.camera.name} is"
        return self.recording.pictures(CAMERA, rows, self.camera.size, why)

    def _inputs(self, rows: np.ndarray, pictures: np.ndarray) -> dict[str, np.ndarray]:
        others = {name: source(rows) for name, source in self._sources.items()}
        return {self.camera.name: self.white * self.camera.preprocess(pictures)} | others

    def batches(self, rows: np.ndarray) -> Iterator[Batch]:
        """The frames at these places in the recording."""
        for part in track(self._parts(rows), "Reading frames"):
            pictures = self._pictures(part)
            if self.palette:
                masks = self.palette.swatches[self.palette.classify(pictures)]
            else:
                why = "a mask must match its camera frame, which is"
                masks = self.recording.pictures(MASK, part, self.camera.size, why)
            yield Batch(pictures, masks, self._inputs(part, pictures))

    def _files(self, name: str) -> str:
        shape, stem = self.policy.inputs[name], _stem(name)
        if len(shape) != 3:
            columns = f"frame and {stem}_0 to {stem}_{math.prod(shape) - 1}"
            return f"{stem}.npy with a row for each frame, or {stem}.csv with the columns {columns}"
        if self._cameras[name].channels in GREY_OR_RGB:
            return f"{stem}.npy with a row for each frame, or NNNNNN_{stem}.png"
        return f"{stem}.npy with a row for each frame"

    def _source(self, name: str, shape: tuple[int, ...]) -> InputReader | None:
        recording, stem = self.recording, _stem(name)
        if array := recording.file(f"{stem}.npy"):
            return lambda rows: _from_array(array, (len(recording), *shape), rows, self.white)
        if path := recording.file(f"{stem}.csv"):
            columns = [f"{stem}_{i}" for i in range(math.prod(shape))]
            vectors = recording.vectors(path, columns).astype(np.float32).reshape(-1, *shape)
            return lambda rows: vectors[rows]
        camera = self._cameras.get(name)
        if camera and camera.channels in GREY_OR_RGB and recording.has(stem):
            recording.require(stem, f"picture from {name}")
            why = f"the policy's camera {name} is"
            return lambda rows: (
                self.white * camera.preprocess(recording.pictures(stem, rows, camera.size, why))
            )
        return None


def _stem(name: str) -> str:
    return name.removesuffix(":0")  # TensorFlow's port, which Windows forbids in a file's name.


def _from_array(path: Path, shape: tuple[int, ...], rows: np.ndarray, white: int) -> np.ndarray:
    """Mapped anew for each batch, so that what was read does not stay in memory."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not a whole array of numbers from numpy.save.") from error
    wanted = [length for length in shape[1:] if length > 1]  # An axis of 1 may be left out.
    given = [length for length in array.shape[1:] if length > 1]
    if array.shape[:1] != shape[:1] or wanted != given or array.dtype.kind not in "fiub":
        raise InputError(
            f"{path} holds {array.dtype} {array.shape}. It needs numbers of shape {shape}."
        )
    values = np.array(array[rows], np.float32).reshape(len(rows), *shape[1:])
    if not np.isfinite(values).all():
        raise InputError(f"{path} has NaN or infinity. Give a number for every frame.")
    if len(shape) == 4 and array.dtype == np.uint8 and values.max() > white:
        raise InputError(f"{path} has pixels up to 255. The policy takes 0 to 1: divide by 255.")
    return values
