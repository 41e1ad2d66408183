"""ONNX files and torch modules, as functions from observations to (state, output)."""

import copy
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from xaibook.agents.actions import Actions
from xaibook.agents.archive import reading
from xaibook.agents.sb3 import encode
from xaibook.core.errors import InputError

Outputs = Callable[[Sequence[Any]], np.ndarray]
_ONNX_TYPES = {"tensor(double)": np.float64, "tensor(int64)": np.int64, "tensor(int32)": np.int32}


def _as_input(space: Any, observation: Any, width: int | None) -> np.ndarray:
    """The observation as it is, or flat and one-hot if that is the width of the network."""
    if space.shape is None or width == spaces.flatdim(space) != math.prod(space.shape):
        return encode(space, [observation])
    return np.array([observation])


def from_onnx(path: Path, space: Any, actions: Actions) -> tuple[Outputs, list[str]]:
    """The file's first output is taken as the action, or as a score for each choice."""
    from xaibook.core.onnx.graph import MAX_VALUES, Graph, count_values
    from xaibook.core.onnx.reading import read_model
    from xaibook.core.onnx.runtime import open_session

    model = read_model(path, "Give a Stable-Baselines3 zip, or a policy exported to ONNX.")
    with reading(path, "an ONNX policy"):
        graph = Graph(model)
        has_loop = any(node.op_type in ("Loop", "Scan") for node in model.graph.node)
        if has_loop or count_values(model) > MAX_VALUES:
            raise InputError(f"{path} has a loop, or computes over {MAX_VALUES:,} numbers a step.")
        session = open_session(model.SerializeToString())
    inputs = session.get_inputs()
    names = [tensor.name for tensor in inputs]
    keys: list[Any] = [None]
    if isinstance(space, spaces.Dict) and len(inputs) == len(space):
        keys = names if set(names) == set(space) else list(space)
    if len(inputs) != len(keys):
        raise InputError(
            f"{path} has the inputs {', '.join(names)}. It needs one for the "
            "observation, or one for each key of a Dict. For ML-Agents, see `xaibook trees`."
        )
    shapes = [_for_one_observation(tensor.shape) for tensor in inputs]
    # SAC's and TD3's actors end in tanh, and leave it to their caller to rescale.
    squashed = not actions.sizes and graph.operator(graph.outputs[0]) == "Tanh"

    def one(observation: Any) -> np.ndarray:
        feed = {}
        for key, tensor, shape in zip(keys, inputs, shapes, strict=True):
            part, seen = (space, observation) if key is None else (space[key], observation[key])
            values = _as_input(part, seen, math.prod(shape))
            if values.size != math.prod(shape):
                raise InputError(
                    f"{path} does not fit this environment. Its input {tensor.name} has the shape "
                    f"{tensor.shape}, and an observation has {values.size} numbers. Check --env."
                )
            dtype = _ONNX_TYPES.get(tensor.type, np.float32)
            feed[tensor.name] = values.reshape(shape).astype(dtype)
        with reading(path, "an ONNX policy"):
            return np.ravel(session.run(graph.outputs[:1], feed)[0])

    def outputs(observations: Sequence[Any]) -> np.ndarray:
        values = np.array([one(observation) for observation in observations])
        return actions.unsquash(values) if squashed and values.shape[1] == actions.parts else values

    notes = []
    if squashed and not (np.all(actions.low == -1) and np.all(actions.high == 1)):
        notes.append("The network ends in tanh, so it was rescaled to the actions' range.")
    return outputs, notes


def _for_one_observation(shape: Sequence[int | str | None]) -> list[int]:
    """An input's shape, with 1 for each axis of free length."""
    return [length if isinstance(length, int) else 1 for length in shape]


def from_module(module: Any, space: Any) -> Outputs:
    """A module takes a batch of observations. Of several outputs, the first is the action."""
    import torch

    module = copy.deepcopy(module).cpu().eval()
    kinds = torch.nn.Linear | torch.nn.Embedding
    first = next((layer for layer in module.modules() if isinstance(layer, kinds)), None)
    dtype = next(module.parameters(), torch.zeros(0)).dtype
    if isinstance(first, torch.nn.Embedding):
        dtype = torch.long
    width = getattr(first, "in_features", None)

    def outputs(observations: Sequence[Any]) -> np.ndarray:
        batch = np.concatenate([_as_input(space, seen, width) for seen in observations])
        if width == 1 and batch.ndim == 1:
            batch = batch[:, None]
        try:
            with torch.no_grad():
                result = module(torch.as_tensor(batch, dtype=dtype))
        except RuntimeError as error:
            raise InputError(
                f"The module does not fit this environment's observations, {space!s:.80}: {error}"
            ) from error
        values = result[0] if isinstance(result, tuple | list) else result
        if isinstance(values, torch.distributions.Distribution):
            values = values.mode
        return np.asarray(values.double()).reshape(len(observations), -1)

    return outputs
