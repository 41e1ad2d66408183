"""A slice in words."""

from collections.abc import Sequence

import numpy as np

from xaibook.core.text import listing, printable
from xaibook.summaries.slices.conditions import Condition, Slice, rate_outside
from xaibook.summaries.slices.features import Feature, Labels, Part
from xaibook.summaries.slices.findings import Word
from xaibook.summaries.slices.ranges import Ranges
from xaibook.summaries.table.questions import rate_text
from xaibook.summaries.table.task import Question


class Wording:
    """Says conditions in the order of the table's columns."""

    def __init__(self, features: Sequence[Feature], noun: str) -> None:
        self._order = {feature.column: place for place, feature in enumerate(features)}
        self._noun = noun

    def ordered(self, conditions: Slice) -> Slice:
        """In the order of the columns."""
        return tuple(
            sorted(conditions, key=lambda condition: self._order[condition.feature.column])
        )

    def words(self, conditions: Slice) -> dict[str, str]:
        """The words for each column."""
        return {feature.column: feature.words(bins) for feature, bins in self.ordered(conditions)}

    def where(self, conditions: Slice, meanings: bool = True) -> str:
        """Such as "weather is fog and speed is 20 or more"."""
        parts = []
        for feature, bins in self.ordered(conditions):
            part = f"{feature.subject} {feature.words(bins)}"
            meaning = feature.meaning(bins) if meanings else ""
            parts.append(f"{part} ({meaning})" if meaning else part)
        return printable(listing(parts))

    def noun(self, question: Question) -> str:
        """Such as "rows whose label is 1"."""
        return printable(f"{self._noun} {question.among}".strip())

    def sentence(self, question: Question, conditions: Slice, part: Part, whole: Part) -> str:
        """A slice's rate, beside that of the question's other rows, or the old model's."""
        place = f"Where {self.where(conditions)}" if conditions else "Overall"
        rows = f"{part.counts[0]:,.0f} {self.noun(question)}"
        sentence = f"{place}, {rate_text(part.rate)} of {rows} {printable(question.verb)}"
        if question.old_events is not None:
            old_rate = part.with_outcomes(question.old_events).rate
            return f"{sentence}, against {rate_text(old_rate)} before."
        baseline = rate_outside(part, whole)
        if baseline is None:
            return f"{sentence}."
        others = whole.counts[0] - part.counts[0]
        return f"{sentence}, against {rate_text(baseline)} of the other {others:,.0f}."


def as_word(condition: Condition) -> Word:
    """A vocabulary has no words for dates, for what a text holds, or for missing values."""
    feature, bins = condition
    missing = feature.size - 1
    ranges = {}
    labels = []
    if isinstance(feature, Ranges) and not feature.is_timed:
        for start, stop in feature.runs(bins):
            high = np.inf if stop == missing else float(feature.highest[stop - 1])
            ranges[feature.words(tuple(range(start, stop)))] = float(feature.starts[start]), high
    elif isinstance(feature, Labels) and missing not in bins:
        labels = [feature.labels[at] for at in bins]
    return Word(feature.column, feature.name, feature.subject, feature.words(bins), ranges, labels)
