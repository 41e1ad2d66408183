"""From all the cells to the few findings: enough support, beyond chance, and each one new."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr

from xaibook.summaries.intake import Rows
from xaibook.summaries.lattice import all_cells, key, parents
from xaibook.summaries.sigma_count import sigma_counts
from xaibook.summaries.significance import ResidualTest, z_score

Cell = tuple[int, ...]
_MAX_EXAMINED_TIMES_ROWS = 2 * 10**8
_MAX_EXAMINED = 5_000
_STILL_NEW = 0.8
"""A cell that keeps this share of its excess, given the findings above it, owes them little."""
_SAME = 0.97
"""Two cells pick out the same rows if they share more than this part of them."""
_DECISIVE = 0.7
"""A correlation with failure so high that the column may have been computed from the score."""


@dataclass
class Candidate:
    """A cell that became a finding, with the significant cells that were folded into it."""

    index: int
    p_value: float
    degrees: np.ndarray
    decisive: bool
    """Such a finding is not let explain the others away, since it may be no cause at all."""
    folded: list[int] = field(default_factory=list)
    twins: list[int] = field(default_factory=list)
    """Those of them that pick out the same rows through other columns."""


class Search:
    """Measures every cell on creation. :meth:`run` then picks the findings."""

    def __init__(self, rows: Rows, failing: np.ndarray, depth: int, min_support: float) -> None:
        self.rows, self.failing = rows, failing
        self.cells = all_cells(rows.sizes, depth)
        self.lengths = (self.cells >= 0).sum(axis=1)
        # The product, since min(μP, μR) would raise the rate of every fuzzy cell above the whole's.
        self.support, [failures] = sigma_counts(
            rows.memberships, failing[None], rows.sizes, depth, product=True
        )
        self.rates = failures / np.maximum(self.support, 1e-9)
        self.z_score = z_score(failures, self.support, self.rates[0], len(failing))
        self.tested = (self.support >= min_support) & (self.lengths > 0)
        # Bonferroni's correction, with an equal share of the level for each length of statement,
        # so that the many long ones do not drown the few short ones.
        counts = np.bincount(self.lengths, self.tested)
        self.penalty = counts[self.lengths] * np.count_nonzero(counts)
        self.unexamined = self.unlisted = 0

    def _screened(self, level: float) -> np.ndarray:
        """The cells that are significant if rows are independent, the most surprising first."""
        chosen = np.flatnonzero(self.tested & (ndtr(-self.z_score) * self.penalty <= level))
        # Of cells that tie, prefer the shorter, and then the one whose columns have fewer words.
        sizes = np.append(np.repeat(self.rows.sizes, self.rows.sizes), 0)
        wordiness = sizes[self.cells[chosen]].sum(axis=1)
        order = np.lexsort((wordiness, self.lengths[chosen], -self.z_score[chosen].round(4)))
        limit = min(_MAX_EXAMINED, _MAX_EXAMINED_TIMES_ROWS // len(self.failing))
        self.unexamined = max(len(chosen) - limit, 0)
        return chosen[order][:limit]

    def _significant(self, test: ResidualTest, level: float) -> Iterator[tuple[int, float]]:
        for index in self._screened(level):
            p_value = ndtr(-self.z_score[index])
            if self.rows.groups is not None:
                p_value = max(p_value, test.p_value(self.rows.degrees(self.cells[index])))
            if p_value * self.penalty[index] <= level:
                yield int(index), float(p_value * self.penalty[index])

    def run(self, level: float, top: int) -> list[Candidate]:
        """At most ``top`` findings, best first."""
        alone = left = ResidualTest.of(self.failing, self.rows.groups)
        significant = dict(self._significant(alone, level))
        standing = {key(self.cells[index]): index for index in significant}
        candidates: list[Candidate] = []
        folded = []
        for index, p_value in significant.items():
            cell = key(self.cells[index])
            degrees = self.rows.degrees(cell)
            above = (standing[parent] for parent in parents(cell) if parent in standing)
            if (
                self._explained(index, degrees, alone, left, level)
                or any(
                    _overlap(degrees, candidate.degrees) > _SAME
                    for candidate in candidates
                    if candidate.decisive
                )
                or not all(self._refines(index, parent, alone, level) for parent in above)
            ):
                folded.append(index)
            elif len(candidates) == top:
                self.unlisted += 1
            else:
                decisive = len(cell) == 1 and np.corrcoef(degrees, self.failing)[0, 1] > _DECISIVE
                candidates.append(Candidate(index, p_value, degrees, bool(decisive)))
                left = left if decisive else left.given(degrees)
        for index in folded:  # Each goes to the finding whose rows it shares most.
            degrees = self.rows.degrees(self.cells[index])
            shared = [_overlap(degrees, candidate.degrees) for candidate in candidates]
            candidate = candidates[int(np.argmax(shared))]
            candidate.folded.append(index)
            if max(shared) > _SAME and self.lengths[index] <= self.lengths[candidate.index]:
                candidate.twins.append(index)
        return candidates

    def _explained(
        self, index: int, degrees: np.ndarray, alone: ResidualTest, left: ResidualTest, level: float
    ) -> bool:
        """Whether the findings so far account for a cell."""
        return bool(
            left.excess(degrees) < _STILL_NEW * alone.excess(degrees)
            and left.p_value(degrees) * self.penalty[index] > level
        )

    def _refines(self, index: int, parent: int, alone: ResidualTest, level: float) -> bool:
        """Whether a cell is worse than the rest of its parent, which any word could have split.

        If the parent ranks higher, the cell must also double its odds of failure.
        """
        (own, wider), rates = (
            (self.rows.degrees(self.cells[i]) for i in (index, parent)),
            self.rates,
        )
        doubles = rates[index] * (1 - rates[parent]) >= 2 * rates[parent] * (1 - rates[index])
        return (
            (doubles or self.z_score[index] > self.z_score[parent])
            and _overlap(own, wider) <= _SAME
            and alone.given(wider).p_value(own) * len(self.rows.words) <= level
        )


def _overlap(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.minimum(first, second).sum() / np.maximum(first, second).sum())
