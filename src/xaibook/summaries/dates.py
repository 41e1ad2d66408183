"""Dates and times of day as people write them, as seconds."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from xaibook.summaries.fuzzy.discretize import DAYS, Unusable, tokens

DAY = 86_400
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_NUMERIC = r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4}|[0-9]{2})"
_DATE = (
    r"(?i)(?:[a-z]{3,9},? )?(?:[12][0-9]{3}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[12][0-9]{3}-[01][0-9]"
    r"|[0-9]{1,2}[-/][0-9]{1,2}[-/][0-9]{2}|[0-9]{2}\.[0-9]{2}\.[0-9]{2}"
    r"|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}"
    rf"|[0-9]{{1,2}}(?:st|nd|rd|th|\.)?[- ]{_MONTH},?[- ][0-9]{{2,4}}"
    rf"|{_MONTH} (?:[0-9]{{1,2}}(?:st|nd|rd|th)?,? )?[0-9]{{4}})(?:(?:t|,? )[0-9].*)?"
)
_CLOCK = r"(?i)[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?(?: ?[ap]m)?"
_ZONE = r"(?i)(:[0-9]{2}(?:\.[0-9]+)?) ?(?:z|utc|gmt|[+-][0-9]{2}:?[0-9]{2})$"
_SAMPLE = 200


def seconds(moments: pd.Series) -> np.ndarray:
    """Since 1970, by the local clock. NaN where they are missing."""
    elapsed = moments.dt.tz_localize(None) - pd.Timestamp("1970-01-01").as_unit("s")
    numbers: np.ndarray = elapsed.dt.total_seconds().to_numpy(float, na_value=np.nan)
    return numbers


def from_numbers(column: str, numbers: np.ndarray) -> np.ndarray | None:
    """A spreadsheet's days, Unix time or 20241015, if the column is named as a date or time."""
    named = {*tokens(column)}
    if not named & {*DAYS, "time", "ts", "created", "at"}:
        return None
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    if named & DAYS and 30_000 <= low <= high <= 60_000:
        return np.asarray(np.round((numbers - 25_569) * DAY))
    if 19_000_101 <= low <= high <= 21_001_231:
        moments = pd.to_datetime(
            pd.Series(numbers).map("{:.0f}".format), format="%Y%m%d", errors="coerce"
        )
        return seconds(moments) if moments.count() == np.isfinite(numbers).sum() else None
    return next((numbers / per for per in (1, 1e3) if 6e8 <= low / per <= high / per <= 4e9), None)


def from_texts(texts: pd.Series) -> tuple[np.ndarray, bool] | None:
    """The seconds for distinct texts, and whether they are times of day. None if they are neither.

    Raises :class:`Unusable` where nothing shows whether the day or the month comes first.

    >>> from_texts(pd.Series(["02/01/1970", "13/01/1970"]))[0] / DAY
    array([ 1., 12.])
    """
    sample = texts.iloc[:: 1 + len(texts) // _SAMPLE].tolist()
    clock, date = (
        np.mean([bool(re.fullmatch(pattern, x)) for x in sample]) > 0.9
        for pattern in (_CLOCK, _DATE)
    )
    if not (clock or date):
        return None
    texts = "1970-01-01 " + texts if clock else texts.str.replace(_ZONE, r"\1", regex=True)
    moments = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True).dt.as_unit("us")
    if len(rest := texts[moments.isna()]):
        order = _order(rest)
        with warnings.catch_warnings(action="ignore"):  # Of the guesses that pandas has to make.
            guess = (
                None
                if order["yearfirst"]
                else guess_datetime_format(rest.iloc[0], order["dayfirst"])
            )
            fits = guess and ("%m" not in guess or guess.startswith("%d") == order["dayfirst"])
            for form in [guess, "mixed"] if fits else ["mixed"]:
                rest = texts[moments.isna()]
                found = pd.to_datetime(rest, format=form, errors="coerce", utc=True, **order)
                moments = moments.fillna(found.dt.as_unit("us"))
    return (seconds(moments), bool(clock)) if moments.notna().mean() > 0.9 else None


def _order(texts: pd.Series) -> dict[str, bool]:
    """Which part comes first in such as 01/02/2024."""
    days = texts.str.replace(r"^[A-Za-z]+,? ", "", regex=True).str.slice(0, 10).drop_duplicates()
    parts = days.str.extract(rf"^{_NUMERIC}(?![0-9])").dropna().astype(int)
    if not len(parts):
        return {"dayfirst": False, "yearfirst": False}
    first, second, third = (parts[place] for place in range(3))
    if third.max() <= 31 and first.min() > 12 and third.nunique() > first.nunique():
        return {"dayfirst": False, "yearfirst": True}
    day_first = first.max() > 12 or days.str.match(r"[0-9]+\.").all()
    if day_first == (second.max() > 12):
        raise Unusable("day and month cannot be told apart")
    return {"dayfirst": bool(day_first), "yearfirst": False}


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
