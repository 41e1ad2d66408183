"""Explain an agent's values by its features, and feed the explanation back as a reward.

:func:`train` is VRAIL, the method of Kim, Jang and Han (2025), on any Gymnasium environment with
discrete actions. :func:`weight_intervals` says how far the weights of several runs agree.
"""

from typing import TYPE_CHECKING

from xaibook.core.exports import lazy_exports

if TYPE_CHECKING:
    from xaibook.vrail.compute import train
    from xaibook.vrail.report import Run, weight_intervals
    from xaibook.vrail.settings import Settings

__all__ = ["Run", "Settings", "train", "weight_intervals"]

_HOMES = {
    "Run": "report",
    "Settings": "settings",
    "train": "compute",
    "weight_intervals": "report",
}
__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
