"""A user's table: its columns by name, and where each row came from."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError, unknown
from xaibook.core.table.cells import Cells
from xaibook.core.table.column import Column, TableSource
from xaibook.core.table.limits import require_shape
from xaibook.core.text import matching


class Table:
    """``table[name]`` is a :class:`Column`, whatever the name's case, spacing and punctuation.

    >>> table = Table.of(pd.DataFrame({"Mean Score": ["12%", "n/a"]}))
    >>> table["mean_score"].numbers()
    array([0.12,  nan])
    """

    def __init__(
        self,
        source: TableSource,
        columns: Iterable[tuple[str, Cells | pd.Series]],
        notes: tuple[str, ...] = (),
    ) -> None:
        if not len(source.places):
            raise InputError(f"{source.name} has no rows.")
        self.source = source
        self.name = source.name
        self.notes = notes
        self._columns: dict[str, Column] = {}
        self._twice: set[str] = set()
        for name, data in columns:
            column = Column(name, data, source)
            if name not in self._columns:
                self._columns[name] = column
            elif self._columns[name].texts() != column.texts():
                self._twice.add(name)

    @classmethod
    def of(cls, frame: pd.DataFrame, name: str = "The table", place: str = "row") -> "Table":
        """A data frame as a table. A named index counts as columns."""
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"Give a pandas DataFrame or a file, not a {type(frame).__name__}.")
        require_shape(name, *frame.shape)
        named = [level for level in frame.index.names if level and level not in frame.columns]
        frame = frame.reset_index(named) if named else frame
        source = TableSource(name, frame.index.set_names([place] * frame.index.nlevels))
        return cls(source, ((str(label), series) for label, series in frame.items()))

    def __len__(self) -> int:
        return len(self.source.places)

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __contains__(self, name: str) -> bool:
        return bool(matching(name, self._columns))

    def __getitem__(self, name: str) -> Column:
        found = [name] if name in self._columns else matching(name, self._columns)
        if len(found) > 1:
            raise InputError(f"{self.name}: {name!r} could mean {' or '.join(found)}. Rename one.")
        if not found:
            raise InputError(f"{self.name}: {unknown('column', name, self._columns)}")
        if found[0] in self._twice:
            raise InputError(
                f"{self.name} has two columns called {found[0]!r}, and they differ. Rename one."
            )
        return self._columns[found[0]]

    def take(self, rows: np.ndarray) -> "Table":
        """Only the rows at these places."""
        source = replace(self.source, places=self.source.places[rows])
        columns = ((name, column.data.take(rows)) for name, column in self._columns.items())
        taken = Table(source, columns, self.notes)
        taken._twice = self._twice
        return taken

    def error(self, row: int, problem: str) -> InputError:
        """An error that says where the table's ``row``-th row is."""
        return self.source.error(row, problem)
