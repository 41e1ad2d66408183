"""The table reader. ``docs/files.md`` says what it accepts.

A file's cells are encoded once, as each column's distinct texts. All else is done to those.
"""

from xaibook.core.table.column import Column
from xaibook.core.table.formats import TableLike, as_table, file_name, read_table
from xaibook.core.table.table import Table

__all__ = ["Column", "Table", "TableLike", "as_table", "file_name", "read_table"]
