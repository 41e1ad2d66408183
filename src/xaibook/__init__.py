"""Explanation methods, each tested against ground truth or a fair baseline."""

from importlib import import_module
from types import ModuleType

from xaibook.core.errors import InputError

__all__ = ["InputError", "__version__"]
__version__ = "0.1.0"

_METHODS = ("agents", "pruning", "success", "summaries", "trees", "vrail")


def __getattr__(name: str) -> ModuleType:
    """Import a method on first use, so that ``import xaibook`` does not load torch."""
    if name in _METHODS:
        return import_module(f"xaibook.{name}")
    raise AttributeError(f"module 'xaibook' has no attribute {name!r}")
