"""Dates and times of day as people write them, as seconds."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

DAY = 86_400
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_NUMERIC = r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4}|[0-9]{2})"
_DATE = (
    r"(?i)(?:[a-z]{3,9},? )?(?:[12][0-9]{3}[-/.:][0-9]{1,2}[-/.:][0-9]{1,2}|[12][0-9]{3}-[01][0-9]"
    r"|[0-9]{1,2}[-/][0-9]{1,2}[-/][0-9]{2}|[0-9]{2}\.[0-9]{2}\.[0-9]{2}"
    r"|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}"
    rf"|[0-9]{{1,2}}(?:st|nd|rd|th|\.)?[- ]{_MONTH},?[- ][0-9]{{2,4}}"
    rf"|{_MONTH} (?:[0-9]{{1,2}}(?:st|nd|rd|th)?,? )?[0-9]{{4}})(?:(?:t|,? )[0-9].*)?"
)
_CLOCK = r"(?i)[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?(?: ?[ap]m)?"
_ZONE = r"(?i)(:[0-9]{2}(?:\.[0-9]+)?(?: ?[ap]m)?) ?(?:z|utc|[a-z]{2,4}t|[+-][0-9]{2}:?[0-9]{2})$"
_EXIF = r"^([0-9]{4}):([0-9]{2}):([0-9]{2})"
_SAMPLE = 200
_NEARLY_ALL = 0.9


class AmbiguousDates(Exception):
    """Nothing shows which of the day, the month and the year comes first."""


def seconds(moments: pd.Series) -> np.ndarray:
    """Since 1970, by the local clock. NaN where they are missing."""
    elapsed = moments.dt.tz_localize(None) - pd.Timestamp("1970-01-01").as_unit("s")
    numbers: np.ndarray = elapsed.dt.total_seconds().to_numpy(float, na_value=np.nan)
    return numbers


def from_digits(numbers: np.ndarray) -> np.ndarray | None:
    """The seconds for whole numbers such as 20241015, if every one of them is a date."""
    if not 19_000_101 <= np.nanmin(numbers) <= np.nanmax(numbers) <= 21_001_231:
        return None
    digits = pd.Series(numbers).map("{:.0f}".format)
    moments = pd.to_datetime(digits, format="%Y%m%d", errors="coerce")
    return seconds(moments) if moments.count() == np.isfinite(numbers).sum() else None


def from_texts(texts: pd.Series) -> tuple[np.ndarray, bool] | None:
    """The seconds for distinct texts, and whether they are times of day. None if they are neither.

    >>> from_texts(pd.Series(["02/01/1970", "13/01/1970"]))[0] / DAY
    array([ 1., 12.])
    """
    is_clock = _nearly_all_match(texts, _CLOCK)
    if is_clock:
        texts = "1970-01-01 " + texts
    elif _nearly_all_match(texts, _DATE):
        texts = texts.str.replace(_ZONE, r"\1", regex=True)
        texts = texts.str.replace(_EXIF, r"\1-\2-\3", regex=True)
    else:
        return None
    moments = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True).dt.as_unit("us")
    if moments.hasnans:
        moments = moments.fillna(_parse(texts[moments.isna()]))
    return (seconds(moments), is_clock) if moments.notna().mean() > _NEARLY_ALL else None


def _nearly_all_match(texts: pd.Series, pattern: str) -> bool:
    sample = texts.iloc[:: 1 + len(texts) // _SAMPLE]
    return bool(np.mean([bool(re.fullmatch(pattern, text)) for text in sample]) > _NEARLY_ALL)


def _parse(texts: pd.Series) -> pd.Series:
    """In the form of the first text, which is fast. Those that do not fit it, one by one."""
    first = _first_part(texts)

    def parsed(some: pd.Series, form: str) -> pd.Series:
        order = {"dayfirst": first == "day", "yearfirst": first == "year"}
        return pd.to_datetime(some, format=form, errors="coerce", utc=True, **order).dt.as_unit(
            "us"
        )

    with warnings.catch_warnings(action="ignore"):  # Of the guesses that pandas has to make.
        form = guess_datetime_format(texts.iloc[0], dayfirst=first == "day")
        if not form or first == "year":
            return parsed(texts, "mixed")
        if "%m" in form and form.startswith("%d") != (first == "day"):
            return parsed(texts, "mixed")
        moments = parsed(texts, form)
        return moments.fillna(parsed(texts[moments.isna()], "mixed"))


def _first_part(texts: pd.Series) -> str:
    """Whether the "day", the "month" or the "year" comes first in such as 01/02/24."""
    days = texts.str.replace(r"^[A-Za-z]+,? ", "", regex=True).str.slice(0, 10).drop_duplicates()
    parts = days.str.extract(rf"^{_NUMERIC}(?![0-9])").dropna().astype(int)
    if not len(parts):
        return "month"
    first, second, third = parts[0], parts[1], parts[2]
    could_be_years = first.min() > 12 and third.max() <= 31
    if could_be_years and third.nunique() > first.nunique():
        spans_a_month = third.min() <= 3 and third.max() >= 28
        are_month_ends = first.min() >= 28 and (first[second == 2] <= 29).all()
        if spans_a_month:
            return "year"
        if not are_month_ends:
            raise AmbiguousDates("day and year cannot be told apart")
    is_day_first = first.max() > 12 or days.str.match(r"[0-9]+\.").all()
    is_month_first = second.max() > 12
    if is_day_first == is_month_first:
        raise AmbiguousDates("day and month cannot be told apart")
    return "day" if is_day_first else "month"


def round_moments(moments: np.ndarray) -> list[np.ndarray]:
    """The moments rounded down, from the roundest: to the year, month, 15th, day, hour, minute."""
    exact = np.floor(moments).astype("int64").astype("datetime64[s]")
    floors = [exact.astype(f"datetime64[{unit}]") for unit in "YMDhm"]
    floors.insert(2, floors[1] + np.timedelta64(14, "D"))
    return [floor.astype("datetime64[s]").astype(float) for floor in floors]


def date_text(moment: float) -> str:
    """Such as "15 October 2024", with the time unless that is midnight."""
    stamp = pd.Timestamp(int(moment), unit="s")
    day = f"{stamp.day} {stamp.month_name()} {stamp.year}"
    return f"{day}, {clock_text(moment)}" if moment % DAY else day


def clock_text(moment: float) -> str:
    """Such as "06:30"."""
    return f"{pd.Timestamp(int(moment), unit='s'):%H:%M:%S}".removesuffix(":00")
