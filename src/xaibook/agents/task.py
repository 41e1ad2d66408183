"""An agent in its environment: playing episodes, and the seeds that they start from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xaibook.agents.actions import Actions
from xaibook.agents.intake import Agent
from xaibook.agents.tree import Tree, decide
from xaibook.core.errors import InputError
from xaibook.core.features import Features
from xaibook.core.progress import track
from xaibook.core.rollouts import Episode, Policy, play, random_policy


@dataclass(frozen=True, eq=False)
class Task:
    """An episode is cut off after ``limit`` steps."""

    environment: object
    agent: Agent
    features: Features
    limit: int

    @property
    def actions(self) -> Actions:
        return self.agent.actions

    def play(self, policy: Policy, seeds: Sequence[int], stage: str = "") -> list[Episode]:
        """An episode for each seed. With a ``stage``, it shows its progress under that name."""
        each = track(seeds, stage) if stage else seeds
        return [play(self.environment, policy, int(seed), self.limit) for seed in each]

    def driver(self, tree: Tree) -> Policy:
        """The tree at the controls."""
        action, features = self.actions.action, self.features
        return lambda observation, info: action(decide(tree, features(observation)))

    def at_random(self, seeds: Sequence[int]) -> list[Episode]:
        return self.play(random_policy(self.actions.space, seeds[0]), seeds, "Playing at random")

    def label(
        self, episodes: Sequence[Episode], count: int, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """About ``count`` states' features, and the agent's actions there.

        No episode gives more than its share, so that a pupil that gets stuck does not fill the
        table with one state.
        """
        most = -(-count // len(episodes))
        observations = [
            episode.observations[step]
            for episode in episodes
            for step in random.permutation(len(episode.rewards))[:most]
        ]
        if not np.isfinite(table := self.features.table(observations)).all():
            raise InputError("The environment gave an observation that is not a finite number.")
        return table, self.agent.rows(observations)


def returns(episodes: Sequence[Episode]) -> np.ndarray:
    return np.array([episode.total for episode in episodes])
