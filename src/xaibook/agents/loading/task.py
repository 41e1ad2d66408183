"""An agent in its environment: playing episodes, and comparing their returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from xaibook.agents.loading.actions import Actions
from xaibook.agents.loading.agent import Agent
from xaibook.core.environments import base_environment
from xaibook.core.features import count_numbers
from xaibook.core.progress import track
from xaibook.core.rollouts import Episode, Policy, play, random_policy
from xaibook.core.statistics import mean_interval

_MOST_NUMBERS_AN_EPISODE = 2**21
"""Of a long episode of pictures only some are kept, so that many episodes fit in memory."""
_RANDOM_EPISODES = 30
_MEDIUM_EFFECT = 0.5
"""Cohen's: half a standard deviation."""


@dataclass(frozen=True, eq=False)
class Task:
    """An episode is cut off after ``limit`` steps. ``source`` is the environment as given."""

    environment: Any
    agent: Agent
    limit: int
    frame_stack: int
    source: Any

    @property
    def actions(self) -> Actions:
        return self.agent.actions

    @property
    def name(self) -> str:
        base = base_environment(self.environment)
        return str(base.spec.id if base.spec else type(base).__name__)

    @cached_property
    def observation_size(self) -> int:
        return count_numbers(self.environment.observation_space)

    def play(self, policy: Policy, seeds: Sequence[int], stage: str = "") -> list[Episode]:
        """An episode for each seed. With a ``stage``, it shows its progress under that name."""
        each = track(seeds, stage) if stage else seeds
        return [self._thin(play(self.environment, policy, int(seed), self.limit)) for seed in each]

    def _thin(self, episode: Episode) -> Episode:
        numbers = len(episode.rewards) * self.observation_size
        stride = math.ceil(numbers / _MOST_NUMBERS_AN_EPISODE)
        return replace(episode, observations=episode.observations[::stride], stride=stride)

    def observations(self, episode: Episode, steps: int) -> list[Any]:
        """Those of an episode's first steps. If it was thinned, they are played again."""
        if episode.stride == 1:
            return episode.observations[:steps]
        actions = iter(episode.actions)
        steps = min(steps, len(episode.actions))
        return play(self.environment, lambda *_: next(actions), episode.seed, steps).observations

    def at_random(self, seeds: Sequence[int], steps: float) -> list[Episode]:
        """Random play from the first few seeds, and from more until it has taken so many steps."""
        policy = random_policy(self.actions.space, seeds[0])
        episodes: list[Episode] = []
        for seed in seeds:
            episodes += self.play(policy, [seed])
            steps -= len(episodes[-1].rewards)
            if len(episodes) >= _RANDOM_EPISODES and steps <= 0:
                break
        return episodes

    def taken(self, episodes: Sequence[Episode]) -> np.ndarray:
        """The action at each of :func:`states`, as (state, part)."""
        actions = [action for episode in episodes for action in episode.actions[:: episode.stride]]
        return self.actions.rows(np.array([np.ravel(action) for action in actions]))


def states(episodes: Sequence[Episode]) -> list[Any]:
    return [observation for episode in episodes for observation in episode.observations]


def returns(episodes: Sequence[Episode]) -> np.ndarray:
    return np.array([episode.total for episode in episodes])


def seeds_of(episodes: Sequence[Episode]) -> list[int]:
    return [episode.seed or 0 for episode in episodes]


def steps_of(episodes: Sequence[Episode]) -> int:
    return sum(len(episode.rewards) for episode in episodes)


class Lead(NamedTuple):
    """How much more one player earns than another, with a 95% interval."""

    mean: float
    low: float
    high: float
    spread: float
    """The standard deviation of one start's gap."""

    @property
    def is_clear(self) -> bool:
        return self.low > 0

    @property
    def is_ruled_out(self) -> bool:
        """Whether the episodes show that there is no lead worth the name."""
        return not self.is_clear and self.high <= _MEDIUM_EFFECT * self.spread


def lead(first: Sequence[Episode], second: Sequence[Episode]) -> Lead:
    """From the same starts. ``second`` may have only the earliest of them."""
    gaps = returns(first[: len(second)]) - returns(second)
    return Lead(*mean_interval(gaps), spread=float(gaps.std(ddof=1)))
