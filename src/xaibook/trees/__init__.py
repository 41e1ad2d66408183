"""Decision trees that explain a visual agent, after Hachaj and Piekarczyk (2025).

:func:`explain` grows and tests the trees. :func:`convert` turns an ML-Agents policy into Keras.
:func:`dagger` teaches a pupil, such as a tree, to drive in the agent's place.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xaibook.trees.compute import explain
    from xaibook.trees.conversion import Conversion, convert
    from xaibook.trees.distillation import dagger
    from xaibook.trees.report import Explanation

__all__ = ["Conversion", "Explanation", "convert", "dagger", "explain"]

_HOMES = {
    "Conversion": "conversion",
    "convert": "conversion",
    "dagger": "distillation",
    "Explanation": "report",
    "explain": "compute",
}


def __getattr__(name: str) -> Any:
    """Import on first use, since TensorFlow takes seconds to load and is not always needed."""
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
