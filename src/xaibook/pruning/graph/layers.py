"""The kinds of layer that pruning knows, how wide each is, and how to cut it."""

from typing import Any, TypeGuard

import torch
from torch import Tensor, nn

CONVS = (nn.Conv1d, nn.Conv2d, nn.Conv3d)
TRANSPOSED = (nn.ConvTranspose1d, nn.ConvTranspose2d, nn.ConvTranspose3d)
WEIGHTED = (*CONVS, *TRANSPOSED, nn.Linear)
Affine = Any
"""One of ``WEIGHTED``."""

_BATCH_NORMS = (
    nn.BatchNorm1d,
    nn.BatchNorm2d,
    nn.BatchNorm3d,
    nn.SyncBatchNorm,
    nn.InstanceNorm1d,
    nn.InstanceNorm2d,
    nn.InstanceNorm3d,
)
_OUTPUT_SIZES = ("out_channels", "out_features", "num_features", "num_parameters", "num_channels")
_HEAD_COUNTS = ("num_heads", "num_attention_heads", "n_heads", "n_head", "nhead", "heads")
_ALL_HEADS_SIZES = ("all_head_size", "attn_dim", "inner_dim")


def is_torchs(thing: Any) -> bool:
    """Whether a class or function is part of torch itself."""
    return bool(thing.__module__.startswith("torch."))


def is_depthwise(layer: nn.Module) -> bool:
    """Whether a convolution filters each channel by itself."""
    return isinstance(layer, CONVS) and 1 < layer.groups == layer.in_channels == layer.out_channels


def mixes_channels(layer: nn.Module) -> TypeGuard[Affine]:
    """Whether each output channel is a linear function of several input channels."""
    return isinstance(layer, WEIGHTED) and not is_depthwise(layer)


def direct_tensors(layer: nn.Module) -> dict[str, Tensor]:
    """A layer's own parameters and buffers, less any that are a single number."""
    tensors = (*layer.named_parameters(recurse=False), *layer.named_buffers(recurse=False))
    return {name: tensor for name, tensor in tensors if tensor.ndim}


def is_norm(layer: nn.Module) -> bool:
    """Whether it is one of torch's norms, or a library's own with a number for each channel."""
    if isinstance(layer, (*_BATCH_NORMS, nn.GroupNorm)):
        return True
    if isinstance(layer, nn.LayerNorm | nn.RMSNorm):
        return len(layer.normalized_shape) == 1
    shapes = {tensor.shape for tensor in direct_tensors(layer).values()}
    is_custom = not any(map(is_torchs, type(layer).__mro__[:-2]))  # All but Module and object.
    has_one_length = len(shapes) == 1 and all(len(shape) == 1 for shape in shapes)
    return is_custom and not any(layer.children()) and has_one_length


def may_share_statistics(layer: nn.Module) -> bool:
    """Whether it is a norm in which one channel may change another, as in a layer norm."""
    return is_norm(layer) and not isinstance(layer, _BATCH_NORMS)


def head_count(layer: nn.Module) -> int:
    """How many heads an attention module says that it has. 0 for any other."""
    counts = (vars(layer).get(name) for name in _HEAD_COUNTS)
    return next((count for count in counts if isinstance(count, int)), 0)


def blocks(layer: nn.Module) -> int:
    """The number of equal blocks that a grouped convolution or a group norm has its channels in."""
    if isinstance(layer, nn.GroupNorm):
        return layer.num_groups
    return int(getattr(layer, "groups", 1)) if mixes_channels(layer) else 1


def width(layer: nn.Module, side: str = "outputs") -> int:
    """How many channels (or heads) a layer gives or, on the side of its ``inputs``, takes."""
    if isinstance(layer, nn.Linear):
        return layer.in_features if side == "inputs" else layer.out_features
    if isinstance(layer, (*CONVS, *TRANSPOSED)):
        return layer.in_channels if side == "inputs" else layer.out_channels
    if heads := head_count(layer):
        return heads
    sizes = [len(tensor) for tensor in direct_tensors(layer).values()]
    sizes += [getattr(layer, name) for name in _OUTPUT_SIZES if hasattr(layer, name)]
    sizes += getattr(layer, "normalized_shape", ())
    return int(sizes[0]) if sizes else 0


def obstacle(layer: nn.Module) -> str | None:
    """Why channels cannot be cut from this layer, if they cannot."""
    if is_norm(layer):
        return None
    if not isinstance(layer, (*WEIGHTED, nn.PReLU)):
        return f"is of the type {type(layer).__name__}, which cannot be cut"
    if "weight" not in dict(layer.named_parameters(recurse=False)):
        return "computes its weight from other parameters"
    return None


def _replace(layer: nn.Module, name: str, new: Tensor) -> None:
    old = getattr(layer, name)
    is_parameter = isinstance(old, nn.Parameter)
    setattr(layer, name, nn.Parameter(new, old.requires_grad) if is_parameter else new)


def weight_sides(layer: nn.Module) -> tuple[str, str]:
    """Which of ``outputs`` and ``inputs`` lies along its weight's first axis, and its second."""
    return ("inputs", "outputs") if isinstance(layer, TRANSPOSED) else ("outputs", "inputs")


def _cut_weight(layer: Affine, side: str, channels: Tensor) -> None:
    """A weight's first axis has all of one side's channels; its second, a block of the other's."""
    weight = layer.weight.detach()
    count = blocks(layer)
    channels = channels.to(weight.device)
    first_side, _ = weight_sides(layer)
    if side == first_side:
        _replace(layer, "weight", weight[channels])
    else:
        pairs = zip(weight.chunk(count), (channels % weight.shape[1]).chunk(count), strict=True)
        _replace(layer, "weight", torch.cat([block[:, kept] for block, kept in pairs]))


def _cut_heads(layer: nn.Module, kept: int) -> None:
    before = head_count(layer)
    for name in (*_HEAD_COUNTS, *_ALL_HEADS_SIZES):
        if isinstance(size := vars(layer).get(name), int):
            setattr(layer, name, size * kept // before)


def cut(layer: Any, outputs: Tensor | None = None, inputs: Tensor | None = None) -> None:
    """Keep only these output and input channels of a layer, in place. None keeps all.

    An attention module only learns how many heads it now has: its projections are cut themselves.
    """
    if outputs is not None and head_count(layer):
        _cut_heads(layer, len(outputs))
    elif outputs is not None:
        before = width(layer)
        depthwise = is_depthwise(layer)
        for name, tensor in direct_tensors(layer).items():
            if name == "weight" and isinstance(layer, WEIGHTED):
                _cut_weight(layer, "outputs", outputs)
            elif len(tensor) == before:
                _replace(layer, name, tensor.detach()[outputs.to(tensor.device)])
        if depthwise:
            layer.groups = layer.in_channels = len(outputs)
        for size in _OUTPUT_SIZES:
            if size in vars(layer):
                setattr(layer, size, len(outputs))
        if "normalized_shape" in vars(layer):
            layer.normalized_shape = (len(outputs),)
    if inputs is not None:
        _cut_weight(layer, "inputs", inputs)
        size = "in_features" if isinstance(layer, nn.Linear) else "in_channels"
        setattr(layer, size, len(inputs))
