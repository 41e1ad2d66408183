"""What :func:`xaibook.success.estimate` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from xaibook.core.errors import InputError, unknown
from xaibook.success.labels import as_text
from xaibook.success.sections import describe
from xaibook.success.sentences import Option, sentence
from xaibook.success.states import options_by_state

if TYPE_CHECKING:
    from xaibook.core.widget import Widget


@dataclass(frozen=True, eq=False, repr=False)
class Estimates:
    """Chances of success, and sentences about them. It prints as a short report."""

    pairs: pd.DataFrame
    """A row for each task, state and action that was tried, with ``visits``, ``successes``,
    ``probability``, ``low``, ``high``, and whether it is the ``usual`` action there."""
    tasks: pd.DataFrame
    """Each task's ``episodes``, ``successes``, ``probability``, ``low`` and ``high``."""
    overall: pd.DataFrame | None
    """Like ``pairs``, for finishing this task and all after it. None without a chain."""
    every_visit: bool
    notes: tuple[str, ...]

    def why(self, state: Any, *, task: Any = None, overall: bool = False) -> str:
        """Why the agent takes its usual action in this state."""
        if not (options := self._options(state, task, overall)):
            return f"I have never acted in “{as_text(state)}”, so I cannot say."
        return sentence(next(own for own in options if own.usual), options, overall)

    def why_not(self, state: Any, action: Any, *, task: Any = None, overall: bool = False) -> str:
        """Why it does not take this action there. If it does, the answer is :meth:`why`'s."""
        options, name = self._options(state, task, overall), as_text(action)
        option = next((own for own in options if own.action == name), Option(name))
        return sentence(option, options, overall)

    def document(self) -> dict[str, Any]:
        """Everything, ready for JSON. Labels are text."""
        return {
            "counted": "every visit" if self.every_visit else "first visits",
            "tasks": _records(self.tasks),
            "pairs": _records(self.pairs),
            "overall": None if self.overall is None else _records(self.overall),
            "notes": list(self.notes),
        }

    def widget(self, grid: Sequence[str] = ()) -> "Widget":
        """Choose a state, and see each action's chance and sentence.

        Args:
            grid: For states that are numbered from 0 along the rows of a map: those rows, with a
                character for each cell.
        """
        from xaibook.success.widgets import Explorer

        return Explorer({"": (self.pairs, self.overall)}, grid, untried=True)

    def __repr__(self) -> str:
        return describe(self.pairs, self.tasks, self.overall, self.notes)

    def _options(self, state: Any, task: Any, overall: bool) -> list[Option]:
        pairs = self.overall if overall else self.pairs
        if pairs is None:
            raise InputError("There is no overall chance without a chain. Pass chain=[...].")
        names = pairs["task"].map(as_text)
        if task is not None:
            if as_text(task) not in set(names):
                raise unknown("task", as_text(task), pairs["task"].dropna().map(as_text).unique())
            pairs = pairs[names == as_text(task)]
        elif names.nunique() > 1:
            raise InputError(f"Say which task: {', '.join(names.unique()[:20])}.")
        here = pairs[pairs["state"].map(as_text) == as_text(state)]
        return options_by_state(here).get(as_text(state), [])


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    columns = {name: table[name].tolist() for name in table.columns}
    for name in columns.keys() & {"task", "state", "action"}:
        columns[name] = [None if label is None else str(label) for label in columns[name]]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
