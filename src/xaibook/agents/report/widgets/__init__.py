"""The widget of an explanation."""

from xaibook.agents.report.widgets.explorer import RuleExplorer

__all__ = ["RuleExplorer"]
