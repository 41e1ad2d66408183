"""Readers for GTSRB, the MIT lights and LISA, laid out as they are downloaded.

Each takes any folder above the files, and matches names in any letter case.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np
from PIL import Image

from xaibook.core.errors import InputError
from xaibook.core.tables import Row, read_rows
from xaibook.subjects.signs.classes import GO_LIGHT, STOP_LIGHT
from xaibook.subjects.signs.packs import SIZE, Signs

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


def _load(entries: Iterable[_Entry]) -> Signs:
    open_frame = lru_cache(maxsize=1)(_open)  # LISA has several boxes in a frame.
    rows = []
    for path, label, split, track, box in entries:
        image = open_frame(path)
        if box:
            box = (
                max(box[0], 0),
                max(box[1], 0),
                min(box[2], image.width),
                min(box[3], image.height),
            )
            if box[0] >= box[2] or box[1] >= box[3]:
                raise InputError(f"A box annotated in {path} is empty or lies outside the frame.")
            image = image.crop(box)
        pixels = np.asarray(image.resize((SIZE, SIZE), Image.Resampling.BILINEAR))
        size = np.array(image.size, dtype=np.int16)
        rows.append((pixels, np.uint8(label), split, np.int32(track), path.name, size))
    return Signs(*map(np.array, zip(*rows, strict=True))).in_order()


def _labelled(
    table: Path, column: str, base: Path, split: str, images: dict[str, Path]
) -> Iterator[_Entry]:
    """The images that one of GTSRB's label files lists, by their paths under ``base``."""
    for row in read_rows(table, (column, "ClassId")):
        label = row.integer("ClassId")
        if not 0 <= label < STOP_LIGHT:
            raise row.error(f"ClassId is {label}, but GTSRB's classes are 0 to {STOP_LIGHT - 1}.")
        path = images.get(_key(base / PureWindowsPath(row[column]).as_posix()))
        if path is None:
            raise row.error(f"there is no image {row[column]!r} in {base}. Unpack it again.")
        track = -1
        if split == "train":
            if not (numbers := re.search(r"([0-9]{1,5})_[0-9]+$", path.stem)):
                raise row.error(f"{path.name} must end in TRACK_FRAME, like 00003_00012.")
            if path.parent.name.isdecimal() and int(path.parent.name) != label:
                raise row.error(f"ClassId is {label}, but the image is filed under {path.parent}.")
            track = label * 1000 + int(numbers[1])
        yield _Entry(path, label, split, track)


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
                table, split = _label_file(beside, f"GT-{place.name}.csv", place), "train"
            else:
                hint = "It is in GTSRB_Final_Test_GT.zip; GT-final_test.test.csv has no labels."
                table, split = _label_file(files, "GT-final_test.csv", folder, hint), "test"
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
        split, colour = path.parent.parent.name.casefold(), path.parent.name.casefold()
        if split in splits:
            if colour not in _LIGHT_COLOURS:
                raise InputError(f"{path.parent}: the folder must be named red, yellow or green.")
            entries.append(_Entry(path, _LIGHT_COLOURS[colour], splits[split]))
    if not entries:
        raise InputError(f"{folder} has no images in folders like training/red or test/green.")
    return _load(entries)


def _lisa_entry(row: Row, frames: dict[str, Path]) -> _Entry:
    # The folder in the Filename column does not exist in the download: go by the base name.
    name = PureWindowsPath(row["Filename"]).name
    if name.casefold() not in frames:
        raise row.error(f"there is no frame {name!r}. Unpack the clip again.")
    tag = re.fullmatch(r"(stop|warning|go)(left|forward)?", row["Annotation tag"].casefold())
    if not tag:
        raise row.error(f"the tag {row['Annotation tag']!r} is not a kind of stop, warning or go.")
    left, top, right, bottom = map(row.integer, _LISA_BOX)
    clip = re.search(r"([0-9]{1,5})--", name)
    track = int(clip[1]) if clip else -1
    return _Entry(
        frames[name.casefold()], _LISA_TAGS[tag[1]], "test", track, (left, top, right, bottom)
    )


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
    rows = defaultdict(list)
    for table in _named(files, r"frameAnnotationsBOX\.csv"):
        for row in read_rows(table, ("Filename", "Annotation tag", *_LISA_BOX)):
            if "--" not in row["Filename"]:
                raise row.error(f"{row['Filename']!r} is not a frame like dayClip6--00094.jpg.")
            rows[_lisa_clip(row["Filename"])].append(row)
    entries = set()  # The sample clips repeat the full set's rows.
    for clip, frame in sorted({_lisa_clip(name): path for name, path in frames.items()}.items()):
        if clip not in rows:
            raise InputError(
                f"The label file frameAnnotationsBOX.csv for the frames in {frame.parent} is "
                f"missing from {folder}. Unpack LISA's annotations there too."
            )
        entries |= {_lisa_entry(row, frames) for row in rows[clip]}
    return _load(sorted(entries))
