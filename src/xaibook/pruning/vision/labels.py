"""The classes of a folder's images: from a table, or from the names of its folders."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from xaibook.core.errors import InputError
from xaibook.core.table import Table, read_table
from xaibook.core.text import plain_name

_FILE_COLUMNS = ("file", "filename", "path", "filepath", "image", "image_id", "name", "id")
_LABEL_COLUMNS = ("label", "class", "class_id", "target", "category")


def _numbers(names: Sequence[str]) -> dict[str, set[int]]:
    """The classes that each name may mean. ImageNet's have synonyms: "tench, Tinca tinca"."""
    synonyms: dict[str, set[int]] = defaultdict(set)
    whole: dict[str, set[int]] = defaultdict(set)
    for number, name in enumerate(names):
        whole[plain_name(name)].add(number)
        for part in name.split(","):
            synonyms[plain_name(part)].add(number)
    return synonyms | whole


def _parts(path: str) -> tuple[str, ...]:
    plain = unicodedata.normalize("NFC", path.strip()).casefold().replace("\\", "/")
    return PurePosixPath(plain).parts


def _column(table: Table, names: Sequence[str]) -> str:
    for name in names:
        if name in table:
            return name
    raise InputError(
        f"{table.name} has no column called {names[0]!r}. It needs two: file and label."
    )


def _classes(table: Table, names: Sequence[str]) -> list[int]:
    column = table[_column(table, _LABEL_COLUMNS)]
    numbers = _numbers(names)
    found = [numbers.get(plain_name(text), set()) for text in column.texts()]
    if all(len(classes) == 1 for classes in found):
        return [min(classes) for classes in found]
    if any(found) and not any(text.strip().isdecimal() for text in column.texts()):
        row = next(row for row, classes in enumerate(found) if len(classes) != 1)
        problem = (
            "Several of the model's classes have" if found[row] else "No class of the model has"
        )
        raise column.error(row, f"{problem} that name. Give classes by number, from 0.")
    labels: list[int] = column.integers().tolist()
    return labels


def _full(path: Path) -> tuple[str, ...]:
    """Links are not followed, since a table knows a folder by the name that the user gave it."""
    return _parts(os.path.normpath(path.absolute()))


def _ends_with(parts: tuple[str, ...], ending: tuple[str, ...]) -> bool:
    return parts[-len(ending) :] == ending


def table_labels(
    path: Path, folder: Path, files: Sequence[Path], names: Sequence[str]
) -> tuple[dict[Path, int], list[str]]:
    """The class of each of a folder's files that a table lists, and the rows that match none.

    All of a row's path must match, but for letter case and a missing extension. An absolute path
    may be from another computer, so it need only match from the folder's name onwards.
    """
    table = read_table(path, ["label"])
    listed = table[_column(table, _FILE_COLUMNS)]
    above = len(_full(folder)) - 1
    by_name = defaultdict(list)
    for file in files:
        for spelling in (file, file.with_suffix("")):
            parts = _full(spelling)
            by_name[parts[-1]].append((parts, file))
    found: dict[Path, int] = {}
    unmatched = []
    for row, (text, label) in enumerate(zip(listed.texts(), _classes(table, names), strict=True)):
        wanted = _parts(text) or ("",)
        if ".." in wanted:
            wanted = _full(path.parent / "/".join(wanted))
        is_absolute = wanted[0] == "/" or wanted[0].endswith(":")
        is_from_elsewhere = is_absolute and not Path(text).exists()
        matches = {
            file
            for parts, file in by_name.get(wanted[-1], [])
            if _ends_with(parts, wanted)
            or (is_from_elsewhere and _ends_with(wanted, parts[above:]))
        }
        if len(matches) > 1:
            raise listed.error(row, "Several images have that name. Give its folder too.")
        if not matches:
            unmatched.append(text)
        elif found.setdefault(matches.pop(), label) != label:
            raise listed.error(row, "It is listed twice, with different labels.")
    return found, unmatched


def folder_labels(folder: Path, files: Sequence[Path], names: Sequence[str]) -> dict[Path, int]:
    """If every file is in a folder named after one of the model's classes, those classes."""
    numbers = _numbers(names)
    found = {file: numbers.get(plain_name(file.parent.name), set()) for file in files}
    if any(len(classes) != 1 or file.parent == folder for file, classes in found.items()):
        return {}
    return {file: min(classes) for file, classes in found.items()}
