"""Why a slice is not a finding, and which other slices have the same rows as one that is."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from xaibook.summaries.slices.conditions import (
    Condition,
    Region,
    Slice,
    beyond,
    narrowed,
    odds_ratio,
    without,
)
from xaibook.summaries.slices.features import Aim, Labels, Part
from xaibook.summaries.slices.search import NEW_ODDS, Search
from xaibook.summaries.slices.significance import minus_log_p, z_score
from xaibook.summaries.slices.wording import Wording

_SAME = 0.97
"""Two slices pick out the same rows if they share more than this part of them."""
_NO_COST = 1e3
"""A scale at which a condition's cost no longer counts."""
_CHANCE = "could be chance, among so many slices"
_FEWEST_ROWS = 5
_LOOKS_BAD = 3.2
"""The z-score at which a reader who had tried just this slice would believe in it."""
_MOST_SUSPECTS = 30
_FEW_GROUPS = 10


def twins(search: Search, conditions: Slice) -> Iterator[Slice]:
    """The same rows, with one condition swapped for one on another column."""
    taken = {feature.column for feature, _ in conditions}
    for place, (replaced, bins) in enumerate(conditions):
        kept = without(conditions, place)
        others = narrowed(search.whole, kept)
        members = replace(others, outcomes=replaced.degrees(bins, others.rows).astype(float))
        for feature in search.features:
            if feature.column in taken:
                continue
            sums = feature.sums(members)
            score, best = feature.worst(sums, Aim(*members.counts, 1.0, _NO_COST))
            size, shared = sums[list(best)].sum(axis=0)
            is_brief = not isinstance(feature, Labels) or len(best) < 3
            if score > 0 and is_brief and shared > _SAME * (size + members.counts[1] - shared):
                taken.add(feature.column)
                yield (*kept, Condition(feature, best))


@dataclass(frozen=True, eq=False)
class Reasons:
    """For one question. ``findings`` are the slices that answer it, by their numbers."""

    search: Search
    findings: Mapping[int, Slice]
    wording: Wording

    @cached_property
    def region(self) -> Region:
        """All of the question's rows."""
        return Region(self.search.whole)

    @cached_property
    def _rest(self) -> Region:
        return Region(reduce(beyond, self.findings.values(), self.search.whole))

    @cached_property
    def _sizes(self) -> dict[int, float]:
        return {
            n: self.region.part(conditions).counts[0] for n, conditions in self.findings.items()
        }

    def overlapped(self, conditions: Slice, by_groups: bool = False) -> int | None:
        """The finding without which a slice is not significant.

        It is the smallest that the slice adds conditions to, or else that has most of its failures.
        """
        if not self.findings or self.search.is_significant(self._rest, conditions, by_groups):
            return None
        narrows = [n for n, found in self.findings.items() if found and {*found} < {*conditions}]
        if narrows:
            return min(narrows, key=self._sizes.__getitem__)
        part = self.region.part(conditions)
        shared = {n: narrowed(part, found).counts[1] for n, found in self.findings.items()}
        most = max(shared.values())
        if not most:
            return None
        return min((n for n in shared if shared[n] >= 0.9 * most), key=self._sizes.__getitem__)

    def why_not(self, conditions: Slice) -> str:
        """Why a slice is not a finding."""
        search, region = self.search, self.region
        part = region.part(conditions)
        is_improvement = search.question.is_improvement
        if search.paired and part.rate <= 0.5:
            return f"no {'better' if is_improvement else 'worse'} than before"
        if not search.paired and part.rate <= region.whole.rate:
            return "no worse than the rest"
        if part.counts[0] < search.min_support:
            return "too few rows"
        if not search.is_significant(region, conditions, by_groups=False):
            return _CHANCE
        if not search.leans(part):
            return "its mean does not lean that way"
        overlap = f"it overlaps {'improvement' if is_improvement else 'finding'} {{}}"
        if number := self.overlapped(conditions):
            return overlap.format(number)
        for groups in search.groupings:
            if not search.passes(search.minus_log_p(region, conditions, [groups])):
                count = np.count_nonzero(np.bincount(groups.codes[part.rows]))
                cause = "too few groups" if count < _FEW_GROUPS else "its groups differ too much"
                return f"{cause} to tell it from luck ({count:,} {groups.noun})"
        if search.groupings and (number := self.overlapped(conditions, by_groups=True)):
            return overlap.format(number)
        if idle := search.idle(region, conditions):
            return f"“{self.wording.where((idle,), meanings=False)}” adds nothing"
        return "it adds too little to the findings"

    def suspects(self, used: set[str]) -> Iterator[tuple[float, Slice, str]]:
        """Each other column's worst condition, if it looks bad: its z, and why it is no finding."""
        lenient = replace(self.search, min_support=min(_FEWEST_ROWS, self.search.min_support))
        used = used | {groups.column for groups in self.search.groupings}
        firsts = {feature.column: feature for feature in reversed(self.search.features)}
        features = [feature for column, feature in reversed(firsts.items()) if column not in used]
        for _, conditions in lenient.extensions(self.region, (), features)[:_MOST_SUSPECTS]:
            part = self.region.part(conditions)
            z = z_score(*part.counts, *self.region.whole.counts) * self.search.precision**0.5
            if z <= _LOOKS_BAD or not self._looks_bad(part):
                continue
            reason = self.why_not(conditions)
            # The worst few of many labels always look bad, and nobody would ask about them.
            [(feature, bins)] = conditions
            is_picked = isinstance(feature, Labels) and len(bins) > 2
            if not (is_picked and reason == _CHANCE):
                yield z, conditions, reason

    def _looks_bad(self, part: Part) -> bool:
        if not self.search.leans(part):
            return False
        if self.search.paired:
            return minus_log_p(self.search.z(part, self.region.whole, ())) > minus_log_p(_LOOKS_BAD)
        return odds_ratio(part, self.region.whole) > NEW_ODDS
