"""A widget that shows a potential on Taxi's map, and each feature's share of it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import traitlets

from xaibook.core.widget import Widget, module
from xaibook.subjects.taxi import rules, task

Attribution = tuple[np.ndarray, np.ndarray]
"""Some value of each of the 500 states, and its 19 identifiable weights."""


def _listed(account: Attribution) -> dict[str, Any]:
    values, weights = account
    base = (values - task.ONE_HOT @ weights)[task.LIVE].mean()
    return {"values": values.round(2).tolist(), "weights": weights.round(2).tolist(), "base": base}


class PotentialMap(Widget):
    """Place the taxi, the passenger and the destination, and step through the cycles."""

    _esm = module(Path(__file__).with_suffix(".js"))
    _css = Widget._css + Path(__file__).with_suffix(".css").read_text(encoding="utf-8")

    run = traitlets.Unicode().tag(sync=True)
    cycle = traitlets.Int().tag(sync=True)
    cell = traitlets.Int(11).tag(sync=True)
    passenger = traitlets.Unicode("4").tag(sync=True)
    destination = traitlets.Unicode("3").tag(sync=True)

    def __init__(self, runs: Mapping[str, list[Attribution]], exact: Attribution) -> None:
        """``runs`` holds an account for each cycle, and as many for one run as for another."""
        first_state_of_each_cell = range(0, rules.STATES, rules.STATES // rules.SIDE**2)
        east = rules.MOVES.index("east")
        data = {
            "runs": {name: list(map(_listed, cycles)) for name, cycles in runs.items()},
            "exact": _listed(exact),
            "names": task.NAMES,
            "stands": {
                name: rules.SIDE * row + column for name, (row, column) in rules.STANDS.items()
            },
            "walls": [bool(task.blocked(state)[east]) for state in first_state_of_each_cell],
        }
        first = next(iter(runs))
        super().__init__(data=data, run=first, cycle=len(runs[first]) - 1)
