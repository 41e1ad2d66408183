"""Reading a folder of photographs, as people really keep them."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps, UnidentifiedImageError
from torch import Tensor

from xaibook.core.errors import InputError
from xaibook.core.progress import progress, track
from xaibook.core.text import listing
from xaibook.pruning.vision.preprocessing import Preprocess

MAX_FILES = 2_000_000
_MAX_BYTES = 2**30 * 3 // 2
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM", "AVIF")
_ENDINGS = "jpg jpeg jpe jfif png webp bmp gif tif tiff ppm pgm avif heic heif"
_HIDDEN = (".", "__MACOSX")
_MOST_OBLONG = 50
_NAMED = 10


@dataclass(frozen=True, eq=False)
class Photos:
    """Images as a model takes them."""

    inputs: Tensor
    files: list[Path]
    notes: list[str]
    """They name the files that could not be read."""


def image_files(folder: Path) -> list[Path]:
    """In this folder and those inside it or linked from it, sorted. Hidden ones are left out."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    files = []
    endings = _ENDINGS.split()
    visited = {folder.resolve()}  # A link may lead back to a folder that has been read.
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        for name in sorted(subfolders):
            place = Path(parent, name).resolve()
            if name.startswith(_HIDDEN) or place in visited:
                subfolders.remove(name)
            visited.add(place)
        shown = [Path(parent, name) for name in names if not name.startswith(_HIDDEN)]
        files += [file for file in shown if file.suffix[1:].lower() in endings]
        if len(files) + len(visited) > MAX_FILES:
            raise InputError(f"{folder} holds over {MAX_FILES:,} files. A thousand are enough.")
    if not files:
        raise InputError(f"{folder} holds no images. They may be JPEG, PNG, WebP, TIFF or BMP.")
    return sorted(files)


def read_photo(file: Path) -> Image.Image:
    """In 8-bit RGB, the way up that a viewer shows it, and with white behind any transparency."""
    Image.init()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of large images and of damaged EXIF.
        with Image.open(file, formats=[name for name in _FORMATS if name in Image.OPEN]) as opened:
            if max(opened.size) > _MOST_OBLONG * min(opened.size):
                raise ValueError("it is only a thin strip")
            image = ImageOps.exif_transpose(opened)
    if image.mode[0] in "IF":  # Pillow would clip these at 255.
        values = np.nan_to_num(np.asarray(image, float))
        if image.mode[0] == "I" or values.max() > 255:
            full = 65535
        elif values.max() > 1:
            full = 255
        else:
            full = 1
        image = Image.fromarray(np.rint(values * 255 / full).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def prepare(image: Image.Image, preprocess: Preprocess) -> Tensor:
    """The image as a model takes it."""
    try:
        prepared = preprocess(image)
    except Exception as error:  # The user's function may raise anything.
        raise InputError(f"The preprocessing fails on a Pillow image: {error!r}") from error
    if not isinstance(prepared, Tensor | np.ndarray):
        raise InputError(
            f"The preprocessing returns the type {type(prepared).__name__}. It must return a "
            'tensor, as ToTensor() or processor(image, return_tensors="pt").pixel_values[0] does.'
        )
    return torch.as_tensor(prepared)


def few_named(names: Sequence[str]) -> str:
    """A list that names only the first few."""
    named = list(names[:_NAMED])
    if len(names) > _NAMED:
        named.append(f"{len(names) - _NAMED:,} more")
    return listing(named)


def read_photos(files: Sequence[Path], preprocess: Preprocess, most: int, seed: int = 0) -> Photos:
    """A random ``most`` of the files, or as many as fit in 1.5 GiB. Unreadable ones are named."""
    inputs = torch.zeros(0)
    first_size = (0, 0)
    read: list[Path] = []
    unread = []
    with progress("Reading images"):
        chosen = np.random.default_rng(seed).permutation(len(files))[:most]
        for file in track([files[position] for position in chosen], "Reading images"):
            try:
                image = read_photo(file)
            except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
                unknown = isinstance(error, UnidentifiedImageError)
                unread.append(f"{file} ({'not an image that can be read' if unknown else error})")
                continue
            prepared = prepare(image, preprocess)
            if not read:
                room = max(1, _MAX_BYTES // prepared.nbytes)
                inputs = prepared.new_empty(min(len(chosen), room), *prepared.shape)
                first_size = image.size
            if prepared.shape != inputs.shape[1:]:  # Some preprocessing keeps the proportions.
                prepared = prepare(ImageOps.fit(image, first_size), preprocess)
            inputs[len(read)] = prepared
            read.append(file)
            if len(read) == len(inputs):
                break
    notes = [f"Skipped {few_named(sorted(unread))}."] if unread else []
    if not read:
        raise InputError(f"No image could be read. {notes[0]}")
    if len(read) + len(unread) < len(files):
        notes.append(f"A random {len(read):,} of {len(files):,} images were used.")
    return Photos(inputs[: len(read)], read, notes)
