"""Which inputs a policy reads: spoil one at a time, and count the actions that change.

It is permutation importance (Breiman, 2001), for a policy. A spoilt state may be one that cannot
occur, so it measures what the policy reads, and not what matters in the world.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from xaibook.agents.loading.actions import TOLERANCE
from xaibook.agents.loading.inputs import Input
from xaibook.agents.loading.task import Task, lead, seeds_of, states
from xaibook.agents.loading.view import Column, View
from xaibook.agents.loading.watching import Watched
from xaibook.agents.settings import Settings
from xaibook.core.features import MAX_FEATURES
from xaibook.core.progress import track
from xaibook.core.rollouts import Episode

Rows = Callable[[Sequence[Any]], np.ndarray]
"""A policy: from observations to its actions, as (state, part)."""
Changes = Callable[[Sequence[Input]], np.ndarray]

_BATCH = 500
_STATES = 1500
_STATES_WITH_PICTURES = 500
_FINE_TOLERANCE = 0.01
"""To be read at all, an input need move a continuous action by only this share of its range."""
_RARE_SEARCH = 20
"""The inputs that seem unread are tried in up to so many times as many states."""
_NEGLIGIBLE_LOSS = 0.02
"""A share of the agent's lead over random play. A loss that may be larger is not ignored."""
_NOISE_ERRORS = 3


class Intervention:
    """Some of the agent's states, to be spoilt. A number is taken from another, its donor.

    Attributes:
        episode: The place of each state's episode.
    """

    def __init__(
        self, task: Task, episodes: Sequence[Episode], seed: int, thorough: bool = False
    ) -> None:
        random = np.random.default_rng(seed)
        visited = states(episodes)
        usual = _STATES_WITH_PICTURES if task.observation_size > MAX_FEATURES else _STATES
        count = max(usual, min(len(visited), _RARE_SEARCH * usual)) if thorough else usual
        # If the states are few, each is used several times, with different donors.
        chosen = np.resize(random.permutation(len(visited)), count)
        lengths = [len(episode.observations) for episode in episodes]
        self.episode = np.repeat(np.arange(len(episodes)), lengths)[chosen]
        self.states = [visited[place] for place in chosen]
        self._visited = visited
        self._seed = seed
        self._task = task
        self._taken = task.taken(episodes)

    def spoilt(self, inputs: Sequence[Input]) -> Iterator[list[Any]]:
        """The states, in batches. Each input has its own donors, the same each time."""
        donors = {}
        for spoiled in inputs:
            random = np.random.default_rng([self._seed, *spoiled.name.encode(errors="replace")])
            donors[spoiled] = random.integers(len(self._visited), size=len(self.states))
        for start in range(0, len(self.states), _BATCH):
            batch = self.states[start : start + _BATCH]
            for spoiled, places in donors.items():
                given = [self._visited[place] for place in places[start : start + _BATCH]]
                batch = list(map(spoiled.spoil, batch, given))
            yield batch

    def test(self, policy: Rows, tolerance: float = TOLERANCE) -> Changes:
        """A function that tells in which states the action changes, with some inputs spoilt."""
        actions = self._task.actions
        margin = actions.margin(self._taken, tolerance)
        before = policy(self.states)

        def changes(inputs: Sequence[Input]) -> np.ndarray:
            after = np.concatenate([policy(batch) for batch in self.spoilt(inputs)])
            return actions.differ(after, before, margin)

        return changes


def play_spoilt(task: Task, inputs: Sequence[Input], episodes: Sequence[Episode]) -> list[Episode]:
    """The agent from the starts of ``episodes``, with these inputs spoilt afresh at every step."""
    donors = states(episodes)
    random = np.random.default_rng(episodes[0].seed)

    def policy(observation: Any, info: Any) -> Any:
        for spoiled in inputs:
            observation = spoiled.spoil(observation, donors[random.integers(len(donors))])
        return task.agent(observation)

    return task.play(policy, seeds_of(episodes), "Playing with an input spoilt")


@dataclass(frozen=True, eq=False)
class Screening:
    """What the tree may ask about."""

    unread: list[Input]
    rare: list[Input]
    """Each of these seldom changes an action, and yet the agent may need it."""
    hidden: list[Column]


def screen_inputs(watched: Watched, view: View, settings: Settings) -> Screening:
    """An input is unread if spoiling it hardly ever changes an action, and costs no return."""
    task, played = watched.task, watched.played
    trial = Intervention(task, played, settings.seed)
    changes = trial.test(task.agent.rows, _FINE_TOLERANCE)
    by_chance = changes([]).mean()  # An agent that samples its actions changes them anyway.
    noise = by_chance + _NOISE_ERRORS * math.sqrt(2 * by_chance / len(trial.states))
    bar = noise + settings.unread_below
    each = track(view.inputs, "Spoiling each input")
    faint = [spoiled for spoiled in each if changes([spoiled]).mean() < bar]
    rare = _needed(watched, faint, bar, settings.seed) if faint else []
    unread = [spoiled for spoiled in faint if spoiled not in rare]
    if view.function is None:
        hidden = [column for column in view.columns if set(column.origins) & set(unread)]
    else:
        hidden = _made_from(unread, view, trial)
    return Screening(unread, rare, hidden)


def _needed(watched: Watched, faint: Sequence[Input], bar: float, seed: int) -> list[Input]:
    """Those that count in a rare state, or stand in for each other. They are tried by halves."""
    task, played = watched.task, watched.played
    changes = Intervention(task, played, seed, thorough=True).test(task.agent.rows, _FINE_TOLERANCE)

    def is_free_to_spoil(inputs: Sequence[Input]) -> bool:
        loss = lead(played, play_spoilt(task, inputs, played))
        return not loss.is_clear and loss.high <= _NEGLIGIBLE_LOSS * abs(watched.lead.mean)

    def matter(inputs: Sequence[Input]) -> bool:
        share = changes(inputs).mean() if inputs else 0
        return bool(share > 0 and (share >= bar or not is_free_to_spoil(inputs)))

    def singly(inputs: Sequence[Input]) -> list[Input]:
        if not matter(inputs):
            return []
        if len(inputs) == 1:
            return list(inputs)
        middle = len(inputs) // 2
        return singly(inputs[:middle]) + singly(inputs[middle:])

    if not changes(faint).any():
        return []
    needed = singly(faint)
    rest = [spoiled for spoiled in faint if spoiled not in needed]
    if len(rest) > 1 and matter(rest):
        together = changes(rest)
        for spared in rest:
            if (changes([other for other in rest if other is not spared]) != together).any():
                needed.append(spared)
    return needed


def _made_from(unread: Sequence[Input], view: View, trial: Intervention) -> list[Column]:
    """The user's features that change with an unread input, and with no other."""
    if not unread:
        return []
    table = view.table(trial.states)
    by_unread = np.zeros(len(view.columns), bool)
    by_read = np.zeros(len(view.columns), bool)
    for spoiled in view.inputs:
        after = np.concatenate([view.table(batch) for batch in trial.spoilt([spoiled])])
        moved = (after != table).any(0)
        if spoiled in unread:
            by_unread |= moved
        else:
            by_read |= moved
    return [view.columns[place] for place in np.flatnonzero(by_unread & ~by_read)]
