"""A vocabulary for a search that had none, as a start for the user's own."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from xaibook.core.table import Table
from xaibook.summaries.fuzzy.discretize import Unusable
from xaibook.summaries.fuzzy.intake import words_and_values
from xaibook.summaries.fuzzy.membership import Attribute, Categorical, Numeric
from xaibook.summaries.fuzzy.vocabulary import Vocabulary
from xaibook.summaries.slices.analysis import Analysis
from xaibook.summaries.slices.conditions import Condition
from xaibook.summaries.slices.features import Labels, Ranges


def inferred_vocabulary(
    table: Table, analysis: Analysis, score: Mapping[str, Numeric]
) -> Vocabulary:
    """The words that :func:`protoforms` would infer, and one for each cut that a finding makes.

    The format has no words for dates or for missing values.
    """
    columns: dict[str, Attribute] = {}
    for column, name in {entry.column: entry.name for entry in analysis.search.features}.items():
        with suppress(Unusable):
            columns[column] = replace(words_and_values(table[column], None)[0], name=name)
    dated = {entry.column for entry in analysis.search.features if entry.is_timed}
    for found in analysis.found:
        for condition in found.conditions:
            column = condition.feature.column
            columns[column] = _with_word(columns.get(column), condition)
    return Vocabulary(
        {c: entry for c, entry in columns.items() if entry.words and c not in dated}, score
    )


def _with_word(attribute: Attribute | None, condition: Condition) -> Attribute:
    feature, bins = condition
    if isinstance(feature, Ranges):
        known = attribute if isinstance(attribute, Numeric) else Numeric(feature.name, {})
        words = {} if known.period else dict(known.words)
        for start, stop in feature.runs(bins):
            low = float(feature.starts[start])
            high = np.inf if stop == feature.size - 1 else float(feature.highest[stop - 1])
            words[feature.words(tuple(range(start, stop)))] = low, low, high, high
        return replace(known, words=words, period=None)
    assert isinstance(feature, Labels)
    common = np.argsort(-np.bincount(feature.codes), kind="stable")[:100]
    labels: dict[str, tuple[str, ...]] = {
        feature.words((at,)): (feature.labels[at],)
        for at in sorted(common)
        if at < feature.size - 1
    }
    labels = dict(attribute.words) if isinstance(attribute, Categorical) else labels
    if feature.size - 1 not in bins:
        labels[feature.words(bins)] = tuple(feature.labels[at] for at in bins)
    return Categorical(feature.name, labels)
