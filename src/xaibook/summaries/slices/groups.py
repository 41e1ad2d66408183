"""Seeing from the data that rows come in groups, such as patients, clips or speakers.

A column names the groups if rows that share its value are alike, in their other columns or in
their luck, while rows with neighbouring values are not. That tells a patient's number from an age.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from xaibook.summaries.slices.significance import intraclass
from xaibook.summaries.table.dates import DAY
from xaibook.summaries.table.variables import Categories, Variable

_FEWEST_GROUPS = 8
_SOME_GROUPS = 12
_MANY_GROUPS = 20
_MOST_EXAMINED = 12
_MANY_ROWS = 100_000
"""From so many, a column is examined only if it matters to the tests."""
_FIXED = 0.999
"""The intraclass correlation of a value that is the same throughout each group."""
_NOTABLE_EFFECT = 1.2
_KINDS = ("label", "whole", "number")
"""From the most like an id to the least."""


@dataclass(frozen=True, eq=False)
class Groups:
    """A number for each row, which its group shares. A column's values are numbered in order.

    ``kind`` is "label" for texts and ids, "whole" for other whole numbers and dates, or "number".
    Groups that no column names are of the kind "copies" or "neighbours".
    """

    column: str
    codes: np.ndarray
    kind: str = "label"
    is_certain: bool = True
    """Whether the user named it, or another column is fixed in each group."""
    may_be_categories: bool = False
    """Whether they may be such as occupations, which are conditions like any other."""
    is_consecutive: bool = False
    has_gaps: bool = False
    """Whether the last group is of the rows without a value."""

    @property
    def unlike_an_id(self) -> tuple[int, bool]:
        """Of columns that part the rows alike, the least of these gives the groups their name."""
        return _KINDS.index(self.kind), not self.is_consecutive

    @cached_property
    def sizes(self) -> np.ndarray:
        """The rows of each group."""
        return np.bincount(self.codes)

    @property
    def count(self) -> int:
        """How many groups there are."""
        return len(self.sizes)

    @property
    def noun(self) -> str:
        """What a sentence calls them."""
        return {"copies": "sets of copies", "neighbours": "runs of neighbours"}.get(
            self.kind, f"groups by {self.column}"
        )

    def correlation(self, values: np.ndarray) -> float:
        """The intraclass correlation of a value for each row."""
        values = values.astype(float, copy=False)
        return intraclass(self.sizes, np.bincount(self.codes, values), values @ values)

    def lies_within(self, other: "Groups") -> bool:
        """Whether the rows of each group share one of the other's."""
        return self.correlation(other.codes) > _FIXED

    def design_effect(self, outcomes: np.ndarray) -> float:
        """How many rows are worth one independent row, for a column that is fixed in a group."""
        if self.has_gaps:  # They would be one vast group, and make any such column look important.
            known = self.codes < self.count - 1
            return Groups(self.column, self.codes[known]).design_effect(outcomes[known])
        typical_size = self.sizes @ self.sizes / len(self.codes)
        return float(1 + (typical_size - 1) * self.correlation(outcomes))

    def rough_correlation(self, values: np.ndarray, spared: float = 0, sigmas: float = 4) -> float:
        """:meth:`correlation`, or 0 if chance or a smooth trend could explain it.

        It is judged by the steps between neighbours, less a share ``spared`` of the largest. They
        must exceed what chance gives by ``sigmas`` standard deviations.
        """
        values = values.astype(float, copy=False)
        sizes = self.sizes
        sums = np.bincount(self.codes, values)
        noise = max(values @ values - sums @ (sums / sizes), 0) / (len(values) - len(sizes))
        weights = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
        steps = weights * np.diff(sums / sizes) ** 2
        kept = np.sort(steps)[: len(steps) - min(round(spared * len(steps)), 16)]
        if kept.mean() <= noise * (1 + sigmas * np.sqrt(3 / len(steps))) + 1e-9:
            return 0.0
        correlation = intraclass(sizes, sums, values @ values)
        # Weighted, since the noise is not the same in the sparse ends of a measurement.
        rough = (weights @ steps - noise * weights.sum()) / (2 * weights @ weights) / values.var()
        least_share = 0.1 if self.kind == "label" else 0.5
        return correlation if rough > least_share * correlation else 0.0


def possible_groups(variables: Iterable[Variable]) -> list[Groups]:
    """The columns whose values are many, and repeat."""
    possible = []
    for variable in variables:
        known = np.count_nonzero(~variable.missing)
        is_date = variable.kind == "date"
        if known < len(variable.missing) / 2 or (variable.distinct > known / 1.5 and not is_date):
            continue
        if isinstance(variable, Categories):
            codes, kind, is_consecutive = variable.codes, "label", False
        elif variable.is_measured or variable.kind == "clock":
            continue
        else:
            values = variable.values // DAY if is_date else variable.values
            codes, distinct = pd.factorize(values, sort=True)
            kind = "number" if variable.kind == "number" else "whole"
            is_consecutive = variable.kind == "whole" and np.ptp(distinct) < 1.2 * len(distinct)
        count = codes.max() + 1
        if _FEWEST_GROUPS <= count <= known / 1.5:
            codes = np.where(codes < 0, count, codes)  # The rows without a value are a last group.
            has_gaps = bool(variable.missing.any())
            groups = Groups(variable.column, codes, kind, has_gaps=has_gaps)
            possible.append(replace(groups, is_consecutive=is_consecutive))
    return possible


def find_groups(
    candidates: Sequence[Groups], columns: Mapping[str, np.ndarray], outcomes: np.ndarray
) -> list[Groups]:
    """The groups that matter most to the tests, if any, and then any that cross them.

    Speakers and the sentences that each of them reads are crossed. ``columns`` has each one's bins.
    """
    effects = {groups.column: groups.design_effect(outcomes) for groups in candidates}
    examined = [g for g in candidates if effects[g.column] > 1.1 or len(outcomes) < _MANY_ROWS]
    examined = sorted(examined, key=lambda g: -round(effects[g.column], 6))[:_MOST_EXAMINED]
    examined.sort(key=lambda g: (-g.count, g.unlike_an_id, candidates.index(g)))  # Finest first.
    importance: dict[Groups, float] = {}
    for groups in examined:
        effect = effects[groups.column]
        finer = [other for other in importance if other.lies_within(groups)]
        if any(_is_much_the_same(other, groups) for other in finer):
            continue
        aliases = _aliases(groups, candidates)
        others = [codes for column, codes in columns.items() if column not in aliases]
        correlations = [groups.rough_correlation(codes) for codes in others]
        strongest = max(correlations, default=0)
        is_certain = strongest > _FIXED or _has_a_column_fixed_in_order(groups, others, outcomes)
        if not is_certain:
            # Clips gather images, and have something of their own. Ages only gather patients.
            if finer and (groups.kind != "label" or effect < 1.5 * effects[finer[0].column]):
                continue
            if not _differ(groups, strongest, effect, outcomes):
                continue
        are_units = is_certain or (groups.count >= _MANY_GROUPS and strongest > 0.1)
        found = replace(groups, is_certain=is_certain, may_be_categories=not are_units)
        importance[found] = effect * (0.05 + sum(correlations))

    ranked = sorted(
        importance, key=lambda g: (g.count < _MANY_GROUPS, not g.is_certain, -importance[g])
    )
    for other in ranked[1:]:
        matters = other.count >= _MANY_GROUPS and effects[other.column] > _NOTABLE_EFFECT
        is_nested = other.lies_within(ranked[0]) or ranked[0].lies_within(other)
        if other.is_certain and matters and not is_nested:
            return [ranked[0], other]
    return ranked[:1]


def _is_much_the_same(finer: Groups, groups: Groups) -> bool:
    return finer.count < 1.3 * groups.count and finer.unlike_an_id <= groups.unlike_an_id


def _has_a_column_fixed_in_order(
    groups: Groups, others: Sequence[np.ndarray], outcomes: np.ndarray
) -> bool:
    """Patients may be numbered ward by ward, so that the ward looks like a trend."""
    if groups.kind == "number":
        return False
    if groups.kind == "whole" and groups.rough_correlation(outcomes, sigmas=2) == 0:
        return False
    return any(groups.correlation(codes) > _FIXED for codes in others)


def _differ(groups: Groups, strongest: float, effect: float, outcomes: np.ndarray) -> bool:
    """Whether the failures and another column both vary with them, or many differ in failures."""
    if groups.kind == "number":
        return False
    both_vary = groups.count >= _SOME_GROUPS and strongest > 0.1 and effect > _NOTABLE_EFFECT
    if both_vary and (groups.kind == "label" or groups.rough_correlation(outcomes) > 0):
        return True
    return groups.count >= _MANY_GROUPS and groups.rough_correlation(outcomes, spared=0.1) > 0


def _aliases(groups: Groups, candidates: Sequence[Groups]) -> set[str]:
    """The columns that only spell the groups, as a class's number does. A measurement does more."""
    return {
        other.column
        for other in candidates
        if other.count == groups.count
        and (other.kind != "number" or groups.kind == "number")
        and groups.lies_within(other)
    }
