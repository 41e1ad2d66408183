"""Saving pruned models as plain tensors, and loading them again."""

import copy
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save as serialise
from torch import Tensor, nn

from xaibook.core.errors import InputError
from xaibook.core.files import write_bytes
from xaibook.pruning.layers import cut, mixes_channels, obstacle, own_vectors

FORMAT = 1
_FORMAT_KEY = "xaibook.pruning"


def save(model: nn.Module, path: str | PathLike[str]) -> None:
    """Write a model's tensors to a safetensors file. Their shapes are the record of its widths."""
    tensors = {
        name: tensor.to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, tensor in model.state_dict().items()
    }
    write_bytes(Path(path), serialise(tensors, {_FORMAT_KEY: str(FORMAT)}))


def _read(path: Path) -> dict[str, Tensor]:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    refusal = f"{path} is not a whole file written by Pruned.save"
    try:
        with safe_open(path, framework="pt") as file:
            version = (file.metadata() or {}).get(_FORMAT_KEY)
            if version is None:
                raise InputError(f"{refusal}: it has no {_FORMAT_KEY} entry.")
            if version != str(FORMAT):
                raise InputError(f"{path} has format {version}. Upgrade xaibook to read it.")
            return {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise InputError(f"{refusal} ({error}). Pickled checkpoints are never opened.") from error


def _narrow(layer: Any, own: dict[str, Tensor]) -> None:
    """Give a layer the widths of its stored tensors, if they are no wider than its own."""
    vectors = own_vectors(layer)
    key = "weight" if "weight" in vectors else next(iter(vectors), "")
    if key not in own or own[key].ndim != (current := vectors[key]).ndim:
        return
    mixes = mixes_channels(layer)
    if len(own[key]) < len(current):
        cut(layer, outputs=torch.arange(len(own[key])))
    if mixes and own[key].shape[1] < current.shape[1]:
        cut(layer, inputs=torch.arange(own[key].shape[1]))
    if mixes and layer.bias is None and "bias" in own:
        layer.bias = nn.Parameter(current.new_zeros(len(layer.weight)), current.requires_grad)


def load(path: str | PathLike[str], architecture: nn.Module) -> nn.Module:
    """Load a model written by :meth:`Pruned.save`.

    Args:
        path: The saved file. It holds only tensors, so opening it runs no code.
        architecture: An instance of the model as it was before pruning, with any weights.
            It is left as it is.

    Returns:
        A copy of ``architecture`` with the saved widths and weights, in eval mode.

    Example:
        >>> from xaibook.pruning import prune
        >>> model = nn.Sequential(nn.Linear(4, 32), nn.ReLU(), nn.Linear(32, 2))
        >>> prune(model, torch.randn(64, 4), keep_macs=0.5).save("small.safetensors")
        >>> load("small.safetensors", model)[0]
        Linear(in_features=4, out_features=16, bias=True)
    """
    tensors = _read(Path(path))
    model = copy.deepcopy(architecture)
    for name, layer in model.named_modules():
        if obstacle(layer) is None:
            keys = ("bias", *own_vectors(layer))
            _narrow(layer, {k: tensors[f"{name}.{k}"] for k in keys if f"{name}.{k}" in tensors})
    try:
        model.load_state_dict(tensors)
    except RuntimeError as error:
        raise InputError(
            f"{path} does not fit this architecture. Pass the model as it was before pruning. "
            f"{' '.join(str(error).split())[:400]}"
        ) from error
    return model.eval()
