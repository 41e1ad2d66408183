"""Sentences about where a model fails, after Alvey, Anderson, Keller and Buck (2023).

:func:`summarize` gives the findings that survive a test against chance. :func:`protoforms` is the
paper's own method. :func:`coco_objects` makes a table for either from a detector's results, and
:func:`summarize_coco` goes from those straight to the findings.
"""

from typing import TYPE_CHECKING

from xaibook.core.exports import lazy_exports

if TYPE_CHECKING:
    from xaibook.summaries.coco.compute import coco_objects, summarize_coco
    from xaibook.summaries.compute import summarize
    from xaibook.summaries.fuzzy.ranking import Protoforms, protoforms
    from xaibook.summaries.fuzzy.vocabulary import Vocabulary
    from xaibook.summaries.report import Summary

__all__ = [
    "Protoforms",
    "Summary",
    "Vocabulary",
    "coco_objects",
    "protoforms",
    "summarize",
    "summarize_coco",
]

_HOMES = {
    "Protoforms": "fuzzy.ranking",
    "Summary": "report",
    "Vocabulary": "fuzzy.vocabulary",
    "coco_objects": "coco.compute",
    "protoforms": "fuzzy.ranking",
    "summarize": "compute",
    "summarize_coco": "coco.compute",
}
__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
