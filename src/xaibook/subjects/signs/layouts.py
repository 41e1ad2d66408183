"""Readers for GTSRB, the MIT lights and LISA, laid out as they are downloaded.

Each takes any folder above the files, and matches names in any letter case.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np
from PIL import Image

from xaibook.core.errors import InputError
from xaibook.core.progress import track
from xaibook.core.table import Table, read_table
from xaibook.subjects.signs.classes import GO_LIGHT, STOP_LIGHT
from xaibook.subjects.signs.packs import SIZE, Signs, track_id

MAX_FILES = 500_000
MAX_PIXELS = 50_000_000

_IMAGE = r".*\.(ppm|png|jpe?g)"
_LIGHT_COLOURS = {"red": STOP_LIGHT, "yellow": STOP_LIGHT, "green": GO_LIGHT}
_LISA_TAGS = {"stop": STOP_LIGHT, "warning": STOP_LIGHT, "go": GO_LIGHT}
_LISA_BOX = (
    "Upper left corner X",
    "Upper left corner Y",
    "Lower right corner X",
    "Lower right corner Y",
)


class _Entry(NamedTuple):
    path: Path
    label: int
    split: str
    track: int = -1
    box: tuple[int, int, int, int] | None = None


def _list_files(folder: Path) -> list[Path]:
    """Every file under a folder, less the hidden ones that macOS and editors add."""
    files = []
    for count, path in enumerate(folder.rglob("*")):
        if count >= MAX_FILES:
            raise InputError(
                f"{folder} holds over {MAX_FILES:,} files. Name the data's own folder."
            )
        hidden = any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        if not hidden and path.is_file():
            files.append(path)
    return sorted(files)


def _named(files: Iterable[Path], pattern: str) -> list[Path]:
    return [path for path in files if re.fullmatch(pattern, path.name, re.IGNORECASE)]


def _key(path: Path) -> str:
    return path.as_posix().casefold()


def _open(path: Path) -> Image.Image:
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise ValueError(f"it has over {MAX_PIXELS:,} pixels")
            return image.convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{path} is not a readable image ({error}). Download or unpack it again."
        ) from error


def _load(entries: list[_Entry]) -> Signs:
    open_frame = lru_cache(maxsize=1)(_open)  # LISA has several boxes in a frame.
    rows = []
    for path, label, split, number, box in track(entries, "Reading images"):
        image = open_frame(path)
        if box:
            left, top, right, bottom = box
            left, top = max(left, 0), max(top, 0)
            right, bottom = min(right, image.width), min(bottom, image.height)
            if left >= right or top >= bottom:
                raise InputError(f"A box annotated in {path} is empty or lies outside the frame.")
            image = image.crop((left, top, right, bottom))
        pixels = np.asarray(image.resize((SIZE, SIZE), Image.Resampling.BILINEAR))
        size = np.array(image.size, dtype=np.int16)
        rows.append((pixels, np.uint8(label), split, np.int32(number), path.name, size))
    return Signs(*map(np.array, zip(*rows, strict=True))).in_order()


def _labelled(
    file: Path, column: str, base: Path, split: str, images: dict[str, Path]
) -> Iterator[_Entry]:
    """The images that one of GTSRB's label files lists, by their paths under ``base``."""
    table = read_table(file, (column, "ClassId"))
    pairs = zip(table[column].texts(), table["ClassId"].integers().tolist(), strict=True)
    for row, (name, label) in enumerate(pairs):
        error = partial(table.error, row)
        if not 0 <= label < STOP_LIGHT:
            raise error(f"ClassId is {label}, but GTSRB's classes are 0 to {STOP_LIGHT - 1}.")
        path = images.get(_key(base / PureWindowsPath(name).as_posix()))
        if path is None:
            raise error(f"there is no image {name!r} in {base}. Unpack it again.")
        if split != "train":
            yield _Entry(path, label, split)
            continue
        numbers = re.search(r"([0-9]{1,5})_[0-9]+$", path.stem)
        if not numbers:
            raise error(f"{path.name} must end in TRACK_FRAME, like 00003_00012.")
        if path.parent.name.isdecimal() and int(path.parent.name) != label:
            raise error(f"ClassId is {label}, but the image is filed under {path.parent}.")
        yield _Entry(path, label, split, track_id(label, int(numbers[1])))


def _label_file(files: list[Path], name: str, folder: Path, hint: str = "") -> Path:
    found = _named(files, re.escape(name))
    if not found:
        raise InputError(f"The label file {name} is missing from {folder}. {hint}".strip())
    if len({path.read_bytes() for path in found}) > 1:
        raise InputError(f"{found[0]} and {found[1]} differ. Keep only one {name} in {folder}.")
    return found[0]


def _each_once(entries: list[_Entry], images: Iterable[Path]) -> list[_Entry]:
    """Check that every image has exactly one label; a row that is only repeated counts once."""
    chosen: dict[Path, _Entry] = {}
    for entry in entries:
        if chosen.setdefault(entry.path, entry) != entry:
            raise InputError(f"{entry.path} is listed twice, with different labels. Keep one.")
    folders = {path.parent for path in chosen}
    folders |= {path.parent.parent / "*" for path, entry in chosen.items() if entry.track >= 0}
    for path in images:
        if path not in chosen and {path.parent, path.parent.parent / "*"} & folders:
            raise InputError(
                f"{path} has no label: its label file is missing or incomplete. "
                "Unpack the label files again."
            )
    return list(chosen.values())


def read_gtsrb(folder: Path) -> Signs:
    """Read GTSRB in the official layout (PPM files) or in Kaggle's (PNG files)."""
    files = _list_files(folder)
    # Kaggle's archive has each folder twice, as Train and train: the first spelling serves.
    images = {_key(path): path for path in reversed(_named(files, _IMAGE))}
    entries: list[_Entry] = []
    if ppms := _named(files, r".*\.ppm"):
        for place in sorted({path.parent for path in ppms}):
            if place.name.isdecimal():
                beside = [path for path in _named(files, r"gt-.*") if path.parent == place]
                table = _label_file(beside, f"GT-{place.name}.csv", place)
                split = "train"
            else:
                hint = "It is in GTSRB_Final_Test_GT.zip; GT-final_test.test.csv has no labels."
                table = _label_file(files, "GT-final_test.csv", folder, hint)
                split = "test"
            entries += _labelled(table, "Filename", place, split, images)
    elif _named(files, r".*\.png|train\.csv|test\.csv"):
        for split in ("train", "test"):
            table = _label_file(files, f"{split.title()}.csv", folder)
            entries += _labelled(table, "Path", table.parent, split, images)
    for split in ("train", "test"):
        if not any(entry.split == split for entry in entries):
            raise InputError(
                f"{folder} has no GTSRB {split} images. It should hold the three official "
                "archives, unpacked, or Kaggle's Train.csv and Test.csv with their folders."
            )
    return _load(_each_once(entries, images.values()))


def read_mit_lights(folder: Path) -> Signs:
    """Read the MIT lights: ``training`` and ``test``, each with red, yellow and green."""
    splits = {"training": "train", "train": "train", "test": "test"}
    entries = []
    for path in _named(_list_files(folder), _IMAGE):
        split = path.parent.parent.name.casefold()
        colour = path.parent.name.casefold()
        if split in splits:
            if colour not in _LIGHT_COLOURS:
                raise InputError(f"{path.parent}: the folder must be named red, yellow or green.")
            entries.append(_Entry(path, _LIGHT_COLOURS[colour], splits[split]))
    if not entries:
        raise InputError(f"{folder} has no images in folders like training/red or test/green.")
    return _load(entries)


def _lisa_entries(table: Table, frames: dict[str, Path]) -> Iterator[_Entry]:
    """The boxes of the clips whose frames are there."""
    clips = set(map(_lisa_clip, frames))
    boxes = zip(*(table[side].integers().tolist() for side in _LISA_BOX), strict=True)
    rows = zip(table["Filename"].texts(), table["Annotation tag"].texts(), boxes, strict=True)
    for row, (file, tag, box) in enumerate(rows):
        # The folder in the Filename column does not exist in the download: go by the base name.
        name = PureWindowsPath(file).name
        if "--" not in name:
            raise table.error(row, f"{file!r} is not a frame like dayClip6--00094.jpg.")
        if _lisa_clip(name) not in clips:
            continue
        if name.casefold() not in frames:
            raise table.error(row, f"there is no frame {name!r}. Unpack the clip again.")
        kind = re.fullmatch(r"(stop|warning|go)(left|forward)?", tag.casefold())
        if not kind:
            raise table.error(row, f"the tag {tag!r} is not a kind of stop, warning or go.")
        clip = re.search(r"([0-9]{1,5})--", name)
        number = int(clip[1]) if clip else -1
        yield _Entry(frames[name.casefold()], _LISA_TAGS[kind[1]], "test", number, box)


def _lisa_clip(name: str) -> str:
    return PureWindowsPath(name).name.casefold().partition("--")[0]


def read_lisa(folder: Path) -> Signs:
    """Cut the lights out of LISA's frames, for every clip whose frames are there.

    The boxes are the whole lights (``frameAnnotationsBOX.csv``), not the lit bulbs.
    """
    files = _list_files(folder)
    frames = {path.name.casefold(): path for path in _named(files, r".*--" + _IMAGE)}
    if not frames:
        raise InputError(f"{folder} has no LISA frames, which are named like dayClip6--00094.jpg.")
    entries: set[_Entry] = set()  # The sample clips repeat the full set's rows.
    for file in _named(files, r"frameAnnotationsBOX\.csv"):
        table = read_table(file, ("Filename", "Annotation tag", *_LISA_BOX))
        entries.update(_lisa_entries(table, frames))
    labelled = {_lisa_clip(entry.path.name) for entry in entries}
    for name, frame in frames.items():
        if _lisa_clip(name) not in labelled:
            raise InputError(
                f"The label file frameAnnotationsBOX.csv for the frames in {frame.parent} is "
                f"missing from {folder}. Unpack LISA's annotations there too."
            )
    return _load(sorted(entries))
