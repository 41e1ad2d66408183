"""DAgger (Ross, Gordon and Bagnell, 2011): a student that learns from its own mistakes."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

Student = TypeVar("Student")


class Dataset:
    """DAgger's aggregate: the states of all the rounds so far, and the teacher's answers there."""

    def __init__(self) -> None:
        self._features: list[np.ndarray] = []
        self._answers: list[np.ndarray] = []

    @property
    def rounds(self) -> int:
        return len(self._features)

    def add(self, features: np.ndarray, answers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Add one round's rows, and return all of them, the oldest first."""
        self._features.append(features)
        self._answers.append(answers)
        return np.concatenate(self._features), np.concatenate(self._answers)


def dagger(
    rollout: Callable[[Student | None, int], tuple[np.ndarray, np.ndarray]],
    fit: Callable[[np.ndarray, np.ndarray], Student],
) -> Iterator[Student]:
    """Distil a policy into a student, such as a tree, in any simulator.

    The teacher drives first, and then each round's student does. Whoever drives, the teacher
    labels every state, and each student is fitted to all the states so far.

    Args:
        rollout: Takes the student that should drive, or None for the teacher, and the round's
            number. Plays some episodes, and returns the states' features and the teacher's
            answers there, each with a row for a state.
        fit: Makes a student from features and answers.

    Yields:
        A student for each round, for as long as you ask. The first is behaviour cloning. A later
        one is not always better, so choose among them on fresh episodes.

    Example:
        A walker at 0 to 9 steps right until it passes 6, and then left.

        >>> from itertools import islice
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> def rollout(tree, number):
        ...     states = [[0]]
        ...     for _ in range(12):
        ...         [here] = states[-1]
        ...         right = tree.predict([[here]])[0] if tree else here <= 6
        ...         states.append([min(max(here + 2 * right - 1, 0), 9)])
        ...     return np.array(states), np.ravel(states) <= 6
        >>> *_, tree = islice(dagger(rollout, DecisionTreeClassifier(max_depth=1).fit), 3)
        >>> float(tree.tree_.threshold[0])
        6.5
    """
    dataset = Dataset()
    student = None
    while True:
        features, answers = dataset.add(*rollout(student, dataset.rounds))
        student = fit(features, answers)
        yield student
