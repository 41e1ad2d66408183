"""The true chances of success, against which every estimate is judged.

A move's chance depends on the steps that are left. So the truth for a count is the mean of the
exact chances, weighted by how many steps are left at the visits that it counts.
"""

from typing import TYPE_CHECKING

import numpy as np

from xaibook.core.mdp import success_probability
from xaibook.subjects.escape_room.room import Room, Task

if TYPE_CHECKING:
    import pandas as pd


def chances(task: Task, policy: np.ndarray) -> np.ndarray:
    """The chance of success as (steps left, state, action), if ``policy`` is followed after."""
    return success_probability(task.mdp, policy, task.success, task.limit)


def task_rates(room: Room, policies: np.ndarray) -> np.ndarray:
    """The chance that each task is done, from its start."""
    rates = []
    for task, policy in zip(room.tasks, policies, strict=True):
        first_moves = chances(task, policy)[task.limit, task.start]
        rates.append(policy[task.start] @ first_moves)
    return np.array(rates)


def expected_visits(
    task: Task, policy: np.ndarray, first: bool = True, anywhere: bool = False
) -> np.ndarray:
    """The chance that an episode makes each move, as (steps left, state, action).

    With ``first``, only its first time counts. ``anywhere`` is as in :meth:`Agent.play`.
    """
    mdp = task.mdp
    states, actions = policy.shape
    state, action = np.divmod(np.arange(states * actions), actions)
    # The chance that each move leads to each state, with the episode still running.
    onward: np.ndarray = np.zeros((states, actions, states))
    np.add.at(onward, (*np.indices(mdp.ends.shape)[:2], mdp.following), mdp.probability * ~mdp.ends)
    transitions = np.einsum("sa,sat->st", policy, onward)
    onward = onward.reshape(-1, states)
    opening = task.playable / task.playable.sum() if anywhere else mdp.start[:, None] * policy

    visits = np.zeros((task.limit + 1, states * actions))
    visits[-1] = opening.ravel()
    # A row for each move: where the agent is, if that move has not yet been counted.
    where = np.tile(visits[-1] @ onward, (states * actions, 1))
    for left in range(task.limit - 1, 0, -1):
        if first:
            where = np.maximum(where - visits[left + 1, :, None] * onward, 0)
        visits[left] = where[np.arange(len(where)), state] * policy[state, action]
        where = where @ transitions
    return visits.reshape(-1, states, actions)


def logged_visits(task: Task, log: "pd.DataFrame") -> np.ndarray:
    """How often a log has each move, as (steps left, state, action)."""
    steps = log[log["task"] == task.name]
    shape = (task.limit + 1, *task.mdp.legal.shape)
    visited = (steps["steps_left"], steps["state"], steps["action"].cat.codes)
    counts = np.bincount(np.ravel_multi_index(visited, shape), minlength=np.prod(shape))
    return counts.reshape(shape)


def truth(task: Task, policy: np.ndarray, visits: np.ndarray) -> np.ndarray:
    """Each move's chance of success at these visits, as (state, action). NaN where it has none."""
    with np.errstate(invalid="ignore"):
        mean: np.ndarray = (visits * chances(task, policy)).sum(0) / visits.sum(0)
    return mean
