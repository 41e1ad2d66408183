"""Running a model so that its layers can be watched."""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from xaibook.pruning.inputs.calls import Inputs


def first_argument(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """What a layer was given, by position or by name."""
    return next(iter((*args, *kwargs.values())), None)


@contextmanager
def forward_hooks(
    layers: Mapping[str, nn.Module], see: Callable[[str, Tensor, Tensor], Any]
) -> Iterator[None]:
    """Call ``see(name, input, output)`` as each layer runs. A tensor it returns is the output."""

    def hook(name: str, _: nn.Module, args: Any, kwargs: Any, output: Tensor) -> Any:
        return see(name, first_argument(args, kwargs), output)

    with ExitStack() as hooks:
        for name, layer in layers.items():
            handle = layer.register_forward_hook(partial(hook, name), with_kwargs=True)
            hooks.enter_context(handle)
        yield


@contextmanager
def eagerly() -> Iterator[None]:
    """Run a model with no compiled or fused path, so that hooks see its layers."""
    fused = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with torch.compiler.set_stance("force_eager"):
            yield
    finally:
        torch.backends.mha.set_fastpath_enabled(fused)


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Run a model in eval mode without gradients, then put each layer's mode back."""
    modes = {layer: layer.training for layer in model.modules()}
    try:
        model.eval()
        with torch.no_grad():
            yield
    finally:
        for layer, training in modes.items():
            layer.training = training


@torch.no_grad()
def accepts(model: nn.Module, batch: Inputs) -> bool:
    """Whether the model runs on this batch."""
    try:
        batch.through(model)
    except Exception:  # The user's forward may raise anything.
        return False
    return True


def sharing_weights(model: nn.Module) -> nn.Module:
    """A copy of a model's modules that holds the very same parameters, and so costs little."""
    return copy.deepcopy(model, {id(parameter): parameter for parameter in model.parameters()})
