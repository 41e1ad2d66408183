"""Packs: labelled 32 x 32 images in ``.npz`` files, the form in which data sets are kept."""

import hashlib
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from xaibook.core.errors import InputError
from xaibook.subjects.signs.classes import NAMES

SIZE = 32
FORMAT = 1
"""The version of the pack format. A pack that states none is version 1."""

_KEYS = ("images", "label", "split", "track", "filename", "orig_size")
_TRACKS_PER_CLASS = 1000


def track_id(label: int, number: int) -> int:
    """One number for a track, which GTSRB counts afresh in each class."""
    return label * _TRACKS_PER_CLASS + number


@dataclass(frozen=True, repr=False)
class Signs:
    """Labelled images. Index with a slice, a mask or row numbers to get some of them."""

    images: np.ndarray
    """uint8, (N, 32, 32, 3)."""
    labels: np.ndarray
    splits: np.ndarray
    """``train`` or ``test``."""
    tracks: np.ndarray
    """Images of one physical sign share a :func:`track_id`. -1 if unknown."""
    filenames: np.ndarray
    sizes: np.ndarray
    """Width and height before resizing, (N, 2)."""

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice | np.ndarray | list[int]) -> Self:
        return type(self)(*(column[rows] for column in self._columns()))

    def __repr__(self) -> str:
        return f"Signs({len(self):,} images of {len(np.unique(self.labels))} classes)"

    def _columns(self) -> list[np.ndarray]:
        return [getattr(self, field.name) for field in fields(self)]

    def sample(self, count: int, seed: int = 0) -> Self:
        """Up to ``count`` of the images, drawn at random without replacement."""
        if count < 1 or seed < 0:
            raise InputError(
                f"Cannot draw {count} images with seed {seed}. "
                "Give a count of 1 or more, and a seed of 0 or more."
            )
        return self[np.random.default_rng(seed).permutation(len(self))[:count]]

    def clearest(self) -> Self:
        """One image of each class, in class order: the largest and most contrasty, to show."""
        centres = self.images[:, 10:22, 10:22]  # A dark sign on a bright sky is not clear.
        clarity = centres.std(axis=(1, 2, 3), dtype=np.float32) * self.sizes.min(axis=1)
        order = np.lexsort((-clarity, self.labels))
        _, first_of_each_class = np.unique(self.labels[order], return_index=True)
        return self[order[first_of_each_class]]

    def in_order(self) -> Self:
        """Sorted so that the same images give the same order, however they were filed."""
        return self[np.lexsort((self.filenames, self.tracks, self.splits))]

    def digest(self) -> str:
        """A checksum of each image's name, split, label and original size, in any order.

        Pixels are left out, since JPEG decoders differ in their last bit.
        """
        rows = zip(self.filenames, self.splits, self.labels, *self.sizes.T, strict=True)
        listing = sorted(" ".join(map(str, row)) for row in rows)
        return hashlib.sha256("\n".join(listing).encode()).hexdigest()


def join(parts: Sequence[Signs]) -> Signs:
    """Several sets as one."""
    columns = zip(*(part._columns() for part in parts), strict=True)
    return Signs(*(np.concatenate(column) for column in columns))


def write_pack(signs: Signs, path: Path) -> None:
    """Save a set as one pack."""
    arrays = dict(zip(_KEYS, signs._columns(), strict=True))
    np.savez_compressed(path, allow_pickle=False, format=FORMAT, **arrays)


def read_pack(path: Path) -> Signs:
    """Read one pack, and check that it holds what a pack should."""
    mend = "Delete it and run `xaibook data fetch` again."
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as pack:
            version = int(pack.get("format", 1))
            arrays = {key: pack[key] for key in _KEYS if key in pack}
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged or is not a pack ({error}). {mend}") from error
    if version > FORMAT:
        raise InputError(f"{path} is a pack of format {version}. Upgrade xaibook to read it.")
    if missing := [key for key in _KEYS if key not in arrays]:
        raise InputError(f"{path} lacks the arrays {', '.join(missing)}. {mend}")
    signs = Signs(*arrays.values())
    if signs.images.dtype != np.uint8 or signs.images.shape[1:] != (SIZE, SIZE, 3):
        raise InputError(f"{path}: images must be uint8, N x {SIZE} x {SIZE} x 3. {mend}")
    if {array.shape[:1] for array in arrays.values()} != {signs.images.shape[:1]}:
        raise InputError(f"{path}: its arrays differ in length. {mend}")
    if not np.isin(signs.labels, range(len(NAMES))).all():
        raise InputError(f"{path}: labels must be 0 to {len(NAMES) - 1}. {mend}")
    if not np.isin(signs.splits, ("train", "test")).all():
        raise InputError(f"{path}: each split must be 'train' or 'test'. {mend}")
    return signs
