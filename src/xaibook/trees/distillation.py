"""DAgger (Ross, Gordon and Bagnell, 2011): a pupil that learns from its own mistakes."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import TypeVar

import numpy as np

Pupil = TypeVar("Pupil")


def dagger(
    rollout: Callable[[Pupil | None, int], tuple[np.ndarray, np.ndarray]],
    fit: Callable[[np.ndarray, np.ndarray], Pupil],
) -> Iterator[Pupil]:
    """Distil a policy into a pupil, such as a tree, in any simulator.

    The teacher drives first, and then each round's pupil does. Whoever drives, the teacher labels
    every state, and each pupil is fitted to all the states so far.

    Args:
        rollout: Takes the pupil that should drive, or None for the teacher, and the round's
            number. Plays some episodes, and returns the states' features and the teacher's
            answers there, each with a row for a state.
        fit: Makes a pupil from features and answers.

    Yields:
        A pupil for each round, for as long as you ask. The first is behaviour cloning. A later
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
    features, labels, pupil = [], [], None
    for number in count():
        states, answers = rollout(pupil, number)
        features.append(states)
        labels.append(answers)
        pupil = fit(np.concatenate(features), np.concatenate(labels))
        yield pupil
