"""A user's environment, however it is given, as one Gymnasium environment."""

from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array, iterate

from xaibook.core.errors import InputError
from xaibook.core.modules import users_module


def make_environment(source: Any) -> Any:
    """What an id, ``module:function`` or a function makes. Anything else is made already."""
    made = _named(source) if isinstance(source, str) else source
    return made() if callable(made) and not hasattr(made, "num_envs") else made


def open_environment(source: Any) -> Any:
    """From a Gymnasium id, ``module:function``, a function, an environment, or a vector of them.

    >>> open_environment("gymnasium.envs.toy_text:TaxiEnv").action_space
    Discrete(6)
    """
    made = make_environment(source)
    if hasattr(made, "single_action_space"):
        return _FirstOfVector(made)
    if hasattr(made, "step_async"):
        return _FirstOfVecEnv(made)
    space = getattr(made, "action_space", None)
    if type(space).__module__.startswith("gym."):
        raise InputError(
            f"{made!r:.60} is an environment of the old Gym. Port it to Gymnasium, or wrap it "
            "with Shimmy's GymV21CompatibilityV0 or GymV26CompatibilityV0."
        )
    if not isinstance(space, gymnasium.Space):
        raise InputError(
            f"{made!r:.60} is not a Gymnasium environment. Give an id such as CartPole-v1, "
            "what gymnasium.make returns, or module:function for a function that makes one."
        )
    return made


def _named(name: str) -> Any:
    """Gymnasium's own ``module:Name-v0`` also works, for an id that a module registers."""
    module, colon, function = name.rpartition(":")
    try:
        if colon:
            found = users_module(module)
            if hasattr(found, function):
                return getattr(found, function)
        return gymnasium.make(function)
    except InputError:
        raise
    except gymnasium.error.DependencyNotInstalled as error:
        raise InputError(f"{name} needs another package. {error}") from error
    except (gymnasium.error.Error, ImportError, ValueError) as error:
        raise InputError(
            f"Cannot make the environment {name}: {str(error).rstrip('.')}. "
            "Give a Gymnasium id, or module:function for a function that makes one."
        ) from error


def layers(environment: Any) -> Iterator[Any]:
    """Its wrappers from the outside in, and last the environment that they wrap."""
    while environment is not None:
        yield environment
        environment = vars(environment).get("env")


def base_environment(environment: Any) -> Any:
    """The environment inside all wrappers. Of a vector, it is the first one."""
    base = getattr(environment, "unwrapped", None)
    return getattr(base, "first", None) or base


def time_limit(environment: Any) -> int | None:
    """The tightest limit among its ``TimeLimit`` wrappers.

    >>> time_limit(gymnasium.wrappers.TimeLimit(gymnasium.make("CartPole-v1"), 900))
    500
    """
    limits = [vars(layer).get("_max_episode_steps") for layer in layers(environment)]
    return min(filter(None, limits), default=None)


def task_name(environment: Any) -> str:
    """The class of one of Gymnasium's own tasks, such as ``CartPoleEnv``. Else it is empty."""
    kind = type(base_environment(environment))
    if not kind.__module__.startswith("gymnasium.envs."):
        return ""
    return kind.__name__.replace("VectorEnv", "Env")


class _FirstOfVector(gymnasium.Env[Any, Any]):
    """The first of a vector's environments, seen through all of the vector's wrappers."""

    def __init__(self, vector: Any) -> None:
        self.vector = vector
        base = vector.unwrapped
        self.observation_space = vector.single_observation_space
        self.action_space = vector.single_action_space
        self.env = base.envs[0] if hasattr(base, "envs") else None
        self.first = self.env.unwrapped if self.env else base

    def _first(self, observations: Any) -> Any:
        return next(iterate(self.vector.observation_space, observations))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, infos = self.vector.reset(seed=seed)
        return self._first(observations), _first_info(infos)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        space = self.action_space
        count = self.vector.num_envs
        empty: Any = create_empty_array(space, count)
        actions = concatenate(space, [action] * count, empty)
        observations, rewards, terminated, truncated, infos = self.vector.step(actions)
        info = _first_info(infos)  # A vector that resets at once keeps the last step here.
        observation = info.get("final_obs", self._first(observations))
        return observation, rewards[0], terminated[0], truncated[0], info.get("final_info", info)


def _first_info(infos: dict[str, Any]) -> dict[str, Any]:
    """The first environment's ``info``. In a vector's, ``_key`` says which have ``key``."""
    return {
        key: _first_info(value) if isinstance(value, dict) else value[0]
        for key, value in infos.items()
        if infos.get(f"_{key}", [False])[0]
    }


class _FirstOfVecEnv(gymnasium.Env[Any, Any]):
    """The same for Stable-Baselines3's ``VecEnv``."""

    def __init__(self, vector: Any) -> None:
        self.vector = vector
        base = vector.unwrapped
        self.observation_space = vector.observation_space
        self.action_space = vector.action_space
        self.env = base.envs[0] if hasattr(base, "envs") else None
        self.first = self.env.unwrapped if self.env else None

    def _first(self, batch: Any) -> Any:
        if isinstance(batch, dict):
            return {key: values[0] for key, values in batch.items()}
        return batch[0]

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self.vector.seed(seed)
        return self._first(self.vector.reset()), self.vector.unwrapped.reset_infos[0]

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        actions = np.array([action] * self.vector.num_envs)
        observations, rewards, done, (info, *_) = self.vector.step(actions)
        observation = info.get("terminal_observation", self._first(observations))
        truncated = info.get("TimeLimit.truncated", False)
        return observation, rewards[0], done[0] and not truncated, truncated, info
