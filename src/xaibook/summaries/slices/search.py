"""The search for weak slices: grow the best one a condition at a time, test it, and repeat."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

from xaibook.summaries.slices.conditions import (
    Condition,
    Region,
    Slice,
    beyond,
    narrowed,
    needed,
    odds_ratio,
    odds_ratio_to_the_rest,
    rounded,
    trimmed,
)
from xaibook.summaries.slices.features import Aim, Feature, Labels, Overlapping, Part
from xaibook.summaries.slices.scan import BREVITY
from xaibook.summaries.slices.significance import minus_log_p, outlier_z
from xaibook.summaries.slices.tester import Tester

_SEEDS = 10
"""How many slices get a second condition."""
_BEAM = 3
"""How many get each further one."""
_LEAST_GAIN = -2
"""A condition that nearly pays for itself is kept, since refitting may improve it."""
_TIED = 0.4
"""The intraclass correlation from which a feature goes with the groups."""
NEW_ODDS = 1.5
"""How far a later finding must raise the odds of failure, outside the earlier ones."""
INNER_ODDS = 2.0
"""How far a part of a finding must raise that finding's odds."""
Scored = tuple[float, Slice]


@dataclass(frozen=True)
class Found:
    """A slice that passed, with minus the log of its corrected p-value."""

    conditions: Slice
    minus_log_p: float
    priority: float


def _best_first(slices: Iterable[Scored]) -> list[Scored]:
    return sorted(slices, key=lambda scored: -round(scored[0], 6))


def _length(conditions: Slice) -> int:
    """How many things a slice says: each label of a list is one."""
    return sum(len(bins) if isinstance(feature, Labels) else 1 for feature, bins in conditions)


class Search(Tester):
    """Finds the slices that pass its tests."""

    @cached_property
    def _combinable(self) -> list[Feature]:
        """Single patients or clips are no conditions to build on. Categories are."""
        if self.group_labels is None or self.groupings[0].may_be_categories:
            return list(self.features)
        return [feature for feature in self.features if feature is not self.group_labels]

    @cached_property
    def _varying(self) -> list[Feature]:
        """The features that vary freely within the groups, and so pick up little of their luck."""
        return [
            feature
            for feature in self._combinable
            if all(groups.correlation(feature.codes) < _TIED for groups in self.groupings)
        ]

    @cached_property
    def worst_conditions(self) -> list[Slice]:
        """Each feature's worst condition among all the rows, the worst first."""
        return [
            conditions for _, conditions in self.extensions(Region(self.whole), (), self.features)
        ]

    def extensions(
        self, region: Region, conditions: Slice, features: Sequence[Feature]
    ) -> list[Scored]:
        """For each feature, the score gained by adding its worst condition, and that slice."""
        part = region.part(conditions)
        if not len(part.rows):
            return []
        gain = self.gain(region, *part.counts)
        aim = Aim(*self.null(region), float(self.min_support), self.precision)
        taken = {feature.column for feature, _ in conditions}
        found = []
        for feature in features:
            if feature.column not in taken:
                score, bins = feature.worst(feature.sums(part), aim)
                if score > float("-inf"):
                    found.append((score - gain, (*conditions, Condition(feature, bins))))
        return _best_first(found)

    def _refitted(self, region: Region, conditions: Slice) -> Slice:
        """Choose each condition again, given the others."""
        for _ in conditions:
            first, others = conditions[0], conditions[1:]
            better = self.extensions(region, others, [first.feature])
            conditions = better[0][1] if better else (*others, first)
        return conditions

    def _grown(self, region: Region, features: Sequence[Feature]) -> Iterator[Slice]:
        """A beam search. It scans the rows of a few slices, so its time is linear in the table."""
        beam = self.extensions(region, (), features)
        yield from (conditions for _, conditions in beam[: 3 * _SEEDS])
        for _ in range(1, self.depth):
            longer = _best_first(
                (score + gain, child)
                for score, conditions in beam[:_SEEDS]
                for gain, child in self.extensions(region, conditions, features)[:2]
                if gain > _LEAST_GAIN
            )
            best: dict[frozenset[Feature], Scored] = {}
            for score, child in longer:
                best.setdefault(frozenset(feature for feature, _ in child), (score, child))
            kept = list(best.values())[:_BEAM]
            beam = [(score, self._refitted(region, child)) for score, child in kept]
            yield from (conditions for _, conditions in beam)

    def passing(self, region: Region, slices: Iterable[Slice]) -> Iterator[Found]:
        """The slices that are significant and need each of their conditions, best first."""
        ranked = _best_first(
            (
                self.strength(region, conditions) * BREVITY ** max(_length(conditions) - 1, 0),
                conditions,
            )
            for conditions in slices
            if self.is_significant(region, conditions, by_groups=False)
        )
        for priority, conditions in ranked:
            evidence = self.minus_log_p(region, conditions, self.groupings_for(conditions))
            if not self.passes(evidence) or not self.leans(region.part(conditions)):
                continue
            if self.idle(region, conditions):
                continue
            tidy = rounded(region, conditions, partial(self.gain, region))
            tidy_evidence = self.minus_log_p(region, tidy, self.groupings_for(tidy))
            if self.passes(tidy_evidence) and region.part(tidy).counts[0] >= self.min_support:
                yield Found(tidy, tidy_evidence, priority)
            else:
                yield Found(conditions, evidence, priority)

    def _is_news(self, new: Part, rest: Part, conditions: Slice) -> bool:
        """Whether a later slice is worth a line. ``new`` are its rows that no finding has."""
        whole = narrowed(self.whole, conditions)
        if self.paired:
            return whole.rate > 0.5
        if len(rest.rows) == len(self.whole.rows):
            return True
        has_failures_left = new.rate > self.whole.rate or new.counts[1] > whole.counts[1] / 3
        odds = min(odds_ratio_to_the_rest(new, rest), odds_ratio_to_the_rest(whole, self.whole))
        return has_failures_left and odds >= NEW_ODDS

    def _outside(self, region: Region, earlier: Sequence[Slice]) -> Iterator[Found]:
        """The best slice of the rows that no finding has yet, if any passes."""
        slices = list(self._grown(region, self._combinable))
        if self.groupings and len(self._varying) < len(self._combinable):
            # The groups' luck fills the beam with slices that their tests will then turn down.
            slices = list(dict.fromkeys([*slices, *self._grown(region, self._varying)]))
        if self.paired:
            slices.append(())  # A model may have changed everywhere.
        for found in self.passing(region, slices):
            conditions = trimmed(found.conditions, earlier)
            if self._is_news(region.part(found.conditions), region.whole, conditions):
                yield replace(found, conditions=conditions)
                return

    def _outlying_groups(self, region: Region) -> Iterator[Found]:
        """Groups always differ, so only an outlier among them is news."""
        apart = [feature for feature in self.features if feature not in self._combinable]
        slices = [conditions for _, conditions in self.extensions(region, (), apart)]
        for found in self.passing(region, slices):
            part = region.part(found.conditions)
            groups = self.groupings[0].codes
            z = outlier_z(part, region.whole, groups) * self.precision**0.5
            priority = min(minus_log_p(z) - self.cost(found.conditions), found.priority)
            if self.passes(priority) and self._is_news(part, region.whole, found.conditions):
                yield replace(found, priority=priority)

    def _inside(self, rest: Part, parent: Slice) -> Iterator[Found]:
        """A much worse part of a finding, by one more condition or a narrower one."""
        unpaired = replace(self, paired=False) if self.paired else self
        region = Region(narrowed(rest, parent))
        used = dict(parent)
        features = [feature for feature in used if not isinstance(feature, Overlapping)]
        features = [feature for feature in features if feature in self._combinable]
        if len(parent) < self.depth:
            columns = {feature.column for feature in used}
            features += [feature for feature in self._combinable if feature.column not in columns]
        slices = [conditions for _, conditions in unpaired.extensions(region, (), features)]
        for found in unpaired.passing(region, slices[:_SEEDS]):
            [(feature, bins)] = found.conditions
            narrower = tuple(at for at in bins if at in used.get(feature, bins))
            child = tuple(Condition(*pair) for pair in (used | {feature: narrower}).items())
            evidence = self.minus_log_p(Region(self.whole), child, self.groupings_for(child))
            odds_here = odds_ratio(region.part(found.conditions), region.whole)
            odds_overall = odds_ratio(narrowed(self.whole, child), narrowed(self.whole, parent))
            if odds_here >= INNER_ODDS and odds_overall >= NEW_ODDS and self.passes(evidence):
                yield Found(needed(self.whole, child), evidence, found.priority)
                return

    def _is_in_two(self, conditions: Slice, findings: Sequence[Found]) -> bool:
        """That rows which are in two findings fail most of all is no news."""
        part = narrowed(self.whole, conditions)
        shared = [narrowed(part, found.conditions).counts[0] for found in findings]
        return sum(rows > 0.9 * part.counts[0] for rows in shared) >= 2

    def run(self, top: int, aside: Sequence[Slice] = ()) -> list[Found]:
        """Up to ``top`` findings, best first, outside the slices that are set ``aside``.

        Each is news, given those before it.
        """
        findings: list[Found] = []
        inner: list[Found] = []  # Much worse parts of the findings, which wait for their turn.
        outer: list[Found] | None = None
        rest = reduce(beyond, aside, self.whole)
        while len(findings) < top:
            if outer is None:
                region = Region(rest)
                earlier = [found.conditions for found in findings]
                outer = [*self._outside(region, earlier), *self._outlying_groups(region)]
            if not outer + inner:
                break
            best = max(outer + inner, key=lambda found: found.priority)
            if best in inner:
                inner.remove(best)
                if not self._is_in_two(best.conditions, findings):
                    findings.append(best)
                continue
            findings.append(best)
            if len(findings) < top:
                inner += self._inside(rest, best.conditions)
                rest = beyond(rest, best.conditions)
                outer = None
        return findings
