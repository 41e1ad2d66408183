"""The widget of an explanation."""

from xaibook.agents.widgets.explorer import RuleExplorer

__all__ = ["RuleExplorer"]
