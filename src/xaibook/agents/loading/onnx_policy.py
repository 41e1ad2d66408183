"""An ONNX file, as a function from observations to (state, output)."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from xaibook.agents.loading.actions import Actions
from xaibook.agents.loading.archive import reading
from xaibook.agents.loading.images import has_image
from xaibook.core.errors import InputError
from xaibook.core.onnx.graph import MAX_VALUES, Graph, count_values
from xaibook.core.onnx.reading import read_model
from xaibook.core.onnx.runtime import open_session

_KIND = "an ONNX policy"
_RESHAPING = ("Reshape", "Identity", "Squeeze", "Unsqueeze", "Flatten", "Cast")
_ML_AGENTS_OUTPUTS = ("deterministic_discrete_actions", "deterministic_continuous_actions")
_ML_AGENTS_MASK = "action_masks"


@dataclass(frozen=True)
class _Port:
    """One of the file's inputs, with 1 for each axis of free length."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, tensor: Any) -> "_Port":
        shape = tuple(length if isinstance(length, int) else 1 for length in tensor.shape)
        kind = tensor.type.removeprefix("tensor(").removesuffix(")")
        return cls(tensor.name, shape, np.dtype("float32" if kind == "float" else kind))

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class OnnxPolicy:
    """The file's first output is the action, a score for each choice, or a mean and a spread.

    Attributes:
        pixel_divisor: What a picture's bytes are divided by. None if the file does not show it.
    """

    def __init__(
        self, path: Path, space: Any, actions: Actions, keys: Sequence[str] | None = None
    ) -> None:
        self.path = path
        self.actions = actions
        model = read_model(path, "Give a Stable-Baselines3 zip, or a policy exported to ONNX.")
        with reading(path, _KIND):
            graph = Graph(model)
            has_loop = any(node.op_type in ("Loop", "Scan") for node in model.graph.node)
            if has_loop or count_values(model) > MAX_VALUES:
                raise InputError(
                    f"{path} has a loop, or computes over {MAX_VALUES:,} numbers a step."
                )
            self._session = open_session(model.SerializeToString())
            ports = [_Port.of(tensor) for tensor in self._session.get_inputs()]
        from_ml_agents = [name for name in _ML_AGENTS_OUTPUTS if name in graph.outputs]
        self._output = (from_ml_agents or graph.outputs)[0]

        # RLlib and Godot export a state that nothing reads. With ML-Agents' mask, all is allowed.
        needed = set(graph.upstream([self._output]))
        idle = [port for port in ports if port.name not in needed or port.name == _ML_AGENTS_MASK]
        if isinstance(space, spaces.Dict) and len(ports) == len(space):
            idle = []
        self._idle = {port.name: np.ones(port.shape, port.dtype) for port in idle}
        self._ports = _match(path, [port for port in ports if port not in idle], space, keys)
        for port, _, part in self._ports:
            _require_fit(path, port, part)

        pictures = [port for port, _, part in self._ports if has_image(part)]
        self.pixel_divisor: int | None = None
        if all(port.dtype.kind != "f" or graph.divides_by_255(port.name) for port in pictures):
            self.pixel_divisor = 1
        elif from_ml_agents:
            self.pixel_divisor = 255

        self.notes = []
        self._squashed = False
        if not actions.sizes:
            width = len(self._one(copy.deepcopy(space).sample()))
            if width == 2 * actions.parts:
                self._squashed = True
                self.notes.append(
                    "The file gives two numbers for each part of an action. As in RLlib, the first "
                    "half were taken as the means, from −1 to 1, and the rest as their spreads."
                )
            elif _last_operator(graph, self._output) == "Tanh":
                self._squashed = True  # As SAC's and TD3's actors, which leave it to their caller.
                self.notes += actions.rescaling_notes("ends in tanh")

    def __call__(self, observations: Sequence[Any]) -> np.ndarray:
        values = np.array([self._one(observation) for observation in observations])
        parts = self.actions.parts
        if self._squashed and values.shape[1] in (parts, 2 * parts):
            return self.actions.unsquash(values[:, :parts])
        return values

    def _one(self, observation: Any) -> np.ndarray:
        feed = dict(self._idle)
        for port, key, part in self._ports:
            seen = observation if key is None else observation[key]
            feed[port.name] = (
                self._as_input(port, part, seen).reshape(port.shape).astype(port.dtype)
            )
        with reading(self.path, _KIND):
            return np.ravel(self._session.run([self._output], feed)[0])

    def _as_input(self, port: _Port, space: Any, observation: Any) -> np.ndarray:
        """As it is, or one-hot if that is the port's width, or with its channels moved."""
        if space.shape is None or port.size != math.prod(space.shape):
            return np.asarray(spaces.flatten(space, observation))
        values = np.asarray(observation)
        wanted = port.shape[-3:]
        if values.ndim == 3 and values.shape != wanted:
            moved = [np.moveaxis(values, -1, 0), np.moveaxis(values, 0, -1)]
            values = next((image for image in moved if image.shape == wanted), values)
        return values / (self.pixel_divisor or 1) if has_image(space) else values


def _last_operator(graph: Graph, tensor: str) -> str:
    while graph.operator(tensor) in _RESHAPING:
        tensor = graph.makers[tensor].input[0]
    return graph.operator(tensor)


def _sizes(space: Any) -> set[int]:
    """How many numbers it has: as it is, and one-hot."""
    if space.shape is None:
        return {spaces.flatdim(space)}
    return {spaces.flatdim(space), math.prod(space.shape)}


def _match(
    path: Path, ports: Sequence[_Port], space: Any, keys: Sequence[str] | None
) -> list[tuple[_Port, str | None, Any]]:
    """Each port, with the key of the ``Dict`` that it takes, if any, and that key's space."""
    names = [port.name for port in ports]
    if not (isinstance(space, spaces.Dict) and len(ports) == len(space)):
        if len(ports) != 1:
            raise InputError(
                f"{path} reads the inputs {', '.join(names)}. It needs one for the observation, "
                "or one for each key of a Dict. An agent with a memory cannot be explained."
            )
        return [(ports[0], None, space)]
    if keys is None and set(names) == set(space):
        keys = names
    if keys is None:
        fitting = [[key for key in space if port.size in _sizes(space[key])] for port in ports]
        keys = [options[0] for options in fitting if len(options) == 1]
    if sorted(keys) != sorted(space):
        raise InputError(
            f"{path} has the inputs {', '.join(names)}, and the observations have the keys "
            f"{', '.join(space)}. Say which key each input takes, in that order, as in "
            f"--onnx-inputs {','.join(space)}"
        )
    return [(port, key, space[key]) for port, key in zip(ports, keys, strict=True)]


def _require_fit(path: Path, port: _Port, space: Any) -> None:
    if port.size not in _sizes(space):
        raise InputError(
            f"{path} does not fit this environment. Its input {port.name} has the shape "
            f"{list(port.shape)}, and an observation has {min(_sizes(space))} numbers. Check --env."
        )
    if isinstance(space, spaces.Box) and port.dtype.kind != "f":
        kind = space.dtype
        if not (np.can_cast(kind, port.dtype) or (kind.kind in "iu" and port.dtype.itemsize > 2)):
            raise InputError(
                f"{path} takes {port.name} as {port.dtype}, which cannot hold the observations' "
                f"{kind}. If it was quantised, export it with a float input."
            )
