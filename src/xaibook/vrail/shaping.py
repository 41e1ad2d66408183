"""Potential-based shaping (Ng, Harada and Russell, 1999). It needs only numpy."""

from typing import TypeVar

import numpy as np

Values = TypeVar("Values", float, np.ndarray)


def shaping_bonus(phi: Values, next_phi: Values, discount: float) -> Values:
    """What is added to a step's reward. ``next_phi`` is 0 once an episode is over.

    Going round a loop earns nothing, so the best policy stays the best.

    >>> shaping_bonus(0.0, 5.0, discount=1) + shaping_bonus(5.0, 0.0, discount=1)
    0.0
    """
    bonus: Values = discount * next_phi - phi
    return bonus


def shaped_update(
    value: float,
    reward: float,
    next_value: float,
    *,
    phi: float,
    next_phi: float,
    discount: float,
    step_size: float,
) -> float:
    """A table's new Q(s, a), moved towards the shaped reward plus the discounted next value.

    ``next_value`` is the largest Q of the next state in Q-learning, and that of the next action
    in SARSA. It is 0 once the episode is over.

    >>> shaped_update(0, -1, 0, phi=2, next_phi=5, discount=1, step_size=0.5)
    1.0
    """
    target = reward + discount * (next_phi + next_value) - phi
    return value + step_size * (target - value)
