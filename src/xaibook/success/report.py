"""What :func:`xaibook.success.estimate` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from xaibook.core.errors import InputError, unknown
from xaibook.core.report import Report, Section, records
from xaibook.core.text import as_text
from xaibook.success.sections import (
    MAX_IMPROVEMENTS,
    improvement_section,
    state_sections,
    task_sections,
    terms_section,
)
from xaibook.success.sentences import Option, sentence
from xaibook.success.states import options_by_state

if TYPE_CHECKING:
    from xaibook.core.widget import Widget

_STATES_NAMED = 5
_TASKS_NAMED = 20


@dataclass(frozen=True, eq=False, repr=False)
class Estimates(Report):
    """Chances of success, and sentences about them."""

    pairs: pd.DataFrame
    """A row for each task, state and action that was tried, with ``visits``, ``successes``,
    ``probability``, ``low``, ``high``, and whether it is the ``usual`` action there."""
    tasks: pd.DataFrame
    """Each task's ``episodes``, ``successes``, ``probability``, ``low`` and ``high``."""
    overall: pd.DataFrame | None
    """Like ``pairs``, for finishing this task and all after it. None without a chain."""
    improvements: pd.DataFrame
    """The states where another ``action`` clearly beats the ``usual_action``, gravest first."""
    every_visit: bool
    notes: tuple[str, ...]
    _source: str
    _states: tuple[str, ...] = ()
    _top: int = 10

    def why(self, state: Any, *, task: Any = None, overall: bool = False) -> str:
        """Why the agent takes its usual action in this state."""
        if not (options := self._options(state, task, overall)):
            return f"I have never acted in “{as_text(state)}”, so I cannot say."
        usual = next(option for option in options if option.usual)
        return sentence(usual, options, overall)

    def why_not(self, state: Any, action: Any, *, task: Any = None, overall: bool = False) -> str:
        """Why it does not take this action there. If it does, the answer is :meth:`why`'s."""
        options = self._options(state, task, overall)
        name = as_text(action)
        option = next((tried for tried in options if tried.action == name), Option(name))
        return sentence(option, options, overall)

    def focus(self, *states: Any, top: int = 10) -> Self:
        """The same estimates, printed with every sentence for these states.

        With no states, they print each task's ``top`` busiest. The table and the document
        always have every state.
        """
        wanted = tuple(map(as_text, states))
        labels = self.pairs["state"].unique()
        known = set(map(as_text, labels))
        if missing := [state for state in wanted if state not in known]:
            some = ", ".join(repr(str(label)) for label in labels[:_STATES_NAMED])
            raise InputError(
                f"The log has no action in state {missing[0]!r}. Its states include {some}."
            )
        return replace(self, _states=wanted, _top=top)

    def table(self) -> pd.DataFrame:
        """A copy of :attr:`pairs`."""
        return self.pairs.copy()

    def document(self) -> dict[str, Any]:
        """What ``xaibook success --json`` prints. Labels are text."""
        return {
            "counted": "every visit" if self.every_visit else "first visits",
            "tasks": _records(self.tasks),
            "improvements": _records(self.improvements),
            "pairs": _records(self.pairs),
            "overall": None if self.overall is None else _records(self.overall),
            "notes": list(self.notes),
        }

    def widget(self, grid: Sequence[str] = ()) -> "Widget":
        """Choose a state, and see each action's chance and sentence.

        It opens at the first state given to :meth:`focus`, or else of :attr:`improvements`.

        Args:
            grid: For states that are numbered from 0 along the rows of a map: those rows, with a
                character for each cell.
        """
        from xaibook.success.widgets import Explorer

        asked = [self.pairs[self.pairs["state"].map(as_text) == state] for state in self._states]
        printed = [*asked, self.improvements.head(MAX_IMPROVEMENTS)]
        first = pd.concat([rows[["task", "state"]] for rows in printed])
        return Explorer({"": (self.pairs, self.overall)}, grid, untried=True, first=first)

    def _title(self) -> str:
        return f"Chances of success in {self._source}"

    def _findings(self) -> list[Section]:
        tasks = task_sections(self.tasks)
        lead = improvement_section(self.improvements, self.pairs)
        terms = terms_section(self.every_visit, has_chain=self.overall is not None)
        return [lead, *tasks, terms] if len(self.improvements) else [*tasks, lead, terms]

    def _details(self) -> list[Section]:
        return state_sections(self.pairs, self.tasks, self.overall, self._states, self._top)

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
            raise InputError(f"Say which task: {', '.join(names.unique()[:_TASKS_NAMED])}.")
        here = pairs[pairs["state"].map(as_text) == as_text(state)]
        return options_by_state(here).get(as_text(state), [])


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    labels = {
        name: table[name].map(str, na_action="ignore")
        for name in {"task", "state", "action", "usual_action"} & {*table}
    }
    return records(table.assign(**labels))
