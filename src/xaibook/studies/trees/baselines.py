"""The published ways to distil a tree: behaviour cloning, and VIPER (Bastani and others, 2018).

Both use scikit-learn's CART, with questions on one feature and a constant action in each leaf.
"""

from collections.abc import Sequence
from itertools import islice
from operator import itemgetter

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from xaibook.agents.task import Task, returns
from xaibook.core.rollouts import Episode
from xaibook.core.tree import Tree, dagger
from xaibook.core.tree.cart import cart, from_classifier, from_regressor

ROUNDS = 12
EPISODES_A_ROUND = 8
FINALISTS = 3
_CLONING_STATES = 20_000
_STATES_A_ROUND = 1500


def fit_cart(task: Task, table: np.ndarray, answers: np.ndarray, leaves: int) -> Tree:
    """For one discrete action, or for continuous ones."""
    if task.actions.single:
        classifier = cart(max_leaf_nodes=leaves).fit(table, answers)
        return from_classifier(classifier, task.actions.outputs)
    regressor = DecisionTreeRegressor(max_leaf_nodes=leaves, random_state=0).fit(table, answers)
    return from_regressor(regressor)


def cloning(task: Task, played: Sequence[Episode], leaves: int, seed: int) -> Tree:
    """A tree fitted to the agent's own episodes."""
    table, answers = task.label(played, _CLONING_STATES, np.random.default_rng(seed))
    return fit_cart(task, table, answers, leaves)


def viper(task: Task, played: Sequence[Episode], leaves: int, seed: int) -> Tree:
    """DAgger, with states drawn in proportion to the gap between the best and worst action.

    The gap is in Q-values or log-probabilities. With continuous actions there is none, so this is
    then plain DAgger. The three best rounds play again from the seeds of ``played``.
    """
    random = np.random.default_rng(seed)
    tried = []

    def rollout(student: Tree | None, number: int) -> tuple[np.ndarray, np.ndarray]:
        episodes = played
        if student:
            seeds = random.integers(2**30, 2**31, EPISODES_A_ROUND).tolist()
            episodes = task.play(task.driver(student), seeds)
            tried.append((returns(episodes).mean(), student))
        seen = [observation for episode in episodes for observation in episode.observations]
        seen = [seen[step] for step in random.permutation(len(seen))[:_STATES_A_ROUND]]
        return task.features.table(seen), task.agent.outputs(seen)

    def fit(table: np.ndarray, outputs: np.ndarray) -> Tree:
        if task.actions.single:
            gaps = np.ptp(outputs, axis=1).astype(float)
            drawn = random.choice(len(gaps), len(gaps), p=gaps / gaps.sum())
            table, outputs = table[drawn], outputs[drawn]
        return fit_cart(task, table, task.actions.rows(outputs), leaves)

    list(islice(dagger(rollout, fit), ROUNDS + 1))
    finalists = [tree for _, tree in sorted(tried, key=itemgetter(0))[-FINALISTS:]]
    seeds = [episode.seed or 0 for episode in played]
    return max(finalists, key=lambda tree: returns(task.play(task.driver(tree), seeds)).mean())
