"""From variables to features: each way to cut a column that suits its values."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from xaibook.summaries.slices.features import Contents, Feature, Labels
from xaibook.summaries.slices.ranges import Ranges
from xaibook.summaries.table import dates, texts
from xaibook.summaries.table.variables import FEW_LABELS, Categories, Numbers, Variable

_WEEKDAYS = [f"on a {day}day" for day in ("Mon", "Tues", "Wednes", "Thurs", "Fri", "Satur", "Sun")]
_EPOCH_WEEKDAY = 3
"""1 January 1970 was a Thursday."""


@dataclass
class Cuts:
    """The features, and why any column has none."""

    features: list[Feature] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    missing: dict[str, int] = field(default_factory=dict)
    """How many values each column that has features lacks."""
    notes: list[str] = field(default_factory=list)


def cut_variables(variables: Sequence[Variable], taken: Container[str], min_support: float) -> Cuts:
    """``taken`` has the table's columns, whose names no derived feature may have."""
    cuts = Cuts()
    for variable in variables:
        if isinstance(variable, Categories):
            features = _of_categories(variable, taken, min_support)
        elif variable.kind in ("date", "clock"):
            features = _of_moments(variable)
        else:
            features = _of_numbers(variable, min_support)
        cuts.features += features
        if not features:
            cuts.skipped[variable.column] = _why_unusable(variable)
            continue
        cuts.missing[variable.column] = int(variable.missing.sum())
        if variable.note:
            cuts.notes.append(variable.note)
    return cuts


def _why_unusable(variable: Variable) -> str:
    if variable.distinct == 1:
        return "constant"
    return "too varied to make a slice" if variable.kind in ("label", "set") else "id-like"


def _labels(categories: Categories, min_support: float) -> list[Labels]:
    """One feature, or none if no label has enough rows."""
    counts = categories.counts
    if len(counts) > FEW_LABELS and counts.max() < min_support:
        return []
    codes = np.where(categories.missing, len(counts), categories.codes).astype(np.int32)
    testable = np.count_nonzero(np.append(counts, categories.missing.sum()) >= min_support)
    return [
        Labels(categories.column, categories.name, codes, categories.labels, int(testable) or 1)
    ]


def _of_categories(
    categories: Categories, taken: Container[str], min_support: float
) -> list[Feature]:
    if categories.kind == "id":
        return []
    if categories.kind == "label":
        return [*_labels(categories, min_support)]
    features: list[Feature] = []
    if categories.kind == "set":
        contents = [texts.set_items(categories, min_support)]
    else:
        features += _labels(categories, min_support)  # Some one text may be common.
        features += _of_numbers(texts.text_length(categories, taken), min_support)
        contents = [
            texts.text_words(categories, min_support),
            texts.text_punctuation(categories, taken, min_support),
        ]
    for tokens in contents:
        if tokens.labels:
            features.append(Contents(tokens.column, tokens.name, tokens.codes, tokens))
    return features or [*_labels(categories, min_support)]


def _of_numbers(numbers: Numbers, min_support: float) -> list[Feature]:
    """Ranges. Whole numbers that repeat may be codes, so they are labels as well."""
    if numbers.is_numbering or (numbers.distinct == 1 and not numbers.missing.any()):
        return []
    if numbers.distinct < 3:
        return [*_labels(numbers.as_categories(), min_support)]
    features: list[Feature] = [Ranges.of(numbers)]
    repeats = 3 < numbers.distinct <= 0.9 * len(numbers.ordered)
    if numbers.kind == "whole" and repeats and not numbers.is_measured:
        categories = numbers.as_categories()
        rare_rows = categories.counts[categories.counts < min_support].sum()
        # Where many values are rare they are amounts, and a list of a few would make no sense.
        are_amounts = rare_rows > len(numbers.values) / 5
        for labels in _labels(categories, min_support):
            features.append(replace(labels, most=1) if are_amounts else labels)
    return features


def _of_moments(moments: Numbers) -> list[Feature]:
    """Ranges of dates; and the time of day and the weekday, if the dates span enough days."""
    if moments.distinct == 1:
        return []
    features: list[Feature] = [Ranges.of(moments)]
    days, times = np.divmod(moments.values, dates.DAY)
    day_count = pd.Series(days).nunique()
    if day_count > 2 and np.nanmin(times) < np.nanmax(times):
        features.append(
            Ranges.of(Numbers(moments.column, f"the time of {moments.name}", times, "clock"))
        )
    if day_count > 14:
        weekdays = np.nan_to_num((days + _EPOCH_WEEKDAY) % 7, nan=7).astype(np.int32)
        features.append(Labels(moments.column, moments.name, weekdays, _WEEKDAYS, 7))
    return features
