"""Seeing from the data that rows come in groups, such as patients, clips or speakers.

A column names the groups if rows that share its value are alike, in their other columns or in
their luck, while rows with neighbouring values are not. That tells a patient's number from an age.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from xaibook.summaries.slices.features import Feature
from xaibook.summaries.slices.significance import intraclass

MIN_GROUPS, _SOME_GROUPS, _MANY_GROUPS = 8, 12, 20
_EXAMINED, _LARGE, _FIXED = 12, 100_000, 0.999


@dataclass(frozen=True, eq=False)
class Groups:
    """A column's distinct values, numbered in order. The rows without one form a last group.

    ``kind`` is "label" for texts and ids, "whole" for other whole numbers and dates, or "number".
    """

    column: str
    codes: np.ndarray
    kind: str = "label"
    firm: bool = True
    """Whether the user named it, or another column is fixed in each group. If not, the groups may
    be mere categories, such as occupations."""
    consecutive: bool = False

    @property
    def unlike_an_id(self) -> tuple[int, bool]:
        """Of columns that part the rows alike, the least of these gives the groups their name."""
        return ["label", "whole", "number"].index(self.kind), not self.consecutive

    @cached_property
    def sizes(self) -> np.ndarray:
        """The rows of each group."""
        return np.bincount(self.codes)

    @property
    def typical_size(self) -> float:
        """The mean size of the group that a row is in."""
        return float(self.sizes @ self.sizes / len(self.codes))

    def likeness(self, values: np.ndarray) -> float:
        """The intraclass correlation of a value for each row."""
        values = values.astype(float, copy=False)
        return intraclass(self.sizes, np.bincount(self.codes, values), values @ values)

    def lies_within(self, other: "Groups") -> bool:
        """Whether the rows of each group share one of the other's."""
        return self.likeness(other.codes) > _FIXED

    def design_effect(self, outcomes: np.ndarray) -> float:
        """How many rows are worth one independent row, for a column that is fixed in a group."""
        return 1 + (self.typical_size - 1) * self.likeness(outcomes)

    def own_likeness(self, values: np.ndarray, spared: float = 0, sigmas: float = 4) -> float:
        """:meth:`likeness`, or 0 if chance or a smooth trend could explain it.

        It is judged by the steps between neighbours, less a share ``spared`` of the largest. They
        must exceed what chance gives by ``sigmas`` standard deviations.
        """
        values, sizes = values.astype(float, copy=False), self.sizes
        sums = np.bincount(self.codes, values)
        noise = max(values @ values - sums @ (sums / sizes), 0) / (len(values) - len(sizes))
        weights = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
        steps = weights * np.diff(sums / sizes) ** 2
        kept = np.sort(steps)[: len(steps) - min(round(spared * len(steps)), 16)]
        if kept.mean() <= noise * (1 + sigmas * np.sqrt(3 / len(steps))) + 1e-9:
            return 0.0
        likeness = intraclass(sizes, sums, values @ values)
        # Weighted, since the noise is not the same in the sparse ends of a measurement.
        rough = (weights @ steps - noise * weights.sum()) / (2 * weights @ weights) / values.var()
        return likeness if rough > likeness * (0.1 if self.kind == "label" else 0.5) else 0.0


def find_groups(
    candidates: Sequence[Groups], features: Sequence[Feature], outcomes: np.ndarray
) -> list[Groups]:
    """The groups that matter most to the tests, if any, and then any that cross them.

    Speakers and the sentences that each of them reads are crossed.
    """
    effects = {grouping.column: grouping.design_effect(outcomes) for grouping in candidates}
    worth = [
        grouping
        for grouping in candidates
        if effects[grouping.column] > 1.1 or len(outcomes) < _LARGE
    ]
    examined = sorted(worth, key=lambda grouping: -round(effects[grouping.column], 6))[:_EXAMINED]
    examined.sort(
        key=lambda grouping: (
            -len(grouping.sizes),
            grouping.unlike_an_id,
            candidates.index(grouping),
        )
    )
    columns = {feature.column: feature for feature in reversed(features)}
    found: dict[Groups, float] = {}
    for grouping in examined:
        count, effect, aliases = (
            len(grouping.sizes),
            effects[grouping.column],
            _aliases(grouping, candidates),
        )
        finer = [other for other in found if other.lies_within(grouping)]
        if any(
            len(f.sizes) < 1.3 * count and f.unlike_an_id <= grouping.unlike_an_id for f in finer
        ):
            continue
        others = [feature.codes for column, feature in columns.items() if column not in aliases]
        likeness = [grouping.own_likeness(codes) for codes in others]
        most = max(likeness, default=0)
        firm = most > _FIXED
        # Patients may be numbered ward by ward, so that the ward looks like a trend.
        if not firm and (grouping.kind == "label" or grouping.own_likeness(outcomes, sigmas=2) > 0):
            firm = grouping.kind != "number" and any(
                grouping.likeness(codes) > _FIXED for codes in others
            )
        # Clips gather images, and have something of their own. Ages only gather patients.
        if (
            finer
            and not firm
            and (grouping.kind != "label" or effect < 1.5 * effects[finer[0].column])
        ):
            continue
        alike = count >= _SOME_GROUPS and most > 0.1 and effect > 1.2
        alike = alike and (grouping.kind == "label" or grouping.own_likeness(outcomes) > 0)
        uneven = count >= _MANY_GROUPS and grouping.own_likeness(outcomes, spared=0.1) > 0
        if firm or (grouping.kind != "number" and (alike or uneven)):
            found[replace(grouping, firm=firm)] = effect * (0.05 + sum(likeness))
    ranked = sorted(
        found,
        key=lambda grouping: (
            len(grouping.sizes) < _MANY_GROUPS,
            not grouping.firm,
            -found[grouping],
        ),
    )
    crossed = (
        grouping
        for grouping in ranked[1:]
        if grouping.firm
        and len(grouping.sizes) >= _MANY_GROUPS
        and effects[grouping.column] > 1.2
        and not (grouping.lies_within(ranked[0]) or ranked[0].lies_within(grouping))
    )
    return [*ranked[:1], *islice(crossed, 1)]


def _aliases(groups: Groups, candidates: Sequence[Groups]) -> set[str]:
    """The columns that only spell the groups, as a class's number does. A measurement does more."""
    return {
        other.column
        for other in candidates
        if len(other.sizes) == len(groups.sizes)
        and (other.kind != "number" or groups.kind == "number")
        and groups.lies_within(other)
    }
