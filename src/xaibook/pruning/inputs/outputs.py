"""Finding the tensors, and a classifier's scores, in whatever a model returns."""

import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import torch
from torch import Tensor

_SCORES = re.compile(r"logits|\.out$|scores$")
_FEATURES = re.compile(r"hidden|embed|pool|feature")


def named_tensors(output: Any, name: str = "") -> dict[str, Tensor]:
    """The tensors in tuples, lists, dicts and dataclasses, by paths such as ``.logits``."""
    if isinstance(output, Tensor):
        return {name: output}
    if isinstance(output, Mapping):
        parts = list(output.items())
    elif is_dataclass(output):
        parts = [(field.name, getattr(output, field.name)) for field in fields(output)]
    elif isinstance(output, tuple | list):
        parts = list(enumerate(output))
    else:
        return {}
    found = (named_tensors(part, f"{name}.{key}") for key, part in parts)
    return {path: tensor for tensors in found for path, tensor in tensors.items()}


def output_tensors(output: Any) -> list[Tensor]:
    """The floating-point tensors in whatever a model returns."""
    return [tensor for tensor in named_tensors(output).values() if tensor.is_floating_point()]


def main_output(output: Any) -> tuple[Tensor, bool]:
    """The tensor named as logits, or else the first; and whether its name marks it as features."""
    tensors = {
        name: tensor for name, tensor in named_tensors(output).items() if tensor.is_floating_point()
    }
    if not tensors:  # A detector may find nothing.
        return torch.zeros(0), False
    name = next(filter(_SCORES.search, tensors), next(iter(tensors)))
    return tensors[name], not _SCORES.search(name) and bool(_FEATURES.search(name))


def has_logits(output: Any) -> bool:
    """Whether a tensor's name marks it as class scores."""
    return any(map(_SCORES.search, named_tensors(output)))


def class_scores(output: Any) -> Tensor | None:
    """The main output, if it could be (inputs, classes) scores."""
    tensor, are_features = main_output(output)
    return tensor if tensor.ndim == 2 and tensor.shape[1] > 1 and not are_features else None


def class_maps(output: Any) -> Tensor | None:
    """A segmenter's or a tagger's scores, classes last. Only their name can mark them as such."""
    named = (tensor for name, tensor in named_tensors(output).items() if _SCORES.search(name))
    scores = next(named, None)
    if scores is None or scores.ndim < 3:
        return None
    scores = scores if scores.ndim == 3 else scores.movedim(1, -1)
    return scores if scores.shape[-1] > 1 else None
