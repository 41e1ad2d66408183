"""An agent in its environment: playing episodes, and the seeds that they start from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from xaibook.agents.actions import Actions
from xaibook.agents.intake import Agent, load_agent
from xaibook.core.environments import open_environment, time_limit
from xaibook.core.errors import InputError
from xaibook.core.features import Features
from xaibook.core.progress import track
from xaibook.core.rollouts import Episode, Policy, play, random_policy
from xaibook.core.tree import Tree, decide

MAX_STEPS = 100_000
_FIRST_EPISODES = 10
_RANDOM_EPISODES = 30
_RANDOM_STEPS = 8000
_REPEATABLE_SHARE = 0.99
"""An agent that acts the same again in fewer of its states than this gets a note."""

# A task with no time limit is first watched, and then gets a limit from how long the agent took.
_WATCHING_LIMIT = 10_000
_LIMIT_IN_LONGEST_EPISODES = 5
_SHORT_EPISODE = 200
"""The lowest such limit. It also stands in for the longest episode, if none ended."""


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
        single = getattr(base, "first", None) or base  # Of a vector of environments.
        return str(single.spec.id if single.spec else type(single).__name__)

    def play(self, policy: Policy, seeds: Sequence[int], stage: str = "") -> list[Episode]:
        """An episode for each seed. With a ``stage``, it shows its progress under that name."""
        each = track(seeds, stage) if stage else seeds
        return [play(self.environment, policy, int(seed), self.limit) for seed in each]

    def driver(self, tree: Tree) -> Policy:
        """The tree at the controls."""
        action, features = self.actions.action, self.features
        return lambda observation, info: action(decide(tree, features(observation)))

    def at_random(self, seeds: Sequence[int]) -> list[Episode]:
        """From the first few seeds, and from more while its episodes are short."""
        policy = random_policy(self.actions.space, seeds[0])
        steps = 0
        episodes: list[Episode] = []
        for seed in seeds:
            episodes += self.play(policy, [seed])
            steps += len(episodes[-1].rewards)
            if len(episodes) >= _RANDOM_EPISODES and steps >= _RANDOM_STEPS:
                break
        return episodes

    def label(
        self, episodes: Sequence[Episode], count: int, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """About ``count`` states' features, and the agent's actions there.

        No episode gives more than its share, so that a student that gets stuck does not fill
        the table with one state.
        """
        most = math.ceil(count / len(episodes))
        observations = [
            episode.observations[step]
            for episode in episodes
            for step in random.permutation(len(episode.rewards))[:most]
        ]
        table = self.features.table(observations)
        if not np.isfinite(table).all():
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
    notes = list(policy.notes)
    task_limit = time_limit(opened)
    task = Task(opened, policy, features, min(task_limit or _WATCHING_LIMIT, MAX_STEPS))
    played = task.play(policy, seeds[:_FIRST_EPISODES], "Watching the agent")
    if task_limit is None:
        task = replace(task, limit=_limit_for(played))
        played = task.play(policy, seeds[:_FIRST_EPISODES])
        watched = played + task.at_random(seeds[: _FIRST_EPISODES // 2])
        if any(len(episode.rewards) == task.limit for episode in watched):
            notes.append(
                f"The task has no time limit, so episodes were cut at {task.limit:,} steps."
            )
    elif task_limit > MAX_STEPS:
        notes.append(f"Episodes were cut at {MAX_STEPS:,} steps.")

    taken = np.array([np.ravel(action) for episode in played for action in episode.actions])
    again = policy.rows([observation for episode in played for observation in episode.observations])
    if np.isclose(policy.actions.rows(taken), again, atol=1e-3).all(1).mean() < _REPEATABLE_SHARE:
        notes.append(
            "The agent does not always act the same in the same state. It may sample its actions, "
            "or have a memory. Rules do neither, so they cannot agree with it fully."
        )
    if features(opened.reset(seed=seeds[0])[0]) != features(played[0].observations[0]):
        notes.append("The environment ignores its seed, so the players had different starts.")
    return task, played, notes


def _limit_for(played: Sequence[Episode]) -> int:
    lengths = [len(episode.rewards) for episode in played]
    ended = [length for length in lengths if length < _WATCHING_LIMIT]
    longest = max(ended, default=_SHORT_EPISODE)
    return max(_LIMIT_IN_LONGEST_EPISODES * longest, _SHORT_EPISODE)


def returns(episodes: Sequence[Episode]) -> np.ndarray:
    return np.array([episode.total for episode in episodes])
