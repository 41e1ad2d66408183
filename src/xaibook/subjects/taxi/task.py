"""Taxi's exact values, and the features that VRAIL gives it. Only `make` needs Gymnasium.

The paper used Taxi-v3, which Gymnasium no longer makes. Taxi-v4's defaults give the same table.
"""

from functools import cache
from typing import Any

import numpy as np

from xaibook.core.mdp import evaluate_policy, greedy_policy, value_iteration
from xaibook.subjects.taxi.rules import MOVES, SHAPE, SIDE, STANDS, STATES, STEP_LIMIT, table

GROUPS = {
    "row": [f"row {row}" for row in range(SIDE)],
    "column": [f"column {column}" for column in range(SIDE)],
    "passenger": [*(f"passenger at {stand}" for stand in STANDS), "in taxi"],
    "destination": [f"destination {stand}" for stand in STANDS],
}
NAMES = [name for group in GROUPS.values() for name in group]

PARTS = np.column_stack(np.unravel_index(np.arange(STATES), SHAPE))
"""Each state's row, column, passenger and destination."""
ONE_HOT = np.hstack([np.eye(size)[part] for size, part in zip(SHAPE, PARTS.T, strict=True)])
"""The 19 features of each state."""
LIVE = PARTS[:, 2] != PARTS[:, 3]
"""The 400 states in which the passenger is yet to be delivered. The agent acts in no other."""


def make() -> Any:
    """The environment."""
    import gymnasium

    return gymnasium.make("Taxi-v4")


def features(state: int) -> dict[str, float]:
    """The paper's 19 features: one-hot row, column, passenger and destination."""
    return dict(zip(NAMES, ONE_HOT[state].tolist(), strict=True))


def blocked(state: int) -> np.ndarray:
    """For each move, whether a wall or the edge of the map stops it."""
    stays: np.ndarray = table().following[state, : len(MOVES), 0] == state
    return stays


def features_with_walls(state: int) -> dict[str, float]:
    """The 19 features, and four more for the blocked moves."""
    walls = {f"wall {move}": float(stop) for move, stop in zip(MOVES, blocked(state), strict=True)}
    return features(state) | walls


@cache
def exact_values(discount: float = 0.99) -> np.ndarray:
    """V* of each state."""
    values: np.ndarray = value_iteration(table(), discount).max(1)
    return values


def exact_potential(states: np.ndarray) -> np.ndarray:
    """V* of each row of features: the best potential that there could be."""
    values: np.ndarray = exact_values()[(states @ ONE_HOT.T).argmax(1)]
    return values


def greedy_return(q: np.ndarray) -> float:
    """The exact mean return of always taking the largest of ``q``, which is (state, action)."""
    mdp = table()
    policy = greedy_policy(q, mdp.legal)
    return float(mdp.start @ (policy * evaluate_policy(mdp, policy, 1, STEP_LIMIT)).sum(1))


def advice(potential: np.ndarray, discount: float = 0.99) -> tuple[np.ndarray, np.ndarray]:
    """In each state, the action whose shaped reward is largest, and whether it is a best one.

    >>> bool(advice(exact_values())[1].all())
    True
    """
    mdp = table()
    best = exact_values(discount)
    actions = mdp.backup(potential, discount).argmax(1)
    action_values = mdp.backup(best, discount)[np.arange(len(best)), actions]
    return actions, np.isclose(action_values, best)
