"""The first episodes: the agent's and a random player's, and what they show about the task."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from gymnasium import spaces
from gymnasium.utils.env_checker import data_equivalence

from xaibook.agents.loading.assembly import MAX_STEPS, UNLIMITED_STEPS
from xaibook.agents.loading.normalization import require_no_lost_normalization
from xaibook.agents.loading.task import Lead, Task, lead, seeds_of, states, steps_of
from xaibook.agents.settings import Settings
from xaibook.core.environments import time_limit
from xaibook.core.features import MAX_FEATURES
from xaibook.core.formatting import counted
from xaibook.core.outcomes import SuccessRule, default_rule, given_rule, require_reported
from xaibook.core.progress import log, track
from xaibook.core.rollouts import Episode

_FIRST_EPISODES = 10
_FEWEST_EPISODES = 40
_MOST_EPISODES = 3000
_STEPS = 30_000
_SLOWNESS_OF_PICTURES = 15
"""With pictures, the steps and the most episodes are so many times fewer."""
_RANDOM_STEPS = 8000
"""Random play only sets the scale's zero, so it needs fewer."""
_REPEATABLE_SHARE = 0.99
"""An agent that acts the same again in fewer of its states than this gets a note."""

# A task with no time limit is first watched, and then gets a limit from how long the agent took.
_LIMIT_IN_LONGEST_EPISODES = 5
_SHORT_EPISODE = 200
"""The lowest such limit. It also stands in for the longest episode, if none ended."""

# A whole run plays between so many times the steps of the episodes that choose the rules.
_FEWEST_REPLAYS = 4
_MOST_REPLAYS = 16
_LONG_SECONDS = 180


@dataclass(frozen=True, eq=False)
class Watched:
    """The episodes that choose the rules."""

    task: Task
    played: list[Episode]
    at_random: list[Episode]
    rule: SuccessRule
    notes: list[str]

    @property
    def lead(self) -> Lead:
        """The agent's over random play."""
        return lead(self.played, self.at_random)


def watch(task: Task, settings: Settings) -> Watched:
    """Play the agent and a random policy from the same starts."""
    rule = None if settings.success is None else given_rule(settings.success)
    seeds = settings.choosing_seeds
    played, seconds_a_step = _timed_play(task, seeds[:_FIRST_EPISODES])
    if time_limit(task.environment) is None:
        task = replace(task, limit=_limit_for(played))
        if any(len(episode.rewards) > task.limit for episode in played):
            played = task.play(task.agent, seeds[:_FIRST_EPISODES])

    length = steps_of(played) / len(played)
    count = _enough_episodes(task, length) if settings.episodes == "auto" else settings.episodes
    _foretell(count, length, seconds_a_step)
    played += task.play(task.agent, seeds[len(played) : count], "Watching the agent")
    at_random = baseline(task, played)

    if settings.normalization is None:
        require_no_lost_normalization(task.agent, [*played, *at_random])
    rule = rule or default_rule(task.environment, played, lambda: at_random)
    require_reported(rule, [*played, *at_random])
    return Watched(
        task, played, at_random, rule, task.agent.notes + _notes(task, played, at_random)
    )


def baseline(task: Task, played: Sequence[Episode]) -> list[Episode]:
    """Random play from the first of the same starts, or from all if the agent's lead is unclear."""
    seeds = seeds_of(played)
    episodes = task.at_random(seeds, _RANDOM_STEPS / _slowness(task))
    if len(episodes) < len(seeds) and not lead(played, episodes).is_clear:
        episodes += task.at_random(seeds[len(episodes) :], math.inf)
    return episodes


def _timed_play(task: Task, seeds: Sequence[int]) -> tuple[list[Episode], float]:
    """The agent's episodes, and the seconds that a step takes in the quickest of them."""
    played = []
    quickest = math.inf
    for seed in track(seeds, "Watching the agent"):
        start = time.perf_counter()
        played += task.play(task.agent, [seed])
        quickest = min(quickest, (time.perf_counter() - start) / len(played[-1].rewards))
    return played, quickest


def _slowness(task: Task) -> int:
    return _SLOWNESS_OF_PICTURES if task.observation_size > MAX_FEATURES else 1


def _enough_episodes(task: Task, length: float) -> int:
    count = min(_STEPS / length, _MOST_EPISODES) / _slowness(task)
    return int(round(max(count, _FEWEST_EPISODES), -1))


def _foretell(episodes: int, length: float, seconds_a_step: float) -> None:
    seconds = episodes * length * seconds_a_step
    if _FEWEST_REPLAYS * seconds < _LONG_SECONDS:
        return
    least, most = (round(times * seconds / 60) for times in (_FEWEST_REPLAYS, _MOST_REPLAYS))
    log(
        f"A step takes {1000 * seconds_a_step:.1f} ms, so with {counted(episodes, 'episode')} this "
        f"will take about {least:,} to {most:,} minutes. Fewer --episodes cut that in proportion."
    )


def _limit_for(played: Sequence[Episode]) -> int:
    lengths = [len(episode.rewards) for episode in played]
    ended = [length for length in lengths if length < UNLIMITED_STEPS]
    longest = max(ended, default=_SHORT_EPISODE)
    return max(_LIMIT_IN_LONGEST_EPISODES * longest, _SHORT_EPISODE)


def _notes(task: Task, played: Sequence[Episode], at_random: Sequence[Episode]) -> list[str]:
    notes = []
    task_limit = time_limit(task.environment)
    was_cut = any(len(episode.rewards) == task.limit for episode in [*played, *at_random])
    if task_limit is None and was_cut:
        notes.append(f"The task has no time limit, so episodes were cut at {task.limit:,} steps.")
    elif task_limit and task_limit > MAX_STEPS:
        notes.append(f"Episodes were cut at {MAX_STEPS:,} steps.")

    first = played[:_FIRST_EPISODES]
    repeats = np.isclose(task.taken(first), task.agent.rows(states(first)), atol=1e-3).all(1)
    if repeats.mean() < _REPEATABLE_SHARE:
        notes.append(
            "The agent does not always act the same in the same state. It may sample its actions, "
            "or have a memory. Rules do neither, so they cannot agree with it fully, and chance "
            "alone adds to its reliance on every input."
        )
    start, info = task.environment.reset(seed=played[0].seed)
    if not data_equivalence(start, played[0].observations[0]):
        notes.append("The environment ignores its seed, so the players had different starts.")
    if "action_mask" in info and isinstance(task.actions.space, spaces.Discrete):
        notes.append('The random player chose only among the actions in info["action_mask"].')
    return notes
