"""The one shape that every method's result has.

A report holds data. Its text, table, JSON document, widget and page are views of that data.
"""

import copy
import pickle
from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import cloudpickle

from xaibook.core.outputs import require_page, write_text
from xaibook.core.progress import progress
from xaibook.core.report.sections import Section, as_html, as_page, as_plain_text

if TYPE_CHECKING:
    import pandas as pd

    from xaibook.core.widget import Widget

__all__ = ["Report", "Section", "records"]


class Report(ABC):
    """What every method returns. Print it, or leave it at the end of a notebook's cell.

    It can be copied, and passed to another process.

    Attributes:
        notes: Whatever a reader should know before trusting the result.
    """

    notes: Sequence[str]

    @abstractmethod
    def table(self) -> "pd.DataFrame":
        """The result as a new data frame."""

    @abstractmethod
    def document(self) -> dict[str, Any]:
        """The result as JSON's values. It is what ``--json`` prints."""

    @abstractmethod
    def widget(self) -> "Widget":
        """The result to explore, in a notebook."""

    def save_html(self, path: str | PathLike[str]) -> None:
        """Write one self-contained page: the finding, the widget, and then the details."""
        require_page(Path(path))
        target = Path(path).absolute()  # A widget may run a user's code, which may change folder.
        with progress("Making the page"):
            opening = as_html([*self._findings(), Section(self._widget_caption())])
            parts = opening, self.widget().html(), as_html(self._afterword())
        write_text(target, as_page(self._title(), parts))

    @abstractmethod
    def _title(self) -> str: ...

    @abstractmethod
    def _findings(self) -> list[Section]:
        """What a reader should see first."""

    def _widget_caption(self) -> str:
        return ""

    def _details(self) -> list[Section]:
        return []

    def _afterword(self) -> list[Section]:
        return [*self._details(), *(Section(f"Note: {note}") for note in self.notes)]

    def __repr__(self) -> str:
        return as_plain_text([*self._findings(), *self._afterword()])

    def _repr_html_(self) -> str:
        return as_html([*self._findings(), *self._afterword()])

    def __getstate__(self) -> bytes:
        """By value, since a user's model or function may exist only in their notebook."""
        state: bytes = cloudpickle.dumps(vars(self))
        return state

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin


def records(table: "pd.DataFrame") -> list[dict[str, Any]]:
    """A table's rows as JSON's values, with None for whatever is missing."""
    rows: list[dict[str, Any]] = table.astype(object).where(table.notna(), None).to_dict("records")
    return rows
