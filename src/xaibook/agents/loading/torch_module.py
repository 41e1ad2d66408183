"""A torch module, as a function from observations to (state, output)."""

import copy
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from xaibook.agents.loading.actions import Actions
from xaibook.agents.loading.images import has_image
from xaibook.core.errors import InputError

_RESHAPING = ("View", "UnsafeView", "Reshape", "Squeeze", "Unsqueeze", "Clone", "ToCopy", "Alias")


class TorchPolicy:
    """A module takes a batch of observations. Of several outputs, the first is the action.

    It gets a picture's bytes divided by ``pixel_divisor``.
    """

    def __init__(self, module: Any, space: Any, actions: Actions, pixel_divisor: int) -> None:
        self.module = module
        self.space = space
        self.actions = actions
        self.pixel_divisor = pixel_divisor
        kinds = torch.nn.Linear | torch.nn.Embedding | torch.nn.Conv2d
        layers = [layer for layer in self.module.modules() if isinstance(layer, kinds)]
        first = layers[0] if layers else None
        weights = next(module.parameters(), torch.zeros(0))
        self.dtype, self.device = weights.dtype, weights.device
        if isinstance(first, torch.nn.Embedding):
            self.dtype = torch.long
        self.width = getattr(first, "in_features", None)

        self.moves_channels = False
        example = [copy.deepcopy(space).sample()]
        try:
            result = self._run(example, traced=True)
        except InputError:
            if not (isinstance(first, torch.nn.Conv2d) and len(space.shape or ()) > 1):
                raise
            self.moves_channels = True  # A convolution takes them first.
            result = self._run(example, traced=True)
        self.squashed = not actions.sizes and _ends_in_tanh(result)
        self.notes = actions.rescaling_notes("ends in tanh") if self.squashed else []

    def __call__(self, observations: Sequence[Any]) -> np.ndarray:
        values = (
            self._run(observations).detach().cpu().double().numpy().reshape(len(observations), -1)
        )
        rescale = self.squashed and values.shape[1] == self.actions.parts
        return self.actions.unsquash(values) if rescale else np.asarray(values)

    def _batch(self, observations: Sequence[Any]) -> np.ndarray:
        """Flat and one-hot, if that is the width of the first layer."""
        space = self.space
        if space.shape is None or self.width == spaces.flatdim(space) != math.prod(space.shape):
            return np.array([spaces.flatten(space, seen) for seen in observations], np.float32)
        batch = np.array(observations)
        if has_image(space):
            batch = batch / np.float32(self.pixel_divisor)
        if self.moves_channels:
            return batch[:, None] if batch.ndim == 3 else np.moveaxis(batch, -1, 1)
        return batch[:, None] if self.width == 1 and batch.ndim == 1 else batch

    def _run(self, observations: Sequence[Any], traced: bool = False) -> torch.Tensor:
        batch = torch.as_tensor(self._batch(observations), dtype=self.dtype, device=self.device)
        batch.requires_grad_(traced and batch.is_floating_point())
        try:
            with _evaluating(self.module), torch.set_grad_enabled(traced):
                result = self.module(batch.clone())  # The module may change it in place.
        except RuntimeError as error:
            raise InputError(
                "The module does not fit this environment's observations, "
                f"{self.space!s:.80}: {error}"
            ) from error
        values = result[0] if isinstance(result, tuple | list) else result
        if isinstance(values, torch.distributions.Distribution):
            values = values.mode
        return torch.as_tensor(values)


@contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    """In evaluation mode for a while. A module that has just run may refuse to be copied."""
    training = [layer for layer in module.modules() if layer.training]
    for layer in training:
        layer.training = False
    try:
        yield
    finally:
        for layer in training:
            layer.training = True


def _ends_in_tanh(result: torch.Tensor) -> bool:
    """Autograd has recorded the last operations."""
    operation = result.grad_fn
    while operation is not None and type(operation).__name__.startswith(_RESHAPING):
        operation = operation.next_functions[0][0]
    return type(operation).__name__.startswith("Tanh")
