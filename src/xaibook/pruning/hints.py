"""Hint layers: maps inside a model that carry all that its earlier layers have computed.

In a ResNet or a transformer, they lie between the blocks. Matching the original there tunes the
earlier layers without running the later ones.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from xaibook.pruning.gradients import readout
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.layers import CONVS
from xaibook.pruning.macs import layer_macs
from xaibook.pruning.running import first_argument, forward_hooks

_NEAR = 0.12
"""How far from the depth that was asked for a hint may lie, as a share of the MACs."""
_MOST_WEIGHT = 5
"""No channel counts for more than so many times the mean."""


class _Reached(BaseException):
    """Ends a forward pass early. A model's own ``except Exception`` lets it by."""


def _by_channel(layer: nn.Module, seen: Tensor) -> Tensor:
    return (seen.movedim(1, -1) if isinstance(layer, CONVS) else seen).flatten(0, -2)


@dataclass(frozen=True, eq=False)
class Hint:
    """The input of one layer."""

    layer: str
    weights: Tensor
    """For each of the original's channels, how much the result depends on it."""

    def rows(self, model: nn.Module, batch: Inputs) -> Tensor:
        """The map, as (positions, channels). Nothing after it is run."""
        layer = model.get_submodule(self.layer)
        found = []

        def stop(_: nn.Module, args: Any, kwargs: Any) -> None:
            found.append(first_argument(args, kwargs))
            raise _Reached

        with layer.register_forward_pre_hook(stop, with_kwargs=True), suppress(_Reached):
            batch.through(model)
        return _by_channel(layer, found[0])


def _ancestors(end: Any, barred: Any = None) -> set[Any]:
    """The nodes of an autograd graph that lead to ``end``, other than by way of ``barred``."""
    found = set()
    waiting = [end]
    while waiting:
        node = waiting.pop()
        if node not in found and node not in (barred, None):
            found.add(node)
            waiting += [earlier for earlier, _ in node.next_functions]
    return found


def _is_on_every_path(node: Any, start: Any, end: Any) -> bool:
    return start in _ancestors(end) - _ancestors(end, barred=node)


@torch.enable_grad()
def find_hints(model: nn.Module, batch: Inputs, depths: Sequence[float]) -> dict[float, Hint]:
    """The hint near each of these shares of the MACs, where there is one."""
    macs = layer_macs(model, batch)
    kinds = (*CONVS, nn.Linear, nn.LayerNorm)
    layers = {name: layer for name, layer in model.named_modules() if isinstance(layer, kinds)}
    maps: dict[str, tuple[Tensor, Any, float]] = {}
    starts: list[Any] = []

    def see(name: str, seen: Tensor, given: Tensor) -> Tensor:
        done = sum(macs.get(earlier, 0) for earlier in maps) / sum(macs.values())
        maps.setdefault(name, (seen, seen.grad_fn, done))
        if not starts:
            given = given.detach().requires_grad_().clone()
            starts.append(given.grad_fn)
        return given

    with forward_hooks(layers, see):
        result = readout(batch.through(model), len(batch), torch.Generator().manual_seed(0))
    found = {}
    for depth in depths:
        distances = {name: abs(done - depth) for name, (*_, done) in maps.items()}
        near = [name for name in distances if distances[name] < _NEAR]
        for name in sorted(near, key=distances.__getitem__):
            seen, node, _ = maps[name]
            if seen.ndim > 2 and _is_on_every_path(node, starts[0], result.grad_fn):
                (gradient,) = torch.autograd.grad(result, seen, retain_graph=True)
                fisher = _by_channel(layers[name], gradient).square().mean(dim=0)
                found[depth] = Hint(name, fisher.clamp_max(_MOST_WEIGHT * fisher.mean()))
                break
    return found
