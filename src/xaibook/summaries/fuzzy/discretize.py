"""Choosing the paper's kind of words for a column. The score plays no part."""

from itertools import pairwise

import numpy as np

from xaibook.core.formatting import round_to_spread
from xaibook.summaries.fuzzy.membership import Attribute, Categorical, Corners, Numeric
from xaibook.summaries.table.names import name_and_unit, tokens
from xaibook.summaries.table.questions import tail_limit
from xaibook.summaries.table.variables import FEW_LABELS, Categories, Unusable, Variable

_MOST_CATEGORIES = 100
_FEW_VALUES = 20
"""Among no more than these, a word's corners are values that occur."""
_BLUR = 0.05
"""The share of the rows on each side of a boundary over which two words blend."""
_INF = float("inf")
_KINDS = {"class", "category", "label", "type", "code", "zip", "postcode", "id"}
_SIZES = {"size", "area", "width"}
_COMPASS = {"azimuth", "heading", "yaw", "bearing"}


def discretize(variable: Variable) -> Attribute:
    """Words that suit a column. Raises :class:`Unusable` if it can have none."""
    if variable.distinct < 2:
        raise Unusable("constant")
    if isinstance(variable, Categories):
        return _categorical(variable)
    if variable.kind in ("date", "clock"):
        raise Unusable("dates or times")
    if variable.is_numbering:
        raise Unusable("id-like")
    words = tokens(variable.column)
    numbers = variable.ordered[np.isfinite(variable.ordered)]
    is_a_code = variable.kind == "whole" and _KINDS.intersection(words[-2:])
    if is_a_code or len(np.unique(numbers)) < 3:
        return _categorical(variable.as_categories())
    name, missing = variable.name, variable.stand_ins
    if _COMPASS.intersection(words) and np.ptp(numbers) > 180 and np.abs(numbers).max() <= 360:
        quarters = {f"near {at}°": (at - 60, at - 30, at + 30, at + 60) for at in (0, 90, 180, 270)}
        return Numeric(name, quarters, "°", 360, missing)
    names = (
        ("small", "medium", "large") if _SIZES.intersection(words) else ("low", "medium", "high")
    )
    thirds = dict(zip(names, _thirds(numbers), strict=True))
    return Numeric(name, thirds, variable.unit, None, missing)


def _categorical(categories: Categories) -> Categorical:
    counts = categories.counts
    commonest = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
    are_rare = len(counts) > counts.sum() / 3 or counts[commonest].sum() < counts.sum() / 2
    if categories.kind in ("id", "text") or (len(counts) > FEW_LABELS and are_rare):
        raise Unusable("id-like")
    labels = sorted(
        (categories.labels[code] for code in commonest), key=lambda label: (label.casefold(), label)
    )
    return Categorical(categories.name, {label: (label,) for label in labels})


def _thirds(numbers: np.ndarray) -> list[Corners]:
    """Three words that share the rows as evenly as ties allow, and blend over a tenth of them."""
    distinct, counts = np.unique(numbers, return_counts=True)
    below = counts.cumsum()[:-1] / len(numbers)  # The share of rows under each gap between values.
    first = int(np.abs(below[:-1] - min(1 / 3, below[-1] / 2)).argmin())
    second = first + 1 + int(np.abs(below[first + 1 :] - (1 + below[first]) / 2).argmin())
    shares = [end - start for start, end in pairwise([0, below[first], below[second], 1])]
    blur = min(_BLUR, min(shares) / 4)
    corners = []
    for gap in (first, second):
        start, end = distinct[np.searchsorted(below, [below[gap] - blur, below[gap] + blur])]
        if len(distinct) > _FEW_VALUES:
            width = end - start
            start, end = (round_to_spread(x, width, figures=2) for x in (start, end))
        corners += [start, end]
    a, b, c, d = map(float, np.maximum.accumulate(corners))
    return [(-_INF, -_INF, a, b), (a, b, c, d), (c, d, _INF, _INF)]


def discretize_score(column: str, scores: np.ndarray) -> Numeric:
    """Two crisp words for the score, low and high.

    A score of two values has them as its words. One from 0 to 1 is cut at 0.5, if that leaves a
    twentieth of the rows on each side. Any other is cut where its lowest quarter ends.
    """
    name, unit = name_and_unit(column)
    distinct = np.unique(scores).tolist()
    if len(distinct) == 2:
        return Numeric(name, {f"{x:.15g}": (x, x, x, x) for x in distinct})
    is_a_share = 0 <= distinct[0] <= distinct[-1] <= 1
    cut = 0.5 if is_a_share and 0.05 <= np.mean(scores <= 0.5) <= 0.95 else tail_limit(scores, 0.25)
    return Numeric(name, {"low": (-_INF, -_INF, cut, cut), "high": (cut, cut, _INF, _INF)}, unit)
