"""From a user's columns to features, and to the groupings of rows that they might name."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from xaibook.core.progress import track
from xaibook.core.table import Column, Table
from xaibook.summaries import dates
from xaibook.summaries.fuzzy import intake
from xaibook.summaries.fuzzy.discretize import (
    FILE,
    Unusable,
    name_and_unit,
    named_as_id,
    named_as_kind,
    stand_ins,
)
from xaibook.summaries.fuzzy.membership import Attribute
from xaibook.summaries.fuzzy.vocabulary import Vocabulary
from xaibook.summaries.slices.features import Feature, Labels, Ranges, Words
from xaibook.summaries.slices.groups import MIN_GROUPS, Groups

_WEEKDAYS = [f"on a {day}day" for day in ("Mon", "Tues", "Wednes", "Thurs", "Fri", "Satur", "Sun")]
_FEW = 12
"""So few labels are never ids, whatever the column's name."""


@dataclass
class Columns:
    """What the columns of one table offer. :func:`read_columns` fills it."""

    min_support: float
    classes: str | None = None
    """A column whose numbers are known to be classes."""
    features: list[Feature] = field(default_factory=list)
    groupings: list[Groups] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    missing: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add_words(self, table: Table, column: str, attribute: Attribute) -> None:
        """Cut a column as the user's vocabulary says."""
        values = intake.words_and_values(table[column], attribute)[1]
        memberships = attribute.memberships(values)
        self.notes += intake.remarks(table, column, attribute, values, memberships)
        self.missing[column] = int(intake.unknown_values(attribute, values).sum())
        codes = np.where(memberships.any(axis=0), memberships.argmax(axis=0), len(memberships))
        self.features.append(
            Words(column, attribute.name, codes.astype("i4"), attribute, memberships)
        )

    def add(self, column: Column, lenient: bool = False) -> None:
        """Cut a column in each way that suits its values. Raises :class:`Unusable` for none."""
        data = column.data
        if isinstance(data, pd.Series) and data.dtype.kind == "M" and data.count():
            return self._add_moments(column.name, dates.seconds(data), clock=False)
        values = intake.read_values(column, lenient)
        if not values.count():
            raise Unusable("empty")
        if values.dtype == float:
            return self._add_numbers(column.name, values.to_numpy())
        codes, texts = pd.factorize(values)
        try:
            moments = dates.from_texts(pd.Series(texts))
        except Unusable as reason:
            moments = None
            self.notes.append(
                f"In {column.name}, {reason}, so each date is only a label. "
                "Write such as 2024-10-15."
            )
        if moments:
            return self._add_moments(column.name, np.append(moments[0], np.nan)[codes], moments[1])
        if len(texts) > _FEW and texts[:200].str.fullmatch(FILE).mean() > 0.9:
            self._add_grouping(column.name, codes, len(texts), "label")
            raise Unusable("id-like")
        if np.bincount(codes + 1)[1:].max() < 2 < len(texts):
            raise Unusable(_why_not_labels(texts))
        order = texts.str.lower().argsort(kind="stable")
        codes, name = np.append(order.argsort(), -1)[codes], name_and_unit(column.name)
        self._add_grouping(column.name, codes, len(texts), "label")
        if not self._add_labels(
            column.name, column.name if name[1] else name[0], codes, texts[order]
        ):
            raise Unusable(_why_not_labels(texts))
        return None

    def _add_labels(self, column: str, name: str, codes: np.ndarray, labels: pd.Index) -> bool:
        """Whether any label has enough rows. In ``codes``, −1 is missing."""
        counts = np.bincount(codes + 1, minlength=len(labels) + 1)
        if np.count_nonzero(counts) < 2:
            raise Unusable("constant")
        if len(labels) > _FEW and counts[1:].max() < self.min_support:
            return False
        self.missing[column] = int(counts[0])
        codes = np.where(codes < 0, len(labels), codes).astype(np.int32)
        texts = labels.map("{:.15g}".format) if labels.dtype == float else labels
        testable = max(int((counts >= self.min_support).sum()), 1)
        feature = Labels(column, name, codes, texts.tolist(), testable)
        amounts = labels.dtype == float and counts[counts < self.min_support].sum() > len(codes) / 5
        self.features.append(replace(feature, most=1) if amounts else feature)
        return True

    def _add_grouping(
        self, column: str, codes: np.ndarray, count: int, kind: str, consecutive: bool = False
    ) -> None:
        known = np.count_nonzero(codes >= 0)
        if MIN_GROUPS <= count <= known / 1.5 and known >= len(codes) / 2:
            codes = np.where(codes < 0, count, codes)
            self.groupings.append(Groups(column, codes, kind, consecutive=consecutive))

    def _add_numbers(self, column: str, numbers: np.ndarray) -> None:
        name, unit = name_and_unit(column)
        if (moments := dates.from_numbers(column, numbers)) is not None:
            return self._add_moments(column, moments, clock=False)
        known = numbers[np.isfinite(numbers)]
        whole = bool((known == known.round()).all())
        if known.min(initial=0) in (-1, -99, -999, -9999) and (unknown := stand_ins(known, whole)):
            self.notes.append(intake.stand_in_note(column, unknown))
            numbers = np.where(numbers == unknown[0], np.nan, numbers)
        codes, distinct = _factorized(numbers)
        is_code = whole and (column == self.classes or named_as_id(column) or named_as_kind(column))
        if distinct is not None and len(known):
            kind = "label" if is_code else "whole" if whole else "number"
            self._add_grouping(
                column, codes, len(distinct), kind, whole and np.ptp(known) < 1.2 * len(distinct)
            )
        only_labels = is_code or (distinct is not None and len(distinct) < 3) or not len(known)
        numbered = whole and len(known) > 20 and np.ptp(known) < 1.1 * len(known)
        if numbered and distinct is None and len(np.unique(known)) == len(known):
            raise Unusable("id-like")
        if not only_labels:
            self.features.append(
                Ranges.of(column, name, numbers, "whole" if whole else "number", unit)
            )
            self.missing[column] = int(np.isnan(numbers).sum())
        if distinct is not None and (only_labels or (whole and not unit and len(distinct) > 3)):
            only_labels &= not self._add_labels(column, name, codes, distinct)
        if only_labels:
            raise Unusable("id-like")
        return None

    def _add_moments(self, column: str, moments: np.ndarray, clock: bool) -> None:
        name, days, times = name_and_unit(column)[0], *np.divmod(moments, dates.DAY)
        if np.nanmin(moments) == np.nanmax(moments):
            raise Unusable("constant")
        self.missing[column] = int(np.isnan(moments).sum())
        self.features.append(Ranges.of(column, name, moments, "clock" if clock else "date"))
        codes, distinct = pd.factorize(days, sort=True)
        self._add_grouping(column, codes, len(distinct), "whole")
        if len(distinct) > 2 and np.nanmin(times) < np.nanmax(times):
            self.features.append(Ranges.of(column, f"the time of {name}", times, "clock"))
        if len(distinct) > 14:
            weekdays = np.nan_to_num((days + 3) % 7, nan=7).astype(np.int32)
            self.features.append(Labels(column, name, weekdays, _WEEKDAYS, 7))


def _factorized(numbers: np.ndarray) -> tuple[np.ndarray, pd.Index | None]:
    """Each number's place among the distinct ones, which are None if hardly any is repeated."""
    ordered = np.sort(numbers)
    known = int(np.searchsorted(ordered, np.nan))
    if np.count_nonzero(ordered[1:known] != ordered[: known - 1]) > max(0.9 * known, 2):
        return numbers, None
    codes, distinct = pd.factorize(numbers, sort=True)
    return codes, pd.Index(distinct)


def _why_not_labels(texts: Sequence[str]) -> str:
    words = np.mean([len(re.findall(r"\w{2,}\s", text)) for text in texts[:50]])
    return "free text" if words >= 3 else "id-like"


def read_columns(
    table: Table,
    vocabulary: Vocabulary | None,
    unused: Collection[str | None],
    min_support: float,
    classes: str | None,
) -> Columns:
    """Cut each column. With a vocabulary, one that it does not list can still name the groups."""
    given = {table[c].name: w for c, w in (vocabulary.columns if vocabulary else {}).items()}
    columns, unlisted = Columns(min_support, classes), Columns(min_support)
    listed = [*given, *(column for column in table if column not in given)]
    for column in track([column for column in listed if column not in unused], "Reading columns"):
        if column in given:
            columns.add_words(table, column, given[column])
        elif vocabulary:
            columns.skipped[column] = "not in the vocabulary"
            with suppress(Unusable):
                unlisted.add(table[column], lenient=True)
        else:
            try:
                columns.add(table[column])
            except Unusable as reason:
                columns.skipped[column] = str(reason)
    columns.groupings += unlisted.groupings
    names = Counter(
        name for _, name in {(feature.column, feature.name) for feature in columns.features}
    )
    columns.features = [  # As size_px and size_m would share a name.
        replace(feature, name=feature.column)
        if names[feature.name] > 1 and not vocabulary
        else feature
        for feature in columns.features
    ]
    return columns
