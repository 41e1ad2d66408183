"""A lab's controls. Each is a parameter of its function, annotated with one of the kinds here."""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, get_type_hints

from xaibook.core.errors import InputError, unknown


@dataclass(frozen=True)
class Slider:
    """A number, of its default's type: for a step of 0.5, the default is 1.0 and not 1.

    With the ``unit`` "%" it is a share, and is shown in per cent.
    """

    label: str
    low: float
    high: float
    step: float = 1
    unit: str = ""

    def accepts(self, value: Any) -> bool:
        return type(value) in (int, float) and self.low <= value <= self.high


@dataclass(frozen=True)
class Choice:
    """One of a few ``options``, which map each value to its label."""

    label: str
    options: Mapping[str, str]

    def accepts(self, value: Any) -> bool:
        return isinstance(value, str) and value in self.options


@dataclass(frozen=True)
class Switch:
    """On or off."""

    label: str

    def accepts(self, value: Any) -> bool:
        return isinstance(value, bool)


@dataclass(frozen=True)
class Drawn:
    """What the reader sets on the picture itself: a number, a text, or tuples of them."""

    longest: int = 4000
    """The most characters in its JSON, since a link carries it."""

    def accepts(self, value: Any) -> bool:
        return len(json.dumps(value)) <= self.longest


Control = Slider | Choice | Switch | Drawn


@dataclass(frozen=True)
class Prediction:
    """A question that the reader answers before the lab makes the ``change`` and shows them.

    ``outcome`` picks the right one of the ``choices`` from the results before and after the change,
    so the answer is computed and never typed.
    """

    question: str
    choices: Sequence[str]
    change: Mapping[str, Any]
    outcome: Callable[[dict[str, Any], dict[str, Any]], str]


@cache
def controls_of(experiment: Callable[..., Any]) -> dict[str, tuple[Control, Any]]:
    """Each control's kind and its default value, by name."""
    hints = get_type_hints(experiment, include_extras=True)
    found = {}
    for name, parameter in inspect.signature(experiment).parameters.items():
        for annotation in getattr(hints.get(name), "__metadata__", ()):
            found[name] = annotation, parameter.default
    return found


def _as_tuples(value: Any) -> Any:
    """JSON has lists where the function has tuples, which a cache can take as a key."""
    return tuple(map(_as_tuples, value)) if isinstance(value, list | tuple) else value


def checked(experiment: Callable[..., Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Every control's value: the one given, which may have come from a link, or its default."""
    controls = controls_of(experiment)
    arguments = {name: default for name, (_, default) in controls.items()}
    for name, value in values.items():
        if name not in controls:
            raise unknown("control", name, controls)
        control, default = controls[name]
        if not control.accepts(value):
            raise InputError(f"The control {name} cannot be {value!r:.40}. Reset the lab.")
        if isinstance(control, Slider):
            arguments[name] = type(default)(value)  # JSON does not tell 1 from 1.0.
        else:
            arguments[name] = _as_tuples(value)
    return arguments
