"""The statement graph."""

from xaibook.summaries.widgets.graph import StatementGraph

__all__ = ["StatementGraph"]
