"""The agent's inputs, each with a way to spoil it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from xaibook.agents.loading.pictures import ColourShares
from xaibook.core.features import Features
from xaibook.core.text import listing

_ROUNDING_ERROR = 1e-4
_LONGEST_LISTING = 3


@dataclass(frozen=True)
class Input:
    """One thing that an agent may read."""

    name: str
    spoil: Callable[[Any, Any], Any]
    """From an observation and a donor to a copy of the first, with this input spoilt."""
    swatch: tuple[int, ...] | None = None
    """If it is a colour, that colour. It is spoilt by being painted out."""


def number_inputs(features: Features, observations: Sequence[Any]) -> dict[Input, list[int]]:
    """Each input with its features. A one-hot group is one input, and so are a sine and cosine."""

    def swap(group: Sequence[int], observation: Any, donor: Any) -> Any:
        for column in group:
            observation = features.swap(observation, donor, column)
        return observation

    inputs = {}
    for group in _groups(features.table(observations)):
        names = [features.names[column] for column in group]
        name = listing(names) if len(names) <= _LONGEST_LISTING else f"{names[0]} to {names[-1]}"
        inputs[Input(name, partial(swap, group))] = group
    return inputs


def colour_inputs(shares: ColourShares) -> list[Input]:
    def paint_out(colour: int, observation: Any, donor: Any) -> Any:
        return shares.paint_out(observation, colour)

    palette = shares.palette
    return [
        Input(name, partial(paint_out, colour), tuple(palette.swatches[colour].tolist()))
        for colour, name in enumerate(palette.names)
    ]


def frame_inputs(shares: ColourShares) -> list[Input]:
    """One for each frame of a stack, since a frame is a near copy of the next."""
    count = shares.layout.planes[0]
    return [
        Input(f"the picture{shares.frame_name(frame) or ' now'}", partial(shares.swap_frame, frame))
        for frame in range(count if count > 1 else 0)
    ]


def _groups(table: np.ndarray) -> list[list[int]]:
    """Every column of (state, feature), in order, with those that are one input together.

    >>> angle = np.arange(4.0)
    >>> _groups(np.column_stack([np.cos(angle), angle, np.sin(angle), np.eye(4)]))
    [[0, 2], [1], [3, 4, 5, 6]]
    """
    groups: list[list[int]] = []
    free = list(range(table.shape[1]))
    while free:
        group = _one_hot(table, free[0]) or _angle(table, free) or free[:1]
        groups.append(group)
        free = [column for column in free if column not in group]
    return groups


def _is_binary(values: np.ndarray) -> bool:
    return bool(np.isin(values, (0, 1)).all())


def _one_hot(table: np.ndarray, first: int) -> list[int]:
    """The columns from ``first`` on, of which exactly one is 1 in every state."""
    total = np.zeros(len(table))
    for column in range(first, table.shape[1]):
        total = total + table[:, column]
        if not (_is_binary(table[:, column]) and _is_binary(total)):
            break
        if total.all():
            return list(range(first, column + 1)) if table[:, first:column].any() else []
    return []


def _angle(table: np.ndarray, free: Sequence[int]) -> list[int]:
    """The first free column, and another whose square makes up its own to 1."""
    first, *others = free
    if _is_binary(np.abs(table[:, first])):
        return []
    squares = table[:, [first]] ** 2 + table[:, others] ** 2
    partners = np.flatnonzero((np.abs(squares - 1) < _ROUNDING_ERROR).all(0))
    return [first, others[partners[0]]] if len(partners) else []
