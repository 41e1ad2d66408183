"""The user's own function from an observation to named values."""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from typing import Any

import numpy as np

from xaibook.core.errors import InputError
from xaibook.core.features import MAX_FEATURES, Feature
from xaibook.core.modules import users_module

_MOST_CATEGORIES = 256
_EXAMPLE = 'such as {"gap": 0.4, "light": "red"}'


class UserFeatures:
    """A text is a category, and has the values that it takes in ``observations``."""

    def __init__(self, function: Callable[[Any], Any], observations: Sequence[Any]) -> None:
        self.function = function
        rows = [self._values(observation) for observation in observations]
        self._keys = list(rows[0])
        if not 0 < len(self._keys) <= MAX_FEATURES:
            raise InputError(f"Give 1 to {MAX_FEATURES} features, not {len(self._keys):,}.")
        self.columns = [_feature(key, [_get(row, key) for row in rows]) for key in self._keys]

    def _values(self, observation: Any) -> Mapping[Any, Any]:
        values = self.function(observation)
        if not isinstance(values, Mapping):
            raise InputError(f"The features are {values!r:.60}. Return a dict, {_EXAMPLE}.")
        return values

    def __call__(self, observation: Any) -> list[Any]:
        values = self._values(observation)
        return [
            str(_get(values, key)) if column.categories else _number(key, _get(values, key))
            for key, column in zip(self._keys, self.columns, strict=True)
        ]


def load_features(name: Callable[[Any], Any] | str | None) -> Callable[[Any], Any] | None:
    """The function that ``module:function`` names. Anything else is loaded already."""
    if not isinstance(name, str):
        return name
    module, _, function = name.rpartition(":")
    try:
        found: Callable[[Any], Any] = getattr(users_module(module), function)
    except InputError:
        raise
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Cannot find the features {name}: {error}. Give module:function or file.py:function."
        ) from error
    return found


def _get(values: Mapping[Any, Any], key: Any) -> Any:
    if key not in values:
        raise InputError(f"The feature {key!r} is sometimes missing. Return it in every state.")
    return values[key]


def _number(key: Any, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The feature {key!r} is {value!r:.60}. Each must be a number or a text, {_EXAMPLE}."
        ) from error


def _feature(key: Any, values: Sequence[Any]) -> Feature:
    if not isinstance(key, str):
        raise InputError(f"A feature is called {key!r}. Name each with a text, {_EXAMPLE}.")
    source = f"values[{str(key)!r}]"
    if not any(isinstance(value, str | Enum) for value in values):
        if not np.isfinite([_number(key, value) for value in values]).all():
            raise InputError(f"The feature {key!r} is not always a finite number.")
        return Feature(key, source)
    categories = {str(value): str(getattr(value, "name", value)) for value in values}
    if len(categories) > _MOST_CATEGORIES:
        raise InputError(
            f"The feature {key!r} has {len(categories):,} different texts. The limit is "
            f"{_MOST_CATEGORIES}. Group them, or return a number."
        )
    return Feature(key, f"str({source})", dict(sorted(categories.items())))
