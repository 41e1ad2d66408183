"""Two estimators that keep no counts. The paper names them as its future work."""

import numpy as np

from xaibook.core.jit import njit

_LOWEST_RATIO = 0.01
"""The Q / R at which introspection gives 0. Below it the logarithm may not exist."""


@njit(cache=True)
def learned(
    states: np.ndarray,
    actions: np.ndarray,
    episodes: np.ndarray,
    won: np.ndarray,
    shape: tuple[int, int],
    rate: float,
) -> np.ndarray:
    """Learning-based: P(s, a) moves towards the next move's P, or at the end towards the outcome.

    The arrays have an entry for each step, in order. A move that was never made is NaN.
    """
    chances = np.zeros(shape)
    tried = np.zeros(shape, np.bool_)
    for step in range(len(states)):
        target = 1.0 if won[step] else 0.0
        if step + 1 < len(states) and episodes[step + 1] == episodes[step]:
            target = chances[states[step + 1], actions[step + 1]]
        state, action = states[step], actions[step]
        chances[state, action] += rate * (target - chances[state, action])
        tried[state, action] = True
    return np.where(tried, chances, np.nan)


def introspected(q: np.ndarray, reward: float | np.ndarray, noise: float = 0) -> np.ndarray:
    """Introspection: (1 − σ)(1 + ½ log₁₀(Q / R)), kept within 0 and 1.

    ``reward`` is R, the goal's, and ``noise`` is σ, the chance that a move goes astray.
    """
    closeness = 1 + np.log10(np.maximum(q / reward, _LOWEST_RATIO)) / 2
    chances: np.ndarray = np.clip((1 - noise) * closeness, 0, 1)
    return chances
