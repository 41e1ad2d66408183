"""The room behind Gymnasium's interface."""

from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces

from xaibook.core.errors import InputError, unknown
from xaibook.subjects.escape_room.room import ACTIONS, PAPER_MAP, TASKS, Room


class EscapeRoomEnv(gymnasium.Env[Any, Any]):
    """``xaibook/EscapeRoom-v0``: one task, or by default the whole escape.

    In one task the observation is the cell. In the whole escape it is the cell, plus the number
    of cells for each task already done, and each task has its own step limit. ``info`` has
    ``action_mask`` and ``is_success``. A masked move bumps into the wall, unless it slips.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["ansi"], "render_fps": 4}  # type: ignore[misc]

    def __init__(
        self,
        task: str | None = None,
        layout: str = PAPER_MAP,
        slip: float = 0,
        limits: Sequence[int] = (10, 100, 100),
        render_mode: str | None = None,
    ) -> None:
        if task is not None and task not in TASKS:
            raise unknown("task", str(task), TASKS)
        self.room = Room(layout, slip, limits)
        self.render_mode = render_mode
        self._tasks = self.room.tasks if task is None else (self.room.tasks[TASKS.index(task)],)
        # Where a draw from [0, 1) passes from one outcome to the next. All moves slip alike.
        self._edges = self._tasks[0].mdp.probability[0, 0].cumsum()[:-1]
        self.observation_space = spaces.Discrete(len(self._tasks) * len(self.room.cells))
        self.action_space = spaces.Discrete(len(ACTIONS))

    def _observe(self, won: bool) -> tuple[int, dict[str, Any]]:
        mask = self._tasks[self._done].mdp.legal[self._cell].astype(np.int8)
        state = self._done * len(self.room.cells) + self._cell
        return state, {"action_mask": mask, "is_success": won}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._done = 0
        self._steps = 0
        self._cell = self._tasks[0].start
        return self._observe(False)

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if action not in range(len(ACTIONS)):
            raise InputError(f"The action is {action!r}. Give 0 to 3, for {', '.join(ACTIONS)}.")
        task = self._tasks[self._done]
        outcome = self._edges.searchsorted(self.np_random.random(), "right")
        move = self._cell, int(action), outcome
        self._cell = int(task.mdp.following[move])
        self._steps += 1
        ends = bool(task.mdp.ends[move])
        if self._cell == task.goal and task is not self._tasks[-1]:
            self._done += 1
            self._steps = 0
            ends = False
        state, info = self._observe(ends and self._cell == task.goal)
        truncated = not ends and self._steps >= task.limit
        return state, float(task.mdp.reward[move]), ends, truncated, info

    def render(self) -> Any:
        """The map, with the agent as ``@``."""
        if not self.render_mode:
            return None
        cells = self.room.cells.copy()
        cells[self._cell] = "@"
        return "\n".join(map("".join, cells.reshape(self.room.shape)))
