"""An agent in its environment: playing episodes, and the seeds that they start from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from xaibook.agents.actions import Actions
from xaibook.agents.intake import Agent, load_agent
from xaibook.agents.tree import Tree, decide
from xaibook.core.environments import open_environment, time_limit
from xaibook.core.errors import InputError
from xaibook.core.features import Features
from xaibook.core.progress import track
from xaibook.core.rollouts import Episode, Policy, play, random_policy

MAX_STEPS = 100_000
_UNLIMITED, _FIRST_EPISODES = 10_000, 10


@dataclass(frozen=True, eq=False)
class Task:
    """An episode is cut off after ``limit`` steps."""

    environment: Any
    agent: Agent
    features: Features
    limit: int

    @property
    def actions(self) -> Actions:
        return self.agent.actions

    @property
    def name(self) -> str:
        base = self.environment.unwrapped
        own = getattr(base, "first", None) or base
        return str(own.spec.id if own.spec else type(own).__name__)

    def play(self, policy: Policy, seeds: Sequence[int], stage: str = "") -> list[Episode]:
        """An episode for each seed. With a ``stage``, it shows its progress under that name."""
        each = track(seeds, stage) if stage else seeds
        return [play(self.environment, policy, int(seed), self.limit) for seed in each]

    def driver(self, tree: Tree) -> Policy:
        """The tree at the controls."""
        action, features = self.actions.action, self.features
        return lambda observation, info: action(decide(tree, features(observation)))

    def at_random(self, seeds: Sequence[int]) -> list[Episode]:
        """From the first 30 seeds, and from more while its episodes are short."""
        policy, steps = random_policy(self.actions.space, seeds[0]), 0
        episodes: list[Episode] = []
        for seed in seeds:
            episodes += self.play(policy, [seed])
            steps += len(episodes[-1].rewards)
            if len(episodes) >= 30 and steps >= 8000:
                break
        return episodes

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


def open_task(
    agent: Any,
    environment: Any,
    names: Sequence[str] | None,
    actions: Sequence[str] | None,
    normalization: str | PathLike[str] | None,
    seeds: Sequence[int],
) -> tuple[Task, list[Episode], list[str]]:
    """Check that the two fit, by playing a few episodes. Those are returned, with any notes."""
    wrapper = environment if hasattr(type(environment), "normalize_obs") else None
    if not wrapper and hasattr(environment, "normalize_obs"):  # Under another vector wrapper.
        normalization = normalization or "none"
    opened = open_environment(wrapper.venv if wrapper else environment)  # Rules keep its units.
    features = Features(opened, names)
    policy = load_agent(agent, opened, Actions(opened, actions), normalization, wrapper)
    own_limit, notes = time_limit(opened), list(policy.notes)
    task = Task(opened, policy, features, min(own_limit or _UNLIMITED, MAX_STEPS))
    played = task.play(policy, seeds[:_FIRST_EPISODES], "Watching the agent")
    if own_limit is None:
        ended = [len(e.rewards) for e in played if len(e.rewards) < _UNLIMITED]
        task = replace(task, limit=max(5 * max(ended, default=200), 200))
        played = task.play(policy, seeds[:_FIRST_EPISODES])
        if any(len(e.rewards) == task.limit for e in played + task.at_random(seeds[:5])):
            notes.append(
                f"The task has no time limit, so episodes were cut at {task.limit:,} steps."
            )
    elif own_limit > MAX_STEPS:
        notes.append(f"Episodes were cut at {MAX_STEPS:,} steps.")

    taken = np.array([np.ravel(action) for episode in played for action in episode.actions])
    again = policy.rows([observation for episode in played for observation in episode.observations])
    if np.isclose(policy.actions.rows(taken), again, atol=1e-3).all(1).mean() < 0.99:
        notes.append(
            "The agent does not always act the same in the same state. It may sample its actions, "
            "or have a memory. Rules do neither, so they cannot agree with it fully."
        )
    if features(opened.reset(seed=seeds[0])[0]) != features(played[0].observations[0]):
        notes.append("The environment ignores its seed, so the players had different starts.")
    return task, played, notes


def returns(episodes: Sequence[Episode]) -> np.ndarray:
    return np.array([episode.total for episode in episodes])
