"""DAgger (Ross, Gordon and Bagnell, 2011): trees that learn from their own mistakes."""

from collections.abc import Callable, Sequence

import numpy as np

from xaibook.core.parameters import require_within
from xaibook.core.progress import progress
from xaibook.trees.tree import Tree, grow

Rollout = Callable[[Sequence[Tree] | None, int], tuple[np.ndarray, np.ndarray]]


def dagger(
    rollout: Rollout, actions: Sequence[int], *, leaves: int = 8, rounds: int = 8
) -> list[list[Tree]]:
    """Distil a policy into a tree for each action branch, in any simulator.

    The teacher drives first, and then each round's trees do. Whoever drives, the teacher labels
    every state, and each round's trees are grown on all the states so far.

    Args:
        rollout: Takes the trees that should drive, or None for the teacher, and the round's
            number. Plays some episodes, and returns the states' features (N, F) and the
            teacher's actions there (N, branches).
        actions: The number of actions in each branch.
        leaves: The most leaves in a tree.
        rounds: How many times to play and grow.

    Returns:
        Each round's trees, whose ``predict`` takes features (N, F). The first round is behaviour
        cloning. A later one is not always better, so choose among them on fresh episodes.

    Example:
        A walker at 0 to 9 steps right (1) until it passes 6, and then left (0).

        >>> def rollout(trees, number):
        ...     states = [[0]]
        ...     for _ in range(12):
        ...         here = np.array(states[-1:])
        ...         right = trees[0].predict(here)[0] if trees else here[0, 0] <= 6
        ...         states.append([min(max(here[0, 0] + 2 * right - 1, 0), 9)])
        ...     return np.array(states), np.array(states) <= 6
        >>> [tree] = dagger(rollout, [2], leaves=2, rounds=3)[-1]
        >>> tree.threshold
        6.5
    """
    require_within(2, 100_000, leaves=leaves)
    require_within(1, 10_000, rounds=rounds)
    features, labels = [], []
    grown: list[list[Tree]] = []
    with progress("Distilling", rounds) as stage:
        for number in range(rounds):
            states, answers = rollout(grown[-1] if grown else None, number)
            features.append(states)
            labels.append(np.asarray(answers, int).reshape(len(states), len(actions)))
            table, columns = np.concatenate(features), np.concatenate(labels).T
            pairs = zip(columns, actions, strict=True)
            grown.append([grow(table, y, size, max_leaf_nodes=leaves) for y, size in pairs])
            stage.done += 1
    return grown
