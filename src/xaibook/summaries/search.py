"""The search for weak slices: grow the best one a condition at a time, test it, and repeat."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from xaibook.summaries.features import Aim, Bins, Feature, Labels, Part, Ranges, Words
from xaibook.summaries.groups import Groups
from xaibook.summaries.scan import half_g
from xaibook.summaries.significance import NO_END, evidence, grouped_z, outlier_z, paired_z, z_score

_BEAMS = (10, 3)
"""How many slices get a second condition, and how many each further one."""
_ROUNDING = 1.0
"""The log-likelihood that a rounder limit may lose."""
_BREVITY = 0.9
"""In the ranking, a slice keeps this share of its evidence for each further condition or label."""
_SAME = 0.9
_NEW_ODDS, _INNER_ODDS = 1.25, 2.0
"""How far a later finding must raise the odds of failure: outside the others, and inside one."""


class Condition(NamedTuple):
    feature: Feature
    bins: Bins


Slice = tuple[Condition, ...]


def narrowed(part: Part, conditions: Slice) -> Part:
    """The rows of ``part`` that meet all the conditions."""
    for feature, bins in conditions:
        part = part.where(feature.degrees(bins, part.rows))
    return part


def without(conditions: Slice, place: int) -> Slice:
    """With one condition fewer."""
    return conditions[:place] + conditions[place + 1 :]


@dataclass(frozen=True)
class Found:
    """A slice that passed. ``surplus`` is minus the log of its corrected p-value."""

    conditions: Slice
    surplus: float
    priority: float


@dataclass(eq=False)
class Region:
    """The rows in which a search looks, with the slices of them that it has already made."""

    whole: Part
    _parts: dict[frozenset[Condition], Part] = field(default_factory=dict)

    def part(self, conditions: Slice) -> Part:
        if not conditions:
            return self.whole
        if (key := frozenset(conditions)) not in self._parts:
            self._parts[key] = narrowed(self.part(conditions[:-1]), conditions[-1:])
        return self._parts[key]


@dataclass(frozen=True, eq=False)
class Search:
    """Finds where ``outcomes`` are high.

    Attributes:
        outcomes: How far each row fails. If ``paired``: 1 if it got worse, 0 if better, else ½.
        own_labels: The groups themselves, as a feature. A slice of these is tested by its rows.
    """

    features: Sequence[Feature]
    outcomes: np.ndarray
    groups: Groups | None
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
    def _precision(self) -> float:
        """Changes vary less than failures at a rate of a half, which the G statistic assumes."""
        return 1 / max(np.mean(self.outcomes != 0.5), 1e-9) if self.paired else 1.0

    @cached_property
    def _scales(self) -> dict[Feature, float]:
        """One over each feature's design effect. It only steers the search; the tests are exact."""
        if self.groups is None:
            return {}
        excess = self.groups.design_effect(self.outcomes) - 1
        return {own: 1 / (1 + excess * self.groups.likeness(own.codes)) for own in self.features}

    def cost(self, conditions: Slice) -> float:
        """The log of Bonferroni's factor: one over the share of the level that this slice gets.

        One condition gets half, two a quarter, and so on. The features share that equally.
        """
        count = max(len(self.features) + bool(self.own_labels), len(conditions))
        shares = 2 ** len(conditions) * math.comb(count, len(conditions)) * (1 + self.paired)
        return math.log(shares) + sum(feature.cost(bins) for feature, bins in conditions)

    def _null(self, region: Region) -> tuple[float, float]:
        return (NO_END, NO_END / 2) if self.paired else region.whole.counts

    def _gain(self, region: Region, conditions: Slice) -> float:
        return self._precision * half_g(*region.part(conditions).counts, *self._null(region))

    def contrast(self, inside: Part, whole: Part, by_groups: bool) -> float:
        """The z-score of some rows against the rest of ``whole``."""
        z = z_score(*inside.counts, *whole.counts) * self._precision**0.5
        if by_groups and self.groups and z:
            modelled, agreed = grouped_z(inside, whole, self.groups.codes)
            # Categories need only agree that there is an effect. Clips may also drift.
            agreed = agreed if self.groups.firm or not agreed else z
            z = min(z, agreed, z if self.paired else modelled)
        return z

    def surplus(self, region: Region, conditions: Slice, by_groups: bool = True) -> float:
        """Minus the log of a slice's corrected p-value."""
        inside = region.part(conditions)
        if self.paired:
            z = paired_z(inside, self.groups.codes if by_groups and self.groups else None)
        else:
            z = self.contrast(inside, region.whole, by_groups)
        return evidence(z) - self.cost(conditions)

    def passes(self, surplus: float) -> bool:
        """Whether a corrected p-value is within the level."""
        return surplus >= -math.log(self.level)

    def idle(self, region: Region, conditions: Slice) -> Condition | None:
        """A condition that is not significant among the rows that meet the others."""
        if len(conditions) < 2 and not (self.paired and self.passes(self.surplus(region, ()))):
            return None
        for place, condition in enumerate(conditions):
            others = region.part(without(conditions, place))
            z = self.contrast(
                region.part(conditions), others, condition.feature is not self.own_labels
            )
            if not self.passes(evidence(z) - self.cost((condition,)) + math.log(4)):
                return condition
        return None

    def extensions(
        self, region: Region, conditions: Slice, features: Sequence[Feature]
    ) -> list[tuple[float, Slice]]:
        """For each feature, the slice with its worst condition added, and the score gained."""
        part, gain, found = region.part(conditions), self._gain(region, conditions), []
        taken = {condition.feature.column for condition in conditions}
        for feature in features if len(part.rows) else ():
            if feature.column not in taken:
                scale = self._scales.get(feature, 1.0)
                aim = Aim(*self._null(region), float(self.min_support), scale * self._precision)
                score, bins = feature.worst(feature.sums(part), aim)
                if score > -np.inf:
                    found.append((score - scale * gain, (*conditions, Condition(feature, bins))))
        return sorted(found, key=lambda pair: -round(pair[0], 6))

    def _refitted(self, region: Region, conditions: Slice) -> Slice:
        """Choose each condition again, given the others."""
        for _ in conditions:
            feature, others = conditions[0].feature, conditions[1:]
            better = self.extensions(region, others, [feature])
            conditions = better[0][1] if better else (*others, conditions[0])
        return conditions

    def _grown(self, region: Region, seeds: Sequence[Feature], depth: int) -> Iterator[Slice]:
        """A beam search. It scans the rows of a few slices, so its time is linear in the table."""
        beam = self.extensions(region, (), seeds)
        yield from (conditions for _, conditions in beam)
        for length in range(1, depth):
            longer = [
                (score + gain, child)
                for score, conditions in beam[: _BEAMS[length > 1]]
                for gain, child in self.extensions(region, conditions, self.features)[:2]
                if gain > -2
            ]
            best: dict[frozenset[Feature], tuple[float, Slice]] = {}
            for score, child in sorted(longer, key=lambda pair: -round(pair[0], 6)):
                best.setdefault(frozenset(feature for feature, _ in child), (score, child))
            beam = [
                (s, self._refitted(region, child)) for s, child in [*best.values()][: _BEAMS[1]]
            ]
            yield from (conditions for _, conditions in beam)

    def _passing(self, region: Region, slices: Sequence[Slice], by_groups: bool) -> Iterator[Found]:
        """The slices that are significant and need each of their conditions, best first."""
        found = []
        for conditions in slices:
            by_rows = self.surplus(region, conditions, False)
            if self.passes(by_rows):
                tested = self.surplus(region, conditions) if self.groups and by_groups else by_rows
                # A paired test sees only the rows that changed, and so cannot tell where they are.
                gain = self._gain(region, conditions) - self.cost(conditions)
                priority = (gain if self.paired else tested) * _BREVITY ** _extra_words(conditions)
                found.append(Found(conditions, tested, priority))
        for one in sorted(found, key=lambda one: -round(one.priority, 6)):
            if self.passes(one.surplus) and not self.idle(region, one.conditions):
                conditions = self._rounded(region, one.conditions)
                surplus = self.surplus(region, conditions, by_groups)
                yield (
                    replace(one, conditions=conditions, surplus=surplus)
                    if self.passes(surplus)
                    else one
                )

    def _rounded(self, region: Region, conditions: Slice) -> Slice:
        """Move each limit to the roundest value that fits the data about as well."""
        for _ in conditions:
            (feature, bins), others = conditions[0], conditions[1:]
            if isinstance(feature, Ranges) and (runs := feature.runs(bins)):
                sums = np.vstack([[0, 0], feature.sums(region.part(others)).cumsum(axis=0)])
                limits = np.ravel(runs)
                for place in np.flatnonzero((limits > 0) & (limits < feature.size - 1)):
                    near = np.arange(
                        max(limits[place] - 12, 1), min(limits[place] + 13, feature.size - 1)
                    )
                    tries = np.tile(limits, (len(near), 1))
                    tries[:, place] = near
                    tries = tries[(np.diff(tries) > 0).all(axis=1)]
                    counts = (sums[tries[:, 1::2]] - sums[tries[:, ::2]]).sum(axis=1)
                    gains = self._precision * np.array(
                        [half_g(*c, *self._null(region)) for c in counts]
                    )
                    [now] = np.flatnonzero(tries[:, place] == limits[place])
                    fit = (gains >= gains[now] - _ROUNDING) & (counts[:, 0] >= self.min_support)
                    fit &= np.abs(counts[:, 0] / max(counts[now, 0], 1) - 1) <= 0.1
                    fit[now] = True
                    limits = tries[
                        np.lexsort((-gains, feature.roughness[tries[:, place]], ~fit))[0]
                    ]
                bins = tuple(at for run in limits.reshape(-1, 2).tolist() for at in range(*run))
            conditions = (*others, Condition(feature, bins))
        return conditions

    def _outside(self, region: Region, found: Sequence[Slice], own: bool) -> Found | None:
        """The best slice of the rows that no finding has yet. With ``own``, of certain groups."""
        seeds = [self.own_labels] if own and self.own_labels else self.features
        slices = [*self._grown(region, seeds, self.depth), *[()] * (self.paired and not own)]
        for one in self._passing(region, slices, by_groups=not own):
            conditions = _trimmed(one.conditions, found)
            part, priority = narrowed(self.whole, conditions), one.priority
            odds = (
                odds_ratio(region.part(one.conditions), region.whole),
                odds_ratio(part, self.whole),
            )
            if own and self.groups:
                # Groups always differ, so only an outlier is news. Of categories, so are the worst.
                z = outlier_z(region.part(one.conditions), region.whole, self.groups.codes)
                priority = min(evidence(z * self._precision**0.5) - self.cost(conditions), priority)
                named = any(self.own_labels in dict(earlier) for earlier in found)
                if (self.groups.firm or named) and not self.passes(priority):
                    continue
            if part.rate > 0.5 if self.paired else not found or min(odds) >= _NEW_ODDS:
                return Found(conditions, one.surplus, priority)
        return None

    def _inside(self, parent: Slice) -> Found | None:
        """A much worse part of a finding, by one more condition or a narrower one."""
        plain = replace(self, paired=False) if self.paired else self
        region, bins = Region(narrowed(self.whole, parent)), dict(parent)
        columns = {feature.column for feature in bins}
        features = [
            feature
            for feature in self.features
            if (feature in bins and not isinstance(feature, Words))
            or (feature.column not in columns and len(parent) < self.depth)
        ]
        slices = [conditions for _, conditions in plain.extensions(region, (), features)]
        for one in plain._passing(region, slices, by_groups=True):
            [(feature, own)], part = one.conditions, region.part(one.conditions)
            conditions = bins | {feature: tuple(at for at in own if at in bins.get(feature, own))}
            child = tuple(Condition(*pair) for pair in conditions.items())
            surplus = self.surplus(Region(self.whole), child, self.own_labels not in bins)
            if odds_ratio(part, region.whole) >= _INNER_ODDS and self.passes(surplus):
                return Found(child, surplus, one.priority)
        return None

    def _repeats(self, new: Found, findings: Sequence[Found]) -> bool:
        own = narrowed(self.whole, new.conditions)
        return any(
            narrowed(own, one.conditions).counts[0]
            > _SAME * max(own.counts[0], narrowed(self.whole, one.conditions).counts[0])
            for one in findings
        )

    def run(self, top: int) -> list[Found]:
        """Up to ``top`` findings, best first. Each is news, given those before it."""
        findings: list[Found] = []
        inner: list[Found] = []
        outer, rest = None, self.whole
        while len(findings) < top:
            if outer is None:
                region, found = Region(rest), [one.conditions for one in findings]
                kinds = (False, True)[: 1 + bool(self.own_labels)] if len(rest.rows) else ()
                outer = [one for own in kinds if (one := self._outside(region, found, own))]
            if not outer + inner:
                break
            best = max(outer + inner, key=lambda one: one.priority)
            if best in inner:
                inner.remove(best)
                findings += [] if self._repeats(best, findings) else [best]
                continue
            findings.append(best)
            if len(findings) < top:
                outer, rest = None, beyond(rest, best.conditions)
                inner += filter(None, [self._inside(best.conditions)])
        return findings


def beyond(part: Part, conditions: Slice) -> Part:
    """The rows that are clear of a finding, and of the margin in which its limits are uncertain."""
    inside = np.ones(len(part.rows), bool)
    for feature, bins in conditions:
        if isinstance(feature, Ranges) and feature.size > 30 and feature.runs(bins):
            near = {at + step for at in bins for step in (-1, 0, 1)}
            bins = tuple(near.intersection(range(feature.size - 1)))
        inside &= feature.degrees(bins, part.rows) > 0
    return part.where(~inside)


def _extra_words(conditions: Slice) -> int:
    return sum(len(bins) if isinstance(f, Labels) else 1 for f, bins in conditions) - bool(
        conditions
    )


def _trimmed(conditions: Slice, found: Sequence[Slice]) -> Slice:
    """Without the bins that an earlier finding covers, which the search could not see."""
    for earlier in found:
        for place, (feature, bins) in enumerate(conditions):
            covered = dict(earlier).get(feature)
            if covered and {*earlier} - {(feature, covered)} <= {*conditions}:
                left = tuple(sorted({*bins} - {*covered})) or bins
                conditions = (*without(conditions, place), Condition(feature, left))
                break
    return conditions


def odds_ratio(inside: Part, whole: Part) -> float:
    """The odds of failure in some rows, over those in all."""
    return inside.rate * (1 - whole.rate) / max(whole.rate * (1 - inside.rate), 1e-12)
