"""A folder of an agent's frames, in the authors' layout. ``docs/formats.md`` describes it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from xaibook.core.errors import InputError
from xaibook.core.outputs import atomic
from xaibook.core.table import Table, read_table
from xaibook.core.text import decode
from xaibook.trees.legend import Actions, Classes, Legend

CAMERA, MASK, OVERHEAD = "i", "s", "o"
LEGEND = "recording.json"
TABLE = "frames.csv"
MAX_FRAMES = 200_000

_PICTURE = re.compile(r"([0-9]{1,15})_(.+)\.(png|jpe?g)")


class Recording:
    """The files of a recording, found and matched up. Pictures are read only when asked for."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"There is no folder {folder}. Give a folder of NNNNNN_i.png files.")
        self.folder = folder
        self._names: dict[str, str] = {}
        self._pictures: dict[str, dict[int, str]] = defaultdict(dict)
        for name in sorted(path.name for path in folder.iterdir()):
            if match := _PICTURE.fullmatch(name.lower()):
                number, kind, _ = match.groups()
                other = self._pictures[kind].setdefault(int(number), name)
                if other != name:
                    raise InputError(f"{folder} has both {other} and {name}. Keep one of them.")
            else:
                self._names[name.lower()] = name
        self.frames = sorted(self._pictures[CAMERA].keys() | self._pictures[MASK].keys())
        """The frames' numbers, in order. They need not start at 0, and may have gaps."""
        if not self._pictures[CAMERA]:
            raise InputError(
                f"{folder} has no camera frames. They are named 000000_i.png, 000001_i.png and so "
                "on. Any class masks go beside them, as 000000_s.png."
            )
        if len(self.frames) > MAX_FRAMES:
            raise InputError(
                f"{folder} has {len(self.frames):,} frames. The limit is {MAX_FRAMES:,}."
            )
        if self.has(MASK):
            self.require(MASK, "class mask")
        self.require(CAMERA, "camera frame")
        masks = self._pictures[MASK].values()
        if lossy := [name for name in masks if not name.lower().endswith(".png")]:
            raise InputError(
                f"{folder / lossy[0]} is a JPEG, which blurs colours. Save masks as PNG."
            )

    def __len__(self) -> int:
        return len(self.frames)

    def file(self, name: str) -> Path | None:
        """A file beside the pictures, whatever its letter case."""
        return self.folder / self._names[name.lower()] if name.lower() in self._names else None

    def has(self, kind: str) -> bool:
        """Whether any picture is named NNNNNN_kind."""
        return bool(self._pictures.get(kind.lower()))

    def require(self, kind: str, what: str) -> None:
        """Refuse unless every frame has a picture of this kind."""
        if missing := [frame for frame in self.frames if frame not in self._pictures[kind.lower()]]:
            raise InputError(
                f"{self.folder} has no {what} for {len(missing):,} of its {len(self):,} frames. "
                f"The first missing is {missing[0]:06d}_{kind}.png."
            )

    def pictures(self, kind: str, rows: Iterable[int], size: Sequence[int], why: str) -> np.ndarray:
        """uint8 RGB (N, H, W, 3). Each must have this ``size``, for the reason given."""
        names = self._pictures[kind.lower()]
        return np.stack([_read(self.folder / names[self.frames[row]], size, why) for row in rows])

    def legend(self) -> Legend:
        """The recording's own names and colours, or without any, the authors' colours."""
        if not (path := self.file(LEGEND)):
            return Legend()
        try:
            fields = json.loads(decode(path.read_bytes()))
        except ValueError as error:
            raise InputError(f"{path} is not valid JSON: {error}.") from error
        return Legend.checked(path, fields)

    def table(self, path: Path, columns: Sequence[str]) -> Table:
        """A row of a CSV file for each frame, matched by its ``frame`` column."""
        table = read_table(path, ["frame", *columns])
        listed = pd.Index(table["frame"].integers())
        if listed.has_duplicates:
            row = int(listed.duplicated().argmax())
            raise table.error(row, f"frame {listed[row]} is listed twice.")
        rows = listed.get_indexer(self.frames)
        if (rows < 0).any():
            missing = self.frames[rows.argmin()]
            raise InputError(f"{path} has no row for frame {missing}. It needs one for each.")
        return table.take(rows)

    def vectors(self, path: Path, columns: Sequence[str]) -> np.ndarray:
        """A CSV file's numbers, as (frame, column)."""
        table = self.table(path, columns)
        values = np.column_stack([table[name].numbers() for name in columns])
        gaps = np.argwhere(~np.isfinite(values))
        if len(gaps):
            row, column = gaps[0]
            raise table[columns[column]].error(row, "Give a number for every frame.")
        return values

    def episodes(self) -> np.ndarray | None:
        """Each frame's episode, numbered in order of first appearance, if the recording says."""
        if not (path := self.file(TABLE)):
            return None
        table = self.table(path, ["episode"])
        cells, _ = table["episode"].cells.respelt()
        codes = cells.codes
        if (codes < 0).any():
            raise table.error(int(codes.argmin()), "the episode is empty. Give one in every row.")
        numbers: np.ndarray = pd.factorize(codes)[0]
        return numbers


def _read(path: Path, size: Sequence[int], why: str) -> np.ndarray:
    try:
        with Image.open(path, formats=["PNG", "JPEG"]) as image:
            if (image.height, image.width) != tuple(size):
                raise InputError(
                    f"{path} is {image.width} wide and {image.height} high, but {why} "
                    f"{size[1]} wide and {size[0]} high. Record at that size."
                )
            if image.mode.startswith("I"):
                raise InputError(f"{path} has 16 bits a pixel. Save it with 8 bits a channel.")
            return np.asarray(image.convert("RGBA"))[..., :3]
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{path} is not a whole picture. Record it again, or delete its frame."
        ) from error


def require_empty(folder: Path) -> None:
    """Refuse to record over anything."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Record into a new folder.")


def write_recording(
    folder: Path,
    frames: Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]],
    episodes: Iterable[int],
    classes: Classes,
    actions: Actions,
) -> None:
    """Write each frame's camera picture, classes (as places in ``classes``) and overhead view."""
    require_empty(folder)
    palette = np.array(list(classes.values()), np.uint8)
    with atomic(folder) as draft:
        draft.mkdir()
        for number, (camera, mask, above) in enumerate(frames):
            for kind, pixels in ((CAMERA, camera), (MASK, palette[mask]), (OVERHEAD, above)):
                Image.fromarray(pixels).save(draft / f"{number:06d}_{kind}.png")
        rows = (f"{number},{episode}\n" for number, episode in enumerate(episodes))
        (draft / TABLE).write_text("frame,episode\n" + "".join(rows))
        legend = Legend().replace(classes, actions)
        (draft / LEGEND).write_text(legend.model_dump_json(), encoding="utf-8")
