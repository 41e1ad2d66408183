"""What :func:`xaibook.success.estimate` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from xaibook.core.errors import InputError, unknown
from xaibook.core.report import Report, Section, records
from xaibook.core.text import as_text
from xaibook.success.improvements import improvements
from xaibook.success.sections import improvement_section, state_sections, task_sections
from xaibook.success.sentences import Option, sentence
from xaibook.success.states import options_by_state

if TYPE_CHECKING:
    from xaibook.core.widget import Widget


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
    every_visit: bool
    notes: tuple[str, ...]
    _source: str
    _states: tuple[str, ...] = ()
    _top: int = 10

    @property
    def improvements(self) -> pd.DataFrame:
        """The states where another ``action`` clearly beats the ``usual_action``, gravest first."""
        return improvements(self.pairs)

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

    def focus(self, *states: Any, top: int = 10) -> Self:
        """The same estimates, printed with every sentence for these states.

        With no states, they print each task's ``top`` busiest. The table and the document
        always have every state.
        """
        wanted = tuple(map(as_text, states))
        for state in set(wanted).difference(map(as_text, self.pairs["state"])) if wanted else ():
            some = ", ".join(repr(str(label)) for label in self.pairs["state"].unique()[:5])
            raise InputError(
                f"The log has no action in state {state!r}. Its states include {some}."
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
        first = pd.concat([own[["task", "state"]] for own in (*asked, self.improvements.head(5))])
        return Explorer({"": (self.pairs, self.overall)}, grid, untried=True, first=first)

    def _title(self) -> str:
        return f"Chances of success in {self._source}"

    def _findings(self) -> list[Section]:
        better, tasks = self.improvements, task_sections(self.tasks)
        lead = improvement_section(better, self.pairs)
        return [lead, *tasks] if len(better) else [*tasks, lead]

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
            raise InputError(f"Say which task: {', '.join(names.unique()[:20])}.")
        here = pairs[pairs["state"].map(as_text) == as_text(state)]
        return options_by_state(here).get(as_text(state), [])


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    labels = {
        name: table[name].map(str, na_action="ignore")
        for name in {"task", "state", "action", "usual_action"} & {*table}
    }
    return records(table.assign(**labels))
