"""Excel's and OpenDocument's spreadsheets."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from xaibook.core.errors import InputError, unknown
from xaibook.core.table.cells import strings
from xaibook.core.table.layout import HEADER_WITHIN, assemble, find_header
from xaibook.core.table.limits import MAX_BYTES, require_shape
from xaibook.core.table.table import Table
from xaibook.core.text import as_text, matching

_MOST_UNPACKED = 5 * MAX_BYTES  # Its XML is several times as long as the same table's CSV.


def read_workbook(path: Path, wanted: Sequence[str], sheet: str | None) -> Table:
    """The table on the named sheet, or else on the one sheet that has the wanted columns."""
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as zipped:
                if sum(part.file_size for part in zipped.infolist()) > _MOST_UNPACKED:
                    raise InputError(f"{path} unpacks to more than 1,000 MiB. Save it as Parquet.")
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names if sheet is None else matching(sheet, book.sheet_names)
            if not names:
                raise unknown(f"sheet of {path} called", str(sheet), book.sheet_names)
            sheets = {name: book.get_sheet_by_name(name) for name in names}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a workbook that can be read ({error}).") from error

    headers = {name: find_header(_rows(sheets[name], HEADER_WITHIN), wanted) for name in names}
    best = max(names, key=lambda name: headers[name].fit)
    rivals = [name for name in names if headers[name].found == headers[best].found]
    if headers[best].found and len(rivals) > 1:
        raise InputError(f"{path} has {wanted[0]} on the sheets {', '.join(rivals)}. Pass --sheet.")
    name = f"{path}, sheet {best}"
    require_shape(name, sheets[best].total_height, sheets[best].total_width)
    start = headers[best].row
    header, *rows = _rows(sheets[best])[start:] or [[]]
    columns = [strings(row[index] for row in rows) for index in range(len(header))]
    first_row = start + 2  # A sheet counts from 1, and the data start under the header.
    return assemble(name, header, columns, pd.RangeIndex(len(rows), name="row") + first_row)


def _rows(sheet: CalamineSheet, most: int | None = None) -> list[list[str]]:
    """A sheet's text. A cell that is merged over several rows counts in each of them."""
    cells = sheet.to_python(skip_empty_area=False, nrows=most)
    rows = [[cell if type(cell) is str else as_text(cell) for cell in row] for row in cells]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows
