"""The one reader of a describing column. Its values alone decide what it holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.table import Column
from xaibook.summaries.table import dates
from xaibook.summaries.table.names import name_and_unit

FEW_LABELS = 12
"""So few labels are never ids or free text."""
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
"""The letters of Chinese and Japanese, which have no spaces between their words."""
_FILE = r"(?i).+\.(jpe?g|png|tiff?|bmp|webp|dcm|mp4|mov|avi|wav|flac|txt|pdf|json)"
_LIST = r"\[.*\]|\{[^:]*\}|set\(\)"
_SAMPLE = 200
_MANY_CODES = 5
"""A word among numbers is a slip. This many different ones make the column one of codes."""


class Unusable(Exception):
    """A column that gives no conditions. The message is the reason."""


@dataclass(frozen=True, eq=False)
class Numbers:
    """Floats, with NaN where they are missing. Dates and times of day are in seconds."""

    column: str
    name: str
    """What a sentence calls it."""
    values: np.ndarray
    kind: Literal["number", "whole", "date", "clock"]
    unit: str = ""
    stand_ins: tuple[float, ...] = ()
    """Numbers such as −999, which were taken to mean missing."""
    is_measured: bool = False
    """Whether we measured it ourselves, so that its whole numbers are surely no codes."""

    @property
    def note(self) -> str:
        """What a reader should know of how it was read."""
        return stand_in_note(self.column, self.stand_ins) if self.stand_ins else ""

    @cached_property
    def missing(self) -> np.ndarray:
        """Which rows have no value."""
        return np.asarray(np.isnan(self.values))

    @cached_property
    def ordered(self) -> np.ndarray:
        """The known values, sorted."""
        ordered = np.sort(self.values)
        return ordered[: np.searchsorted(ordered, np.nan)]

    @cached_property
    def distinct(self) -> int:
        """How many different values it has."""
        return int(np.count_nonzero(self.ordered[1:] != self.ordered[:-1])) + 1

    @property
    def is_numbering(self) -> bool:
        """Whether it counts the rows: whole numbers, each once, with hardly a gap."""
        count = len(self.ordered)
        is_dense = self.ordered[-1] - self.ordered[0] < 1.1 * count
        is_unique = self.distinct == count > 20
        return bool(self.kind == "whole" and is_unique and is_dense and not self.is_measured)

    def as_categories(self) -> "Categories":
        """With a label for each value."""
        codes, distinct = pd.factorize(self.values, sort=True)
        return Categories(self.column, self.name, codes, [f"{value:.15g}" for value in distinct])


@dataclass(frozen=True, eq=False)
class Categories:
    """A code for each row: its place in ``labels``, or −1 where it is missing."""

    column: str
    name: str
    codes: np.ndarray
    labels: Sequence[str]
    kind: Literal["label", "id", "text", "set"] = "label"
    note: str = ""

    @property
    def missing(self) -> np.ndarray:
        """Which rows have no value."""
        return self.codes < 0

    @property
    def distinct(self) -> int:
        """How many different values it has."""
        return len(self.labels)

    @cached_property
    def counts(self) -> np.ndarray:
        """The rows of each label."""
        return np.bincount(self.codes + 1, minlength=len(self.labels) + 1)[1:]


Variable = Numbers | Categories


def read_variable(column: Column, lenient: bool = False) -> Variable:
    """Raises :class:`Unusable` if it is empty or constant."""
    data = column.data
    if isinstance(data, pd.Series) and data.dtype.kind == "M":
        name, _ = name_and_unit(column.name)
        variable: Variable = Numbers(column.name, name, dates.seconds(data), "date")
    else:
        values = read_values(column, lenient)
        if not values.count():
            raise Unusable("empty")
        read = _read_numbers if values.dtype == float else _read_texts
        variable = read(column.name, values)
    if variable.missing.all():
        raise Unusable("empty")
    if variable.distinct == 1 and not variable.missing.any():
        raise Unusable("constant")
    return variable


def read_values(column: Column, lenient: bool = False) -> pd.Series:
    """Floats or labels. A stray word among numbers is refused, unless ``lenient``."""
    try:
        return column.values()
    except InputError:
        labels = column.labels()
        words = labels.drop_duplicates().str.contains("[A-Za-z]").sum()
        if lenient or words >= _MANY_CODES:
            return labels
        raise


def _read_numbers(column: str, series: pd.Series) -> Numbers:
    name, unit = name_and_unit(column)
    values = series.to_numpy()
    is_whole = _are_whole(values[:_SAMPLE]) and _are_whole(values)
    moments = dates.from_digits(values) if is_whole else None
    if moments is not None:
        return Numbers(column, name, moments, "date")
    stand_ins = _stand_ins(values, is_whole)
    if stand_ins:
        values = np.where(np.isin(values, stand_ins), np.nan, values)
    return Numbers(column, name, values, "whole" if is_whole else "number", unit, stand_ins)


def _are_whole(values: np.ndarray) -> bool:
    finite = values[np.isfinite(values)]
    return bool((finite == finite.round()).all())


def _stand_ins(values: np.ndarray, is_whole: bool) -> tuple[float, ...]:
    """A −1 or a −999, over and over where nothing else is negative, stands for "unknown"."""
    usual = (-99, -999, -9999) if is_whole else (-1, -99, -999, -9999)
    negative = values[values < 0]
    if len(negative) < 2 or negative[0] not in usual or (negative != negative[0]).any():
        return ()
    return (float(negative[0]),) if len(np.unique(values)) > FEW_LABELS else ()


def stand_in_note(column: str, numbers: Sequence[float]) -> str:
    """Say that some numbers were not taken at their face value."""
    return f"In {column}, {' and '.join(f'{x:g}' for x in numbers)} is taken to mean missing."


def _read_texts(column: str, series: pd.Series) -> Variable:
    name, unit = name_and_unit(column)
    codes, texts = pd.factorize(series)
    note = ""
    try:
        moments = dates.from_texts(pd.Series(texts))
    except dates.AmbiguousDates as reason:
        moments = None
        note = f"In {column}, {reason}, so each date is only a label. Write such as 2024-10-15."
    if moments:
        seconds, is_clock = moments
        values = np.append(seconds, np.nan)[codes]
        return Numbers(column, name, values, "clock" if is_clock else "date")
    order = texts.str.lower().argsort(kind="stable")
    labels = texts[order].tolist()
    codes = np.append(order.argsort(), -1)[codes]
    kind = _kind_of_texts(labels, np.bincount(codes[codes >= 0]))
    return Categories(column, column if unit else name, codes, labels, kind, note)


def _kind_of_texts(texts: list[str], counts: np.ndarray) -> Literal["label", "id", "text", "set"]:
    sample = texts[:: 1 + len(texts) // _SAMPLE]
    if are_lists(sample):
        return "set"
    if len(texts) > FEW_LABELS:
        if np.mean([bool(re.fullmatch(_FILE, text)) for text in sample]) > 0.9:
            return "id"
        words = np.mean([len(re.findall(rf"[{UNSPACED}]{{2}}|\S+", text)) for text in sample])
        are_mostly_rare = counts[counts < 20].sum() > counts.sum() / 2
        if words >= 3.5 and are_mostly_rare:
            return "text"
    return "id" if counts.max() == 1 and len(texts) > 2 else "label"


def are_lists(texts: Sequence[str]) -> bool:
    """Whether each is written as a list or a set, and some hold more than one item."""
    are_bracketed = all(re.fullmatch(_LIST, text) for text in texts)
    return are_bracketed and any(len(list_items(text)) != 1 for text in texts)


def list_items(text: str) -> list[str]:
    """The items of a list as JSON, Python or numpy writes it, or with a separator between them.

    >>> list_items("['sea lion', 'dog']"), list_items("[1 2]"), list_items("sea lion; dog")
    (['sea lion', 'dog'], ['1', '2'], ['sea lion', 'dog'])
    """
    if not re.fullmatch(_LIST, text):
        return [item.strip() for item in re.split("[,;|]", text) if item.strip()]
    inside = text.removeprefix("set")[1:-1]
    quoted = re.findall(r"'([^']*)'|\"([^\"]*)\"", inside)
    if quoted:
        return [single or double for single, double in quoted]
    items = inside.split(",") if "," in inside else inside.split()
    return [item.strip() for item in items]
