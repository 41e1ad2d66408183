"""Decision trees that explain a visual agent, after Hachaj and Piekarczyk (2025).

:func:`explain` grows and tests the trees. :func:`convert` turns an ML-Agents policy into Keras.
:func:`dagger` teaches a student, such as a tree, to drive in the agent's place.
"""

from typing import TYPE_CHECKING

from xaibook.core.exports import lazy_exports
from xaibook.core.tree import dagger

if TYPE_CHECKING:
    from xaibook.trees.compute import explain
    from xaibook.trees.conversion import Conversion, convert
    from xaibook.trees.regions import Regions
    from xaibook.trees.report import Explanation

__all__ = ["Conversion", "Explanation", "Regions", "convert", "dagger", "explain"]

_HOMES = {
    "Conversion": "conversion",
    "convert": "conversion",
    "Explanation": "report",
    "explain": "compute",
    "Regions": "regions",
}
__getattr__, _ = lazy_exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return sorted(__all__)
