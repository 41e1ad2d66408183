"""The published ways to distil a tree: behaviour cloning, and VIPER (Bastani and others, 2018).

Both use scikit-learn's CART, with questions on one feature and a constant action in each leaf.
"""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from xaibook.agents.task import Task, returns
from xaibook.agents.tree import Leaf, Split, Sum, Tree
from xaibook.core.rollouts import Episode
from xaibook.trees import dagger

ROUNDS, EPISODES_A_ROUND, FINALISTS = 12, 8, 3
_STATES_A_ROUND = 1500


def cart(task: Task, table: np.ndarray, answers: np.ndarray, leaves: int) -> Tree:
    """For one discrete action, or for continuous ones."""
    kind = DecisionTreeClassifier if task.actions.single else DecisionTreeRegressor
    model = kind(max_leaf_nodes=leaves, random_state=0).fit(table, answers)
    nodes = model.tree_

    def read(node: int) -> Tree:
        if nodes.children_left[node] >= 0:
            sides = read(nodes.children_left[node]), read(nodes.children_right[node])
            return Split(Sum(((int(nodes.feature[node]), 1),)), nodes.threshold[node], *sides)
        value = nodes.value[node]
        action = [model.classes_[value.argmax()]] if task.actions.single else value.ravel()
        return Leaf(tuple(Sum((), float(part)) for part in action))

    return read(0)


def cloning(task: Task, played: Sequence[Episode], leaves: int, seed: int) -> Tree:
    """A tree fitted to the agent's own episodes."""
    return cart(task, *task.label(played, 20_000, np.random.default_rng(seed)), leaves)


def viper(task: Task, played: Sequence[Episode], leaves: int, seed: int) -> Tree:
    """DAgger, with states drawn in proportion to the gap between the best and worst action.

    The gap is in Q-values or log-probabilities. With continuous actions there is none, so this is
    then plain DAgger. The three best rounds play again from the seeds of ``played``.
    """
    random, tried = np.random.default_rng(seed), []

    def rollout(pupil: Tree | None, number: int) -> tuple[np.ndarray, np.ndarray]:
        episodes = played
        if pupil:
            seeds = random.integers(2**30, 2**31, EPISODES_A_ROUND).tolist()
            episodes = task.play(task.driver(pupil), seeds)
            tried.append((returns(episodes).mean(), pupil))
        seen = [observation for episode in episodes for observation in episode.observations]
        seen = [seen[step] for step in random.permutation(len(seen))[:_STATES_A_ROUND]]
        return task.features.table(seen), task.agent.outputs(seen)

    def fit(table: np.ndarray, outputs: np.ndarray) -> Tree:
        gaps = np.ptp(outputs, axis=1).astype(float) if task.actions.single else None
        drawn = (
            slice(None)
            if gaps is None
            else random.choice(len(gaps), len(gaps), p=gaps / gaps.sum())
        )
        return cart(task, table[drawn], task.actions.rows(outputs[drawn]), leaves)

    list(islice(dagger(rollout, fit), ROUNDS + 1))
    finalists = [tree for _, tree in sorted(tried, key=lambda own: own[0])[-FINALISTS:]]
    seeds = [episode.seed or 0 for episode in played]
    return max(finalists, key=lambda tree: returns(task.play(task.driver(tree), seeds)).mean())
