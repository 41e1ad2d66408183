"""Tasks small enough to solve exactly: Markov decision processes, written out as tables."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xaibook.core.errors import InputError

_TOLERANCE = 1e-10
_MAX_SWEEPS = 100_000


@dataclass(frozen=True, eq=False)
class MDP:
    """What can follow each action. The first four arrays are (state, action, outcome)."""

    probability: np.ndarray
    following: np.ndarray
    """The next state."""
    reward: np.ndarray
    ends: np.ndarray
    """Whether the episode is then over, so that the next state is worth nothing."""
    start: np.ndarray
    """The chance of starting in each state."""
    legal: np.ndarray
    """(state, action): whether the action may be chosen. Every state has at least one."""

    @classmethod
    def from_gymnasium(cls, environment: Any) -> "MDP":
        """The table ``P`` of a toy-text environment, such as Taxi or FrozenLake."""
        task = environment.unwrapped
        if not (hasattr(task, "P") and hasattr(task, "initial_state_distrib")):
            raise InputError(
                f"{type(task).__name__} does not list its transitions (P) and its start states "
                "(initial_state_distrib), so it cannot be solved exactly."
            )
        most = max(len(outcomes) for row in task.P.values() for outcomes in row.values())
        table = np.zeros((task.observation_space.n, task.action_space.n, most, 4))
        for state, row in task.P.items():
            for action, outcomes in row.items():
                table[state, action, : len(outcomes)] = outcomes
        probability, following, reward, ends = np.moveaxis(table, -1, 0).copy()
        start = np.asarray(task.initial_state_distrib, float)
        legal = np.ones(table.shape[:2], bool)
        return cls(probability, following.astype(np.intp), reward, ends > 0, start, legal)

    def backup(self, values: np.ndarray, discount: float) -> np.ndarray:
        """Each action's expected reward, plus the discounted value of the state it leads to."""
        later = np.where(self.ends, 0, values[self.following])
        expected: np.ndarray = (self.probability * (self.reward + discount * later)).sum(-1)
        return expected


def _solve(
    mdp: MDP, state_values: Callable[[np.ndarray], np.ndarray], discount: float, steps: int | None
) -> np.ndarray:
    """Repeat the backup ``steps`` times, or until it settles. ``state_values`` makes V from Q."""
    q = np.zeros(mdp.legal.shape)
    for _ in range(_MAX_SWEEPS if steps is None else steps):
        before = q
        q = mdp.backup(state_values(before), discount)
        if np.abs(q - before).max() < _TOLERANCE:
            return q
    if steps is None:
        raise InputError("The values do not settle. Give a step limit, or a discount below 1.")
    return q


def value_iteration(mdp: MDP, discount: float, steps: int | None = None) -> np.ndarray:
    """Q* as (state, action), with ``steps`` left or no limit. An illegal action has −∞."""
    q = _solve(mdp, lambda q: np.where(mdp.legal, q, -np.inf).max(1), discount, steps)
    return np.where(mdp.legal, q, -np.inf)


def evaluate_policy(
    mdp: MDP, policy: np.ndarray, discount: float, steps: int | None = None
) -> np.ndarray:
    """The Q of a policy. Both are (state, action), and the policy holds probabilities."""
    return _solve(mdp, lambda q: (policy * q).sum(1), discount, steps)


def success_probability(
    mdp: MDP, policy: np.ndarray, success: np.ndarray, steps: int
) -> np.ndarray:
    """The chance of success if an action is taken and ``policy`` is followed from then on.

    ``success`` marks the outcomes that win, as (state, action, outcome). The result is
    (steps left, state, action), from 0 to ``steps`` left, counting the action itself.
    """
    scored = replace(mdp, reward=success.astype(float), ends=mdp.ends | success)
    chances = np.zeros((steps + 1, *mdp.legal.shape))
    for left in range(1, steps + 1):
        chances[left] = scored.backup((policy * chances[left - 1]).sum(1), discount=1)
    return chances


def greedy_policy(q: np.ndarray, legal: np.ndarray, epsilon: float = 0) -> np.ndarray:
    """The first best legal action, or with probability ``epsilon`` any legal one."""
    best = np.eye(q.shape[1])[np.where(legal, q, -np.inf).argmax(1)]
    policy: np.ndarray = (1 - epsilon) * best + epsilon * legal / legal.sum(1, keepdims=True)
    return policy
