"""The ways to cut a column: by its labels, by a vocabulary's words, or by what a text holds.

A feature has bins, the last of which is for missing values. A condition is some of its bins.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from xaibook.core.text import listing
from xaibook.summaries.slices import scan
from xaibook.summaries.table.texts import Tokens

Bins = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Part:
    """Some rows. A row's weight is under 1 only where a fuzzy word fits it in part."""

    rows: np.ndarray
    weights: np.ndarray
    outcomes: np.ndarray

    @classmethod
    def of(cls, outcomes: np.ndarray) -> Self:
        """Every row whose outcome is not NaN."""
        rows = np.flatnonzero(~np.isnan(outcomes))
        known = outcomes if len(rows) == len(outcomes) else outcomes.take(rows)
        return cls(rows, np.ones(len(rows)), known)

    def with_outcomes(self, outcomes: np.ndarray) -> Self:
        """The same rows, with their values of an array that has one for each row of the table."""
        return type(self)(self.rows, self.weights, outcomes.take(self.rows))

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
    def subject(self) -> str:
        """What goes before :meth:`words` in a sentence."""
        return f"{self.name} is"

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
        """A condition, to follow :attr:`subject`."""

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
        cost = scan.set_cost(max(self.testable, len(bins)), len(bins))
        return cost + scan.MISSING_COST if self.size - 1 in bins else cost

    def words(self, bins: Bins) -> str:
        return listing([self.labels[at] if at < self.size - 1 else "missing" for at in bins], "or")


class Overlapping(Feature):
    """A row may be in several bins, so a condition is just one of them."""

    def worst(self, sums: np.ndarray, aim: Aim) -> tuple[float, Bins]:
        gain, at = scan.worst_bin(sums, aim.total, aim.failures, aim.min_support)
        if not gain:
            return -np.inf, (at,)
        return aim.scale * gain - self.cost((at,)), (at,)

    def cost(self, bins: Bins) -> float:
        return math.log(self.size - 1)


@dataclass(frozen=True, eq=False)
class Words(Overlapping):
    """A bin for each word of a user's vocabulary. A row may fit several, each in part.

    ``codes`` has the word that fits best.
    """

    meanings: Mapping[str, str]
    """What each word stands for, or nothing if it says so itself."""
    memberships: np.ndarray

    @property
    def size(self) -> int:
        return len(self.memberships) + 1

    def sums(self, part: Part) -> np.ndarray:
        degrees = np.minimum(self.memberships.take(part.rows, axis=1), part.weights)
        return np.vstack([np.column_stack([degrees.sum(axis=1), degrees @ part.outcomes]), [0, 0]])

    def degrees(self, bins: Bins, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self.memberships[bins[0]].take(rows))

    def words(self, bins: Bins) -> str:
        return list(self.meanings)[bins[0]]

    def meaning(self, bins: Bins) -> str:
        return self.meanings[self.words(bins)]

    def pieces(self, sums: np.ndarray, chosen: Bins, count: int) -> list[Bins]:
        return sorted(super().pieces(sums, chosen, count))


@dataclass(frozen=True, eq=False)
class Contents(Overlapping):
    """A bin for the rows that have each token, and then one for those that lack each.

    ``codes`` has each row's text.
    """

    tokens: Tokens

    @property
    def size(self) -> int:
        return 2 * len(self.tokens.labels) + 1

    @property
    def subject(self) -> str:
        return self.name

    def sums(self, part: Part) -> np.ndarray:
        texts = self.tokens.holds.shape[1]
        of_texts = scan.histogram(self.codes, texts, part.rows, part.weights, part.failing)
        having = self.tokens.holds @ of_texts
        return np.vstack([having, np.subtract(part.counts, having), [0, 0]])

    def degrees(self, bins: Bins, rows: np.ndarray) -> np.ndarray:
        lacks, token = divmod(bins[0], len(self.tokens.labels))
        holds = self.tokens.holds
        fits = np.full(holds.shape[1], bool(lacks))
        fits[holds.indices[holds.indptr[token] : holds.indptr[token + 1]]] = not lacks
        return fits.take(self.codes.take(rows))

    def words(self, bins: Bins) -> str:
        lacks, token = divmod(bins[0], len(self.tokens.labels))
        return f"{'lacks' if lacks else 'has'} {self.tokens.labels[token]}"

    def pieces(self, sums: np.ndarray, chosen: Bins, count: int) -> list[Bins]:
        tokens = len(self.tokens.labels)
        return [(chosen[0] % tokens,), (chosen[0] % tokens + tokens,)] if chosen else []
