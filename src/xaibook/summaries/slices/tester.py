"""Whether a slice is beyond chance, given all the slices that could have been chosen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xaibook.summaries.slices.conditions import Condition, Region, Slice, without
from xaibook.summaries.slices.features import Feature, Labels, Part
from xaibook.summaries.slices.groups import Groups
from xaibook.summaries.slices.scan import half_g
from xaibook.summaries.slices.significance import (
    ENDLESS,
    grouped_z,
    mean_is_positive,
    minus_log_p,
    paired_z,
    z_score,
)
from xaibook.summaries.table.task import Question

_FURTHER_CONDITION = 4
"""A condition that joins others gets this many times the level that it would get alone."""


@dataclass(frozen=True, eq=False)
class Tester:
    """Tests whether a question's outcomes are high in a slice.

    Attributes:
        groupings: A slice must pass the tests of each.
        questions: How many questions share the level.
    """

    question: Question
    features: Sequence[Feature]
    groupings: Sequence[Groups]
    depth: int
    min_support: float
    level: float
    questions: int
    paired: bool
    """Whether a slice is held against no change, and not against the other rows."""

    @cached_property
    def whole(self) -> Part:
        """Every row that the question is asked of."""
        return Part.of(self.question.outcomes)

    @cached_property
    def group_labels(self) -> Labels | None:
        """The feature that has a label for each of the main groups."""
        for groups in self.groupings[:1]:
            for feature in self.features:
                is_of_the_column = isinstance(feature, Labels) and feature.column == groups.column
                if is_of_the_column and np.array_equal(feature.codes, groups.codes):
                    assert isinstance(feature, Labels)
                    return feature
        return None

    @cached_property
    def precision(self) -> float:
        """Changes vary less than failures at a rate of a half, which the G statistic assumes."""
        if not self.paired:
            return 1.0
        return 1 / max(float(np.mean(self.whole.outcomes != 0.5)), 1e-9)

    def null(self, region: Region) -> tuple[float, float]:
        """The rows and failures that a slice is compared with."""
        return (ENDLESS, ENDLESS / 2) if self.paired else region.whole.counts

    def gain(self, region: Region, support: float, failed: float) -> float:
        """Half the G statistic, for a slice with these counts."""
        return self.precision * half_g(support, failed, *self.null(region))

    def cost(self, conditions: Slice) -> float:
        """The log of Bonferroni's factor: one over the share of the level that this slice gets.

        The questions share the level equally. Slices of one condition get half of a question's
        part, those of two a quarter, and so on. The features share that equally. For two models,
        the whole table is a slice too, and first takes half.
        """
        length = len(conditions)
        shares = self.questions * 2**length * math.comb(max(len(self.features), length), length)
        if self.paired:
            shares *= 2
        return math.log(shares) + sum(feature.cost(bins) for feature, bins in conditions)

    def passes(self, minus_log_p: float) -> bool:
        """Whether a corrected p-value is within the level."""
        return minus_log_p >= -math.log(self.level)

    def groupings_for(self, conditions: Slice) -> Sequence[Groups]:
        """A slice of certain groups says nothing of other groups, so those do not test it."""
        if any(feature is self.group_labels for feature, _ in conditions):
            return self.groupings[1:]
        return self.groupings

    def _contrast(self, inside: Part, whole: Part, groupings: Sequence[Groups]) -> float:
        """The z-score of some rows against the rest. With groups, the least of their tests."""
        z = z_score(*inside.counts, *whole.counts) * math.sqrt(self.precision)
        for groups in groupings:
            if not z:
                break
            modelled, agreed = grouped_z(inside, whole, groups.codes)
            if not self.paired:
                z = min(z, modelled)
            # Categories need only agree that there is an effect. Clips may also drift.
            if groups.is_certain or not agreed:
                z = min(z, agreed)
        return z

    def z(self, inside: Part, whole: Part, groupings: Sequence[Groups]) -> float:
        """The z-score of a slice: against the other rows, or for two models against no change."""
        if self.paired:
            return paired_z(inside, whole, [groups.codes for groups in groupings])
        return self._contrast(inside, whole, groupings)

    def minus_log_p(self, region: Region, conditions: Slice, groupings: Sequence[Groups]) -> float:
        """Of the corrected p-value."""
        z = self.z(region.part(conditions), region.whole, groupings)
        return minus_log_p(z) - self.cost(conditions)

    def strength(self, region: Region, conditions: Slice) -> float:
        """What slices are ranked by. Groups have no say in it."""
        if self.paired:  # Its test sees only the rows that changed, so it cannot rank places.
            return self.gain(region, *region.part(conditions).counts) - self.cost(conditions)
        return self.minus_log_p(region, conditions, ())

    def is_significant(self, region: Region, conditions: Slice, by_groups: bool = True) -> bool:
        """Whether a slice passes the tests."""
        groupings = self.groupings_for(conditions) if by_groups else ()
        return self.passes(self.minus_log_p(region, conditions, groupings))

    def leans(self, part: Part) -> bool:
        """Whether these rows' mean is on the side that the question asks about, if it has one."""
        lean = self.question.lean
        return lean is None or mean_is_positive(lean[part.rows[part.weights >= 0.5]])

    def idle(self, region: Region, conditions: Slice) -> Condition | None:
        """A condition that is not significant among the rows that meet the others."""
        changed_everywhere = self.paired and self.is_significant(region, ())
        if len(conditions) < 2 and not changed_everywhere:
            return None
        for place, condition in enumerate(conditions):
            others = region.part(without(conditions, place))
            z = self._contrast(region.part(conditions), others, self.groupings_for((condition,)))
            cost = self.cost((condition,)) - math.log(_FURTHER_CONDITION * self.questions)
            if not self.passes(minus_log_p(z) - cost):
                return condition
        return None
