"""Pick a state, and read each action's chance with its sentence."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import traitlets

from xaibook.core.errors import InputError
from xaibook.core.rates import chance
from xaibook.core.text import as_text
from xaibook.core.widget import Widget, module, style
from xaibook.success.sentences import GOALS, TEMPLATES, Option, answer
from xaibook.success.states import busiest, options_by_state

MAX_STATES = 2_000
MAX_TASKS = 100
MAX_PAIRS = 50_000


class Explorer(Widget):
    """Made by :meth:`Estimates.widget`.

    Args:
        estimators: By name, each one's table of pairs, and its overall table if it has one.
        grid: A map's rows, if the states are its cells. ``.`` is drawn as nothing.
        untried: Whether to list the actions that a state's rows lack, as never tried.
        key: What the map's characters mean.
        first: Rows of ``task`` and ``state`` that must be there. It opens at the first.
    """

    _esm = module(Path(__file__).with_suffix(".js"))
    _css = style(Path(__file__).with_suffix(".css"))

    estimator = traitlets.Unicode().tag(sync=True)
    task = traitlets.Unicode().tag(sync=True)
    state = traitlets.Unicode().tag(sync=True)
    overall = traitlets.Bool(False).tag(sync=True)

    def __init__(
        self,
        estimators: Mapping[str, tuple[pd.DataFrame, pd.DataFrame | None]],
        grid: Sequence[str] = (),
        untried: bool = False,
        key: str = "",
        first: pd.DataFrame | None = None,
    ) -> None:
        main, _ = next(iter(estimators.values()))
        tasks = main["task"].nunique(dropna=False)
        if tasks > MAX_TASKS:
            raise InputError(
                f"The widget holds {MAX_TASKS} tasks, not {tasks:,}. Use a part of the log."
            )
        most_states = max(MAX_STATES // tasks, len("".join(grid)))
        required_states = () if first is None else first["state"]

        def view(pairs: pd.DataFrame) -> dict[str, Any]:
            """One task's busiest ``states`` with their options, and its ``total`` of states."""
            shown = busiest(pairs, most_states, required_states)
            if len(shown) * tasks > MAX_PAIRS:
                raise InputError(f"The widget holds {MAX_PAIRS:,} pairs. Use fewer actions.")
            states = options_by_state(shown, pairs["action"] if untried else None)
            packed = [[state, _packed(options)] for state, options in states.items()]
            return {"states": packed, "total": pairs["state"].nunique()}

        views: list[dict[str, Any]] = []
        for name, (task_table, overall_table) in estimators.items():
            for overall, table in ((False, task_table), (True, overall_table)):
                if table is None:
                    continue
                for task, pairs in table.groupby("task", sort=False, dropna=False):
                    traits = {"estimator": name, "task": _label(task), "overall": overall}
                    views.append(traits | view(pairs))
        if len(grid):
            _require_fit(grid, {as_text(state) for state in main["state"].unique()})

        if first is not None and len(first):
            task, state = map(_label, first.iloc[0])
        else:
            task = views[0]["task"]
            state = _busiest_state(dict(views[0]["states"]))
        data = {"views": views, "grid": list(grid), "key": key}
        data |= {"templates": TEMPLATES, "goals": GOALS}
        super().__init__(data=data, estimator=views[0]["estimator"], task=task, state=state)


def _label(value: Any) -> str:
    """A log without tasks has one, with no name."""
    return "" if pd.isna(value) else as_text(value)


def _busiest_state(states: Mapping[str, list[list[Any]]]) -> str:
    return max(states, key=lambda state: sum(visits for _, visits, *_ in states[state]))


def _packed(options: list[Option]) -> list[list[Any]]:
    """For each: action, visits, usual, its sentence's kind and rival, its chance, per cents."""
    rows = []
    for option in options:
        kind, rival = answer(option, options)
        points = [round(100 * share) for share in option.figures if not math.isnan(share)]
        head = [option.action, option.visits, int(option.usual), kind, options.index(rival)]
        rows.append([*head, chance(*option.figures), *points])
    return rows


def _require_fit(grid: Sequence[str], states: set[str]) -> None:
    if isinstance(grid, str) or len({len(row) for row in grid}) > 1:
        raise InputError("Give the grid as a list of rows, all of one length.")
    cells = len("".join(grid))
    if outside := states - set(map(str, range(cells))):
        raise InputError(
            f"The grid's cells are 0 to {cells - 1}, but there is a state {min(outside)!r}."
        )
