"""Choosing words for a column from its name and its values. The score plays no part."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from xaibook.core.formatting import round_to_spread
from xaibook.summaries.fuzzy.membership import Attribute, Categorical, Corners, Numeric

MAX_CATEGORIES = 100
_INF = float("inf")
_UNITS = {"px": "px", "m": "m", "km": "km", "cm": "cm", "mm": "mm", "kg": "kg", "deg": "°"}
_MEASURE = (
    r"[kKMGTcmµn]?(?:m[²³23]?|g|s|l|L|Hz|V|A|Wh?|B|Pa|N|J)|h|min|sec(?:ond)?s?|(?:minute|hour|day"
    r"|week|month|year|yr|pixel|degree|mile)s?|px|deg|rad|°[CF]?|K|dB|fps|rpm|bpm|mph|kph|ft|in|lbs?"
    r"|lux|mmHg|ppm|[%$€£¥]|USD|EUR|GBP"
)
_UNIT = f"(?:{_MEASURE})(?:/(?:{_MEASURE}))?"
"""What brackets after a name may hold, to be a unit. ``speed (max)`` has none."""
_IDS = {"id", "ids", "uuid", "guid", "idx", "index", "key", "no", "nr", "hash", "path", "url"}
_KINDS = {"class", "category", "label", "type", "code", "zip", "postcode"}
DAYS = {"date", "day", "datetime", "timestamp"}
_SIZES = {"size", "area", "width"}
_COMPASS = {"azimuth", "heading", "yaw", "bearing"}
FILE = r"(?i).+\.(jpe?g|png|tiff?|bmp|webp|dcm|mp4|mov|avi|wav|flac|txt|pdf|json)"
_DATE = (
    r"(?i)(?:[a-z]{3,9},? )?(?:[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}"
    r"|[0-9]{1,2}(?:st|nd|rd|th|\.)?[- ][a-z]{3,9}\.?,?[- ][0-9]{2,4}"
    r"|[a-z]{3,9}\.? [0-9]{1,2}(?:st|nd|rd|th)?,? [0-9]{4}|[0-9]{1,2}:[0-9]{2})(?:[ t:,].*)?"
)


class Unusable(Exception):
    """A column that gets no words. The message is the reason."""


def tokens(column: str) -> list[str]:
    """The words of a column's name, in lower case: ``imageID`` has "image" and "id"."""
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", column).lower())


def named_as_id(column: str) -> bool:
    """Whether a column is called such as ``image_id``."""
    parts = tokens(column) or [""]
    return parts[-1] in _IDS or parts[0] == "unnamed"


def named_as_kind(column: str) -> bool:
    """Whether a column is called such as ``class`` or ``zip_code``."""
    return bool(_KINDS.intersection(tokens(column)[-2:]))


def name_and_unit(column: str) -> tuple[str, str]:
    """What a sentence calls a column, and the unit that its name gives, if any."""
    name = re.sub(r"^(meta|metadata|source|attributes)\.", "", column)
    if match := re.fullmatch(rf"(.+?) ?[(\[]({_UNIT})[)\]]", name):
        return match[1].replace("_", " "), re.sub("^deg(rees?)?$", "°", match[2])
    stem, _, last = name.rpartition("_")
    if stem and last.lower() in _UNITS:
        return stem.replace("_", " "), _UNITS[last.lower()]
    return name if re.search("(^|_).(_|$)", name) else name.replace("_", " "), ""


def discretize(column: str, values: pd.Series) -> Attribute:
    """Words for a column of floats or labels. Raises :class:`Unusable` if it can have none."""
    known = values.dropna()
    distinct, parts = known.nunique(), tokens(column) or [""]
    if distinct < 2:
        raise Unusable("constant" if distinct else "empty")
    numeric = values.dtype == float
    whole = not numeric or bool((known == known.round()).all())
    kind = whole and named_as_kind(column)
    if whole and not kind and distinct > 12 and named_as_id(column):
        raise Unusable("id-like")
    name, unit = name_and_unit(column)
    if not numeric:
        return _categorical(column if unit else name, known)
    if DAYS.intersection(parts) and known.between(30_000, 60_000).all():
        raise Unusable("dates or times")  # A spreadsheet's count of days since 1900.
    if distinct == 2 or (whole and (kind or parts[-1] == "id")):
        return _categorical(name, known.map("{:.15g}".format))
    if whole and distinct == len(known) > 20 and known.max() - known.min() < 1.1 * distinct:
        raise Unusable("id-like")
    missing = stand_ins(known.to_numpy(), whole)
    numbers = known[np.isfinite(known) & ~known.isin(missing)].to_numpy()
    if len(np.unique(numbers)) < 3:
        return _categorical(name, known.map("{:.15g}".format))
    if _COMPASS.intersection(parts) and np.ptp(numbers) > 180 and np.abs(numbers).max() <= 360:
        quarters = {f"near {at}°": (at - 60, at - 30, at + 30, at + 60) for at in (0, 90, 180, 270)}
        return Numeric(name, quarters, "°", 360, missing)
    names = ("small", "medium", "large") if _SIZES & set(parts) else ("low", "medium", "high")
    return Numeric(name, dict(zip(names, _thirds(numbers), strict=True)), unit, None, missing)


def _categorical(name: str, labels: pd.Series) -> Categorical:
    counts = (
        labels.value_counts(sort=False).sort_index().sort_values(ascending=False, kind="stable")
    )
    if counts.index.str.fullmatch(_DATE).mean() > 0.9:
        raise Unusable("dates or times")
    if len(counts) > 12 and counts.index.str.fullmatch(FILE).mean() > 0.9:
        raise Unusable("id-like")
    # "Fog" and "FOG" are one label, under the commoner spelling. "a" and "A" may be two classes.
    spellings: dict[str, str] = {}
    words = [spellings.setdefault(x.casefold() if len(x) > 1 else x, x) for x in counts.index]
    counts = counts.groupby(words).sum().sort_values(ascending=False, kind="stable")
    if len(counts) < 2:
        raise Unusable("constant")
    common = counts.iloc[:MAX_CATEGORIES]
    if len(counts) > 12 and (len(counts) > len(labels) / 3 or common.sum() < len(labels) / 2):
        raise Unusable("id-like")
    return Categorical(name, {word: (word,) for word in sorted(common.index, key=str.casefold)})


def stand_ins(numbers: np.ndarray, whole: bool) -> tuple[float, ...]:
    """A −1 or a −999, over and over where nothing else is negative, stands for "unknown"."""
    negative = numbers[numbers < 0]
    usual = (-99, -999, -9999) if whole else (-1, -99, -999, -9999)
    alone = len(negative) > 1 and negative.min() == negative.max() and negative[0] in usual
    return (float(negative[0]),) if alone and len(np.unique(numbers)) > 12 else ()


def _thirds(numbers: np.ndarray) -> list[Corners]:
    """Three words that share the rows as evenly as ties allow, and blend over a tenth of them."""
    distinct, counts = np.unique(numbers, return_counts=True)
    below = counts.cumsum()[:-1] / len(numbers)  # The share of rows under each gap between values.
    first = int(np.abs(below[:-1] - min(1 / 3, below[-1] / 2)).argmin())
    second = first + 1 + int(np.abs(below[first + 1 :] - (1 + below[first]) / 2).argmin())
    blur = min(0.05, *(b / 4 - a / 4 for a, b in pairwise([0, below[first], below[second], 1])))
    ends = []
    for gap in (first, second):
        start, end = distinct[np.searchsorted(below, [below[gap] - blur, below[gap] + blur])]
        ends += (
            [start, end]
            if len(distinct) <= 20
            else [round_to_spread(x, end - start, figures=2) for x in (start, end)]
        )
    a, b, c, d = map(float, np.maximum.accumulate(ends))
    return [(-_INF, -_INF, a, b), (a, b, c, d), (c, d, _INF, _INF)]


def discretize_score(
    column: str, scores: np.ndarray, high_is_bad: bool, halfway: bool = True
) -> Numeric:
    """Two crisp words for the score, which part the failures from the rest.

    A score of two values has them as its words. With ``halfway``, a score from 0 to 1 is cut at
    0.5, if that leaves a twentieth of the rows on each side. Any other is cut where the worst
    quarter ends.
    """
    name, unit = name_and_unit(column)
    sign = -1 if high_is_bad else 1
    distinct, counts = np.unique(sign * scores, return_counts=True)
    if len(distinct) == 2:
        return Numeric(name, {f"{x:.15g}": (x, x, x, x) for x in np.unique(scores).tolist()})
    cut = 0.5
    if (
        not halfway
        or scores.min() < 0
        or scores.max() > 1
        or not 0.05 <= np.mean(sign * (scores - cut) <= 0) <= 0.95
    ):
        below = counts.cumsum()[:-1] / len(scores)
        edge = distinct[np.abs(below - 0.25).argmin()]
        share = np.mean(sign * scores <= edge)
        # The roundest number that cuts off much the same rows.
        cuts = [float(f"{edge:.{digits}g}") for digits in range(2, 18)]
        cut = sign * next(x for x in cuts if abs(np.mean(sign * scores <= x) - share) <= share / 20)
    return Numeric(name, {"low": (-_INF, -_INF, cut, cut), "high": (cut, cut, _INF, _INF)}, unit)
