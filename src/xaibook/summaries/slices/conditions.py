"""A slice is some conditions, joined by "and". These are the things one does with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from xaibook.summaries.slices.features import Bins, Feature, Part, Ranges

_REMEMBERED = 24
_ROUNDING, _REACH = 1.0, 12
"""The log-likelihood that a rounder limit may lose, and how many bins away it may be."""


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


@dataclass(eq=False)
class Region:
    """The rows in which a search looks, with the slices of them that it has already made."""

    whole: Part
    _parts: dict[frozenset[Condition], Part] = field(default_factory=dict)

    def part(self, conditions: Slice) -> Part:
        """:func:`narrowed`, remembered."""
        if not conditions:
            return self.whole
        if (key := frozenset(conditions)) not in self._parts:
            self._parts[key] = narrowed(self.part(conditions[:-1]), conditions[-1:])
            if len(self._parts) > _REMEMBERED:
                del self._parts[next(iter(self._parts))]
        return self._parts[key]


def beyond(part: Part, conditions: Slice) -> Part:
    """The rows that are clear of a finding, and of the margin in which its limits are uncertain."""
    inside = np.ones(len(part.rows), bool)
    for feature, bins in conditions:
        if isinstance(feature, Ranges) and feature.size > 30 and feature.runs(bins):
            near = {at + step for at in bins for step in (-1, 0, 1)}
            bins = tuple(near.intersection(range(feature.size - 1)))
        inside &= feature.degrees(bins, part.rows) > 0
    return part.where(~inside)


def trimmed(conditions: Slice, found: Sequence[Slice]) -> Slice:
    """Without the bins that an earlier finding covers, which the search could not see."""
    for earlier in found:
        for place, (feature, bins) in enumerate(conditions):
            covered = dict(earlier).get(feature)
            if covered and {*earlier} - {(feature, covered)} <= {*conditions}:
                left = tuple(sorted({*bins} - {*covered})) or bins
                conditions = (*without(conditions, place), Condition(feature, left))
                break
    return conditions


def needed(whole: Part, conditions: Slice) -> Slice:
    """Without a condition that the others imply."""
    support = narrowed(whole, conditions).counts[0]
    shorter = (without(conditions, place) for place in range(len(conditions)))
    return next(
        (fewer for fewer in shorter if narrowed(whole, fewer).counts[0] == support), conditions
    )


def rounded(region: Region, conditions: Slice, gain: Callable[[float, float], float]) -> Slice:
    """Move each limit to the roundest value that fits about as well, by ``gain`` of the counts."""
    for _ in conditions:
        (feature, bins), others = conditions[0], conditions[1:]
        if isinstance(feature, Ranges) and feature.runs(bins):
            sums = np.vstack([[0, 0], feature.sums(region.part(others)).cumsum(axis=0)])
            limits, last = np.ravel(feature.runs(bins)), feature.size - 1
            for place in np.flatnonzero((limits > 0) & (limits < last)):
                tries = np.tile(limits, (2 * _REACH + 1, 1))
                tries[:, place] += np.arange(-_REACH, _REACH + 1)
                inner = (tries[:, place] > 0) & (tries[:, place] < last)
                tries = tries[inner & (np.diff(tries) > 0).all(axis=1)]
                counts = (sums[tries[:, 1::2]] - sums[tries[:, ::2]]).sum(axis=1)
                gains = np.array([gain(*tried) for tried in counts])
                [now] = np.flatnonzero(tries[:, place] == limits[place])
                alike = np.abs(counts[:, 0] - counts[now, 0]) <= 0.1 * counts[now, 0]
                fit = alike & (gains >= gains[now] - _ROUNDING)
                limits = tries[np.lexsort((-gains, feature.roughness[tries[:, place]], ~fit))[0]]
            bins = tuple(at for run in limits.reshape(-1, 2).tolist() for at in range(*run))
        conditions = (*others, Condition(feature, bins))
    return conditions


def odds_ratio(inside: Part, whole: Part) -> float:
    """The odds of failure in some rows, over those in all."""
    return inside.rate * (1 - whole.rate) / max(whole.rate * (1 - inside.rate), 1e-12)
