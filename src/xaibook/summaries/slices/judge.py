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
from xaibook.summaries.slices.significance import NO_END, evidence, grouped_z, paired_z, z_score


@dataclass(frozen=True, eq=False)
class Judge:
    """Tests whether ``outcomes`` are high in a slice.

    Attributes:
        outcomes: How far each row fails. If ``paired``: 1 if it got worse, 0 if better, else ½.
        groupings: The main one first. A slice must pass the tests of each.
        own_labels: The main groups themselves, as a feature. It is not among ``features``.
    """

    features: Sequence[Feature]
    outcomes: np.ndarray
    groupings: Sequence[Groups]
    own_labels: Labels | None
    depth: int
    min_support: float
    level: float
    paired: bool = False

    @cached_property
    def whole(self) -> Part:
        """Every row."""
        return Part.of(self.outcomes)

    @cached_property
    def precision(self) -> float:
        """Changes vary less than failures at a rate of a half, which the G statistic assumes."""
        return 1 / max(float(np.mean(self.outcomes != 0.5)), 1e-9) if self.paired else 1.0

    def null(self, region: Region) -> tuple[float, float]:
        """The rows and failures that a slice is compared with."""
        return (NO_END, NO_END / 2) if self.paired else region.whole.counts

    def gain(self, region: Region, support: float, failed: float) -> float:
        """Half the G statistic, for a slice with these counts."""
        return self.precision * half_g(support, failed, *self.null(region))

    def cost(self, conditions: Slice) -> float:
        """The log of Bonferroni's factor: one over the share of the level that this slice gets.

        One condition gets half, two a quarter, and so on. The features share that equally.
        """
        count = max(len(self.features) + bool(self.own_labels), len(conditions))
        shares = 2 ** len(conditions) * math.comb(count, len(conditions)) * (1 + self.paired)
        return math.log(shares) + sum(feature.cost(bins) for feature, bins in conditions)

    def passes(self, surplus: float) -> bool:
        """Whether a corrected p-value is within the level."""
        return surplus >= -math.log(self.level)

    def _contrast(
        self, inside: Part, whole: Part, groupings: Sequence[Groups]
    ) -> tuple[float, float]:
        """The z-score of some rows against the rest, and the same if the groups must agree."""
        z = checked = z_score(*inside.counts, *whole.counts) * self.precision**0.5
        for groups in groupings if z else ():
            modelled, agreed = grouped_z(inside, whole, groups.codes)
            z = z if self.paired else min(z, modelled)
            # Categories need only agree that there is an effect. Clips may also drift.
            checked = min(checked, z, agreed if groups.firm or not agreed else z)
        return z, checked

    def weigh(
        self, region: Region, conditions: Slice, groupings: Sequence[Groups]
    ) -> tuple[float, float]:
        """How strong a slice is, to rank it, and minus the log of its corrected p-value."""
        inside, cost = region.part(conditions), self.cost(conditions)
        if self.paired:  # Its test sees only the rows that changed, so it cannot rank places.
            z = paired_z(inside, [groups.codes for groups in groupings])
            return self.gain(region, *inside.counts) - cost, evidence(z) - cost
        z, checked = self._contrast(inside, region.whole, groupings)
        return evidence(z) - cost, evidence(checked) - cost

    def is_significant(self, region: Region, conditions: Slice, by_groups: bool = True) -> bool:
        """Whether a slice passes the tests."""
        return self.passes(self.weigh(region, conditions, self.groupings if by_groups else ())[1])

    def groupings_for(self, conditions: Slice) -> Sequence[Groups]:
        """A slice of certain groups says nothing of other groups, and is tested by its rows."""
        return self.groupings[any(feature is self.own_labels for feature, _ in conditions) :]

    def idle(self, region: Region, conditions: Slice) -> Condition | None:
        """A condition that is not significant among the rows that meet the others."""
        if len(conditions) < 2 and not (self.paired and self.is_significant(region, ())):
            return None
        for place, condition in enumerate(conditions):
            inside, others = region.part(conditions), region.part(without(conditions, place))
            _, z = self._contrast(inside, others, self.groupings_for((condition,)))
            if not self.passes(evidence(z) - self.cost((condition,)) + math.log(4)):
                return condition
        return None
