"""Choosing how wide each group stays, so as to meet a MAC budget with the least loss."""

from collections.abc import Mapping, Sequence
from math import lcm

import numpy as np
from torch import Tensor, nn

from xaibook.pruning.graph.groups import Group
from xaibook.pruning.graph.layers import width

_MOST_EXCHANGES = 200


class MacCounter:
    """A model's MACs as a function of its groups' widths, with no need to build it."""

    def __init__(self, model: nn.Module, groups: Sequence[Group], macs: Mapping[str, int]) -> None:
        def channel_shares(positions: Mapping[str, Tensor], side: str) -> list[float]:
            """For each layer, the share of its outputs, or inputs, that one channel is."""
            return [
                positions[name].shape[1] / width(model.get_submodule(name), side)
                if name in positions
                else 0
                for name in macs
            ]

        self._macs = np.array(list(macs.values()), float)
        self._full = np.array([group.width for group in groups])
        shape = len(groups), len(macs)
        outputs = [channel_shares(group.outputs, "outputs") for group in groups]
        inputs = [channel_shares(group.inputs, "inputs") for group in groups]
        self._output_shares = np.reshape(outputs, shape)
        self._input_shares = np.reshape(inputs, shape)

    def __call__(self, widths: np.ndarray) -> np.ndarray:
        """The MACs for each row of (..., groups) widths."""
        removed = self._full - widths
        outputs = 1 - removed @ self._output_shares
        inputs = 1 - removed @ self._input_shares
        macs: np.ndarray = np.rint((outputs * inputs) @ self._macs)
        return macs


def allowed_widths(group: Group, blocks: int, multiple_of: int) -> np.ndarray:
    """The widths a group may have, narrowest first. Heads go one at a time."""
    step = 1 if group.are_heads else lcm(multiple_of, blocks)
    return np.append(np.arange(step, group.width, step), group.width)


def choose_widths(
    errors: Sequence[np.ndarray], allowed: Sequence[np.ndarray], count: MacCounter, budget: float
) -> np.ndarray:
    """Narrow the groups, a step at a time, where a MAC saved adds the least loss.

    ``errors[g][n]`` is the loss from taking ``n`` channels from group ``g``, and ``allowed[g]`` its
    allowed widths. The narrowest must fit the budget. Coarse steps overshoot, so at the end steps
    are exchanged between groups for as long as that lowers the loss.
    """
    sizes = np.array([len(options) for options in allowed])
    groups = np.arange(len(allowed))
    widths, losses = np.zeros((2, len(allowed), sizes.max()))
    for group, (options, curve) in enumerate(zip(allowed, errors, strict=True)):
        widths[group, : len(options)] = options
        losses[group, : len(options)] = curve[options[-1] - options]

    def neighbours(start: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, ...]:
        """The choices that these moves can reach, with the MACs and the loss of each."""
        moved = start + moves
        moved = moved[((moved >= 0) & (moved < sizes)).all(axis=1)]
        return moved, count(widths[groups, moved]), losses[groups, moved].sum(axis=1)

    choice = sizes - 1  # For each group, the position of its width among those allowed.
    steps = np.eye(len(allowed), dtype=int)
    while (macs := count(widths[groups, choice])) > budget:
        moved, macs_left, loss = neighbours(choice, -steps)
        added_loss = loss - losses[groups, choice].sum()
        choice = moved[(added_loss / np.maximum(macs - macs_left, 1)).argmin()]

    # An exchange widens one group by up to two steps, and narrows one by up to four.
    widenings = np.concatenate([np.zeros_like(steps[:1]), steps, 2 * steps])
    narrowings = np.concatenate([widenings, 3 * steps, 4 * steps])
    for _ in range(_MOST_EXCHANGES):
        best = choice
        least_loss = losses[groups, choice].sum()
        for widening in widenings:
            moved, macs_left, loss = neighbours(choice, widening - narrowings)
            loss[macs_left > budget] = np.inf
            if len(loss) and loss.min() < least_loss:
                best = moved[loss.argmin()]
                least_loss = loss.min()
        if best is choice:
            break
        choice = best
    chosen: np.ndarray = widths[groups, choice].astype(int)
    return chosen
