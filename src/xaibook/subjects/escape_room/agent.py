"""Training an agent on the three tasks, and letting it play them with its values frozen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from xaibook.core.errors import InputError
from xaibook.core.mdp import greedy_policy
from xaibook.core.parameters import require_within
from xaibook.subjects.escape_room.learning import FREE_ACTION, Learner, Rules, run_episodes
from xaibook.subjects.escape_room.recipe import MAX_EPISODES, Recipe
from xaibook.subjects.escape_room.room import ACTIONS, REWARDS, TASKS, Room, Task

if TYPE_CHECKING:
    import pandas as pd

_DIVERGED = 1e100  # Far beyond any return, and well short of overflow.


@dataclass(frozen=True, eq=False)
class Episodes:
    """Episodes of one task, one after another, as plain arrays."""

    task: Task
    moves: np.ndarray
    """A row for each step: the state, and the action taken in it."""
    lengths: np.ndarray
    """The steps of each episode."""
    won: np.ndarray
    """Whether each episode succeeded."""

    @property
    def episode(self) -> np.ndarray:
        """The episode that each step belongs to."""
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)

    @property
    def steps_left(self) -> np.ndarray:
        """At each step, how many the task's limit still allows, counting that one."""
        first_steps = self.lengths.cumsum() - self.lengths
        taken = np.arange(len(self.moves)) - first_steps[self.episode]
        left: np.ndarray = (self.task.limit - taken).astype(np.int16)
        return left


@dataclass(frozen=True, eq=False)
class Agent:
    """Three learners' values, and all that they did while they learnt."""

    room: Room
    recipe: Recipe
    q: np.ndarray
    """(task, state, action)."""
    training: tuple[Episodes, ...]
    """The episodes that each task was learnt from."""

    @cached_property
    def memory(self) -> "pd.DataFrame":
        """A row for each step of training: task, episode, state, action, success and steps_left."""
        return _as_log(self.training)

    def policy(self, epsilon: float = 0) -> np.ndarray:
        """The chance of each action, as (task, state, action)."""
        legal = self.room.tasks[0].mdp.legal
        return np.stack([greedy_policy(q, legal, epsilon) for q in self.q])

    def roll_out(
        self, episodes: int, epsilon: float = 0, seed: int = 0, anywhere: bool = False
    ) -> tuple[Episodes, ...]:
        """So many episodes of each task, with no learning.

        With ``anywhere``, the episodes open with each playable move in turn, not at the start.
        """
        require_within(1, MAX_EPISODES, episodes=episodes)
        require_within(0, 1, epsilon=epsilon)
        played = []
        for number, (task, q) in enumerate(zip(self.room.tasks, self.q, strict=True)):
            random = np.random.default_rng([seed, number, 1])  # Not the stream of its training.
            learner = Learner.fresh(len(q), 0, random)._replace(table=q)
            choices = np.argwhere(task.playable) if anywhere else [(task.start, FREE_ACTION)]
            openings = np.resize(choices, (episodes, 2))
            moves, lengths, finals = run_episodes(learner, _rules(task, epsilon), openings, random)
            played.append(Episodes(task, moves, lengths, won=finals == task.goal))
        return tuple(played)

    def play(
        self, episodes: int, epsilon: float = 0, seed: int = 0, anywhere: bool = False
    ) -> "pd.DataFrame":
        """What :meth:`roll_out` gives, as a log like :attr:`memory`."""
        return _as_log(self.roll_out(episodes, epsilon, seed, anywhere))


def train(room: Room | None = None, recipe: Recipe | None = None, seed: int = 0) -> Agent:
    """Learn each task from its own start. By default, in the paper's room by the paper's recipe."""
    room = room or Room()
    recipe = recipe or Recipe()
    values, training = [], []
    for number, (task, episodes) in enumerate(zip(room.tasks, recipe.episodes, strict=True)):
        random = np.random.default_rng([seed, number])
        learner = Learner.fresh(len(room.cells), recipe.hidden, random)
        rules = _rules(_with_quirks(room, task, recipe.quirks), recipe.epsilon)._replace(
            discount=float(recipe.discount),
            rate=float(recipe.rate),
            masked="no mask" not in recipe.quirks,
            terminals="no terminals" not in recipe.quirks,
        )
        openings = np.tile((task.start, FREE_ACTION), (episodes, 1))
        moves, lengths, finals = run_episodes(learner, rules, openings, random)
        if not all(np.abs(weights).max(initial=0) < _DIVERGED for weights in learner):
            raise InputError(f"Training diverged at a rate of {recipe.rate}. Lower it.")
        won = finals == task.goal
        if "late goals" in recipe.quirks:
            won &= lengths < task.limit
        values.append(learner.q())
        training.append(Episodes(task, moves, lengths, won))
    return Agent(room, recipe, np.stack(values), tuple(training))


def _with_quirks(room: Room, task: Task, quirks: tuple[str, ...]) -> Task:
    reward, legal = task.mdp.reward.copy(), task.mdp.legal.copy()
    if "all rewards" in quirks:
        for other, prize in zip(room.tasks, REWARDS, strict=True):
            reward[other.success] = prize
    if "cell 24" in quirks:
        if room.rows != Room().rows:
            raise InputError("The quirk 'cell 24' belongs to the paper's map. Leave it out.")
        legal[24] = [action in ("up", "left") for action in ACTIONS]
    return replace(task, mdp=replace(task.mdp, reward=reward, legal=legal))


def _rules(task: Task, epsilon: float) -> Rules:
    mdp = task.mdp
    tables = mdp.probability, mdp.following, mdp.reward, mdp.ends, mdp.legal
    probability, following, reward, ends, legal = map(np.ascontiguousarray, tables)
    return Rules(probability, following, reward, ends, legal, task.limit, float(epsilon))


def _as_log(tasks: Sequence[Episodes]) -> "pd.DataFrame":
    import pandas as pd

    logs = []
    for played in tasks:
        task_codes = np.full(len(played.moves), TASKS.index(played.task.name), np.int8)
        columns = {
            "task": pd.Categorical.from_codes(task_codes, TASKS),
            "episode": played.episode,
            "state": played.moves[:, 0],
            "action": pd.Categorical.from_codes(played.moves[:, 1], ACTIONS),
            "success": np.repeat(played.won, played.lengths),
            "steps_left": played.steps_left,
        }
        logs.append(pd.DataFrame(columns))
    return pd.concat(logs, ignore_index=True)
