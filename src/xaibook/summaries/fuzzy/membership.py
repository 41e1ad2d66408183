"""Words for a column's values, each with the degree to which it fits a value."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from xaibook.core.formatting import round_to_spread
from xaibook.core.jit import njit

Corners = tuple[float, float, float, float]


def trapezoid(values: ArrayLike, corners: Corners, period: float | None = None) -> np.ndarray:
    """Membership that rises from a to b, is 1 until c, and falls until d. NaN gives 0.

    With a ``period``, values lie on a circle, so (−45, −10, 10, 45) also fits 355 degrees.
    """
    a, b, c, d = corners
    x = _wrapped(np.asarray(values, float), a, period)
    rising = (x - a) / (b - a) if a < b else x >= a
    falling = (d - x) / (d - c) if c < d else x <= d
    degrees: np.ndarray = np.fmax(np.minimum(rising, falling), 0.0).clip(max=1)
    return degrees


def _wrapped(x: np.ndarray, start: float, period: float | None) -> np.ndarray:
    """Values on a circle, moved into the one turn that begins at ``start``."""
    if not period:
        return x
    finite = np.where(np.isfinite(x), x, np.nan)
    return start + (finite - start) % period


@njit(cache=True, error_model="numpy")
def _fill(degrees: np.ndarray, x: np.ndarray, corners: np.ndarray) -> None:
    """:func:`trapezoid`, in one pass over a long column."""
    a, b, c, d = corners
    for row in range(len(x)):
        rising = (x[row] - a) / (b - a) if a < b else np.float64(x[row] >= a)
        falling = (d - x[row]) / (d - c) if c < d else np.float64(x[row] <= d)
        degrees[row] = min(rising, falling, 1.0) if (rising > 0) & (falling > 0) else 0.0


@dataclass(frozen=True)
class Numeric:
    """Words for numbers, as trapezoids. ``missing`` lists numbers that mean "unknown"."""

    name: str
    words: Mapping[str, Corners]
    unit: str = ""
    period: float | None = None
    missing: tuple[float, ...] = ()

    def known(self, values: ArrayLike) -> np.ndarray:
        """The values, with NaN for each one that is missing."""
        numbers = np.asarray(values, float)
        if not self.missing:
            return numbers
        return np.where(np.isin(numbers, self.missing), np.nan, numbers)

    def memberships(self, values: ArrayLike) -> np.ndarray:
        """A row for each word and a column for each value."""
        x = self.known(values)
        degrees = np.empty((len(self.words), len(x)), np.float32)
        for of_word, corners in zip(degrees, self.words.values(), strict=True):
            _fill(of_word, _wrapped(x, corners[0], self.period), np.array(corners, float))
        return degrees

    def meaning(self, word: str) -> str:
        """Where the word fits at least by half, such as "under about 40 m"."""
        a, b, c, d = self.words[word]
        if a == d or (np.isinf(a) and np.isinf(d)):
            return ""
        start, end = (a + b) / 2, (c + d) / 2
        if self.period:
            start, end = start % self.period, end % self.period
        unit = self.unit if self.unit in ("", "°", "%") else f" {self.unit}"
        low, high = _figure(start, b - a), _figure(end, d - c)
        if np.isinf(start):
            return f"{high}{unit} or less" if c == d else f"under about {high}{unit}"
        if np.isinf(end):
            return f"{low}{unit} or more" if a == b else f"over about {low}{unit}"
        is_crisp = a == b and c == d
        return f"{low} to {high}{unit}" if is_crisp else f"about {low} to {high}{unit}"


def _figure(value: float, blur: float) -> str:
    """A number, to no more digits than a boundary that is ``blur`` wide deserves."""
    if 0 < blur < np.inf:
        value = round_to_spread(value, blur / 4)
    return f"{value + 0.0:,.10g}"


@dataclass(frozen=True)
class Categorical:
    """Words for labels. Each word lists the labels that it stands for."""

    name: str
    words: Mapping[str, tuple[str, ...]]

    def memberships(self, labels: Iterable[object]) -> np.ndarray:
        """A row for each word. A label that is not listed as spelt matches in any letter case.

        Whatever is not a text is missing, and fits no word.
        """
        places: dict[str | None, int] = {}
        texts = (label if isinstance(label, str) else None for label in np.asarray(labels, object))
        codes = np.fromiter((places.setdefault(text, len(places)) for text in texts), int)
        listed = {label for members in self.words.values() for label in members}
        fits = np.zeros((len(self.words), len(places)), np.float32)
        for of_word, members in zip(fits, self.words.values(), strict=True):
            in_any_case = {label.casefold() for label in members}
            for label, place in places.items():
                if label in listed:
                    of_word[place] = label in members
                elif label is not None:
                    of_word[place] = label.casefold() in in_any_case
        return fits[:, codes]

    def meaning(self, word: str) -> str:
        """The labels that a word gathers, if it is more than a label itself."""
        return " or ".join(self.words[word]) if len(self.words[word]) > 1 else ""


Attribute = Numeric | Categorical
