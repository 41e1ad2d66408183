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
    values = {}
    for name, text in pairs:
        if name not in defaults:
            raise unknown("parameter", name, defaults)
        kind = type(defaults[name])
        try:
            values[name] = _parse(text, kind)
        except ValueError as error:
            wanted = _KINDS.get(kind, f"JSON, like its default {defaults[name]}")
            raise InputError(f"The parameter {name} must be {wanted}, not {text!r}.") from error
    return values


def _parse(text: str, kind: type) -> Any:
    # Imported here, so that code which needs only numpy can use `require_within`.
    from pydantic import TypeAdapter

    adapter: TypeAdapter[Any] = TypeAdapter(kind)
    if kind is not str and kind not in _KINDS:
        return adapter.validate_json(text)
    value = adapter.validate_python(text)
    if kind is float and not math.isfinite(value):
        raise ValueError("not a finite number")
    return value


def require_within(low: float, high: float, /, **values: float) -> None:
    """Refuse any of the named values that is outside this range, both ends included."""
    for name, value in values.items():
        if not low <= value <= high:
            raise InputError(f"{name} is {value}. Give a value from {low:,} to {high:,}.")
