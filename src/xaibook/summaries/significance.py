"""Could chance alone have put this many failures in a cell?"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr, rel_entr, stdtr


def z_score(failures: np.ndarray, support: np.ndarray, overall: float, rows: int) -> np.ndarray:
    """How far a cell's failures exceed its share, on the scale of a z-score.

    It is the signed root of the likelihood ratio (the G test) for the rows inside against those
    outside, taken as independent. Half a failure is held back, because counts are discrete.
    """
    inside, total = np.maximum(failures - 0.5, overall * support), overall * rows
    outside, rest = (total - inside).clip(0), (rows - support).clip(0)
    gain = (
        rel_entr(inside, overall * support)
        + rel_entr((support - inside).clip(0), (1 - overall) * support)
        + rel_entr(outside, overall * rest)
        + rel_entr((rest - outside).clip(0), (1 - overall) * rest)
    )
    scores: np.ndarray = np.sqrt(2 * np.where(rest > 0.5, gain, 0).clip(0))
    return scores


def _components(values: np.ndarray, groups: np.ndarray | None) -> tuple[float, float]:
    """The variance within groups, and that between them, by one-way analysis of variance."""
    if groups is None or groups.max() + 1 == len(groups):
        return float(values.var(ddof=1)), 0.0
    sizes = np.bincount(groups)
    means = np.bincount(groups, values) / sizes
    within = np.square(values - means[groups]).sum() / (len(values) - len(sizes))
    between = sizes @ np.square(means - values.mean()) / (len(sizes) - 1)
    typical = (len(values) - sizes @ sizes / len(values)) / (len(sizes) - 1)
    return within, max(between - within, 0) / typical


@dataclass(frozen=True)
class ResidualTest:
    """The failures that some cells, those *given*, leave unexplained by least squares."""

    residual: np.ndarray
    weights: np.ndarray
    groups: np.ndarray | None
    basis: np.ndarray
    """The given cells' memberships and a constant, made orthonormal under the weights."""

    @classmethod
    def of(cls, failing: np.ndarray, groups: np.ndarray | None) -> "ResidualTest":
        """With nothing given. The more alike a group's rows are, the less each of them weighs."""
        failing, weights = failing.astype(float), np.ones(len(failing))
        if groups is not None:
            within, between = _components(failing, groups)
            weights /= 1 + (np.bincount(groups)[groups] - 1) * between / (within + between)
        return cls(failing, weights, groups, np.empty((0, len(failing)))).given(weights**0)

    def _new_part(self, degrees: np.ndarray) -> np.ndarray:
        part: np.ndarray = degrees - (self.basis @ (self.weights * degrees)) @ self.basis
        return part

    def given(self, degrees: np.ndarray) -> "ResidualTest":
        """The evidence that is left once this cell is known too."""
        part = self._new_part(degrees)
        if (length := np.sqrt(self.weights @ np.square(part))) < 1e-4:
            return self
        part /= length
        residual = self.residual - part * (part @ (self.weights * self.residual))
        return replace(self, residual=residual, basis=np.vstack([self.basis, part]))

    def excess(self, degrees: np.ndarray) -> float:
        """The cell's weighted failures, less those that were to be expected."""
        return float(degrees @ (self.weights * self.residual))

    @cached_property
    def _variances(self) -> tuple[float, float]:
        return _components(self.residual, self.groups)

    def p_value(self, degrees: np.ndarray) -> float:
        """A one-sided p-value for the cell's :meth:`excess`.

        It is the larger of two. One takes its variance from the whole table, and errs when
        failures are rare. The other takes it from how much the groups disagree about this very
        cell, and errs when failures are the rule. Without groups, each row is its own.
        """
        loads = self.weights * self._new_part(degrees)
        shares, pooled = loads * self.residual, self._variances[0] * (loads @ loads)
        if self.groups is not None:
            shares = np.bincount(self.groups, shares)
            pooled += self._variances[1] * np.square(np.bincount(self.groups, loads)).sum()
        excess, freedom = shares.sum(), len(shares) - len(self.basis) - 1
        if excess <= 1e-4 or freedom < 1:
            return 1.0
        own = shares.var() * len(shares) ** 2 / freedom
        z, t = excess / np.sqrt(np.maximum([pooled, own], 1e-300))
        return float(max(ndtr(-z), stdtr(freedom, -t)))
