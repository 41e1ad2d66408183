"""A user's feature function, checked on every observation."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from xaibook.core.errors import InputError

MAX_FEATURES = 1000


class Features:
    """Turns an observation into a float32 vector. The first observation fixes the names."""

    def __init__(self, function: Callable[[Any], Any], first: Any) -> None:
        if not callable(function):
            raise InputError("features must be a function from an observation to numbers.")
        self._function = function
        self._known: dict[int, np.ndarray] = {}
        self.names = list(self._read(first))
        if not 1 <= len(self.names) <= MAX_FEATURES:
            raise InputError(
                f"The feature function gave {len(self.names):,} features. "
                f"Give from 1 to {MAX_FEATURES:,}."
            )

    def __call__(self, observation: Any) -> np.ndarray:
        if not isinstance(observation, int | np.integer):
            return self._vector(observation)
        state = int(observation)
        if state not in self._known:
            self._known[state] = self._vector(state)
        return self._known[state]

    def _read(self, observation: Any) -> dict[str, float]:
        given = self._function(observation)
        try:
            if isinstance(given, Mapping):
                return {str(name): float(value) for name, value in given.items()}
            values = np.asarray(given, dtype=float).tolist()
            return {f"x{index}": float(value) for index, value in enumerate(values)}
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The feature function gave {given!r:.80} for the observation {observation!r:.80}. "
                "It must give a flat list of numbers, or a dict from names to numbers."
            ) from error

    def _vector(self, observation: Any) -> np.ndarray:
        found = self._read(observation)
        odd = found.keys() ^ self.names
        if odd:
            raise InputError(
                f"The feature function gave {len(self.names)} features at first, and {len(found)} "
                f"for the observation {observation!r:.80}: {min(odd)!r} is in only one of them. "
                "It must give the same features every time."
            )
        values = np.array([found[name] for name in self.names])
        usable = np.abs(values) < np.finfo(np.float32).max
        if not usable.all():
            name = self.names[usable.argmin()]
            raise InputError(
                f"The feature {name!r} is {found[name]} for the observation {observation!r:.80}. "
                "Every feature must be a finite number."
            )
        return values.astype(np.float32)


def distinct(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different rows of (state, feature), and for each row which of them it is."""
    rows = np.ascontiguousarray(states)
    whole = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, first, which = np.unique(whole, return_index=True, return_inverse=True)
    return rows[first], which
