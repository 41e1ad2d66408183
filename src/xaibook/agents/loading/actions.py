"""An action of any Gymnasium space, as a row of numbers with names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from xaibook.core.environments import task_name
from xaibook.core.errors import InputError
from xaibook.core.features import require_names

MAX_OUTPUTS = 256
TOLERANCE = 0.1
"""Continuous actions agree if every part is within this share of the range that the agent uses."""
_NAMES = {
    ("CartPoleEnv", 2): "push left, push right",
    ("MountainCarEnv", 3): "push left, coast, push right",
    ("AcrobotEnv", 3): "torque -1, no torque, torque +1",
    ("LunarLander", 4): "do nothing, fire left engine, fire main engine, fire right engine",
    ("FrozenLakeEnv", 4): "left, down, right, up",
    ("CliffWalkingEnv", 4): "up, right, down, left",
    ("TaxiEnv", 6): "south, north, east, west, pick up, drop off",
    ("BlackjackEnv", 2): "stick, hit",
}
_CONTINUOUS_NAMES = {
    ("Continuous_MountainCarEnv", 1): "force",
    ("PendulumEnv", 1): "torque",
    ("LunarLander", 2): "main engine, side engines",
    ("BipedalWalker", 4): "hip 1 motor, knee 1 motor, hip 2 motor, knee 2 motor",
}


class Actions:
    """A row has a number for each part of an action. Choices are counted from 0.

    Attributes:
        sizes: The number of choices in each part. It is empty for continuous actions.
        names: Of the choices of a ``Discrete`` space, or else of the parts.
    """

    def __init__(self, environment: Any, names: Sequence[str] | None = None) -> None:
        self.space = space = environment.action_space
        self.single = isinstance(space, spaces.Discrete)
        self.sizes = []
        if isinstance(space, spaces.Box) and space.dtype.kind == "f":
            self.low, self.high = (np.ravel(end).astype(float) for end in (space.low, space.high))
        elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
            zeros = np.zeros(space.shape or (), np.int64)
            counts = self.space.n if self.single else getattr(space, "nvec", zeros + 2)
            self.sizes = np.ravel(counts).tolist()
            self.low = np.ravel(getattr(space, "start", zeros))
        else:
            raise InputError(
                f"The actions are {space!s:.80}. They must be Discrete, MultiDiscrete, "
                "MultiBinary or a Box of floats. Change them with a gymnasium.ActionWrapper."
            )
        self.parts = len(self.low)
        self.outputs = sum(self.sizes) or self.parts
        if self.outputs > MAX_OUTPUTS:
            raise InputError(f"There are {self.outputs:,} actions. The limit is {MAX_OUTPUTS}.")
        count, first = (self.outputs, self.low[0]) if self.single else (self.parts, 0)
        if names is None:
            names = self._known_names(task_name(environment), count)
        self.names = list(names or (f"action {first + place}" for place in range(count)))
        require_names("action", self.names if names is None else names, count)

    def _known_names(self, task: str, count: int) -> list[str] | None:
        """Those of one of Gymnasium's tasks."""
        if self.sizes and not self.single:
            return None
        known = _NAMES if self.single else _CONTINUOUS_NAMES
        listed = known.get((task, count))
        return listed.split(", ") if listed else None

    def action(self, row: Any) -> Any:
        """A row as the environment takes it."""
        if self.single:
            return int(row[0] + self.low[0])
        values = self.low + row if self.sizes else np.minimum(np.maximum(row, self.low), self.high)
        return values.astype(self.space.dtype).reshape(self.space.shape)

    def rows(self, outputs: np.ndarray) -> np.ndarray:
        """From a policy's (state, output): the actions themselves, or a score for each choice."""
        width = outputs.shape[1]
        if width not in (self.parts, self.outputs):
            wanted = f" or {self.outputs} scores" if self.sizes else ""
            raise InputError(
                f"The agent does not fit the environment: it gives {width} numbers, and the "
                f"actions are {self.space}, which take {self.parts}{wanted}."
            )
        if np.isnan(outputs).any():
            raise InputError("The agent gave NaN for an action.")
        if not self.sizes:
            clipped: np.ndarray = np.minimum(np.maximum(outputs, self.low), self.high)
            return clipped
        if width != self.parts:
            if self.single:
                return np.asarray(outputs.argmax(1))[:, None]
            scores = np.split(outputs, np.cumsum(self.sizes[:-1]), axis=1)
            return np.column_stack([part.argmax(1) for part in scores])
        rows: np.ndarray = outputs - self.low
        bad = (rows % 1 != 0) | (rows < 0) | (rows >= self.sizes)
        if bad.any():
            raise InputError(
                f"The agent does not fit the environment: it chose {outputs[bad][0]:g}, "
                f"and the actions are {self.space}."
            )
        return rows.astype(int)

    def clipped(self, rows: np.ndarray) -> np.ndarray:
        """A tree's (state, part), within the actions' bounds."""
        return rows if self.sizes else np.clip(rows, self.low, self.high)

    def differ(self, ours: np.ndarray, theirs: np.ndarray, margin: np.ndarray) -> np.ndarray:
        """For each row of (state, part), whether some part is off by more than its ``margin``."""
        return np.asarray((np.abs(self.clipped(ours) - theirs) > margin).any(1))

    def margin(self, taken: np.ndarray, share: float = TOLERANCE) -> np.ndarray:
        """For each part, a share of the range that the agent uses. Choices must match exactly."""
        if self.sizes:
            return np.zeros(self.parts)
        used = np.ptp(taken, axis=0)
        return np.asarray(share * np.where(used > 0, used, np.abs(taken[0])))

    def rescaling_notes(self, reason: str) -> list[str]:
        """To say that :meth:`unsquash` was applied, unless it changes nothing."""
        ends = np.array([[-1.0], [1.0]])
        if np.all(self.unsquash(ends) == ends):
            return []
        return [f"The network {reason}, so it was rescaled to the actions' range."]

    def unsquash(self, outputs: np.ndarray) -> np.ndarray:
        """From between −1 and 1 to the actions' own range."""
        if not np.isfinite(self.high - self.low).all():
            return outputs
        scaled: np.ndarray = self.low + (outputs + 1) / 2 * (self.high - self.low)
        return scaled
