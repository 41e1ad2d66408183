"""An observation of any Gymnasium space, as a row of named numbers."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
_TAXI_STANDS = ("at red", "at green", "at yellow", "at blue")
_TAXI_CATEGORIES = {
    "passenger": dict(enumerate([*_TAXI_STANDS, "in the taxi"])),
    "destination": dict(enumerate(_TAXI_STANDS)),
}
_MOST_CATEGORIES = 256


@dataclass(frozen=True)
class Feature:
    """One number, and the Python expression that takes it from ``observation``."""

    name: str
    source: str
    categories: Mapping[Any, str] = field(default_factory=dict)
    """If its values have no order, the name of each."""
    keys: tuple[Any, ...] = ()
    """Those that lead to its part of a ``Dict`` or ``Tuple``."""
    position: tuple[int, ...] = ()
    """Its place in that part."""


class Features:
    """Reads an environment's observations. Gymnasium's own tasks have their names built in.

    The state of a grid is split into its row and column, which rules can ask about. With a
    ``space``, only those keys of a ``Dict`` are read.

    >>> import gymnasium
    >>> features = Features(gymnasium.make("FrozenLake-v1"))
    >>> dict(zip(features.names, features(6)))
    {'row': 1.0, 'column': 2.0}
    >>> features.swap(6, donor=12, column=0)
    14
    """

    def __init__(
        self, environment: Any, names: Sequence[str] | None = None, space: Any = None
    ) -> None:
        self.space = environment.observation_space if space is None else space
        count = count_numbers(self.space)
        if count > MAX_FEATURES:
            raise InputError(
                f"An observation has {count:,} numbers, and the limit is {MAX_FEATURES}."
            )
        task = task_name(environment)
        base = base_environment(environment)
        if not (task and _is_untouched(environment, base)):
            task = ""
        self.columns = list(_walk(self.space, "observation", "", ()))
        self._digits = _digits(task, base)
        if self._digits:
            self.columns = [
                Feature(name, _digit_source(unit, size), _TAXI_CATEGORIES.get(name, {}))
                for name, (unit, size) in self._digits.items()
            ]
        if task == "BlackjackEnv":  # Its sums are Discrete, and yet have an order.
            self.columns = [replace(column, categories={}) for column in self.columns]
        if names is None and task in _NAMES:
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

    def swap(self, observation: Any, donor: Any, column: int) -> Any:
        """A copy of ``observation``, in which one feature has its value in ``donor``."""
        if self._digits:
            unit, size = list(self._digits.values())[column]
            return observation + (donor // unit % size - observation // unit % size) * unit
        feature = self.columns[column]
        return _swapped(observation, donor, feature.keys, feature.position)


def _swapped(observation: Any, donor: Any, keys: Sequence[Any], position: tuple[int, ...]) -> Any:
    if keys:
        key, *deeper = keys
        part = _swapped(observation[key], donor[key], deeper, position)
        if isinstance(observation, Mapping):
            return {**observation, key: part}
        return (*observation[:key], part, *observation[key + 1 :])
    if not position:
        return donor
    swapped = np.array(observation)
    swapped[position] = np.asarray(donor)[position]
    return swapped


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


def require_fixed_size(space: Any) -> None:
    """Refuse texts, sequences and graphs, at any depth."""
    for _, part in _parts(space):
        require_fixed_size(part)


def count_numbers(space: Any) -> int:
    """How many numbers an observation has."""
    return sum(count_numbers(part) for _, part in _parts(space)) or math.prod(space.shape or ())


def _walk(space: Any, source: str, name: str, keys: tuple[Any, ...]) -> Iterator[Feature]:
    for key, part in _parts(space):
        label = f"{name} {key}".strip() if isinstance(key, str) else f"{name or 'x'}{key}"
        yield from _walk(part, f"{source}[{key!r}]", label, (*keys, key))
    if space.shape is None:
        return
    for position in np.ndindex(space.shape):
        index = "".join(f"[{number}]" for number in position)
        label = (name or "state") if math.prod(space.shape) == 1 else f"{name or 'x'}{index}"
        yield Feature(label, source + index, _categories(space, position), keys, position)


def _categories(space: Any, position: tuple[int, ...]) -> dict[int, str]:
    """Each value of a ``Discrete`` part, unless they are too many to ask about one by one."""
    if isinstance(space, spaces.MultiDiscrete):
        start, count = space.start[position], space.nvec[position]
    elif isinstance(space, spaces.Discrete):
        start, count = space.start, space.n
    else:
        return {}
    values = range(start, start + count) if count <= _MOST_CATEGORIES else []
    return {value: str(value) for value in values}


def _numbers(space: Any, observation: Any) -> list[float]:
    if space.shape is None:
        return [
            number for key, part in _parts(space) for number in _numbers(part, observation[key])
        ]
    numbers: list[float] = np.asarray(observation, float).ravel().tolist()
    return numbers
