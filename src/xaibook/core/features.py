"""An observation of any Gymnasium space, as a row of named numbers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from gymnasium import spaces

from xaibook.core.environments import base_environment, layers, task_name
from xaibook.core.errors import InputError

MAX_FEATURES = 512
_NAMES = {
    "CartPoleEnv": "cart position, cart velocity, pole angle, pole angular velocity",
    "MountainCarEnv": "position, velocity",
    "Continuous_MountainCarEnv": "position, velocity",
    "PendulumEnv": "cos angle, sin angle, angular velocity",
    "AcrobotEnv": "cos shoulder, sin shoulder, cos elbow, sin elbow, shoulder velocity, "
    "elbow velocity",
    "LunarLander": "position, height, sideways velocity, vertical velocity, angle, "
    "angular velocity, left leg down, right leg down",
    "BipedalWalker": "hull angle, hull angular velocity, x velocity, y velocity, "
    + "".join(f"hip {n}, hip {n} speed, knee {n}, knee {n} speed, foot {n} down, " for n in "12")
    + ", ".join(f"lidar {n}" for n in range(10)),
    "BlackjackEnv": "player's sum, dealer's card, usable ace",
}


@dataclass(frozen=True)
class Feature:
    """One number, and the Python expression that takes it from ``observation``."""

    name: str
    source: str
    whole: bool


class Features:
    """Reads an environment's observations. Gymnasium's own tasks have their names built in.

    The state of a grid is split into its row and column, which rules can ask about.

    >>> import gymnasium
    >>> features = Features(gymnasium.make("FrozenLake-v1"))
    >>> dict(zip(features.names, features(6)))
    {'row': 1.0, 'column': 2.0}
    """

    def __init__(self, environment: Any, names: Sequence[str] | None = None) -> None:
        self.space = environment.observation_space
        task = task_name(environment)
        count = _count(self.space)
        if count > MAX_FEATURES:
            raise InputError(
                f"An observation has {count:,} numbers, and the limit is {MAX_FEATURES}. "
                "For an agent that acts on pictures, see `xaibook trees`."
            )
        self.columns = list(_walk(self.space, "observation", ""))
        base = base_environment(environment)
        untouched = task and _is_untouched(environment, base)
        self._digits = _digits(task, base) if untouched else {}
        if self._digits:
            self.columns = [
                Feature(name, _digit_source(unit, size), whole=True)
                for name, (unit, size) in self._digits.items()
            ]
        if names is None and untouched and task in _NAMES:
            names = _NAMES[task].split(", ")
        if names is not None:
            require_names("observation", names, len(self.columns))
            self.columns = [
                replace(column, name=name) for column, name in zip(self.columns, names, strict=True)
            ]
        self.names = [column.name for column in self.columns]

    def __call__(self, observation: Any) -> list[float]:
        if self._digits:
            return [float(observation // unit % size) for unit, size in self._digits.values()]
        return _numbers(self.space, observation)

    def table(self, observations: Sequence[Any]) -> np.ndarray:
        """As (observation, feature)."""
        return np.array([self(observation) for observation in observations])


def require_names(kind: str, names: Sequence[str], count: int) -> None:
    """Refuse a user's names unless there is a different one for each part."""
    texts = all(isinstance(name, str) and name for name in names)
    if isinstance(names, str) or not texts or not len(names) == len(set(names)) == count:
        raise InputError(
            f"The {kind} needs a list of {count} different names, in order, not {names!r:.200}."
        )


def _is_untouched(environment: Any, base: Any) -> bool:
    """Whether no wrapper changes the observations, so that the task's own names are right."""
    from gymnasium import ObservationWrapper

    original_space = getattr(base, "single_observation_space", base.observation_space)
    if environment.observation_space != original_space:
        return False
    return not any(isinstance(layer, ObservationWrapper) for layer in layers(environment))


def _digit_source(unit: int, size: int) -> str:
    return f"observation // {unit} % {size}" if unit > 1 else f"observation % {size}"


def _digits(task: str, base: Any) -> dict[str, tuple[int, int]]:
    """Each part of a numbered state: the unit that it counts in, and how many values it has."""
    if task == "TaxiEnv":
        return {"row": (100, 5), "column": (20, 5), "passenger": (4, 5), "destination": (1, 4)}
    if task in ("FrozenLakeEnv", "CliffWalkingEnv"):
        rows, columns = base.desc.shape if task == "FrozenLakeEnv" else base.shape
        return {"row": (columns, rows), "column": (1, columns)}
    return {}


def _parts(space: Any) -> list[tuple[Any, Any]]:
    """The key and the space of each part. A space of plain numbers has none."""
    if isinstance(space, spaces.Dict):
        return list(space.items())
    if isinstance(space, spaces.Tuple):
        return list(enumerate(space))
    if space.shape is None:
        raise InputError(f"Observations of the kind {type(space).__name__} have no fixed size.")
    return []


def _count(space: Any) -> int:
    return sum(_count(part) for _, part in _parts(space)) or math.prod(space.shape or ())


def _walk(space: Any, source: str, name: str) -> Iterator[Feature]:
    for key, part in _parts(space):
        label = f"{name} {key}".strip() if isinstance(key, str) else f"{name or 'x'}{key}"
        yield from _walk(part, f"{source}[{key!r}]", label)
    if space.shape is None:
        return
    for position in np.ndindex(space.shape):
        index = "".join(f"[{number}]" for number in position)
        label = (name or "state") if math.prod(space.shape) == 1 else f"{name or 'x'}{index}"
        yield Feature(label, source + index, space.dtype.kind in "biu")


def _numbers(space: Any, observation: Any) -> list[float]:
    if space.shape is None:
        return [
            number for key, part in _parts(space) for number in _numbers(part, observation[key])
        ]
    numbers: list[float] = np.asarray(observation, float).ravel().tolist()
    return numbers
