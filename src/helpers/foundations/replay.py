"""Q-learning on the lake, replayed one update at a time."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import traitlets

from helpers.foundations.lake import MOVES
from xaibook.core.widget import Widget, module

MAX_STEPS = 800


def _first_change(rows: np.ndarray) -> int:
    """The first step that gave its action a value."""
    return int((rows[:, -1] != 0).argmax())


def _from_first_lesson(log: Sequence[Sequence[float]]) -> np.ndarray:
    """A run, less the episodes at its start that left the table as it was."""
    rows = np.round(log, 6)
    episodes = rows[:, 0]
    kept: np.ndarray = rows[episodes >= episodes[_first_change(rows)]]
    return kept


class Replay(Widget):
    """It opens at the first update that changes anything.

    Args:
        runs: By name, a row for each step of a run that began with a table of zeros: the episode,
            state, action, reward, next state, target, and the action's new value.
        exact: Q*, as (state, action).
        discount: The runs' γ, to show in each update.
        rate: Their α.
    """

    _esm = module(Path(__file__).with_suffix(".js"))
    _css = Widget._css + Path(__file__).with_suffix(".css").read_text(encoding="utf-8")

    run = traitlets.Unicode().tag(sync=True)
    step = traitlets.Int().tag(sync=True)
    exact = traitlets.Bool(False).tag(sync=True)

    def __init__(
        self,
        layout: Sequence[str],
        runs: Mapping[str, Sequence[Sequence[float]]],
        exact: np.ndarray,
        discount: float,
        rate: float,
    ) -> None:
        steps = {name: _from_first_lesson(log) for name, log in runs.items()}
        count = min(MAX_STEPS, *map(len, steps.values()))
        first = next(iter(steps))
        data = {
            "layout": list(layout),
            "moves": MOVES,
            "runs": {name: rows[:count].tolist() for name, rows in steps.items()},
            "best": exact.round(6).tolist(),
            "discount": discount,
            "rate": rate,
        }
        super().__init__(data=data, run=first, step=_first_change(steps[first]))
