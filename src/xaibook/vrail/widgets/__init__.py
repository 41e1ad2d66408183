"""The widget of a run."""

from xaibook.vrail.widgets.history import WeightHistory

__all__ = ["WeightHistory"]
