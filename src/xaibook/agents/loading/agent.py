"""Whatever the user calls an agent, as one kind of thing that fits its environment."""

import copy
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from xaibook.agents.loading.actions import Actions
from xaibook.agents.loading.archive import Archive, reading
from xaibook.agents.loading.images import has_image
from xaibook.agents.loading.sb3 import Network, require_fit
from xaibook.agents.settings import Settings
from xaibook.core.errors import InputError

Outputs = Callable[[Sequence[Any]], np.ndarray]
"""From observations to (state, output): the actions themselves, or a score for each choice."""
_BATCH = 256
_PIXEL_DIVISORS = {"0-1": 255, "0-255": 1}


@dataclass(frozen=True, eq=False)
class Agent:
    """A policy. ``files`` are those that it was read from."""

    name: str
    outputs: Outputs
    actions: Actions
    notes: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    pixels: str | None = None
    """The range in which it is given pixels, if that was ours to choose."""
    training: Any = None
    """Its zip's :class:`Archive`, or the live model. Either knows how its training ended."""

    def rows(self, observations: Sequence[Any]) -> np.ndarray:
        """Its action in each state, as (state, part)."""
        batches = (observations[at : at + _BATCH] for at in range(0, len(observations), _BATCH))
        return np.concatenate([self.actions.rows(self.outputs(batch)) for batch in batches])

    def __call__(self, observation: Any, info: Any = None) -> Any:
        return self.actions.action(self.actions.rows(self.outputs([observation]))[0])

    def behind(self, transform: Callable[[Any], Any]) -> "Agent":
        """The same agent, with each observation transformed before it sees it."""
        return replace(self, outputs=lambda seen: self.outputs([*map(transform, seen)]))


def agent_path(source: Any) -> Path | None:
    """The agent's file, if it is one. Stable-Baselines3 adds ``.zip`` to the name it is given."""
    if not isinstance(source, str | PathLike):
        return None
    path = Path(source)
    zipped = path.with_name(f"{path.name}.zip") if path.name else path
    for candidate in (path, zipped):
        if candidate.is_file():
            return candidate
    raise InputError(f"There is no file {path}. Give a Stable-Baselines3 zip or an ONNX file.")


def read_agent(source: Any, space: Any, actions: Actions, settings: Settings) -> list[Agent]:
    """From a zip or ONNX file, a Stable-Baselines3 model, a torch module or a function.

    There are two readings of a network that may take its pixels in either range, and else one.
    """
    path = agent_path(source)
    torch = sys.modules.get("torch")
    if path and _is_zip(path):
        return [_from_zip(path, space, actions)]
    if path:
        return _from_onnx(path, space, actions, settings)
    if hasattr(source, "predict") and hasattr(source, "observation_space"):
        return [Agent("the agent", _from_model(source, space, actions), actions, training=source)]
    if torch and isinstance(source, torch.nn.Module):
        return _from_module(source, space, actions, settings)
    if callable(source):
        return [Agent("the agent", _from_function(source), actions)]
    raise InputError(
        f"{source!r:.60} is not an agent. Give a zip or ONNX file, a Stable-Baselines3 model, "
        "a torch module, or a function from an observation to an action."
    )


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK" or path.suffix.lower() == ".zip"


def _from_zip(path: Path, space: Any, actions: Actions) -> Agent:
    with reading(path, "an agent saved by Stable-Baselines3"):
        archive = Archive(path)
        network = Network(path, archive, actions)
        require_fit(path.name, "observations", archive.space("observation_space"), space)
        require_fit(path.name, "actions", archive.space("action_space"), actions.space)
        network([copy.deepcopy(space).sample()])
    return Agent(path.name, network, actions, files=[path], training=archive)


def _pixel_ranges(settings: Settings) -> list[str]:
    return list(_PIXEL_DIVISORS) if settings.pixels == "auto" else [settings.pixels]


def _from_onnx(path: Path, space: Any, actions: Actions, settings: Settings) -> list[Agent]:
    from xaibook.agents.loading.onnx_policy import OnnxPolicy

    policy = OnnxPolicy(path, space, actions, settings.onnx_inputs)
    agent = Agent(path.name, policy, actions, policy.notes, [path])
    if not has_image(space):
        return [agent]
    readings = []
    for pixels in _pixel_ranges(settings):
        divisor = _PIXEL_DIVISORS[pixels]
        if settings.pixels != "auto" or policy.pixel_divisor in (None, divisor):
            scaled = copy.copy(policy)
            scaled.pixel_divisor = divisor
            readings.append(replace(agent, outputs=scaled, pixels=pixels))
    return readings


def _from_module(module: Any, space: Any, actions: Actions, settings: Settings) -> list[Agent]:
    from xaibook.agents.loading.torch_module import TorchPolicy

    is_picture = isinstance(space, spaces.Box) and has_image(space)
    readings = []
    for pixels in _pixel_ranges(settings) if is_picture else [""]:
        policy = TorchPolicy(module, space, actions, _PIXEL_DIVISORS.get(pixels, 1))
        readings.append(Agent("the agent", policy, actions, policy.notes, pixels=pixels or None))
    return readings


def _from_model(model: Any, space: Any, actions: Actions) -> Outputs:
    policy = getattr(model, "policy", model)
    if hasattr(policy, "lstm_actor") or "maskable" in type(policy).__module__:
        raise InputError(
            "The agent needs a memory or an action mask, and rules see only the observation. "
            "If a mask follows from the observation, give a function that applies it."
        )
    require_fit("The model", "observations", model.observation_space, space)
    require_fit("The model", "actions", model.action_space, actions.space)

    def outputs(seen: Sequence[Any]) -> np.ndarray:
        batch: Any
        if isinstance(seen[0], dict):
            batch = {key: np.array([observation[key] for observation in seen]) for key in seen[0]}
        else:
            batch = np.array(seen)
        return np.reshape(model.predict(batch, deterministic=True)[0], (len(seen), -1))

    return outputs


def _from_function(function: Any) -> Outputs:
    def one(observation: Any) -> np.ndarray:
        action = function(observation)
        if isinstance(action, tuple) and action[-1] is None:  # As model.predict gives it.
            action = action[0]
        try:
            return np.array(action.tolist() if hasattr(action, "tolist") else action, float).ravel()
        except (TypeError, ValueError) as error:
            raise InputError(f"The agent gave {action!r:.60}, which is no action.") from error

    return lambda observations: np.array([one(observation) for observation in observations])
