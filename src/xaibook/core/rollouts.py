"""Playing one episode with a policy."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from xaibook.core.errors import InputError

Policy = Callable[[Any, dict[str, Any]], Any]
"""From an observation and its ``info`` to an action."""
_OLD_GYM = (
    "That is the interface of the old Gym. In Gymnasium, reset(seed=None, options=None) gives "
    "(observation, info), and step gives (observation, reward, terminated, truncated, info)."
)


@dataclass(frozen=True, eq=False)
class Episode:
    """What happened. There is an observation, an action and a reward for each step."""

    seed: int | None
    observations: list[Any]
    actions: list[Any]
    rewards: np.ndarray
    final: Any
    """The observation after the last step."""
    terminated: bool
    """Whether the task ended it. If not, it ran out of time."""
    info: dict[str, Any]
    stride: int = 1
    """If it is more than 1, only every so many of the observations were kept."""

    @property
    def total(self) -> float:
        """The return."""
        return float(self.rewards.sum())


def play(environment: Any, policy: Policy, seed: int | None, limit: int) -> Episode:
    """One episode from ``reset(seed=seed)``, cut off after ``limit`` steps.

    >>> import gymnasium
    >>> play(gymnasium.make("CartPole-v1"), lambda observation, info: 0, 0, 500).total
    11.0
    """
    observation, info = _reset(environment, seed)
    observations, actions, rewards = [], [], []
    for _ in range(limit):
        observations.append(_kept(observation))
        actions.append(policy(observation, info))
        result = environment.step(actions[-1])
        if len(result) == 4:
            raise InputError(f"The environment's step gives four values. {_OLD_GYM}")
        observation, reward, terminated, truncated, info = result
        rewards.append(reward)
        if terminated or truncated:
            break
    paid = np.array(rewards, float).ravel()
    if not np.isfinite(paid).all():
        raise InputError("The environment gave a reward that is not a finite number.")
    return Episode(seed, observations, actions, paid, _kept(observation), bool(terminated), info)


def _reset(environment: Any, seed: int | None) -> tuple[Any, dict[str, Any]]:
    try:
        result = environment.reset(seed=seed)
    except TypeError as error:
        if "argument 'seed'" not in str(error):
            raise
        raise InputError(f"The environment's reset takes no seed. {_OLD_GYM}") from error
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
        raise InputError(f"The environment's reset gives no info. {_OLD_GYM}")
    return result


def _kept(observation: Any) -> Any:
    """Some environments give the same array at every step, and change it in place."""
    return observation.copy() if isinstance(observation, np.ndarray) else copy.deepcopy(observation)


def random_policy(space: Any, seed: int) -> Policy:
    """Any action alike, within ``info["action_mask"]`` if there is one.

    >>> random_policy(spaces.Discrete(3), 0)(None, {"action_mask": [False, True, False]})
    1
    """
    space = copy.deepcopy(space)
    space.seed(seed)
    if not isinstance(space, spaces.Discrete):
        return lambda observation, info: space.sample()

    def act(observation: Any, info: dict[str, Any]) -> int:
        mask = info.get("action_mask")
        if mask is not None:
            mask = (np.asarray(mask) > 0).astype(np.int8)
        return int(space.sample(mask))

    return act
