"""Sets of channels that must be removed together, and removing them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import lcm

import torch
from torch import Tensor, nn

from xaibook.pruning.graph.layers import blocks, cut, width
from xaibook.pruning.inputs.running import sharing_weights


@dataclass(frozen=True, eq=False)
class Group:
    """A set of channels, and where each appears: (channels, k) positions in each layer.

    k is 1, except after a flatten, or where a "channel" is a whole attention head. A residual
    sum puts several layers' outputs in one group.
    """

    width: int
    outputs: dict[str, Tensor] = field(default_factory=dict)
    """The layers that make the channels, or that scale them one by one."""
    inputs: dict[str, Tensor] = field(default_factory=dict)
    """The layers that read them."""
    are_heads: bool = False

    def blocks(self, model: nn.Module) -> int:
        """Grouped convolutions and group norms need this many equal blocks to lose alike."""
        return lcm(*(blocks(model.get_submodule(name)) for name in (*self.outputs, *self.inputs)))


Removal = tuple[Group, Tensor]
"""A group, and the channels to take from it."""


def kept_channels(model: nn.Module, removals: Iterable[Removal]) -> dict[str, dict[str, Tensor]]:
    """For each layer that loses channels, the ``outputs`` and ``inputs`` that stay."""
    stays: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for group, channels in removals:
        if not len(channels):
            continue
        for side, layers in (("outputs", group.outputs), ("inputs", group.inputs)):
            for name, positions in layers.items():
                every = torch.ones(width(model.get_submodule(name), side), dtype=torch.bool)
                mask = stays[name].setdefault(side, every)
                mask[positions[channels].flatten()] = False
    return {
        name: {side: mask.nonzero().flatten() for side, mask in sides.items()}
        for name, sides in stays.items()
    }


def remove(model: nn.Module, removals: Iterable[Removal]) -> nn.Module:
    """A copy without the channels, and with nothing repaired. It shares the uncut weights."""
    smaller = sharing_weights(model)
    for name, sides in kept_channels(model, removals).items():
        cut(smaller.get_submodule(name), **sides)
    return smaller
