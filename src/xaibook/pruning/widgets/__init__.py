"""Chapter 3's widgets."""

from xaibook.pruning.widgets.browser import KernelBrowser
from xaibook.pruning.widgets.lab import PruningLab
from xaibook.pruning.widgets.layers import LayerWidths

__all__ = ["KernelBrowser", "LayerWidths", "PruningLab"]
