"""Opening a table in any format, by its file's ending."""

import bz2
import gzip
import json
import lzma
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from xaibook.core.errors import InputError
from xaibook.core.table import limits
from xaibook.core.table.delimited import read_delimited
from xaibook.core.table.table import Table
from xaibook.core.text import decode, matching

TableLike: TypeAlias = pd.DataFrame | Table | str | PathLike[str]

_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)
"""Numbers keep their digits."""
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PACKED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_NOT_TEXT = {
    b"PK\x03\x04": "zip file or a workbook",
    b"PAR1": "Parquet file",
    b"\x1f\x8b": "gzip file",
}


def as_table(table: TableLike, wanted: Sequence[str], sheet: str | None = None) -> Table:
    """Whatever a user passes for a table: a data frame, or a file for :func:`read_table`."""
    if isinstance(table, str | PathLike):
        return read_table(Path(table), wanted, sheet)
    return table if isinstance(table, Table) else Table.of(table)


def file_name(table: TableLike, otherwise: str) -> str:
    """What to call a table in a title."""
    name = table.name if isinstance(table, Table) else table
    return Path(name).name if isinstance(name, str | PathLike) else otherwise


def read_table(path: Path, wanted: Sequence[str], sheet: str | None = None) -> Table:
    """Read a table. Its header, and its sheet, are known by the ``wanted`` columns."""
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    suffix = path.suffix.lower()
    if sheet is not None and suffix not in _WORKBOOKS:
        raise InputError(f"{path} is not a workbook, so it has no sheet {sheet!r}.")
    if path.is_dir() or suffix in (".parquet", ".pq"):
        return _parquet(path)
    limits.require_bytes(path, path.stat().st_size)
    if suffix in _WORKBOOKS:
        from xaibook.core.table.workbook import read_workbook

        return read_workbook(path, wanted, sheet)
    text = _text(path)
    inner = Path(path.stem).suffix.lower() if suffix in _PACKED else suffix
    if inner in (".jsonl", ".ndjson", ".json"):
        return _json(str(path), text, wanted)
    return read_delimited(str(path), text, wanted)


def _text(path: Path) -> str:
    try:
        with _PACKED.get(path.suffix.lower(), open)(path, "rb") as file:
            data = file.read(limits.MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path} cannot be read ({error}).") from error
    limits.require_bytes(f"{path}, unpacked,", len(data))
    for start, kind in _NOT_TEXT.items():
        if data.startswith(start):
            raise InputError(f"{path} is a {kind}. Unpack it, or give it its own ending.")
    return decode(data)


def _parquet(path: Path) -> Table:
    """One file, or a folder of them. Folders such as ``site=north`` give a column."""
    from pyarrow import dataset

    try:
        parts = dataset.dataset(path, format="parquet", partitioning="hive")
        if not parts.files:
            raise InputError(f"{path} is a folder with no Parquet files in it.")
        limits.require_bytes(path, sum(Path(file).stat().st_size for file in parts.files))
        limits.require_shape(path, parts.count_rows(), len(parts.schema))
        # Left to itself, pandas turns whole numbers with gaps into floats, which merges hashes.
        frame = parts.to_table().to_pandas(
            types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_integer(kind) else None
        )
    except (pa.ArrowException, OSError) as error:
        kind = "folder of Parquet files" if path.is_dir() else "whole Parquet file"
        raise InputError(f"{path} is not a {kind} ({error}).") from error
    return Table.of(frame, str(path))


def _json(name: str, text: str, wanted: Sequence[str]) -> Table:
    """An object on each line, a list of objects, or one object of rows or of columns."""
    if text.lstrip().startswith("["):
        return _table_of(name, dict(enumerate(_parsed(name, text, 1), start=1)), "item")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    filled = {number: line for number, line in enumerate(lines, start=1) if line.strip()}
    first = next(iter(filled.values()), "").strip()
    if first.startswith("{") and (len(filled) == 1 or not first.endswith("}")):
        with suppress(ValueError, RecursionError):  # Else the lines say where it is broken.
            if keyed := _keyed(_DECODER.decode(text), wanted):
                return _table_of(name, keyed, "key")
    limits.require_shape(name, len(lines) - 1, 1)
    records = {number: _parsed(name, line, number) for number, line in filled.items()}
    return _table_of(name, records, "line")


def _parsed(name: str, text: str, line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name}, line {line} is not whole JSON ({error}). Write an object on each line, "
            "one list of objects, or one object with a key for each row."
        ) from error


def _keyed(document: dict[str, Any], wanted: Sequence[str]) -> dict[Any, Any]:
    """The rows of one object, by their keys. If its keys are the wanted names, it has columns."""
    if not all(isinstance(value, dict | list) for value in document.values()):
        return {}
    if not any(matching(name, document) for name in wanted):
        return document
    rows: dict[Any, dict[str, Any]] = defaultdict(dict)
    for column, cells in document.items():
        for key, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
            rows[key][column] = cell
    return rows


def _table_of(name: str, records: dict[Any, Any], place: str) -> Table:
    """Nested keys are joined with dots."""
    keys: set[str] = set()
    for number, record in records.items():
        if not isinstance(record, dict):
            raise InputError(
                f"{name}, {place} {number} is not an object with a key for each column."
            )
        keys.update(record)
    limits.require_shape(name, len(records), len(keys))
    return Table.of(pd.json_normalize(list(records.values())).set_axis(list(records)), name, place)
