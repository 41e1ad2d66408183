"""Parameters given as text on the command line, for notebooks and studies alike."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from xaibook.core.errors import InputError, unknown

_KINDS = {bool: "true or false", int: "a whole number", float: "a number such as 0.5"}


def parse_overrides(
    pairs: Iterable[tuple[str, str]], defaults: Mapping[str, Any]
) -> dict[str, Any]:
    """Check each name against ``defaults``, and give each value its default's type."""
    # Imported here, so that code which needs only numpy can use `require_within`.
    from pydantic import TypeAdapter, ValidationError

    values = {}
    for name, text in pairs:
        if name not in defaults:
            raise unknown("parameter", name, defaults)
        kind = type(defaults[name])
        adapter = TypeAdapter(kind)
        wanted = _KINDS.get(kind, f"JSON, like its default {defaults[name]}")
        refusal = InputError(f"The parameter {name} must be {wanted}, not {text!r}.")
        try:
            scalar = kind is str or kind in _KINDS
            values[name] = adapter.validate_python(text) if scalar else adapter.validate_json(text)
        except ValidationError as error:
            raise refusal from error
        if kind is float and not math.isfinite(values[name]):
            raise refusal
    return values


def require_within(low: float, high: float, /, **values: float) -> None:
    """Refuse any of the named values that is outside this range, both ends included."""
    for name, value in values.items():
        if not low <= value <= high:
            raise InputError(f"{name} is {value}. Give a value from {low:,} to {high:,}.")
