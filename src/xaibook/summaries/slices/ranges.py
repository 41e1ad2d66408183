"""Cutting numbers, dates and times of day into ranges whose limits are round."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from xaibook.summaries.slices import scan
from xaibook.summaries.slices.features import Aim, Bins, Feature
from xaibook.summaries.table import dates
from xaibook.summaries.table.variables import Numbers

_MOST_BINS = 250
_FEWEST_BINS = 20
_ROWS_IN_A_BIN = 25
_FEW_VALUES = 20
"""With no more than these, a range is said by the values that it holds, not by its limits."""
_FEWEST_IN_A_TAIL = 5
_LONGEST_COUNTED = 400
"""Ages from 30 to under 40 are "30 to 39". Prices from 1000 to under 2000 are "1000 to 2000"."""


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
    def of(cls, numbers: Numbers) -> Self:
        """Cut values, of which at least one is finite, without a look at the score."""
        ordered = numbers.ordered
        marks = _marks(ordered[np.isfinite(ordered)])
        starts, roughness = _roundest(marks[:-1], marks[1:], numbers.kind)
        firsts, kept = np.unique(np.searchsorted(ordered, starts), return_index=True)
        return cls(
            column=numbers.column,
            name=numbers.name,
            codes=scan.bin_of(np.require(numbers.values, float, ["C", "W"]), starts[kept]),
            starts=np.r_[-np.inf, starts[kept]],
            roughness=np.r_[0, roughness[kept]],
            lowest=ordered[np.r_[0, firsts]],
            highest=ordered[np.r_[firsts - 1, -1]],
            kind=numbers.kind,
            unit=numbers.unit,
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
        missing = self.size - 1
        if outside:
            return score, (*range(start), *range(stop, missing))
        return score, tuple(range(start, stop)) or (missing,)

    def cost(self, bins: Bins) -> float:
        runs = self.runs(bins) or [(0, 0)]
        if len(runs) == 1:
            return scan.run_cost(self.size - 1, *runs[0], False)
        return scan.run_cost(self.size - 1, runs[0][1], runs[-1][0], True)

    def runs(self, bins: Bins) -> list[tuple[int, int]]:
        """The start and stop of each unbroken run of bins."""
        known = set(bins) - {self.size - 1}
        starts = sorted(at for at in known if at - 1 not in known)
        stops = sorted(at + 1 for at in known if at + 1 not in known)
        return list(zip(starts, stops, strict=True))

    def words(self, bins: Bins) -> str:
        return " or ".join(self._run_words(*run) for run in self.runs(bins)) or "missing"

    def _run_words(self, start: int, stop: int) -> str:
        if stop - start == self.size - 1:
            return "not missing"
        low, high = self.lowest[start], self.highest[stop - 1]
        if low == high:
            return self._text(low)
        has_few_values = self.size <= _FEW_VALUES + 1 and (self.lowest == self.highest).all()
        if not has_few_values:
            low = self.starts[start]
        if stop == self.size - 1:
            return f"{self._text(low)} or {'later' if self.is_timed else 'more'}"
        limit = self.starts[stop]
        if start == 0 and has_few_values:
            return f"{self._text(high)} or {'earlier' if self.is_timed else 'less'}"
        if start == 0:
            return f"{'before' if self.is_timed else 'under'} {self._text(limit)}"
        if self.kind == "date" and low % dates.DAY == 0 and limit % dates.DAY == 0:
            days = dict.fromkeys([low, limit - dates.DAY])
            return " to ".join(map(self._text, days))
        is_counted = self.kind == "whole" and high + 1 == limit <= low + _LONGEST_COUNTED
        end = high if has_few_values or is_counted else limit
        return f"{self._text(low, with_unit=False)} to {self._text(end)}"

    def _text(self, value: float, with_unit: bool = True) -> str:
        if self.kind == "date":
            return dates.date_text(value)
        if self.kind == "clock":
            return dates.clock_text(value)
        if self.kind == "number" and value != float(f"{value:.12g}"):  # A sensor's endless digits.
            value = float(f"{value:.6g}")
        number = f"{value:z,.15g}" if abs(value) >= 10_000 else f"{value:z.15g}"
        if not (with_unit and self.unit):
            return number
        return number + self.unit if self.unit in ("°", "%") else f"{number} {self.unit}"

    def pieces(self, sums: np.ndarray, chosen: Bins, count: int) -> list[Bins]:
        """In order: ``chosen``'s runs, and the rest in ranges of about equal size."""
        below = np.r_[0, sums[:-1, 0].cumsum()] / max(sums[:-1, 0].sum(), 1)
        cuts = {0, self.size - 1}.union(*self.runs(chosen))
        step = 1 / count
        for share in np.arange(1, count) * step:
            near = np.flatnonzero(np.abs(below[:-1] - share) < 0.35 * step).tolist()
            taken = below[list(cuts)]
            free = [at for at in near if np.abs(taken - below[at]).min() > 0.4 * step]
            free = [at for at in free if at not in chosen]
            if free:
                cuts.add(min(free, key=lambda at: self.roughness[at]))
        limits = [*sorted(cuts), self.size]
        pieces = (tuple(range(start, stop)) for start, stop in pairwise(limits))
        return [piece for piece in pieces if sums[list(piece), 0].any()]


def _marks(ordered: np.ndarray) -> np.ndarray:
    """Values between which the bins are to start: all of them if they are few, else quantiles."""
    count = len(ordered)
    bins = np.clip(count // _ROWS_IN_A_BIN, _FEWEST_BINS, _MOST_BINS)
    changes = np.flatnonzero(ordered[1:] != ordered[:-1])
    if len(changes) < min(2 * bins, _MOST_BINS):
        return np.asarray(ordered[np.r_[changes, -1]])
    tail = (count / bins * 0.6 ** np.arange(1, 30)).astype(int)  # Ever smaller bins at each end.
    tail = tail[tail >= _FEWEST_IN_A_TAIL]
    places = np.r_[np.linspace(0, count - 1, bins + 1).astype(int), tail, count - 1 - tail]
    marks = np.unique(ordered[places])
    # A value that many rows have, such as 0, gets a bin to itself.
    first = np.searchsorted(ordered, marks, "left")
    after = np.searchsorted(ordered, marks, "right")
    common = after - first > count / 20
    return np.union1d(marks, ordered[np.r_[first[common] - 1, after[common]].clip(0, count - 1)])


def _roundest(low: np.ndarray, high: np.ndarray, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """The roundest value above each ``low`` and not above its ``high``, and its roughness."""
    if kind in ("date", "clock"):
        floors = np.array([*dates.round_moments(high), np.floor(high), high])
    else:
        # The steps to round down to: 1000, 500, 100, 50 and so on.
        first = int(np.log10(np.abs(np.r_[low, high, 1e-200]).max())) + 1
        powers = np.arange(first, first - 18, -1).repeat(2)[:, None] + np.tile([0, -1], 18)[:, None]
        digits = np.tile([1, 5], 18)[:, None]
        whole = np.floor(high / (digits * 10.0**powers) + 1e-9) * digits
        # To divide by 10 is exact where to multiply by 0.1 is not.
        exact = np.where(powers < 0, whole / 10.0 ** np.abs(powers), whole * 10.0**powers)
        floors = np.vstack([exact, high])
    roughness = ((low < floors) & (floors <= high)).argmax(axis=0)
    return floors[roughness, np.arange(len(high))], roughness
