"""Fitting a tree to an agent's answers, starting from an earlier tree.

Leaves are split as in CART. Then each node is fitted again with the others held still, which is
the tree alternating optimisation of Carreira-Perpiñán and Tavallali (2018).
"""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from xaibook.agents.actions import Actions
from xaibook.agents.leaves import Choices, Lines, rounded
from xaibook.agents.tree import Leaf, Split, Sum, Tree, count_leaves, paths, predict, reach

_STATES, _STATES_A_SPLIT, _STATES_A_NODE = 6000, 500, 1000
_MOST_PAIRED = 8
_TOLL = 0.003
"""A question on two features must beat one on a single feature by this share of the stakes."""


class Grower:
    """Fits trees to a random sample of ``table`` (state, feature) and ``answers`` (state, part).

    With ``pairs``, a question may weigh two features against each other.

    >>> import gymnasium
    >>> table = np.arange(10.0)[:, None]
    >>> actions, random = Actions(gymnasium.make("CartPole-v1")), np.random.default_rng(0)
    >>> Grower(table, 1 * (table > 6), actions, random).grow(leaves=2).threshold
    6.0
    """

    def __init__(
        self,
        table: np.ndarray,
        answers: np.ndarray,
        actions: Actions,
        random: np.random.Generator,
        pairs: bool = True,
    ) -> None:
        sample = random.permutation(len(table))[:_STATES]
        self.table, self.rows, self.random = table[sample], np.arange(len(sample)), random
        self.goal = (Choices if actions.sizes else Lines)(actions, self.table, answers[sample])
        self.whole = (self.table % 1 == 0).all(0)
        self.questions = [Sum(((feature, 1),)) for feature in range(table.shape[1])]
        self.questions += self._pairs() if pairs else []
        self.columns = np.array([question(self.table.T) for question in self.questions])

    def grow(self, leaves: int, parent: Tree | None = None) -> Tree:
        """A tree of at most so many leaves. Half the time, a branch of ``parent`` grows anew."""
        tree = parent or self.goal.fit(self.rows)
        splits = list(dict.fromkeys(split for path, _ in paths(tree) for split, _ in path))
        if splits and self.random.random() < 0.5:
            tree = _swap(tree, splits[self.random.integers(len(splits))], next(paths(tree))[1])
        tree = self._mend(tree, self.rows)
        for _ in range(leaves - count_leaves(tree)):
            tree = self._split_worst(tree)
        return self._mend(tree, self.rows)

    def _pairs(self) -> list[Sum]:
        """Sums and differences, with the second feature brought to about the first's spread."""
        spread, pairs = self.table.std(0), []
        chosen = self.random.permutation(np.flatnonzero(spread > 1e-9))[:_MOST_PAIRED]
        for a, b in combinations(sorted(chosen.tolist()), 2):
            ratios = spread[a] / spread[b] * np.exp(self.random.uniform([-1.2, 0], [0, 1.2]))
            weights = [1] if self.whole[[a, b]].all() else [float(f"{r:.2g}") for r in ratios]
            pairs += [Sum(((a, 1), (b, sign * own))) for own in weights for sign in (1, -1)]
        return pairs

    def _split_worst(self, tree: Tree) -> Tree:
        places, leaves = reach(tree, self.table), [leaf for _, leaf in paths(tree)]
        worst = np.bincount(places, self.goal.loss(self.rows, predict(tree, self.table))).argmax()
        rows = self.rows[places == worst]
        some = rows[:_STATES_A_SPLIT]
        stump = DecisionTreeRegressor(max_depth=1, random_state=0)
        fitted = stump.fit(self.columns[:, some].T, self.goal.pulls(some)).tree_
        yes = self.columns[max(fitted.feature[0], 0), rows] > fitted.threshold[0]
        if fitted.node_count == 1 or yes.all() or not yes.any():
            return tree
        sides = self.goal.fit(rows[~yes]), self.goal.fit(rows[yes])
        split = Split(self.questions[fitted.feature[0]], float(fitted.threshold[0]), *sides)
        return _swap(tree, leaves[worst], split)

    def _mend(self, tree: Tree, rows: np.ndarray) -> Tree:
        """With both subtrees held still, ask the question that sends most to the better one."""
        if isinstance(tree, Leaf):
            return self.goal.fit(rows)
        table = self.table[rows]
        no, yes = (self.goal.loss(rows, predict(side, table)) for side in (tree.no, tree.yes))
        gains = no - yes
        if gains.min() < 0 < gains.max():
            question, threshold = self._best(tree.question, rows, gains)
            if 0 < (above := question(table.T) > threshold).sum() < len(rows):
                sides = self._mend(tree.no, rows[~above]), self._mend(tree.yes, rows[above])
                return sides[0] if sides[0] == sides[1] else Split(question, threshold, *sides)
        return self._mend(tree.yes if gains.sum() > 0 else tree.no, rows)

    def _best(self, old: Sum, rows: np.ndarray, gains: np.ndarray) -> tuple[Sum, float]:
        """``gains`` is how much better each state does if the answer is yes."""
        caring, gains = rows[gains != 0][:_STATES_A_NODE], gains[gains != 0][:_STATES_A_NODE]
        questions = [old, *self.questions]
        columns = np.vstack([old(self.table[caring].T), self.columns[:, caring]])
        order = np.argsort(columns, axis=1)
        ranked = np.take_along_axis(columns, order, 1)
        lost = np.where(ranked[:, 1:] > ranked[:, :-1], gains[order].cumsum(1)[:, :-1], np.inf)
        tolls = _TOLL * np.abs(gains).sum() * np.array([len(own.terms) for own in questions])
        best = int((lost.min(1) + tolls).argmin())
        question, place = questions[best], lost[best].argmin()
        middle = ranked[best, place : place + 2].mean()
        if all(self.whole[feature] for feature, _ in question.terms):
            return question, float(math.floor(middle))
        return question, rounded(middle, question(self.table[rows].T).std() / 30 or 1)


def _swap(tree: Tree, old: Tree, new: Tree) -> Tree:
    if tree is old or isinstance(tree, Leaf):
        return new if tree is old else tree
    return replace(tree, no=_swap(tree.no, old, new), yes=_swap(tree.yes, old, new))
