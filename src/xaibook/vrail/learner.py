"""What the two-stage loop asks of a learner, and the start that both DQNs share."""

from collections.abc import Callable
from itertools import pairwise
from typing import Protocol

import numpy as np

Shaper = Callable[[np.ndarray], np.ndarray]
"""A potential: from (state, feature) to one number a state."""


class Learner(Protocol):
    """Any method that learns action values. States are rows of features."""

    def play(self, epsilon: float) -> tuple[float, int]:
        """Learn from one episode. Return its unshaped rewards' sum, and its length."""

    def shape(self, potential: Shaper) -> None:
        """Shape rewards with this potential from now on."""

    def refresh(self) -> None:
        """Bring the target network, if there is one, up to date."""

    def sample_states(self, count: int, random: np.random.Generator) -> np.ndarray:
        """States drawn from the latest steps, as (count, feature)."""

    def q(self, states: np.ndarray) -> np.ndarray:
        """The values of the shaped task, as (state, action)."""

    def q_function(self) -> Callable[[np.ndarray], np.ndarray]:
        """:meth:`q`, without the environment and the replay memory."""


def first_layers(
    features: int, hidden: int, actions: int, random: np.random.Generator
) -> list[np.ndarray]:
    """Three layers' weights (out, in) and biases in turn, spread as torch spreads them."""
    return [
        (random.uniform(-1, 1, shape) / np.sqrt(inputs)).astype(np.float32)
        for inputs, outputs in pairwise([features, hidden, hidden, actions])
        for shape in ((outputs, inputs), (outputs,))
    ]
