"""The ways to cut a column: into ranges, by its labels, or by a vocabulary's words.

A feature gives each row a bin, and its last bin is for missing values. A condition is some bins.
"""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from xaibook.core.text import listing
from xaibook.summaries import dates
from xaibook.summaries.fuzzy.membership import Attribute
from xaibook.summaries.slices import scan

Bins = tuple[int, ...]
_MAX_BINS, _FEW_VALUES = 250, 20


@dataclass(frozen=True, eq=False)
class Part:
    """Some rows. A row's weight is under 1 only where a fuzzy word fits it in part."""

    rows: np.ndarray
    weights: np.ndarray
    outcomes: np.ndarray

    @classmethod
    def of(cls, outcomes: np.ndarray) -> Self:
        """Every row."""
        return cls(np.arange(len(outcomes)), np.ones(len(outcomes)), outcomes)

    def where(self, degrees: np.ndarray) -> Self:
        """Those of the rows that also meet a condition, given how far each does."""
        kept = np.flatnonzero(degrees)
        weights = self.weights.take(kept)
        if degrees.dtype != bool:
            weights = np.minimum(weights, degrees.take(kept))
        return type(self)(self.rows.take(kept), weights, self.outcomes.take(kept))

    @cached_property
    def failing(self) -> np.ndarray:
        """The outcomes, weighted."""
        weighted: np.ndarray = self.weights * self.outcomes
        return weighted

    @cached_property
    def counts(self) -> tuple[float, float]:
        """The support, and the failures."""
        return float(self.weights.sum()), float(self.failing.sum())

    @property
    def rate(self) -> float:
        """The share that fails."""
        return self.counts[1] / max(self.counts[0], 1e-9)


class Aim(NamedTuple):
    """What a scan compares a slice with, and asks of it. See ``scan.py``."""

    total: float
    failures: float
    min_support: float
    scale: float


@dataclass(frozen=True, eq=False)
class Feature(ABC):
    """One way to cut a column. ``name`` is what a sentence calls the column."""

    column: str
    name: str
    codes: np.ndarray

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of bins."""

    @property
    def is_timed(self) -> bool:
        """Whether it is of dates or times of day."""
        return False

    @property
    def choices(self) -> int:
        """The number of conditions that it offers."""
        return self.size - 1

    @abstractmethod
    def worst(self, sums: np.ndarray, aim: Aim) -> tuple[float, Bins]:
        """The condition with the best score, given the feature's :meth:`sums`."""

    @abstractmethod
    def cost(self, bins: Bins) -> float:
        """The log of one over a condition's share of this feature's level."""

    @abstractmethod
    def words(self, bins: Bins) -> str:
        """A condition, to follow "name is"."""

    def meaning(self, bins: Bins) -> str:
        """What a user's word stands for."""
        return ""

    def sums(self, part: Part) -> np.ndarray:
        """Each bin's support and failures."""
        return scan.histogram(self.codes, self.size, part.rows, part.weights, part.failing)

    def degrees(self, bins: Bins, rows: np.ndarray) -> np.ndarray:
        """How far each of these rows meets a condition."""
        chosen = np.zeros(self.size, bool)
        chosen[list(bins)] = True
        return chosen.take(self.codes if len(rows) == len(self.codes) else self.codes.take(rows))

    def pieces(self, sums: np.ndarray, chosen: Bins, count: int) -> list[Bins]:
        """About ``count`` conditions to set side by side: ``chosen``'s, then the commonest."""
        common = np.argsort(-sums[:, 0], kind="stable")[: count + len(chosen)].tolist()
        others = [at for at in common if at not in chosen and sums[at, 0]]
        return [(at,) for at in (*chosen, *others[: max(count - len(chosen), 2)])]


@dataclass(frozen=True, eq=False)
class Labels(Feature):
    """A bin for each label. ``testable`` counts the bins that have enough rows.

    A condition lists up to ``most`` labels.
    """

    labels: Sequence[str]
    testable: int
    most: int = 5

    @property
    def size(self) -> int:
        return len(self.labels) + 1

    @property
    def choices(self) -> int:
        return sum(math.comb(self.testable, count + 1) for count in range(self.most))

    def worst(self, sums: np.ndarray, aim: Aim) -> tuple[float, Bins]:
        order = np.empty(min(self.most, self.testable), np.intp)
        score, count = scan.worst_labels(sums, *aim, self.testable, order)
        return score, tuple(sorted(order[:count].tolist()))

    def cost(self, bins: Bins) -> float:
        return scan.set_cost(max(self.testable, len(bins)), len(bins)) + (self.size - 1 in bins)

    def words(self, bins: Bins) -> str:
        return listing([self.labels[at] if at < self.size - 1 else "missing" for at in bins], "or")


@dataclass(frozen=True, eq=False)
class Words(Feature):
    """A bin for each word of a user's vocabulary. A row may fit several, each in part."""

    attribute: Attribute
    memberships: np.ndarray

    @property
    def size(self) -> int:
        return len(self.memberships) + 1

    def sums(self, part: Part) -> np.ndarray:
        degrees = np.minimum(self.memberships.take(part.rows, axis=1), part.weights)
        return np.vstack([np.column_stack([degrees.sum(axis=1), degrees @ part.outcomes]), [0, 0]])

    def degrees(self, bins: Bins, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self.memberships[bins[0]].take(rows))

    def worst(self, sums: np.ndarray, aim: Aim) -> tuple[float, Bins]:
        gains = [
            scan.half_g(n, k, aim.total, aim.failures) if n >= aim.min_support else 0
            for n, k in sums
        ]
        at = int(np.argmax(gains))
        return aim.scale * gains[at] - self.cost((at,)) if gains[at] else -np.inf, (at,)

    def cost(self, bins: Bins) -> float:
        return math.log(self.size - 1)

    def words(self, bins: Bins) -> str:
        return list(self.attribute.words)[bins[0]]

    def meaning(self, bins: Bins) -> str:
        word = self.words(bins)
        meaning = self.attribute.meaning(word)
        spelt_out = word == meaning or (re.search(r"\d", word) and "about" not in meaning)
        return "" if spelt_out else meaning

    def pieces(self, sums: np.ndarray, chosen: Bins, count: int) -> list[Bins]:
        return sorted(super().pieces(sums, chosen, count))


@dataclass(frozen=True, eq=False)
class Ranges(Feature):
    """Numbers, dates or times of day, in bins of about equal size that start at round values."""

    starts: np.ndarray
    roughness: np.ndarray
    """For each start, 0 if it is as round as can be, and more for each further digit."""
    lowest: np.ndarray
    highest: np.ndarray
    """The extreme values that each bin holds."""
    kind: str
    """One of "number", "whole", "date" and "clock"."""
    unit: str

    @classmethod
    def of(cls, column: str, name: str, values: np.ndarray, kind: str, unit: str = "") -> Self:
        """Cut values, of which at least one is finite, without a look at the score."""
        ordered = np.sort(values)
        ordered = ordered[: np.searchsorted(ordered, np.nan)]
        marks = _marks(ordered[np.isfinite(ordered)])
        starts, roughness = _roundest(marks[:-1], marks[1:], kind)
        firsts, kept = np.unique(np.searchsorted(ordered, starts), return_index=True)
        starts, roughness = starts[kept], roughness[kept]
        codes = scan.bin_of(np.require(values, float, ["C", "W"]), starts)
        extremes = ordered[np.r_[0, firsts]], ordered[np.r_[firsts - 1, -1]]
        return cls(
            column, name, codes, np.r_[-np.inf, starts], np.r_[0, roughness], *extremes, kind, unit
        )

    @property
    def size(self) -> int:
        return len(self.starts) + 1

    @property
    def choices(self) -> int:
        return (self.size - 1) * (self.size - 2) + 2

    @property
    def is_timed(self) -> bool:
        return self.kind in ("date", "clock")

    def worst(self, sums: np.ndarray, aim: Aim) -> tuple[float, Bins]:
        score, start, stop, outside = scan.worst_run(sums, *aim)
        bins = (*range(start), *range(stop, self.size - 1)) if outside else (*range(start, stop),)
        return score, bins or (self.size - 1,)

    def cost(self, bins: Bins) -> float:
        runs = self.runs(bins) or [(0, 0)]
        start, stop = runs[0] if len(runs) == 1 else (runs[0][1], runs[-1][0])
        return scan.run_cost(self.size - 1, start, stop, len(runs) > 1)

    def runs(self, bins: Bins) -> list[tuple[int, int]]:
        """The start and stop of each unbroken run of bins."""
        known = set(bins) - {self.size - 1}
        starts = sorted(at for at in known if at - 1 not in known)
        return list(zip(starts, sorted(at + 1 for at in known if at + 1 not in known), strict=True))

    def words(self, bins: Bins) -> str:
        return " or ".join(self._run_words(*run) for run in self.runs(bins)) or "missing"

    def _run_words(self, start: int, stop: int) -> str:
        if stop - start == self.size - 1:
            return "not missing"
        low, high, timed = self.lowest[start], self.highest[stop - 1], self.is_timed
        if low == high:
            return self._text(low)
        few = self.size <= _FEW_VALUES + 1 and (self.lowest == self.highest).all()
        low = low if few else self.starts[start]
        if stop == self.size - 1:
            return f"{self._text(low)} or {'later' if timed else 'more'}"
        if few and not start:
            return f"{self._text(high)} or {'earlier' if timed else 'less'}"
        if not start:
            return f"{'before' if timed else 'under'} {self._text(self.starts[stop])}"
        if self.kind == "date" and not (low % dates.DAY or self.starts[stop] % dates.DAY):
            days = dict.fromkeys([low, self.starts[stop] - dates.DAY])
            return " to ".join(map(self._text, days))
        # Ages from 30 to under 40 are "30 to 39". Prices from 300 to under 400 are "300 to 400".
        exact = few or (self.kind == "whole" and high + 1 == self.starts[stop] < low + 401)
        return f"{self._text(low, False)} to {self._text(high if exact else self.starts[stop])}"

    def _text(self, value: float, with_unit: bool = True) -> str:
        if self.is_timed:
            return dates.date_text(value) if self.kind == "date" else dates.clock_text(value)
        if self.kind == "number" and value != float(f"{value:.12g}"):  # A sensor's endless digits.
            value = float(f"{value:.6g}")
        number = f"{value + 0.0:{',' if abs(value) >= 10_000 else ''}.15g}"
        return number + (self.unit if self.unit in ("", "°", "%") else f" {self.unit}") * with_unit

    def pieces(self, sums: np.ndarray, chosen: Bins, count: int) -> list[Bins]:
        """In order: ``chosen``'s runs, and the rest in ranges of about equal size."""
        shares = np.r_[0, sums[:-1, 0].cumsum()] / max(sums[:-1, 0].sum(), 1)
        cuts = {0, self.size - 1}.union(*self.runs(chosen))
        for share in np.arange(1, count) / count:
            near = np.flatnonzero(np.abs(shares[:-1] - share) < 0.35 / count).tolist()
            free = [at for at in near if at not in chosen]
            free = [at for at in free if np.abs(shares[[*cuts]] - shares[at]).min() > 0.4 / count]
            cuts.update(sorted(free, key=lambda at: self.roughness[at])[:1])
        limits = [*sorted(cuts), self.size]
        pieces = (tuple(range(a, b)) for a, b in pairwise(limits))
        return [piece for piece in pieces if sums[list(piece), 0].any()]


def _marks(ordered: np.ndarray) -> np.ndarray:
    """Values between which the bins are to start: all of them if they are few, else quantiles."""
    count, bins = len(ordered), np.clip(len(ordered) // 25, 20, _MAX_BINS)
    changes = np.flatnonzero(ordered[1:] != ordered[:-1])
    if len(changes) < min(2 * bins, _MAX_BINS):
        return np.asarray(ordered[np.r_[changes, -1]])
    tail = (count / bins * 0.6 ** np.arange(1, 30)).astype(int)
    tail = tail[tail >= 5]
    places = np.r_[np.linspace(0, count - 1, bins + 1).astype(int), tail, count - 1 - tail]
    marks = np.unique(ordered[places])
    # A value that many rows have, such as 0, gets a bin to itself.
    first, after = (np.searchsorted(ordered, marks, side) for side in ("left", "right"))
    common = after - first > count / 20
    return np.union1d(marks, ordered[np.r_[first[common] - 1, after[common]].clip(0, count - 1)])


def _roundest(low: np.ndarray, high: np.ndarray, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """The roundest value above each ``low`` and not above its ``high``, and its roughness."""
    if kind in ("date", "clock"):
        floors = np.array([*dates.round_moments(high), np.floor(high), high])
    else:
        first = int(np.log10(np.abs(np.r_[low, high, 1e-200]).max())) + 1
        powers = np.arange(first, first - 18, -1).repeat(2)[:, None] + np.tile([0, -1], 18)[:, None]
        digits = np.tile([1, 5], 18)[:, None]
        whole = np.floor(high / (digits * 10.0**powers) + 1e-9) * digits
        # To divide by 10 is exact where to multiply by 0.1 is not.
        exact = np.where(powers < 0, whole / 10.0 ** np.abs(powers), whole * 10.0**powers)
        floors = np.vstack([exact, high])
    roughness = ((low < floors) & (floors <= high)).argmax(axis=0)
    return floors[roughness, np.arange(len(high))], roughness
