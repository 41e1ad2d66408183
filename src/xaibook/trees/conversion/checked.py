"""A conversion, and the check against onnxruntime that it must pass."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from xaibook.core.errors import InputError
from xaibook.core.outputs import atomic
from xaibook.core.progress import progress
from xaibook.trees.conversion.backend import keras
from xaibook.trees.conversion.rebuild import rebuild
from xaibook.trees.policy import Policy

TOLERANCE = 1e-4
"""The largest error allowed, as a share of the largest output, so that faint heads count too."""
EXAMPLES = 16


@dataclass(frozen=True)
class Conversion:
    """A policy, and the Keras model that was found to compute the same.

    Attributes:
        policy: The ONNX file. ``examples(count)`` gives random inputs by name, and
            ``outputs(inputs)`` runs it in onnxruntime.
        model: Gives each branch's logits, then the mean of any continuous actions.
        error: Its largest absolute difference from onnxruntime, on random inputs.
    """

    policy: Policy
    model: Any
    error: float

    def save(self, path: str | PathLike[str]) -> None:
        """Write a ``.keras`` file. It is read back and checked before it gets its name."""
        with atomic(keras_path(path)) as draft:
            self.model.save(draft)
            check(keras.saving.load_model(draft), self.policy)

    def document(self) -> dict[str, Any]:
        """What ``xaibook convert --json`` prints."""
        convolutions = [
            layer.name for layer in self.model.layers if isinstance(layer, keras.layers.Conv2D)
        ]
        return {
            "source": str(self.policy.path),
            "inputs": {name: list(shape) for name, shape in self.policy.inputs.items()},
            "outputs": self.policy.output_sizes,
            "convolutions": convolutions,
            "parameters": self.model.count_params(),
            "error": self.error,
        }

    def __repr__(self) -> str:
        inputs = (
            f"{name} ({'×'.join(map(str, shape))})" for name, shape in self.policy.inputs.items()
        )
        outputs = (f"{name} ({size})" for name, size in self.policy.output_sizes.items())
        return (
            f"{self.policy.path.name} as a Keras model of {self.model.count_params():,} weights\n"
            f"Inputs:  {', '.join(inputs)}\n"
            f"Outputs: {', '.join(outputs)}\n"
            f"Largest error against onnxruntime: {self.error:.1e}, on {EXAMPLES} random inputs"
        )


@progress("Converting")
def convert(policy: Policy | str | PathLike[str]) -> Conversion:
    """Rebuild an ML-Agents policy from ordinary Keras layers, and check it against onnxruntime.

    Raises:
        InputError: The file is not a whole policy, it needs an operator that is not covered,
            or the model fails the check.

    Example:
        >>> conversion = convert("MODEL.onnx")
        >>> [logits.shape[1] for logits in conversion.model(conversion.policy.examples(1))]
        [3, 3, 2]
    """
    if keras.backend.backend() != "tensorflow":
        raise InputError(
            f"Keras is already running on its {keras.backend.backend()} back end, and this needs "
            "TensorFlow's. Set KERAS_BACKEND=tensorflow before Keras is first imported."
        )
    policy = policy if isinstance(policy, Policy) else Policy(policy)
    model = rebuild(policy)
    return Conversion(policy, model, check(model, policy))


def check(model: Any, policy: Policy) -> float:
    """The largest difference between a model and its policy. Too large a one is refused."""
    count = min(EXAMPLES, policy.capacity)
    our_batches, their_batches = [], []
    for start in range(0, EXAMPLES, count):
        inputs = policy.examples(min(count, EXAMPLES - start), seed=start)
        our_batches.append(np.hstack(keras.tree.flatten(model(inputs))))
        their_batches.append(np.hstack(policy.outputs(inputs)))
    ours = np.concatenate(our_batches)
    theirs = np.concatenate(their_batches)
    if not np.isfinite(theirs).all():
        raise InputError(
            f"{policy.path} gives NaN or infinity in onnxruntime, so its training may have "
            "diverged. Use an earlier checkpoint."
        )
    error = float(np.abs(ours - theirs).max())
    allowed = TOLERANCE * np.abs(theirs).max()
    if not error <= allowed:
        raise InputError(
            f"{policy.path} was not converted: the Keras model differs from onnxruntime by "
            f"{error:.1e}, where {allowed:.1e} is allowed. docs/convert.md lists what is covered."
        )
    return error


def keras_path(path: str | PathLike[str]) -> Path:
    """Keras loads a model only from a file with its own ending."""
    if Path(path).suffix != ".keras" or Path(path).is_dir():
        raise InputError(f"{path} cannot hold a Keras model. Name a file that ends in .keras.")
    return Path(path)
