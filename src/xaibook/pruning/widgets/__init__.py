"""Chapter 3's widgets."""

from xaibook.pruning.widgets.browser import KernelBrowser
from xaibook.pruning.widgets.cost import PruningCost

__all__ = ["KernelBrowser", "PruningCost"]
