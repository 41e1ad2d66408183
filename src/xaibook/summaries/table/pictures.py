"""What describes a picture: its size, brightness, contrast, saturation and sharpness."""

import base64
import io
import os
import warnings
from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np
from PIL import Image, ImageOps

from xaibook.core.errors import InputError
from xaibook.core.formatting import counted
from xaibook.core.progress import track
from xaibook.core.table import Table
from xaibook.summaries.table.names import free_name
from xaibook.summaries.table.variables import Numbers

_ENDINGS = {".jpg", ".jpeg", ".png", ".bmp", ".gif", ".webp", ".tif", ".tiff", ".ppm", ".pgm"}
_FORMATS = ["JPEG", "PNG", "BMP", "GIF", "WEBP", "TIFF", "PPM"]
_MEASURES = ("width", "height", "brightness", "contrast", "saturation", "sharpness")
_SIDE = 224
"""A larger picture is measured at this size, which is about what a network sees of it."""
_THUMBNAIL_SIDE = 160
_SAMPLE = 200
_UNREADABLE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)


@dataclass(frozen=True, eq=False)
class Pictures:
    """The pictures that a column names."""

    column: str
    files: Sequence[Path | None]
    """For each row. None if it has no picture that can be read."""
    measurements: list[Numbers]
    notes: list[str]


class _Folder:
    """The pictures in a folder and its subfolders, by name."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"There is no folder {folder}.")
        self._files: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        self._whole_paths: dict[tuple[str, ...], Path] = {}
        root = folder.absolute()
        seen = set()
        for parent, subfolders, names in os.walk(root, followlinks=True):
            seen.add(os.path.realpath(parent))
            subfolders[:] = [s for s in subfolders if os.path.realpath(Path(parent, s)) not in seen]
            for file in (Path(parent, name) for name in names):
                if file.suffix.lower() in _ENDINGS and file.is_file():
                    self._add(file, file.parts[len(root.parts) - 1 :])

    def _add(self, file: Path, parts: tuple[str, ...]) -> None:
        self._whole_paths[parts] = file
        for start in range(len(parts)):
            self._files[parts[start:]].append(file)
            self._files[(*parts[start:-1], file.stem)].append(file)

    def find(self, name: str) -> Path | None:
        """The one file whose path ends with this name, or with whose path the name ends.

        So ``test/1.png`` is never ``train/1.png``. The file's ending may be left off.
        """
        parts = PureWindowsPath(name).parts  # It takes either kind of slash.
        files = self._files.get(parts, [])
        if len(files) == 1:
            return files[0]
        tails = (parts[start:] for start in range(len(parts)))
        return next((self._whole_paths[tail] for tail in tails if tail in self._whole_paths), None)


def read_pictures(table: Table, folder: Path, unused: Collection[str]) -> Pictures:
    """Find the column that names the folder's pictures, and measure them."""
    pictures = _Folder(folder)
    column = _naming_column(table, pictures, folder, unused)
    cells = table[column].cells
    names = cells.texts.to_pylist()
    files = [pictures.find(name) for name in names]
    with ThreadPoolExecutor() as pool, warnings.catch_warnings(action="ignore"):
        jobs = [pool.submit(_measure, file) for file in files]
        measured = np.array([job.result() for job in track(jobs, "Measuring the pictures")])
    is_lost = np.isnan(measured[:, 0])
    if is_lost.all():
        raise InputError(f"None of the pictures in {folder} can be read, such as {names[0]}.")
    notes = []
    if is_lost.any():
        notes.append(
            f"No picture in {folder} can be read for {counted(cells.counts[is_lost].sum(), 'row')}"
            f", such as {names[is_lost.argmax()]}. Their measurements count as missing."
        )
    measurements = []
    for measure, values in zip(_MEASURES, measured.T, strict=True):
        name = free_name(f"picture {measure}", set(table))
        of_rows = cells.spread(values, np.nan)
        if measure in ("width", "height"):
            measurements.append(Numbers(name, name, of_rows, "whole", "px", is_measured=True))
        else:
            measurements.append(Numbers(name, name, of_rows, "number", is_measured=True))
    readable = np.where(is_lost, None, np.array(files, object))  # type: ignore[call-overload]
    return Pictures(column, cells.spread(readable, None).tolist(), measurements, notes)


def _naming_column(table: Table, pictures: _Folder, folder: Path, unused: Collection[str]) -> str:
    """The column that names the most pictures. Classes 0 to 9 might name ten, by accident."""
    named = {}
    for column in table:
        if column not in unused:
            texts = table[column].cells.texts
            sample = texts[:: 1 + len(texts) // _SAMPLE].to_pylist()
            found = [name for name in sample if pictures.find(name)]
            if found:
                named[column] = round(len(texts) * len(found) / len(sample))
    if not named:
        raise InputError(
            f"No column of {table.name} names a picture in {folder}. "
            "Add one with each picture's path from that folder."
        )
    best, *others = sorted(named, key=lambda column: -named[column])

    def first_files(column: str) -> list[Path | None]:
        return [pictures.find(table[column].cells.text(row)) for row in range(len(table))[:_SAMPLE]]

    for other in others:
        if named[other] > 0.9 * named[best] and first_files(other) != first_files(best):
            raise InputError(
                f"Both {best} and {other} name pictures in {folder}. Which are the rows' own? "
                "Pass the other column to --ignore."
            )
    return best


def _opened(file: Path, side: int) -> tuple[Image.Image, tuple[int, int]]:
    """The picture upright, in RGB and no larger than ``side``, and its full size."""
    with Image.open(file, formats=_FORMATS) as stored:
        width, height = stored.size
        stored.draft("RGB", (side, side))  # A JPEG then decodes only as much as is needed.
        picture = ImageOps.exif_transpose(stored)
        if picture.size != stored.size:
            width, height = height, width
    if picture.mode.startswith("I"):  # Of 16 bits, which a conversion would clip.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    picture = picture.convert("RGB")
    picture.thumbnail((side, side), Image.Resampling.BILINEAR)
    return picture, (width, height)


def _measure(file: Path | None) -> list[float]:
    """The size; then the mean and spread of the grey, the mean saturation and the Laplacian's
    spread, each with white as 1."""
    unknown = [np.nan] * len(_MEASURES)
    if file is None:
        return unknown
    try:
        picture, size = _opened(file, _SIDE)
    except _UNREADABLE:
        return unknown
    grey = np.asarray(picture.convert("L"), np.float32) / 255
    red, green, blue = (np.asarray(channel) for channel in picture.split())
    brightest = np.maximum(np.maximum(red, green), blue)
    darkest = np.minimum(np.minimum(red, green), blue)
    saturation = (brightest - darkest) / brightest.clip(1).astype(np.float32)
    edged = np.pad(grey, 1, mode="edge")
    laplacian = edged[:-2, 1:-1] + edged[2:, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:] - 4 * grey
    shares = grey.mean(), grey.std(), saturation.mean(), laplacian.std()
    return [*size, *(round(float(share), 4) for share in shares)]


def thumbnail(file: Path) -> str:
    """A small copy, as a ``data:`` address."""
    picture, _ = _opened(file, _THUMBNAIL_SIDE)
    saved = io.BytesIO()
    picture.save(saved, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(saved.getvalue()).decode()}"
