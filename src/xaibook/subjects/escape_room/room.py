"""The room, read from a text map, and its three tasks written out as tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from xaibook.core.errors import InputError
from xaibook.core.mdp import MDP
from xaibook.core.parameters import require_within

if TYPE_CHECKING:
    import pandas as pd

PAPER_MAP = """
S..O...3..
...O......
O.O.......
.1........
..........
..........
..........
..........
..........
...2......
"""
ACTIONS = ("up", "down", "left", "right")
TASKS = ("black holes", "shield", "wormhole")
REWARDS = (200.0, 200.0, 500.0)
PENALTY = -100.0
MAX_CELLS = 400
MAX_STEPS = 500

_KEY = "Use . for floor, # for a wall, O for a black hole, S for the start and 1, 2, 3 for goals."
_MOVES = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])
_SLIPS = np.array([(0, 2, 3), (1, 2, 3), (2, 0, 1), (3, 0, 1)])
"""For each action: the move that was meant, then the two at right angles to it."""


@dataclass(frozen=True, eq=False)
class Task:
    """One leg of the escape. A state is a cell, numbered along the rows."""

    name: str
    start: int
    goal: int
    limit: int
    """The most steps in an episode."""
    mdp: MDP

    @property
    def success(self) -> np.ndarray:
        """Which outcomes win, as (state, action, outcome)."""
        wins: np.ndarray = self.mdp.following == self.goal
        return wins

    @property
    def playable(self) -> np.ndarray:
        """(state, action): the legal moves from the cells that an episode can pass through."""
        moves: np.ndarray = self.mdp.legal & (self.distances() >= 0)[:, None]
        moves[self.mdp.following[self.mdp.ends]] = False
        return moves

    def distances(self) -> np.ndarray:
        """The fewest steps from the start to each cell, or −1 if there is no way."""
        steps = np.full(len(self.mdp.legal), -1)
        steps[self.start] = 0
        queue = [self.start]
        for cell in queue:
            for action in np.flatnonzero(self.mdp.legal[cell]):
                there = self.mdp.following[cell, action, 0]
                if steps[there] < 0:
                    steps[there] = steps[cell] + 1
                    if not self.mdp.ends[cell, action, 0]:
                        queue.append(there)
        return steps


class Room:
    """A map and its tasks: from S to 1, from 1 to the shield at 2, then to the wormhole at 3.

    A black hole ends the episode in failure, and so does the wormhole before the last task.

    Args:
        layout: The map, a line for each row.
        slip: The chance that a move goes sideways. A slip into a wall goes nowhere.
        limits: The most steps for each task.
    """

    def __init__(
        self, layout: str = PAPER_MAP, slip: float = 0, limits: Sequence[int] = (10, 100, 100)
    ) -> None:
        require_within(0, 0.9, slip=slip)
        if len(limits) != len(TASKS):
            raise InputError(f"Give three step limits, one for each task, not {len(limits)}.")
        self.rows = _read(layout)
        self.slip = slip
        self.cells = np.array(list("".join(self.rows)))
        self.shape = len(self.rows), len(self.rows[0])
        self.tasks = tuple(
            make_task(self.rows, number, slip, limit) for number, limit in enumerate(limits)
        )

    def __repr__(self) -> str:
        return "\n".join(self.rows)

    def matrix(self, pairs: "pd.DataFrame", column: str = "probability") -> np.ndarray:
        """A column of a table of pairs as (task, state, action), with NaN for any other pair."""
        import pandas as pd

        values = np.full((len(TASKS), len(self.cells), len(ACTIONS)), np.nan)
        task = pd.Index(TASKS).get_indexer(pairs["task"])
        action = pd.Index(ACTIONS).get_indexer(pairs["action"])
        values[task, pairs["state"], action] = pairs[column]
        return values


def make_task(rows: Sequence[str], number: int, slip: float, limit: int) -> Task:
    """One of a map's tasks, counted from 0. The map needs only that task's start and goal."""
    require_within(1, MAX_STEPS, limit=limit)
    cells = np.array(list("".join(rows)))
    shape = len(rows), len(rows[0])
    start, goal = (int(np.argmax(cells == mark)) for mark in "S123"[number : number + 2])
    here = np.arange(len(cells))[:, None]
    targets = np.stack(np.divmod(here, shape[1]), axis=-1) + _MOVES
    there = np.ravel_multi_index((targets[..., 0], targets[..., 1]), shape, mode="clip")
    there = np.where(cells[there] == "#", here, there)
    walled_in = (there == here).all(axis=1, keepdims=True)
    legal = (there != here) | walled_in  # Every state needs an action.

    following = there[:, _SLIPS]
    probability = np.tile([1 - slip, slip / 2, slip / 2], (*there.shape, 1))
    lost = np.isin(cells[following], ["O", "3"])
    reward = np.where(following == goal, REWARDS[number], np.where(lost, PENALTY, 0))
    opening = (here[:, 0] == start).astype(float)
    mdp = MDP(probability, following, reward, lost | (following == goal), opening, legal)
    task = Task(TASKS[number], start, goal, int(limit), mdp)

    route = f"Goal {number + 1} cannot be reached from {cells[start]}"
    shortest = task.distances()[goal]
    if shortest < 0:
        raise InputError(
            f"{route}: walls, black holes or the wormhole block every way. Clear a path."
        )
    if shortest > limit:
        raise InputError(
            f"{route} in {limit} steps: it takes {shortest}. Move it, or raise that limit."
        )
    return task


def _read(layout: str) -> tuple[str, ...]:
    """The map's rows. Spaces, empty lines and letter case make no difference."""
    rows = tuple("".join(line.split()).upper() for line in layout.splitlines() if line.strip())
    cells = "".join(rows)
    if len(cells) > MAX_CELLS:
        raise InputError(f"The map has {len(cells):,} cells. The limit is {MAX_CELLS}.")
    widths = [len(row) for row in rows]
    for number, row in enumerate(rows, start=1):
        strange = [mark for mark in row if mark not in ".#OS123"]
        if strange:
            raise InputError(f"Row {number} of the map has {strange[0]!r}. {_KEY}")
        usual = max(widths, key=widths.count)
        if len(row) != usual:
            raise InputError(
                f"The map is ragged: row {number} has {len(row)} cells, and row "
                f"{widths.index(usual) + 1} has {usual}. Make every row the same length."
            )
    for mark in "S123":
        if cells.count(mark) != 1:
            raise InputError(f"The map needs one {mark}, and has {cells.count(mark)}. {_KEY}")
    return rows
