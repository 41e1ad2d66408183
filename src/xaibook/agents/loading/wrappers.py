"""The wrappers between an environment and its agent: frame stacks, and those that the Zoo names."""

import copy
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import yaml
from gymnasium import spaces

from xaibook.agents.loading.archive import reading
from xaibook.agents.loading.images import channels_come_first, is_image
from xaibook.agents.loading.pickles import MAX_BYTES
from xaibook.core.errors import InputError

_HARMLESS = ("VecMonitor", "VecCheckNan", "VecVideoRecorder", "VecTransposeImage")
"""These only watch, or move an image's axes, which an agent does for itself."""


def stacking_axis(space: Any) -> int:
    """The axis along which ``VecFrameStack`` joins observations."""
    return 0 if is_image(space) and channels_come_first(space.shape) else -1


class FrameStack(gymnasium.Wrapper[Any, Any, Any, Any]):
    """As ``VecFrameStack``: the latest observations joined, after zeros at an episode's start."""

    def __init__(self, environment: Any, count: int) -> None:
        super().__init__(environment)
        self.count = count
        self._latest: deque[Any] = deque(maxlen=count)
        self.observation_space = self._stacked_space(environment.observation_space)

    def _stacked_space(self, space: Any) -> Any:
        if isinstance(space, spaces.Dict):
            return spaces.Dict([(key, self._stacked_space(part)) for key, part in space.items()])
        if not isinstance(space, spaces.Box):
            raise InputError(f"Only a Box can be stacked, and the observations are {space!s:.80}.")
        axis = stacking_axis(space)
        low, high = (np.concatenate([end] * self.count, axis) for end in (space.low, space.high))
        return spaces.Box(low, high, dtype=space.dtype.type)

    def _joined(self, space: Any, frames: list[Any]) -> Any:
        if isinstance(space, spaces.Dict):
            return {
                key: self._joined(part, [frame[key] for frame in frames])
                for key, part in space.items()
            }
        padding = [np.zeros_like(frames[0])] * (self.count - len(frames))
        return np.concatenate([*padding, *frames], stacking_axis(space))

    def _push(self, observation: Any) -> Any:
        self._latest.append(copy.deepcopy(observation))
        return self._joined(self.env.observation_space, list(self._latest))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self._latest.clear()
        observation, info = self.env.reset(seed=seed, options=options)
        return self._push(observation), info

    def step(self, action: Any) -> Any:
        observation, *rest = self.env.step(action)
        return self._push(observation), *rest


@dataclass(frozen=True)
class Unwrapped:
    """An environment, less any ``VecNormalize`` and what was wrapped round that."""

    environment: Any
    normalizer: Any = None
    frame_stack: int = 1
    """Of a ``VecFrameStack`` that was taken off."""


def without_normalizer(environment: Any) -> Unwrapped:
    """So that rules and returns are in the task's own units, and the user's statistics rest."""
    outer = []
    layer = environment
    while layer is not None and not hasattr(type(layer), "normalize_obs"):
        outer.append(layer)
        layer = getattr(layer, "__dict__", {}).get("venv")
    if layer is None:
        return Unwrapped(environment)
    frame_stack = 1
    for wrapper in outer:
        name = type(wrapper).__name__
        if name == "VecFrameStack":
            frame_stack *= wrapper.stacked_obs.n_stack
        elif name not in _HARMLESS:
            raise InputError(
                f"{name} is wrapped round a VecNormalize, so the task's own units cannot be "
                "recovered. Give the environment without the two, and a function as the agent."
            )
    return Unwrapped(layer.venv, layer, frame_stack)


@dataclass(frozen=True)
class ZooConfig:
    """What the RL Zoo's ``config.yml`` says that the agent was trained behind."""

    file: Path | None = None
    wrappers: tuple[str, ...] = ()
    frame_stack: int = 1


def read_zoo_config(agent: Path) -> ZooConfig:
    """The one in the folder beside the agent's file. Its tags are ignored, so it runs nothing."""
    near = sorted(agent.parent.glob("*/config.yml"))
    named = [file for file in near if file.parent.name == agent.stem]
    if len(named or near) != 1:
        return ZooConfig()
    [file] = named or near
    with reading(file, "the RL Zoo's config.yml"), file.open("rb") as stream:
        content = yaml.load(stream.read(MAX_BYTES), yaml.BaseLoader)
        settings = dict(content[0]) if isinstance(content, list) else dict(content or {})
        listed = [settings.get("env_wrapper"), settings.get("vec_env_wrapper")]
        wrappers = [name for entry in listed for name in _class_names(entry)]
        return ZooConfig(
            file,
            tuple(name for name in wrappers if name not in _HARMLESS),
            int(settings.get("frame_stack", 1)),
        )


def _class_names(entry: Any) -> list[str]:
    """An entry is a dotted name, that name with its arguments, or a list of either."""
    names = []
    for wrapper in entry if isinstance(entry, list) else [entry]:
        dotted = next(iter(wrapper)) if isinstance(wrapper, dict) else wrapper
        if isinstance(dotted, str) and dotted not in ("", "null"):
            names.append(dotted.rpartition(".")[2])
    return names
