"""CSV and its kin. Arrow parses the lines of the usual width, and ``csv`` the few others."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from xaibook.core.errors import InputError
from xaibook.core.table.cells import fullmatch, strings
from xaibook.core.table.layout import HEADER_WITHIN, assemble, find_header
from xaibook.core.table.limits import MAX_BYTES, require_shape
from xaibook.core.table.table import Table

_SEPARATORS = ",;\t|"
_QUOTED = '"(?:[^"]|"")*"'
_RETURN = "\0"
"""Stands for a carriage return while the text is parsed. The text has no such character left."""


def read_delimited(name: str, text: str, wanted: Sequence[str]) -> Table:
    """The table in a text, whatever its separator and its line ends."""
    text = _with_plain_line_ends(text).removesuffix("\n")
    lines = [f"{line}\n" for line in text.split("\n", 2 * HEADER_WITHIN)[: 2 * HEADER_WITHIN]]
    tops = {separator: _records(lines, separator) for separator in _SEPARATORS}
    headers = {
        separator: find_header([cells for cells, _ in top], wanted)
        for separator, top in tops.items()
    }
    separator = max(headers, key=lambda separator: headers[separator].fit)
    (header, above), *below = tops[separator][headers[separator].row :]
    body = text[sum(map(len, lines[:above])) :] + "\n"
    if not any(header) or body.isspace():
        raise InputError(f"{name} needs a header row, and rows of data under it.")
    require_shape(name, body.count("\n"), len(header))

    quoting = '"' in body and _is_quoted(name, body, separator, above)
    if quoting and ' "' in body:  # Arrow takes a mark after a space as part of the text.
        body = re.sub(f'(?<![^{separator}\n]) *("(?:[^"]++|"")*+")', r"\1", body)
    usual = Counter(len(cells) for cells, _ in below if any(cells)).most_common(1)
    width = max([len(header), *(width for width, _ in usual)])
    columns, widths = _parse(name, body, separator, width, quoting)

    spans = np.ones(len(widths), int)  # How many lines each record takes.
    if len(widths) < body.count("\n"):
        spans += sum(np.asarray(pc.count_substring(column, "\n")) for column in columns)
    places = pd.Index(above + 1 + spans.cumsum() - spans, name="line")
    if _RETURN in text:
        header = [cell.replace(_RETURN, "") for cell in header]
        columns = [pc.replace_substring(column, _RETURN, "\r") for column in columns]
    return assemble(name, header, columns, places, separator, widths)


def _with_plain_line_ends(text: str) -> str:
    """Inside a quoted cell, the carriage return before a line feed is kept as a stand-in."""
    text = text.replace("\0", "")
    if "\r\n" in text and '"' in text:
        cell = f'(?<![^{_SEPARATORS}\n])"(?:[^"]++|"")*+"(?![^{_SEPARATORS}\r\n])'
        text = re.sub(cell, lambda found: found[0].replace("\r\n", f"{_RETURN}\n"), text)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _records(
    lines: Iterable[str], separator: str, quoting: bool = True, most: int | None = HEADER_WITHIN
) -> list[tuple[list[str], int]]:
    """Each record's cells, and the line on which it ends."""
    reader = csv.reader(
        lines,
        delimiter=separator,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
    )
    limit = csv.field_size_limit(MAX_BYTES)
    try:
        return [(cells, reader.line_num) for cells in islice(reader, most)]
    finally:
        csv.field_size_limit(limit)


def _is_quoted(name: str, body: str, separator: str, above: int) -> bool:
    """Whether quotation marks enclose cells. Between tabs, they may be just text."""
    quoted = '"(?:(?:[^"\t]|"")*|(?:[^"\n]|"")*)"' if separator == "\t" else _QUOTED
    cell = f' *(?:{quoted} *|[^" {separator}\n][^{separator}\n]*)?[{separator}\n]'
    if fullmatch(strings([body]), f"(?:{cell})*")[0]:
        return True
    if separator == "\t":
        return False
    sound = re.match(f"(?:{cell})*+", body)
    line = above + 1 + body.count("\n", 0, sound.end() if sound else 0)
    raise InputError(
        f"{name}, line {line} has a stray quotation mark. Inside a quoted cell, write it twice."
    )


def _parse(
    name: str, body: str, separator: str, width: int, quoting: bool
) -> tuple[list[pa.Array], np.ndarray]:
    """Every column, and how many cells each record has. Short records are padded."""
    data = body.encode()
    odd = {}  # By its number, each record that has another width.

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names = [str(number) for number in range(width)]
    table = arrow_csv.read_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
        arrow_csv.ParseOptions(
            delimiter=separator,
            quote_char='"' if quoting else False,
            newlines_in_values=quoting,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    columns = [column.combine_chunks() for column in table.columns]
    widths = np.full(len(table) + len(odd), width)
    if not odd:
        return columns, widths

    records = [cells for cells, _ in _records(odd.values(), separator, quoting, None)]
    widths[list(odd)] = [len(cells) for cells in records]
    require_shape(name, len(widths), widths.max())
    columns += [pa.repeat("", len(table))] * (widths.max() - width)
    regular = np.delete(np.arange(len(widths)), list(odd))
    order = np.argsort(np.append(regular, list(odd)))
    merged = []
    for index, column in enumerate(columns):
        extra = strings(cells[index] if index < len(cells) else "" for cells in records)
        merged.append(pa.concat_arrays([column, extra]).take(order))
    return merged, widths
