"""Layers whose output is added to a shortcut, as in a ResNet or a transformer.

Later layers read only the sum. So such a layer is refitted to make the sum right, and thus makes up
for the errors that the shortcut carries (He, Zhang and Sun, 2017).
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from xaibook.pruning.graph.layers import Affine
from xaibook.pruning.graph.linear import channels_last
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.inputs.running import first_argument, forward_hooks

_SUMS = (torch.add, Tensor.add, Tensor.add_)
_WEAK = 0.05
"""A channel whose gain is under this share of the usual is not asked to make up for much."""

MapSource = tuple[str, str]
"""A module's name, and "input" or "output"."""


@dataclass(frozen=True, eq=False)
class Shortcut:
    """The map that a layer's output is added to."""

    source: MapSource
    axis: int
    """That of the map's channels."""
    scale: Tensor
    """For each channel, the output that adds 1 to the sum, past any batch norm or layer scale."""


@contextmanager
def _recording(model: nn.Module, sources: Mapping[Any, MapSource]) -> Iterator[dict[Any, Any]]:
    """The latest map at each source, by the same keys."""
    maps: dict[Any, Any] = {}

    def keep(key: Any, _: nn.Module, args: Any, kwargs: Any, *output: Any) -> None:
        maps[key] = output[0] if output else first_argument(args, kwargs)

    with ExitStack() as hooks:
        for key, (name, side) in sources.items():
            module = model.get_submodule(name)
            if side == "output":
                handle = module.register_forward_hook(partial(keep, key), with_kwargs=True)
            else:
                handle = module.register_forward_pre_hook(partial(keep, key), with_kwargs=True)
            hooks.enter_context(handle)
        yield maps


@contextmanager
def carrying(
    model: nn.Module, shortcuts: Mapping[str, Shortcut]
) -> Iterator[Callable[[str], Tensor | None]]:
    """A function that gives, as a layer runs, its shortcut's map: (positions..., channels)."""
    sources = {name: shortcut.source for name, shortcut in shortcuts.items()}
    with _recording(model, sources) as maps:

        def carried(name: str) -> Tensor | None:
            if name not in maps:
                return None
            shortcut: Tensor = maps.pop(name)
            return shortcut.detach().movedim(shortcuts[name].axis, -1)

        yield carried


class _Sums(TorchFunctionMode):
    """Calls ``see`` with the two terms of each sum of maps, before they are added."""

    def __init__(self, see: Callable[[Tensor, Tensor], None]) -> None:
        super().__init__()
        self._see = see

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        are_terms = func in _SUMS and not kwargs and all(isinstance(term, Tensor) for term in args)
        if are_terms and args[0].shape == args[1].shape:
            self._see(*args)
        return func(*args, **(kwargs or {}))


def _scaling(layer: Affine, output: Tensor, term: Tensor) -> tuple[int, Tensor] | None:
    """If ``term`` is ``output``, scaled and shifted by channel: its channels' axis and scale."""
    shape = channels_last(layer, output).shape
    axes = [axis for axis in (-1, 1) if term.ndim > 1 and term.movedim(axis, -1).shape == shape]
    if not (axes and term.requires_grad):
        return None
    upstream = 1 + torch.rand(term.shape, generator=torch.Generator().manual_seed(0)).to(term)
    (gradient,) = torch.autograd.grad(
        term, output, upstream, retain_graph=True, materialize_grads=True
    )
    for axis in axes:
        gains = (channels_last(layer, gradient) / upstream.movedim(axis, -1)).flatten(0, -2)
        if gains.any() and torch.allclose(gains, gains[:1], rtol=1e-4, atol=0):
            gain = gains[0].cpu()
            return axis, gain / (gain.square() + _WEAK**2 * gain.square().mean())
    return None


@torch.enable_grad()
def find_shortcuts(model: nn.Module, names: Sequence[str], example: Inputs) -> dict[str, Shortcut]:
    """The shortcut of each of these layers that is the last of them to run before a sum."""
    found: dict[str, Shortcut] = {}
    latest: tuple[str, Tensor, dict[MapSource, Any]] | None = None

    def tap(name: str, _: Tensor, given: Tensor) -> Tensor:
        nonlocal latest
        given = given.detach().requires_grad_()
        latest = name, given, dict(maps)
        return given.clone()

    def see(first: Tensor, second: Tensor) -> None:
        if latest is None:
            return
        name, output, earlier = latest
        for term, other in ((first, second), (second, first)):
            sources = [source for source, tensor in earlier.items() if tensor is other]
            if not sources:
                continue
            scaling = _scaling(model.get_submodule(name), output, term)
            if scaling:
                found.setdefault(name, Shortcut(sources[-1], *scaling))

    every = [(name, side) for name, _ in model.named_modules() for side in ("input", "output")]
    layers = {name: model.get_submodule(name) for name in names}
    with (
        forward_hooks(layers, tap),
        _recording(model, {source: source for source in every}) as maps,
        _Sums(see),
    ):
        example.through(model)
    return found
