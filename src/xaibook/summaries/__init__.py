"""Sentences about where a model fails, after Alvey, Anderson, Keller and Buck (2023).

:func:`summarize` gives the findings that survive a test against chance. :func:`protoforms` is the
paper's own method. :func:`coco_objects` makes a table for either from a detector's results.
"""

from xaibook.summaries.coco import coco_objects
from xaibook.summaries.compute import summarize
from xaibook.summaries.ranking import Protoforms, protoforms
from xaibook.summaries.summary import Summary
from xaibook.summaries.vocabulary import Vocabulary

__all__ = ["Protoforms", "Summary", "Vocabulary", "coco_objects", "protoforms", "summarize"]
