"""Choosing how wide each group stays, so as to meet a MAC budget with the least harm."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from math import lcm

import numpy as np
from torch import Tensor, nn

from xaibook.pruning.groups import Group
from xaibook.pruning.layers import width

STEPS = (16, 8, 4, 2, 1)
"""AVX-512 takes 16 channels at once, and AVX2 takes 8. A width between two multiples costs as much
as the greater, or more."""
_LITTLE_MORE, _WON_BACK = 1.15, 2
_LEAST_USED = 0.8
_MOST_EXCHANGES = 200
_PARTS = 6
_FACTORS = (1, 2, 5)
MOST_TRIALS = 1 + _PARTS * (len(_FACTORS) - 1)


class MacCounter:
    """A model's MACs as a function of its groups' widths, with no need to build it."""

    def __init__(self, model: nn.Module, groups: Sequence[Group], macs: Mapping[str, int]) -> None:
        def spans(layers: Mapping[str, Tensor], side: str) -> list[float]:
            return [
                layers[name].shape[1] / width(model.get_submodule(name), side)
                if name in layers
                else 0
                for name in macs
            ]

        self._macs = np.array(list(macs.values()), float)
        self._full = np.array([group.width for group in groups])
        # (side, group, layer): the share of a layer's outputs, or inputs, that one channel is.
        self._spans = np.array(
            [[spans(getattr(g, side), side) for g in groups] for side in ("outputs", "inputs")]
        ).reshape(2, len(groups), len(macs))

    def __call__(self, widths: np.ndarray) -> np.ndarray:
        """The MACs for each row of (..., groups) widths."""
        outputs, inputs = (1 - (self._full - widths) @ spans for spans in self._spans)
        macs: np.ndarray = np.rint((outputs * inputs) @ self._macs)
        return macs


def allowed_widths(group: Group, blocks: int, multiple_of: int) -> np.ndarray:
    """The widths a group may have, narrowest first. Heads go one at a time."""
    step = 1 if group.are_heads else lcm(multiple_of, blocks)
    return np.append(np.arange(step, group.width, step), group.width)


def choose_widths(
    errors: Sequence[np.ndarray], ladders: Sequence[np.ndarray], count: MacCounter, budget: float
) -> np.ndarray:
    """Narrow the groups, a step at a time, where a MAC saved does the least harm.

    ``errors[g][n]`` is the harm of taking ``n`` channels from group ``g``, and ``ladders[g]`` its
    allowed widths. The narrowest must fit the budget. Coarse steps overshoot, so at the end steps
    are exchanged between groups for as long as that lowers the harm.
    """
    sizes, each = np.array([len(ladder) for ladder in ladders]), np.arange(len(ladders))
    widths, harms = np.zeros((2, len(ladders), sizes.max()))
    for group, (ladder, curve) in enumerate(zip(ladders, errors, strict=True)):
        widths[group, : len(ladder)], harms[group, : len(ladder)] = (
            ladder,
            curve[ladder[-1] - ladder],
        )

    def options(moves: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        moved = rungs + moves
        moved = moved[((moved >= 0) & (moved < sizes)).all(axis=1)]
        return moved, count(widths[each, moved]), harms[each, moved].sum(axis=1)

    rungs, steps = sizes - 1, np.eye(len(ladders), dtype=int)
    while (macs := count(widths[each, rungs])) > budget:
        moved, left, harm = options(-steps)
        rungs = moved[((harm - harms[each, rungs].sum()) / np.maximum(macs - left, 1)).argmin()]
    ups = np.concatenate([0 * steps[:1], steps, 2 * steps])
    downs = np.concatenate([ups, 3 * steps, 4 * steps])
    for _ in range(_MOST_EXCHANGES):
        best, least = rungs, harms[each, rungs].sum()
        for up in ups:
            moved, left, harm = options(up - downs)
            harm[left > budget] = np.inf
            if len(harm) and harm.min() < least:
                best, least = moved[harm.argmin()], harm.min()
        if best is rungs:
            break
        rungs = best
    chosen: np.ndarray = widths[each, rungs].astype(int)
    return chosen


def _harm(errors: Sequence[np.ndarray], widths: Iterable[int]) -> float:
    return float(sum(curve[-1 - width] for curve, width in zip(errors, widths, strict=True)))


def coarsest(
    options: Mapping[int, list[np.ndarray]],
    errors: Sequence[np.ndarray],
    count: MacCounter,
    budget: float,
    distilling: bool,
) -> list[np.ndarray]:
    """Of the ladders for each step, the first that does not cost too much.

    Steps of 16 help only some processors, so they must do little more harm than steps of 8; or,
    if ``distilling`` will follow and about halve the harm, at most twice as much.
    Any other gives way only if it cuts far too much, and so doubles the harm of the finest.
    """

    @cache
    def chosen(step: int) -> np.ndarray:
        return choose_widths(errors, options[step], count, budget)

    *coarse, finest = options
    allowance = _WON_BACK if distilling else _LITTLE_MORE
    for step in coarse:
        is_widest = step == STEPS[0]
        if not is_widest and count(chosen(step)) >= _LEAST_USED * budget:
            return options[step]
        rival, factor = (STEPS[1], allowance) if is_widest else (finest, 2)
        if _harm(errors, chosen(step)) <= factor * _harm(errors, chosen(rival)):
            return options[step]
    return options[finest]


def tried_widths(
    errors: Sequence[np.ndarray],
    ladders: Sequence[np.ndarray],
    count: MacCounter,
    budget: float,
    measure: Callable[[tuple[int, ...]], float],
) -> tuple[int, ...]:
    """The widths that do the least harm by ``measure``, of at most ``MOST_TRIALS`` sets.

    Each part of the groups in turn is supposed to be underpriced. If the widths that follow
    measure better, its new prices stand.
    """

    def chosen(factors: np.ndarray) -> tuple[int, ...]:
        prices = [own * factor for own, factor in zip(errors, factors, strict=True)]
        return tuple(choose_widths(prices, ladders, count, budget).tolist())

    harms, best = cache(measure), np.ones(len(errors))
    for part in np.array_split(np.arange(len(errors)), min(len(errors), _PARTS)):
        options = [best * np.where(np.isin(range(len(best)), part), own, 1) for own in _FACTORS]
        if len(set(sets := [chosen(own) for own in options])) > 1:
            best = options[np.argmin([harms(own) for own in sets])]
    return chosen(best)
