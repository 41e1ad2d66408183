"""Grad-CAM (Selvaraju et al., 2017) for every action branch of a policy, a batch at a time."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from xaibook.core.errors import InputError, unknown
from xaibook.trees.conversion.backend import keras, tf

VARIANTS = ("gradcam", "authors")
"""Equations 4 and 5 of the paper, and what its authors' code computes."""


def combine(activations: np.ndarray, gradients: np.ndarray, variant: str = "gradcam") -> np.ndarray:
    """Maps from 0 to 1, (N, H, W), from a layer's outputs and gradients, (N, H, W, K).

    A map whose cells are all equal is all zeros.
    """
    if variant not in VARIANTS:
        raise unknown("kind of map", variant, VARIANTS)
    if variant == "authors":
        gradients = gradients * ((gradients > 0) & (activations > 0))
    maps = np.einsum("nhwk,nk->nhw", activations, gradients.mean(axis=(1, 2)))  # Equation 4
    if variant == "gradcam":
        maps = np.maximum(maps, 0)  # Equation 5
    maps = maps - maps.min(axis=(1, 2), keepdims=True)
    peaks = maps.max(axis=(1, 2), keepdims=True)
    scaled: np.ndarray = np.divide(maps, peaks, out=np.zeros_like(maps), where=peaks > 0)
    return scaled


def last_convolution(model: Any, camera: str) -> Any:
    """The last Conv2D layer that one input leads to."""
    behind = [model.get_layer(camera)]
    for layer in behind:  # The list grows as it is read.
        following = [node.operation for node in layer._outbound_nodes]
        behind += [operation for operation in following if operation not in behind]
    in_order = [layer for layer in model.layers if layer in behind]
    convolutions = [layer for layer in in_order if isinstance(layer, keras.layers.Conv2D)]
    if not convolutions:
        raise InputError(f"Grad-CAM needs a convolution, and none follows the input {camera}.")
    return convolutions[-1]


class GradCAM:
    """Maps of a converted model's last convolution behind ``camera``, before its activation."""

    def __init__(self, model: Any, camera: str, branches: int) -> None:
        self._names = [tensor.name for tensor in model.inputs]
        outputs = [last_convolution(model, camera).output, *model.outputs[:branches]]
        self._model = keras.Model(model.inputs, outputs)

    def gradients(
        self, inputs: Mapping[str, np.ndarray], targets: np.ndarray | None = None
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """The layer's outputs, and for each branch the gradient of one logit with respect to them.

        ``targets`` (N, branches) says which logit. By default it is the largest.
        """
        with tf.GradientTape(persistent=True) as tape:
            activations, *logits = self._model(
                [tf.constant(inputs[n], "float32") for n in self._names]
            )
            chosen = [tf.argmax(part, 1) for part in logits] if targets is None else targets.T
            scores = [
                tf.gather(part, i, batch_dims=1) for part, i in zip(logits, chosen, strict=True)
            ]
        # Frames do not affect each other, so the gradient of a batch's sum holds each frame's own.
        gradients = [tape.gradient(score, activations).numpy() for score in scores]
        return activations.numpy(), gradients

    def maps(
        self,
        inputs: Mapping[str, np.ndarray],
        variants: Sequence[str] = ("gradcam",),
        targets: np.ndarray | None = None,
    ) -> np.ndarray:
        """Each variant's maps: (variants, N, branches, H, W)."""
        activations, gradients = self.gradients(inputs, targets)
        maps = []
        for variant in variants:
            branch_maps = [combine(activations, gradient, variant) for gradient in gradients]
            maps.append(np.stack(branch_maps, axis=1))
        return np.array(maps)
