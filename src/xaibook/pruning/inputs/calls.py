"""A model's inputs, whatever form its ``forward`` takes them in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_flatten, tree_map, tree_unflatten

_VALUES_PER_BATCH = 2**19
_SMALLEST_BATCH = 4
_LARGEST_BATCH = 256


@dataclass(frozen=True, eq=False)
class Inputs:
    """Tensors with a row for each input, kept on the CPU, and how to call a model with them."""

    tensors: Sequence[Tensor]
    layout: Any
    """The positional and keyword arguments, with each tensor's number in its place."""

    @classmethod
    def of(cls, *args: Any, **kwargs: Any) -> Self:
        """The inputs of the call ``model(*args, **kwargs)``."""
        tensors, shape = tree_flatten((args, kwargs))
        return cls(tensors, tree_unflatten(range(len(tensors)), shape))

    def __len__(self) -> int:
        return len(self.tensors[0])

    def __getitem__(self, rows: slice | Tensor) -> Self:
        return replace(self, tensors=[tensor[rows] for tensor in self.tensors])

    @property
    def images(self) -> Tensor | None:
        """The one (N, C, H, W) tensor of floats, if the model takes that and nothing else."""
        first, *others = self.tensors
        return first if first.ndim == 4 and first.is_floating_point() and not others else None

    def batches(self, size: int | None = None) -> list[Self]:
        """In batches, by default small enough to stay in cache."""
        values = sum(tensor[0].numel() for tensor in self.tensors)
        size = size or min(max(_VALUES_PER_BATCH // values, _SMALLEST_BATCH), _LARGEST_BATCH)
        return [self[start : start + size] for start in range(0, len(self), size)]

    def beside(self, model: nn.Module) -> Self:
        """Copies on the model's device and in its precision, since it may work in place."""
        like = next(model.parameters(), torch.zeros(()))
        copies = [
            tensor.to(like.device, like.dtype if tensor.is_floating_point() else None, copy=True)
            for tensor in self.tensors
        ]
        return replace(self, tensors=copies)

    def arguments(self, model: nn.Module) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The positional and keyword arguments with which to call the model."""
        args, kwargs = tree_map(self.beside(model).tensors.__getitem__, self.layout)
        return args, kwargs

    def through(self, model: nn.Module) -> Any:
        """What the model returns for these inputs, as one batch."""
        args, kwargs = self.arguments(model)
        return model(*args, **kwargs)
