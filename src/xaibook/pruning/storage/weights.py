"""Saving pruned models as plain tensors, and loading them again."""

import copy
import json
from collections import OrderedDict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save as serialise
from torch import Tensor, nn

from xaibook.core.errors import InputError
from xaibook.pruning.graph.attention import open_attention, torchs_attention
from xaibook.pruning.graph.layers import (
    blocks,
    cut,
    direct_tensors,
    head_count,
    is_norm,
    mixes_channels,
    obstacle,
    weight_sides,
    width,
)

FORMAT = 2
WEIGHTS = "pruned.safetensors"
"""The file's name inside a folder."""
_FORMAT_KEY = "xaibook.pruning"
_WIDTHS_KEY = "widths"
_MOST_CAUSE_LENGTH = 400


def _has_hidden_width(layer: nn.Module) -> bool:
    """No tensor's shape shows a number of heads, or the width of a norm with no weights."""
    return bool(head_count(layer)) or (is_norm(layer) and not direct_tensors(layer))


def serialised(model: nn.Module) -> bytes:
    """A model's tensors as a safetensors file. Their shapes are the record of its widths."""
    tensors = {
        name: tensor.to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, tensor in model.state_dict().items()
    }
    widths = {
        name: width(layer) for name, layer in model.named_modules() if _has_hidden_width(layer)
    }
    metadata = {_FORMAT_KEY: str(FORMAT), _WIDTHS_KEY: json.dumps(widths)}
    return serialise(tensors, metadata)


def _read(path: Path) -> tuple[dict[str, Tensor], dict[str, int]]:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    refusal = f"{path} is not a whole file written by Pruned.save"
    try:
        with safe_open(path, framework="pt") as file:
            metadata = file.metadata() or {}
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        stored = json.loads(metadata.get(_WIDTHS_KEY, "{}"))
        widths = {name: int(size) for name, size in stored.items()}
    except (SafetensorError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{refusal} ({error}). Pickled checkpoints are never opened.") from error
    version = metadata.get(_FORMAT_KEY)
    if version is None:
        raise InputError(f"{refusal}: it has no {_FORMAT_KEY} entry.")
    if version not in map(str, range(1, FORMAT + 1)):
        raise InputError(f"{path} has format {version}. Upgrade xaibook to read it.")
    return tensors, widths


def _shrink(layer: nn.Module, side: str, size: int) -> None:
    """Keep the first channels of each block, if so many can be kept."""
    full = width(layer, side)
    count = blocks(layer)
    if 0 < size < full and size % count == 0:
        kept = torch.arange(full).view(count, -1)[:, : size // count].flatten()
        cut(layer, **{side: kept})


def _narrow(layer: Any, stored: dict[str, Tensor]) -> None:
    """Give a layer the widths of its stored tensors, if they are no wider than its own."""
    vectors = direct_tensors(layer)
    key = "weight" if "weight" in vectors else next(iter(vectors), "")
    if key not in stored or stored[key].ndim != vectors[key].ndim:
        return
    if not mixes_channels(layer):
        _shrink(layer, "outputs", len(stored[key]))
        return
    first, second = weight_sides(layer)
    _shrink(layer, first, len(stored[key]))
    _shrink(layer, second, stored[key].shape[1] * blocks(layer))
    if layer.bias is None and "bias" in stored:
        layer.bias = nn.Parameter(vectors[key].new_zeros(width(layer)), vectors[key].requires_grad)


def fill(model: nn.Module, tensors: dict[str, Tensor], refusal: str) -> nn.Module:
    """The model with these tensors, in eval mode."""
    state: Any = OrderedDict(tensors)
    # Some modules, such as MNASNet, need their version, which safetensors does not keep.
    state._metadata = getattr(model.state_dict(), "_metadata", None)
    try:
        model.load_state_dict(state)
    except RuntimeError as error:
        cause = " ".join(str(error).split())[:_MOST_CAUSE_LENGTH]
        raise InputError(f"{refusal} {cause}") from error
    return model.eval()


def restore(path: Path, architecture: nn.Module) -> nn.Module:
    """A copy of ``architecture`` with the widths and weights of a file, in eval mode."""
    tensors, widths = _read(path)
    model = copy.deepcopy(architecture)
    opened = [name for name in torchs_attention(model) if f"{name}.q_proj.weight" in tensors]
    open_attention(model, opened)
    for name, layer in model.named_modules():
        if _has_hidden_width(layer):
            _shrink(layer, "outputs", widths.get(name, 0))
        elif obstacle(layer) is None:
            paths = {key: f"{name}.{key}" for key in ("bias", *direct_tensors(layer))}
            _narrow(layer, {key: tensors[path] for key, path in paths.items() if path in tensors})
    refusal = f"{path} does not fit this architecture. Pass the model as it was before pruning."
    return fill(model, tensors, refusal)
