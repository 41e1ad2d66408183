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

from xaibook.pruning.inputs import Inputs
from xaibook.pruning.layers import Affine
from xaibook.pruning.linear import channels_last
from xaibook.pruning.running import first_argument, forward_hooks

_SUMS = (torch.add, Tensor.add, Tensor.add_)
_WEAK = 0.05
"""A channel whose gain is under this share of the usual is not asked to make up for much."""

Source = tuple[str, str]
"""A module's name, and "input" or "output"."""


@dataclass(frozen=True, eq=False)
class Shortcut:
    """The map that a layer's output is added to."""

    source: Source
    axis: int
    """That of the map's channels."""
    worth: Tensor
    """For each channel, the output that adds 1 to the sum, past any batch norm or layer scale."""


@contextmanager
def _recording(model: nn.Module, sources: Mapping[Any, Source]) -> Iterator[dict[Any, Any]]:
    """The latest map at each source, by the same keys."""
    maps: dict[Any, Any] = {}

    def keep(key: Any, _: nn.Module, args: Any, kwargs: Any, *output: Any) -> None:
        maps[key] = output[0] if output else first_argument(args, kwargs)

    with ExitStack() as hooks:
        for key, (name, side) in sources.items():
            own = model.get_submodule(name)
            add = own.register_forward_hook if side == "output" else own.register_forward_pre_hook
            hooks.enter_context(add(partial(keep, key), with_kwargs=True))
        yield maps


@contextmanager
def carrying(
    model: nn.Module, shortcuts: Mapping[str, Shortcut]
) -> Iterator[Callable[[str], Tensor | None]]:
    """A function that gives, as a layer runs, its shortcut's map: (places..., channels)."""
    with _recording(model, {name: own.source for name, own in shortcuts.items()}) as maps:

        def carried(name: str) -> Tensor | None:
            return (
                maps.pop(name).detach().movedim(shortcuts[name].axis, -1) if name in maps else None
            )

        yield carried


class _Sums(TorchFunctionMode):
    """Calls ``see`` with the two terms of each sum of maps, before they are added."""

    def __init__(self, see: Callable[[Tensor, Tensor], None]) -> None:
        super().__init__()
        self._see = see

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        are_terms = func in _SUMS and not kwargs and all(isinstance(own, Tensor) for own in args)
        if are_terms and args[0].shape == args[1].shape:
            self._see(*args)
        return func(*args, **kwargs or {})


def _scaling(layer: Affine, output: Tensor, term: Tensor) -> tuple[int, Tensor] | None:
    """If ``term`` is ``output``, scaled and shifted by channel: its channels' axis and worth."""
    shape = channels_last(layer, output).shape
    axes = [axis for axis in (-1, 1) if term.ndim > 1 and term.movedim(axis, -1).shape == shape]
    if not (axes and term.requires_grad):
        return None
    push = 1 + torch.rand(term.shape, generator=torch.Generator().manual_seed(0)).to(term)
    (pull,) = torch.autograd.grad(term, output, push, retain_graph=True, materialize_grads=True)
    for axis in axes:
        gains = (channels_last(layer, pull) / push.movedim(axis, -1)).flatten(0, -2)
        if gains.any() and torch.allclose(gains, gains[:1], 1e-4, 0):
            gain = gains[0].cpu()
            return axis, gain / (gain.square() + _WEAK**2 * gain.square().mean())
    return None


@torch.enable_grad()
def find_shortcuts(model: nn.Module, names: Sequence[str], example: Inputs) -> dict[str, Shortcut]:
    """The shortcut of each of these layers that is the last of them to run before a sum."""
    found: dict[str, Shortcut] = {}
    latest: list[tuple[str, Tensor, dict[Source, Any]]] = []

    def tap(name: str, _: Tensor, given: Tensor) -> Tensor:
        latest[:] = [(name, given := given.detach().requires_grad_(), dict(maps))]
        return given.clone()

    def see(*terms: Tensor) -> None:
        for name, output, earlier in latest:
            for term, other in (terms, terms[::-1]):
                sources = [source for source, own in earlier.items() if own is other]
                if sources and (scaling := _scaling(model.get_submodule(name), output, term)):
                    found.setdefault(name, Shortcut(sources[-1], *scaling))

    every = [(name, side) for name, _ in model.named_modules() for side in ("input", "output")]
    layers = {name: model.get_submodule(name) for name in names}
    with (
        forward_hooks(layers, tap),
        _recording(model, {own: own for own in every}) as maps,
        _Sums(see),
    ):
        example.through(model)
    return found
