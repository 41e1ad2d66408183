"""A finished search, and the questions that a report asks of it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from xaibook.core.formatting import percent
from xaibook.core.text import listing, printable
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
from xaibook.summaries.slices.search import Found, Search
from xaibook.summaries.slices.significance import rate_interval, z_score
from xaibook.summaries.summary import Dismissed, Finding

_SAME = 0.97
"""Two slices pick out the same rows if they share more than this part of them."""
_CHANCE = "could be chance, among so many slices"
_FEWEST, _LOOKS_BAD, _MOST_DISMISSED = 5, 3.2, 3


@dataclass(frozen=True, eq=False)
class Analysis:
    """``failing`` has every row's failure, and ``old`` the old model's in a comparison."""

    search: Search
    found: Sequence[Found]
    failing: np.ndarray
    old: np.ndarray | None
    places: np.ndarray
    """Where each row is in the user's table, which may also have rows without a score."""
    noun: str
    verb: str

    @cached_property
    def whole(self) -> Part:
        """Every row, with its failure."""
        return Part.of(self.failing)

    @cached_property
    def _order(self) -> dict[str, int]:
        return {candidate.column: place for place, candidate in enumerate(self.search.features)}

    def ordered(self, conditions: Slice) -> Slice:
        """In the order of the table's columns."""
        return tuple(
            sorted(conditions, key=lambda condition: self._order.get(condition.feature.column, -1))
        )

    def words(self, conditions: Slice) -> dict[str, str]:
        """The words for each column."""
        return {feature.column: feature.words(bins) for feature, bins in self.ordered(conditions)}

    def where(self, conditions: Slice, meanings: bool = True) -> str:
        """Such as "weather is fog and speed is 20 or more"."""
        parts = []
        for feature, bins in self.ordered(conditions):
            meaning = feature.meaning(bins) if meanings else ""
            parts.append(f"{feature.name} is {feature.words(bins)}{meaning and f' ({meaning})'}")
        return printable(listing(parts))

    def old_rate(self, part: Part) -> float | None:
        """The share of these rows that the old model fails."""
        return (
            None if self.old is None else float(self.old[part.rows] @ part.weights / part.counts[0])
        )

    def sentence(self, conditions: Slice, part: Part, against: bool = True) -> str:
        """A slice's rate, beside the overall rate or the old model's."""
        place = f"Where {self.where(conditions)}" if conditions else "Overall"
        old = self.old_rate(part)
        other = f"{percent(self.whole.rate)} overall" if old is None else f"{percent(old)} before"
        tail = f", against {other}" if against or old is not None else ""
        rate = percent(round(part.rate, 6))
        return f"{place}, {rate} of {part.counts[0]:,.0f} {self.noun} {self.verb}{tail}."

    def findings(self) -> list[Finding]:
        """What was found, measured on all of its rows."""
        reasons = Counter(reason for _, reason in self.suspects)
        return [
            self._finding(found, reasons[f"explained by finding {rank}"])
            for rank, found in enumerate(self.found, start=1)
        ]

    def _finding(self, found: Found, folded: int) -> Finding:
        part = narrowed(self.whole, found.conditions)
        groupings = self.search.groupings_for(found.conditions)
        support, failed = part.counts
        failures = self.whole.counts[1]
        numbers: dict[str, Any] = {
            "rate": part.rate,
            "share": failed / max(failures, 1e-9),
            "old_rate": self.old_rate(part),
        }
        numbers = {name: x if x is None else round(float(x), 6) for name, x in numbers.items()}
        return Finding(
            text=self.sentence(found.conditions, part),
            conditions=self.words(found.conditions),
            support=round(support, 2),
            interval=rate_interval(part, groupings[0].codes if groupings else None),
            p_value=float(f"{math.exp(-found.surplus):.3g}"),
            folded=folded,
            same_rows=[self.words(twin) for twin in self.twins(found.conditions)],
            rows=self.places[part.rows[part.weights >= 0.5]],
            **numbers,
        )

    @cached_property
    def _twins(self) -> dict[Slice, list[Slice]]:
        return {}

    def twins(self, conditions: Slice) -> list[Slice]:
        """The same rows, with one condition swapped for one on another column."""
        if conditions not in self._twins:
            self._twins[conditions] = list(self._swapped(conditions))
        return self._twins[conditions]

    def _swapped(self, conditions: Slice) -> Iterator[Slice]:
        taken = {feature.column for feature, _ in conditions}
        for place, (replaced, bins) in enumerate(conditions):
            others = narrowed(self.whole, without(conditions, place))
            others = replace(others, outcomes=replaced.degrees(bins, others.rows).astype(float))
            for feature in (
                feature for feature in self.search.features if feature.column not in taken
            ):
                score, best = feature.worst(
                    sums := feature.sums(others), Aim(*others.counts, 1, 1e3)
                )
                size, shared = sums[list(best)].sum(axis=0)
                brief = not isinstance(feature, Labels) or len(best) < 3
                if score > 0 and brief and shared > _SAME * (size + others.counts[1] - shared):
                    taken.add(feature.column)
                    yield (*without(conditions, place), Condition(feature, best))

    @cached_property
    def _rest(self) -> Part:
        return reduce(beyond, (found.conditions for found in self.found), self.search.whole)

    def why_not(self, conditions: Slice) -> str:
        """Why a slice is not a finding."""
        search, region = self.search, Region(self.search.whole)
        part = region.part(conditions)
        if part.rate <= (0.5 if search.paired else region.whole.rate):
            return "no worse than before" if search.paired else "no worse than the rest"
        if part.counts[0] < search.min_support:
            return f"too few {self.noun}"
        if not search.is_significant(region, conditions, by_groups=False):
            return _CHANCE
        shared = [narrowed(part, found.conditions).counts[1] for found in self.found]
        explained = f"explained by finding {np.argmax(shared) + 1}" if any(shared) else ""
        if explained and not search.is_significant(Region(self._rest), conditions, False):
            return explained
        for groups in search.groupings:
            if not search.passes(search.weigh(region, conditions, [groups])[1]):
                count = len(np.unique(groups.codes[part.rows]))
                cause = "too few groups" if count < 10 else "its groups differ too much"
                return f"{cause} to tell it from luck ({count:,} by {groups.column})"
        if explained and not search.is_significant(Region(self._rest), conditions):
            return explained
        if idle := search.idle(region, conditions):
            return f"“{self.where((idle,), False)}” adds nothing"
        return "it adds too little to the findings"

    @cached_property
    def suspects(self) -> list[tuple[Slice, str]]:
        """Each unused column's worst condition, if it looks bad, and why it is no finding."""
        fewest = min(_FEWEST, self.search.min_support)
        search = replace(self.search, min_support=fewest, groupings=())
        region, slices = Region(search.whole), [found.conditions for found in self.found]
        slices += [twin for conditions in slices for twin in self.twins(conditions)]
        used = {feature.column for conditions in slices for feature, _ in conditions}
        used |= {groups.column for groups in self.search.groupings}
        firsts = {candidate.column: candidate for candidate in reversed(search.features)}
        features = [
            candidate
            for candidate in search.features
            if firsts[candidate.column] is candidate and candidate.column not in used
        ]
        suspects = []
        for _, conditions in search.extensions(region, (), features)[:30]:
            part = narrowed(search.whole, conditions)
            if search.paired:
                bad = search.weigh(region, conditions, ())[1] + search.cost(conditions) > 7
                bad &= (
                    z_score(*part.counts, *region.whole.counts) * search.precision**0.5 > _LOOKS_BAD
                )
            else:
                bad = z_score(*part.counts, *region.whole.counts) > _LOOKS_BAD
                bad &= odds_ratio(part, region.whole) > 1.5
            if bad:
                reason = self.why_not(conditions)
                # The worst few of many labels always look bad, and nobody would ask about them.
                picked = isinstance(conditions[0].feature, Labels) and len(conditions[0].bins) > 2
                suspects += [] if picked and reason == _CHANCE else [(conditions, reason)]
        return suspects

    def dismissed(self) -> list[Dismissed]:
        """The few slices that a reader would most likely ask about."""
        slices = []
        for conditions, reason in self.suspects[:_MOST_DISMISSED]:
            part, words = narrowed(self.whole, conditions), self.words(conditions)
            text = self.sentence(conditions, part, against=False)
            slices.append(
                Dismissed(text, words, round(part.counts[0], 2), round(part.rate, 6), reason)
            )
        return slices
