"""Sentences about where a model fails, after Alvey, Anderson, Keller and Buck (2023).

:func:`summarize` gives the findings that survive a test against chance. :func:`protoforms` is the
paper's own method. :func:`coco_objects` makes a table for either from a detector's results, and
:func:`summarize_coco` goes from those straight to the findings.
"""

from typing import TYPE_CHECKING

from xaibook.core.exports import lazy_exports

if TYPE_CHECKING:
    from xaibook.summaries.api import summarize, summarize_coco
    from xaibook.summaries.coco.tables import coco_objects
    from xaibook.summaries.fuzzy.ranking import Protoforms, protoforms
    from xaibook.summaries.fuzzy.vocabulary import Vocabulary
    from xaibook.summaries.report.summary import Summary
    from xaibook.summaries.settings import Settings

__all__ = [
    "Protoforms",
    "Settings",
    "Summary",
    "Vocabulary",
    "coco_objects",
    "protoforms",
    "summarize",
    "summarize_coco",
]

_HOMES = {
    "Protoforms": "fuzzy.ranking",
    "Settings": "settings",
    "Summary": "report.summary",
    "Vocabulary": "fuzzy.vocabulary",
    "coco_objects": "coco.tables",
    "protoforms": "fuzzy.ranking",
    "summarize": "api",
    "summarize_coco": "api",
}
__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
