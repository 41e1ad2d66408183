"""What pruning needs to know of single layers: how to watch them, count them and cut them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, TypeGuard

import torch
from torch import Tensor, nn
from torch.nn import functional

Conv = nn.Conv1d | nn.Conv2d | nn.Conv3d
Affine = Conv | nn.Linear
_CONVS = (nn.Conv1d, nn.Conv2d, nn.Conv3d)
_TRANSPOSED = (nn.ConvTranspose1d, nn.ConvTranspose2d, nn.ConvTranspose3d)
_NORMS = (
    nn.BatchNorm1d,
    nn.BatchNorm2d,
    nn.BatchNorm3d,
    nn.SyncBatchNorm,
    nn.InstanceNorm1d,
    nn.InstanceNorm2d,
    nn.InstanceNorm3d,
)
WEIGHTED = (*_CONVS, *_TRANSPOSED, nn.Linear)
"""The layers whose multiply-accumulates are counted."""


def mixes_channels(layer: nn.Module) -> TypeGuard[Affine]:
    """Whether each output channel is a linear function of all the input channels."""
    return isinstance(layer, nn.Linear) or (isinstance(layer, _CONVS) and layer.groups == 1)


def is_depthwise(layer: nn.Module) -> TypeGuard[Conv]:
    """Whether a convolution filters each channel by itself."""
    return isinstance(layer, _CONVS) and 1 < layer.groups == layer.in_channels == layer.out_channels


def is_torchs(thing: Any) -> bool:
    """Whether a class or function is part of torch itself."""
    return bool(thing.__module__.startswith("torch."))


def own_vectors(layer: nn.Module) -> dict[str, Tensor]:
    """A layer's own parameters and buffers, less any that are a single number."""
    tensors = (*layer.named_parameters(recurse=False), *layer.named_buffers(recurse=False))
    return {name: tensor for name, tensor in tensors if tensor.ndim}


def is_channelwise(layer: nn.Module) -> bool:
    """Whether it is a batch or instance norm, or a library's own with a number for each channel."""
    if isinstance(layer, _NORMS):
        return True
    shapes = {tensor.shape for tensor in own_vectors(layer).values()}
    theirs = not any(map(is_torchs, type(layer).__mro__[:-2]))  # All but Module and object.
    return theirs and not any(layer.children()) and [len(shape) for shape in shapes] == [1]


def width(layer: nn.Module, side: str = "outputs") -> int:
    """How many channels a layer gives or, on the side of its ``inputs``, takes."""
    vectors = own_vectors(layer)
    if not vectors:
        return int(getattr(layer, "num_features", 0))
    return vectors.get("weight", next(iter(vectors.values()))).shape[side == "inputs"]


def obstacle(layer: nn.Module) -> str | None:
    """Why channels cannot be cut from this layer, if they cannot."""
    if is_channelwise(layer):
        return None
    kind = next((k for k in (*_CONVS, nn.Linear, nn.PReLU) if isinstance(layer, k)), None)
    if kind is None:
        return f"is a {type(layer).__name__}"
    if type(layer).forward is not kind.forward:
        return f"is a {type(layer).__name__}, with a forward method of its own"
    if isinstance(layer, _CONVS) and layer.groups > 1 and not is_depthwise(layer):
        return "is a grouped convolution"
    if "weight" not in dict(layer.named_parameters(recurse=False)):
        return "computes its weight from other parameters"
    return None


def cut(layer: nn.Module, outputs: Tensor | None = None, inputs: Tensor | None = None) -> None:
    """Keep only these output and input channels of a layer, in place. None keeps all."""

    def keep(name: str, dimension: int, channels: Tensor) -> None:
        old = getattr(layer, name)
        new = old.detach().index_select(dimension, channels.to(old.device))
        is_parameter = isinstance(old, nn.Parameter)
        setattr(layer, name, nn.Parameter(new, old.requires_grad) if is_parameter else new)

    if outputs is not None:
        before = width(layer)
        for name, tensor in own_vectors(layer).items():
            if len(tensor) == before:
                keep(name, 0, outputs)
        if is_depthwise(layer):
            layer.groups = layer.in_channels = len(outputs)
        for size in ("out_channels", "out_features", "num_features", "num_parameters"):
            if hasattr(layer, size):
                setattr(layer, size, len(outputs))
    if inputs is not None:
        keep("weight", 1, inputs)
        setattr(
            layer, "in_features" if isinstance(layer, nn.Linear) else "in_channels", len(inputs)
        )


def coefficients(layer: Affine) -> Tensor:
    """A layer as one float64 matrix: a row for each input weight, then one for the bias."""
    weight = layer.weight.detach().flatten(1)
    bias = weight.new_zeros(len(weight)) if layer.bias is None else layer.bias.detach()
    return torch.cat([weight.T, bias[None]]).double()


def set_coefficients(layer: Affine, matrix: Tensor) -> None:
    """The inverse of :func:`coefficients`. A layer without a bias gains one."""
    layer.weight.data = matrix[:-1].T.reshape(layer.weight.shape).to(layer.weight).contiguous()
    layer.bias = nn.Parameter(matrix[-1].to(layer.weight).clone(), layer.weight.requires_grad)


def patches(layer: Affine, inputs: Tensor) -> Tensor:
    """A view of what the layer sees at each place: (places..., channels, kernel...)."""
    if isinstance(layer, nn.Linear):
        return inputs
    mode = "constant" if layer.padding_mode == "zeros" else layer.padding_mode
    windows = functional.pad(inputs, layer._reversed_padding_repeated_twice, mode)
    shapes = zip(layer.kernel_size, layer.stride, layer.dilation, strict=True)
    for axis, (size, stride, dilation) in enumerate(shapes, start=2):
        windows = windows.unfold(axis, dilation * (size - 1) + 1, stride)[..., ::dilation]
    return windows.movedim(1, 1 + len(layer.kernel_size))


def channels_last(layer: Affine, outputs: Tensor) -> Tensor:
    """A view of what the layer gives at each place: (places..., channels)."""
    return outputs if isinstance(layer, nn.Linear) else outputs.movedim(1, -1)


@contextmanager
def forward_hooks(
    layers: Mapping[str, nn.Module], see: Callable[[str, Tensor, Tensor], object]
) -> Iterator[None]:
    """Call ``see(name, input, output)`` whenever one of the layers runs."""

    def hook(name: str, _: nn.Module, args: Any, kwargs: Any, output: Tensor) -> None:
        see(name, (*args, *kwargs.values())[0], output)

    with ExitStack() as hooks:
        for name, layer in layers.items():
            handle = layer.register_forward_hook(partial(hook, name), with_kwargs=True)
            hooks.enter_context(handle)
        yield


@contextmanager
def eagerly() -> Iterator[None]:
    """Run even a model from ``torch.compile`` as it is written, so that hooks see its layers."""
    with torch.compiler.set_stance("force_eager"):
        yield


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
