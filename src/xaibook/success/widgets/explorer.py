"""Pick a state, and read each action's chance with its sentence."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import traitlets

from xaibook.core.errors import InputError
from xaibook.core.text import as_text
from xaibook.core.widget import Widget, module
from xaibook.success.sentences import GOALS, TEMPLATES, Option, answer, chance
from xaibook.success.states import busiest, options_by_state

MAX_STATES, MAX_TASKS, MAX_PAIRS = 2_000, 100, 50_000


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
    _css = Widget._css + Path(__file__).with_suffix(".css").read_text(encoding="utf-8")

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
        main = next(iter(estimators.values()))[0]
        if (count := main["task"].nunique(dropna=False)) > MAX_TASKS:
            raise InputError(
                f"The widget holds {MAX_TASKS} tasks, not {count:,}. Use a part of the log."
            )
        most = max(MAX_STATES // count, len("".join(grid)))
        views: list[list[Any]] = []
        for name, tables in estimators.items():
            for overall, table in enumerate(tables):
                if table is None:
                    continue
                for task, pairs in table.groupby("task", sort=False, dropna=False):
                    shown = busiest(pairs, most, () if first is None else first["state"])
                    if len(shown) * count > MAX_PAIRS:
                        raise InputError(
                            f"The widget holds {MAX_PAIRS:,} pairs. Use fewer actions."
                        )
                    states = options_by_state(shown, pairs["action"] if untried else None)
                    packed = [[state, _packed(options)] for state, options in states.items()]
                    label = "" if pd.isna(task) else as_text(task)
                    views.append([name, label, bool(overall), packed, pairs["state"].nunique()])
        if len(grid):
            _require_fit(grid, {as_text(state) for state in main["state"].unique()})
        data = {"views": views, "grid": list(grid), "key": key}
        data |= {"templates": TEMPLATES, "goals": list(GOALS.values())}
        estimator, task, _, packed, _ = views[0]
        state = max(packed, key=lambda own: sum(option[1] for option in own[1]))[0]
        if first is not None and len(first):
            task, state = ("" if pd.isna(own) else as_text(own) for own in first.iloc[0])
        super().__init__(data=data, estimator=estimator, task=task, state=state)


def _packed(options: list[Option]) -> list[list[Any]]:
    """For each: action, visits, usual, its sentence's kind and rival, its chance, per cents."""
    rows = []
    for option in options:
        kind, rival = answer(option, options)
        points = [round(100 * share) for share in option[1:4] if not math.isnan(share)]
        head = [option.action, option.visits, int(option.usual), kind, options.index(rival)]
        rows.append([*head, chance(*option[1:4]), *points])
    return rows


def _require_fit(grid: Sequence[str], states: set[str]) -> None:
    if isinstance(grid, str) or len({len(row) for row in grid}) > 1:
        raise InputError("Give the grid as a list of rows, all of one length.")
    if outside := states - set(map(str, range(cells := len("".join(grid))))):
        raise InputError(
            f"The grid's cells are 0 to {cells - 1}, but there is a state {min(outside)!r}."
        )
