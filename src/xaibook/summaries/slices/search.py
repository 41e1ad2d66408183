"""The search for weak slices: grow the best one a condition at a time, test it, and repeat."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from xaibook.summaries.slices.conditions import (
    Condition,
    Region,
    Slice,
    beyond,
    narrowed,
    needed,
    odds_ratio,
    rounded,
    trimmed,
)
from xaibook.summaries.slices.features import Aim, Feature, Labels, Part, Words
from xaibook.summaries.slices.judge import Judge
from xaibook.summaries.slices.scan import BREVITY
from xaibook.summaries.slices.significance import evidence, outlier_z

_SEEDS, _BEAM = 10, 3
"""How many slices get a second condition, and how many each further one."""
_NEW_ODDS, _INNER_ODDS = 1.5, 2.0
"""How far a later finding must raise the odds of failure: outside the others, and inside one."""
Scored = tuple[float, Slice]


@dataclass(frozen=True)
class Found:
    """A slice that passed. ``surplus`` is minus the log of its corrected p-value."""

    conditions: Slice
    surplus: float
    priority: float


def _best_first(slices: Iterable[Scored]) -> list[Scored]:
    return sorted(slices, key=lambda pair: -round(pair[0], 6))


class Search(Judge):
    """Finds the slices that its judge passes."""

    @cached_property
    def _scales(self) -> dict[Feature, float]:
        """One over each feature's design effect. It only steers the search."""
        scales = dict.fromkeys(self.features, 1.0)
        for groups in self.groupings:
            excess = groups.design_effect(self.outcomes) - 1
            for feature in self.features:
                scales[feature] = min(
                    scales[feature], 1 / (1 + excess * groups.likeness(feature.codes))
                )
        return scales

    def extensions(
        self, region: Region, conditions: Slice, features: Sequence[Feature]
    ) -> list[Scored]:
        """For each feature, the score gained by adding its worst condition, and that slice."""
        part, found = region.part(conditions), []
        gain, taken = self.gain(region, *part.counts), {used.column for used, _ in conditions}
        for feature in features if len(part.rows) else ():
            if feature.column not in taken:
                scale = self._scales.get(feature, 1.0)
                aim = Aim(*self.null(region), float(self.min_support), scale * self.precision)
                score, bins = feature.worst(feature.sums(part), aim)
                if score > float("-inf"):
                    found.append((score - scale * gain, (*conditions, Condition(feature, bins))))
        return _best_first(found)

    def _refitted(self, region: Region, conditions: Slice) -> Slice:
        """Choose each condition again, given the others."""
        for _ in conditions:
            feature, others = conditions[0].feature, conditions[1:]
            better = self.extensions(region, others, [feature])
            conditions = better[0][1] if better else (*others, conditions[0])
        return conditions

    def _grown(self, region: Region) -> Iterator[Slice]:
        """A beam search. It scans the rows of a few slices, so its time is linear in the table."""
        beam = self.extensions(region, (), self.features)
        yield from (conditions for _, conditions in beam[: 3 * _SEEDS])
        for _ in range(1, self.depth):
            longer = _best_first(
                (score + gain, child)
                for score, conditions in beam[:_SEEDS]
                for gain, child in self.extensions(region, conditions, self.features)[:2]
                if gain > -2
            )
            best: dict[frozenset[Feature], Scored] = {}
            for score, child in longer:
                best.setdefault(frozenset(feature for feature, _ in child), (score, child))
            beam = [
                (score, self._refitted(region, child)) for score, child in [*best.values()][:_BEAM]
            ]
            yield from (conditions for _, conditions in beam)

    def _passing(self, region: Region, slices: Iterable[Slice]) -> Iterator[Found]:
        """The slices that are significant and need each of their conditions, best first."""
        found = []
        for conditions in slices:
            if self.is_significant(region, conditions, by_groups=False):
                strength, surplus = self.weigh(region, conditions, self.groupings_for(conditions))
                words = sum(len(b) if isinstance(f, Labels) else 1 for f, b in conditions)
                found.append(Found(conditions, surplus, strength * BREVITY ** max(words - 1, 0)))
        for one in sorted(found, key=lambda one: -round(one.priority, 6)):
            if self.passes(one.surplus) and not self.idle(region, one.conditions):
                tidy = rounded(region, one.conditions, partial(self.gain, region))
                _, surplus = self.weigh(region, tidy, self.groupings_for(tidy))
                holds = self.passes(surplus) and region.part(tidy).counts[0] >= self.min_support
                yield Found(tidy, surplus, one.priority) if holds else one

    def _is_news(self, new: Part, rest: Part, conditions: Slice) -> bool:
        """Whether a later slice is worth a line. ``new`` are its rows that no finding has."""
        whole = narrowed(self.whole, conditions)
        if self.paired:
            return whole.rate > 0.5
        its_own = new.rate > self.whole.rate or new.counts[1] > whole.counts[1] / 3
        return its_own and min(odds_ratio(new, rest), odds_ratio(whole, self.whole)) >= _NEW_ODDS

    def _outside(self, region: Region, found: Sequence[Slice]) -> Iterator[Found]:
        """The best slice of the rows that no finding has yet, if any passes."""
        for one in self._passing(region, [*self._grown(region), *[()] * self.paired]):
            conditions = trimmed(one.conditions, found)
            if not found or self._is_news(region.part(one.conditions), region.whole, conditions):
                yield replace(one, conditions=conditions)
                return

    def _worst_groups(self, region: Region, found: Sequence[Slice]) -> Iterator[Found]:
        """Groups always differ, so only an outlier is news. Of categories, so are the worst."""
        slices = self.extensions(region, (), [self.own_labels] if self.own_labels else [])
        for one in self._passing(region, (conditions for _, conditions in slices)):
            groups, part = self.groupings[0], region.part(one.conditions)
            z = outlier_z(part, region.whole, groups.codes) * self.precision**0.5
            priority = min(evidence(z) - self.cost(one.conditions), one.priority)
            named = any(self.own_labels in dict(earlier) for earlier in found)
            news = not found or self._is_news(part, region.whole, one.conditions)
            if news and (self.passes(priority) or not (groups.firm or named)):
                yield replace(one, priority=priority)

    def _inside(self, rest: Part, parent: Slice) -> Iterator[Found]:
        """A much worse part of a finding, by one more condition or a narrower one."""
        plain = replace(self, paired=False) if self.paired else self
        region, bins = Region(narrowed(rest, parent)), dict(parent)
        columns = {feature.column for feature in bins}
        features = [
            feature
            for feature in self.features
            if (feature in bins and not isinstance(feature, Words))
            or (feature.column not in columns and len(parent) < self.depth)
        ]
        slices = [conditions for _, conditions in plain.extensions(region, (), features)]
        for one in plain._passing(region, slices[:_SEEDS]):
            [(feature, narrower)], part = one.conditions, region.part(one.conditions)
            conditions = bins | {
                feature: tuple(at for at in narrower if at in bins.get(feature, narrower))
            }
            child = tuple(Condition(*pair) for pair in conditions.items())
            _, surplus = self.weigh(Region(self.whole), child, self.groupings_for(child))
            worse = (
                odds_ratio(narrowed(self.whole, child), narrowed(self.whole, parent)) >= _NEW_ODDS
            )
            if worse and odds_ratio(part, region.whole) >= _INNER_ODDS and self.passes(surplus):
                yield Found(needed(self.whole, child), surplus, one.priority)
                return

    def run(self, top: int) -> list[Found]:
        """Up to ``top`` findings, best first. Each is news, given those before it."""
        findings: list[Found] = []
        inner: list[Found] = []
        outer, rest = None, self.whole
        while len(findings) < top:
            if outer is None:
                region, found = Region(rest), [one.conditions for one in findings]
                outer = [*self._outside(region, found), *self._worst_groups(region, found)]
            if not outer + inner:
                break
            best = max(outer + inner, key=lambda one: one.priority)
            if best in inner:
                inner.remove(best)
                part = narrowed(self.whole, best.conditions)
                # That rows which are in two findings fail most of all is no news.
                shared = [narrowed(part, one.conditions).counts[0] for one in findings]
                findings += [best] * (sum(n > 0.9 * part.counts[0] for n in shared) < 2)
                continue
            findings.append(best)
            if len(findings) < top:
                inner += self._inside(rest, best.conditions)
                outer, rest = None, beyond(rest, best.conditions)
        return findings
