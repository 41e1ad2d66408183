"""Q-learning with a table or the paper's network, compiled. With a rate of 0 it only plays."""

from typing import NamedTuple

import numpy as np

from xaibook.core.jit import njit

FREE_ACTION = -1
"""In an episode's opening: the first action is the learner's to choose."""

_SUMS_IN_ANY_ORDER = {"reassoc", "contract"}


class Learner(NamedTuple):
    """A table, or if there are hidden units a network: one-hot, then ReLU, then linear."""

    table: np.ndarray
    first: np.ndarray
    """(state, unit). A one-hot input picks out one row."""
    first_bias: np.ndarray
    second: np.ndarray
    """(action, unit)."""
    second_bias: np.ndarray

    @classmethod
    def fresh(cls, states: int, hidden: int, random: np.random.Generator) -> "Learner":
        """A table of zeros, or weights and biases from N(0, 1)."""
        shapes = (states, hidden), (hidden,), (4, hidden), (4,)
        return cls(np.zeros((states, 4)), *(random.normal(size=shape) for shape in shapes))

    def q(self) -> np.ndarray:
        """Every value, as (state, action)."""
        if not len(self.first_bias):
            return self.table
        hidden = np.maximum(self.first + self.first_bias, 0)
        values: np.ndarray = hidden @ self.second.T + self.second_bias
        return values


class Rules(NamedTuple):
    """A task's tables, as in :class:`xaibook.core.mdp.MDP`, and how it is played."""

    probability: np.ndarray
    following: np.ndarray
    reward: np.ndarray
    ends: np.ndarray
    legal: np.ndarray
    limit: int
    epsilon: float
    discount: float = 0.0
    rate: float = 0.0
    masked: bool = True
    """Whether only legal actions count in a maximum."""
    terminals: bool = True
    """Whether a final state is worth nothing."""


@njit(cache=True, fastmath=_SUMS_IN_ANY_ORDER, inline="always")
def _evaluate(learner: Learner, state: int, hidden: np.ndarray, q: np.ndarray) -> None:
    for unit in range(len(hidden)):
        hidden[unit] = max(learner.first[state, unit] + learner.first_bias[unit], 0.0)
    for action in range(len(q)):
        total = learner.second_bias[action] if len(hidden) else learner.table[state, action]
        for unit in range(len(hidden)):
            total += learner.second[action, unit] * hidden[unit]
        q[action] = total


@njit(cache=True, fastmath=_SUMS_IN_ANY_ORDER, inline="always")
def _update(learner: Learner, state: int, action: int, hidden: np.ndarray, step: float) -> None:
    """``step`` is the rate times the error δ. The network descends the gradient of δ² / 4."""
    if not len(hidden):
        learner.table[state, action] += step
        return
    step /= 2
    for unit in range(len(hidden)):
        relu_slope = hidden[unit] > 0
        back = step * learner.second[action, unit] * relu_slope
        learner.first[state, unit] += back
        learner.first_bias[unit] += back
    for unit in range(len(hidden)):
        learner.second[action, unit] += step * hidden[unit]
    learner.second_bias[action] += step


@njit(cache=True, inline="always")
def _best(q: np.ndarray, legal: np.ndarray, state: int, masked: bool) -> int:
    best = -1
    for action in range(len(q)):
        if (legal[state, action] or not masked) and (best < 0 or q[action] > q[best]):
            best = action
    return best


@njit(cache=True, inline="always")
def _draw(weights: np.ndarray, draw: float) -> int:
    """The index on which a number from [0, 1) falls, where each is as wide as its weight."""
    point = draw * weights.sum()
    edge = 0.0
    for index in range(len(weights) - 1):
        edge += weights[index]
        if point < edge:
            return index
    return len(weights) - 1


@njit(cache=True, fastmath=_SUMS_IN_ANY_ORDER)
def run_episodes(
    learner: Learner, rules: Rules, openings: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Play an episode from each (state, action) of ``openings``. Its action may be FREE_ACTION.

    ``learner`` is updated in place. Returns every (state, action) in order, and each episode's
    length and last state.
    """
    moves = np.empty((len(openings) * rules.limit, 2), np.int16)
    lengths = np.zeros(len(openings), np.intp)
    finals = np.zeros(len(openings), np.intp)
    hidden, later_hidden = np.empty_like(learner.first_bias), np.empty_like(learner.first_bias)
    q, later = np.empty(4), np.empty(4)
    count = 0
    for episode in range(len(openings)):
        state = openings[episode, 0]
        for step in range(rules.limit):
            _evaluate(learner, state, hidden, q)
            action = _best(q, rules.legal, state, rules.masked)
            if step == 0 and openings[episode, 1] != FREE_ACTION:
                action = openings[episode, 1]
            elif random.random() < rules.epsilon or not rules.legal[state, action]:
                action = _draw(rules.legal[state], random.random())
            outcome = _draw(rules.probability[state, action], random.random())
            following = rules.following[state, action, outcome]
            ends = rules.ends[state, action, outcome]
            if rules.rate:
                target = rules.reward[state, action, outcome]
                if not (ends and rules.terminals):
                    _evaluate(learner, following, later_hidden, later)
                    best = _best(later, rules.legal, following, rules.masked)
                    target += rules.discount * later[best]
                _update(learner, state, action, hidden, rules.rate * (target - q[action]))
            moves[count, 0], moves[count, 1] = state, action
            count += 1
            state = following
            lengths[episode] += 1
            if ends:
                break
        finals[episode] = state
    return moves[:count].copy(), lengths, finals
