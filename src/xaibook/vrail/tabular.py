"""Q-learning and SARSA with shaped rewards. The table has a row for each vector of features."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from xaibook.core.errors import InputError
from xaibook.vrail.features import Features, distinct
from xaibook.vrail.learner import Shaper
from xaibook.vrail.settings import Settings
from xaibook.vrail.shaping import shaped_update

MAX_ROWS = 100_000


class Tabular:
    """One update a step, from that step alone. Values start at 0."""

    potential: Shaper

    def __init__(
        self, environment: Any, features: Features, settings: Settings, random: np.random.Generator
    ) -> None:
        self.environment = environment
        self.features = features
        self.settings = settings
        self.random = random
        self.actions = int(environment.action_space.n)
        self.table: dict[bytes, list[float]] = {}
        self.phi: dict[bytes, float] = {}
        """Φ of the states seen since it last changed."""
        self.memory: deque[np.ndarray] = deque(maxlen=settings.memory)

    def play(self, epsilon: float) -> tuple[float, int]:
        settings = self.settings
        total, length = 0.0, 0
        over = False
        state = self.features(self.environment.reset()[0])
        row, phi = self._look_up(state)
        action = self._choose(row, epsilon)
        while not over:
            self.memory.append(state)
            observation, reward, terminated, truncated, _ = self.environment.step(action)
            total += float(reward)
            length += 1
            over = terminated or truncated or length == settings.step_limit
            ended = over if settings.timeout_ends else terminated
            state = self.features(observation)
            next_row, next_phi = self._look_up(state)
            next_action = self._choose(next_row, epsilon)
            next_value = next_row[next_action] if settings.learner == "sarsa" else max(next_row)
            row[action] = shaped_update(
                row[action],
                reward,
                0 if ended else next_value,
                phi=phi,
                next_phi=0 if ended and settings.zero_at_end else next_phi,
                discount=settings.discount,
                step_size=settings.step_size,
            )
            if settings.learner == "q-learning" and next_row is row:
                next_action = self._choose(row, epsilon)  # It acts on what it has just learnt.
            row, phi, action = next_row, next_phi, next_action
        return total, length

    def shape(self, potential: Shaper) -> None:
        if self.settings.handover and self.table:
            states = np.array([np.frombuffer(key, np.float32) for key in self.table])
            changes = (potential(states) - self.potential(states)).tolist()
            for row, change in zip(self.table.values(), changes, strict=True):
                row[:] = [value - change for value in row]
        self.potential = potential
        self.phi = {}

    def refresh(self) -> None:
        """There is no target network."""

    def sample_states(self, count: int, random: np.random.Generator) -> np.ndarray:
        kept = list(self.memory)
        return np.array([kept[index] for index in random.integers(len(kept), size=count)])

    def q(self, states: np.ndarray) -> np.ndarray:
        return _q(self.table, self.actions, states)

    def q_function(self) -> Callable[[np.ndarray], np.ndarray]:
        return partial(_q, self.table, self.actions)

    def _look_up(self, state: np.ndarray) -> tuple[list[float], float]:
        key = state.tobytes()
        if key not in self.phi:
            self.phi[key] = float(self.potential(state[None])[0])
            self.table.setdefault(key, [0.0] * self.actions)
            if len(self.table) > MAX_ROWS:
                raise InputError(
                    f"The features have taken more than {MAX_ROWS:,} different values, too many "
                    'for a table. Round them, or use learner="dqn".'
                )
        return self.table[key], self.phi[key]

    def _choose(self, row: list[float], epsilon: float) -> int:
        if self.random.random() < epsilon:
            return int(self.random.random() * self.actions)
        return row.index(max(row))


def _q(table: dict[bytes, list[float]], actions: int, states: np.ndarray) -> np.ndarray:
    rows, which = distinct(states.astype(np.float32))
    return np.array([table.get(row.tobytes(), [0.0] * actions) for row in rows]).take(which, 0)
