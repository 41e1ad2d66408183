"""A slice is some conditions, joined by "and". These are the things one does with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from xaibook.summaries.slices.features import Bins, Feature, Part
from xaibook.summaries.slices.ranges import Ranges

_REMEMBERED = 24
_REMEMBERED_ROWS = 1_500_000
"""Fewer slices are kept if they have more rows than these together, to bound the memory."""
_ROUNDING_LOSS = 1.0
"""The log-likelihood that a rounder limit may lose."""
_REACH = 12
"""How many bins away it may be."""
_FINE_BINS = 30
"""With more bins than these, a limit may well be a bin off."""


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
        key = frozenset(conditions)
        if key in self._parts:
            return self._parts[key]
        part = self._parts[key] = narrowed(self.part(conditions[:-1]), conditions[-1:])
        while len(self._parts) > 1 and self._is_full():
            del self._parts[next(iter(self._parts))]
        return part

    def _is_full(self) -> bool:
        rows = sum(len(part.rows) for part in self._parts.values())
        return len(self._parts) > _REMEMBERED or rows > _REMEMBERED_ROWS


def beyond(part: Part, conditions: Slice) -> Part:
    """The rows that are clear of a finding, and of the margin in which its limits are uncertain."""
    inside = np.ones(len(part.rows), bool)
    for feature, bins in conditions:
        if isinstance(feature, Ranges) and feature.size > _FINE_BINS and feature.runs(bins):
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
    for place in range(len(conditions)):
        if narrowed(whole, without(conditions, place)).counts[0] == support:
            return without(conditions, place)
    return conditions


def rounded(region: Region, conditions: Slice, gain: Callable[[float, float], float]) -> Slice:
    """Move each limit to the roundest value that fits about as well, by ``gain`` of the counts."""
    for _ in conditions:
        feature, bins = conditions[0]
        others = conditions[1:]
        if isinstance(feature, Ranges) and feature.runs(bins):
            bins = _rounded_bins(feature, bins, region.part(others), gain)
        conditions = (*others, Condition(feature, bins))
    return conditions


def _rounded_bins(
    feature: Ranges, bins: Bins, part: Part, gain: Callable[[float, float], float]
) -> Bins:
    before = np.vstack([[0, 0], feature.sums(part).cumsum(axis=0)])
    limits = np.ravel(feature.runs(bins))
    last = feature.size - 1
    for place in np.flatnonzero((limits > 0) & (limits < last)):
        tries = np.tile(limits, (2 * _REACH + 1, 1))
        tries[:, place] += np.arange(-_REACH, _REACH + 1)
        is_inner = (tries[:, place] > 0) & (tries[:, place] < last)
        tries = tries[is_inner & (np.diff(tries) > 0).all(axis=1)]
        counts = (before[tries[:, 1::2]] - before[tries[:, ::2]]).sum(axis=1)
        gains = np.array([gain(support, failed) for support, failed in counts])
        [now] = np.flatnonzero(tries[:, place] == limits[place])
        is_alike = np.abs(counts[:, 0] - counts[now, 0]) <= 0.1 * counts[now, 0]
        fits = is_alike & (gains >= gains[now] - _ROUNDING_LOSS)
        limits = tries[np.lexsort((-gains, feature.roughness[tries[:, place]], ~fits))[0]]
    return tuple(at for run in limits.reshape(-1, 2).tolist() for at in range(*run))


def rate_outside(inside: Part, whole: Part) -> float | None:
    """The share of the other rows that fail. None if there are none."""
    rows, failures = np.subtract(whole.counts, inside.counts)
    return float(np.clip(failures / rows, 0, 1)) if rows >= 0.5 else None


def odds_ratio(inside: Part, whole: Part) -> float:
    """The odds of failure in some rows, over those in all."""
    return inside.rate * (1 - whole.rate) / max(whole.rate * (1 - inside.rate), 1e-12)


def odds_ratio_to_the_rest(inside: Part, whole: Part) -> float:
    """The odds of failure in some rows, over those in the others."""
    rest = rate_outside(inside, whole)
    if rest is None:
        return 1.0
    return inside.rate * (1 - rest) / max(rest * (1 - inside.rate), 1e-12)
