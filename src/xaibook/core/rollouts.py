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
    observation, info = environment.reset(seed=seed)
    observations, actions, rewards = [], [], []
    for _ in range(limit):
        observations.append(_kept(observation))
        actions.append(policy(observation, info))
        observation, reward, terminated, truncated, info = environment.step(actions[-1])
        rewards.append(reward)
        if terminated or truncated:
            break
    paid = np.array(rewards, float).ravel()
    if not np.isfinite(paid).all():
        raise InputError("The environment gave a reward that is not a finite number.")
    return Episode(seed, observations, actions, paid, _kept(observation), bool(terminated), info)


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
