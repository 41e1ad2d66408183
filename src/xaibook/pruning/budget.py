"""Choosing how wide each group stays, so as to meet a MAC budget with the least damage."""

from collections.abc import Mapping, Sequence

import numpy as np
from torch import Tensor, nn

from xaibook.pruning.groups import Group
from xaibook.pruning.macs import layer_macs


class MacCounter:
    """A model's MACs as a function of its groups' widths, with no need to build it."""

    def __init__(self, model: nn.Module, groups: Sequence[Group], example: Tensor) -> None:
        macs = layer_macs(model, example)
        shapes = np.array([model.get_submodule(name).weight.shape[:2] for name in macs])  # type: ignore[index]
        self._sides = shapes.T
        self._each = np.array(list(macs.values())) // shapes.prod(axis=1)
        self._full = np.array([group.width for group in groups])

        def spans(layers: Mapping[str, Tensor]) -> list[int]:
            return [layers[name].shape[1] if name in layers else 0 for name in macs]

        # (group, side, layer): how many rows or columns a layer loses with one channel.
        self._spans = np.array([[spans(group.outputs), spans(group.inputs)] for group in groups])

    def __call__(self, widths: np.ndarray) -> int:
        sides = self._sides - np.tensordot(self._full - widths, self._spans, axes=1)
        return int((self._each * sides.prod(axis=0)).sum())


def allowed_widths(width: int, multiple_of: int) -> list[int]:
    """The widths a group may have, narrowest first: the multiples, and its full width."""
    return [*range(multiple_of, width, multiple_of), width]


def choose_widths(
    damage: Sequence[np.ndarray], count: MacCounter, budget: float, multiple_of: int
) -> np.ndarray:
    """Narrow the groups, a step at a time, where a MAC saved does the least damage.

    ``damage[g][w]`` is the harm of leaving group ``g`` with ``w`` channels. The narrowest
    widths must fit the budget. What the last step overshoots is then spent where it helps most.
    """
    ladders = [allowed_widths(len(curve) - 1, multiple_of) for curve in damage]
    widths = np.array([ladder[-1] for ladder in ladders])

    def moves(step: int) -> list[tuple[float, np.ndarray]]:
        """Each group's next narrower or wider width, with the damage at stake for each MAC."""
        found, now = [], count(widths)
        for group, (ladder, curve) in enumerate(zip(ladders, damage, strict=True)):
            rung = ladder.index(widths[group]) + step
            if 0 <= rung < len(ladder):
                moved = widths.copy()
                moved[group] = ladder[rung]
                change = curve[moved[group]] - curve[widths[group]]
                found.append((change / (now - count(moved)), moved))
        return found

    while count(widths) > budget:
        widths = min(moves(-1), key=lambda move: move[0])[1]
    while affordable := [move for move in moves(+1) if count(move[1]) <= budget]:
        widths = max(affordable, key=lambda move: move[0])[1]
    return widths
