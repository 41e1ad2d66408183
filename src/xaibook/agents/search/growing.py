"""Fitting a tree to an agent's answers, starting from an earlier tree.

Leaves are split as in CART. Then each node is fitted again with the others held still, which is
the tree alternating optimisation of Carreira-Perpiñán and Tavallali (2018).
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from xaibook.agents.loading.actions import Actions
from xaibook.agents.loading.view import Column
from xaibook.agents.search.leaves import Choices, Lines, significant
from xaibook.core.formatting import round_to_spread
from xaibook.core.tree import (
    Leaf,
    Split,
    Sum,
    Tree,
    count_leaves,
    leaves_of,
    predict,
    reach,
    splits_of,
)

CONSTANT_BELOW = 1e-9
"""Values whose standard deviation is no more than this are taken to be all the same."""

# A sample of the states is enough, and keeps a round short.
_STATES = 6000
_STATES_A_SPLIT = 500
_STATES_A_NODE = 1000

_MOST_PAIRED = 8
"""How many features are drawn to make pairs of. The number of pairs grows as its square."""
_LOG_WEIGHT_RANGE = 1.2
"""A pair's weight is within about a factor of 3 of the one that matches the two spreads."""
_TERM_PENALTY = 0.003
"""A question on two features must beat one on a single feature by this share of the stakes."""
_REGROW_CHANCE = 0.5
_THRESHOLD_STEPS = 30
"""A threshold keeps the digits that tell so many values apart, within one standard deviation."""


def rounded_threshold(threshold: float, values: np.ndarray) -> float:
    """A threshold on these ``values``, with only the digits that matter."""
    return round_to_spread(threshold, values.std() / _THRESHOLD_STEPS or 1)


def _plainest_cut(below: float, above: float, values: np.ndarray) -> float:
    """The middle of a gap in ``values``, with fewer digits still if that stays in the gap.

    >>> _plainest_cut(59.7, 60.1, np.arange(100))
    60.0
    """
    middle = (below + above) / 2
    rounder = round_to_spread(middle, values.std() or 1, figures=2)
    return rounder if below <= rounder < above else rounded_threshold(middle, values)


class Grower:
    """Fits trees to a random sample of ``table`` (state, feature) and ``answers`` (state, part).

    With ``pairs``, a question may weigh two plain numbers against each other. ``kinds`` are the
    table's columns, if some are categories or colours. A question on a category names any set of
    its values.

    >>> import gymnasium
    >>> table = np.arange(10.0)[:, None]
    >>> actions, random = Actions(gymnasium.make("CartPole-v1")), np.random.default_rng(0)
    >>> Grower(table, (table > 6).astype(int), actions, random).grow(leaves=2).threshold
    6.0
    """

    def __init__(
        self,
        table: np.ndarray,
        answers: np.ndarray,
        actions: Actions,
        random: np.random.Generator,
        pairs: bool = True,
        kinds: Sequence[Column] = (),
    ) -> None:
        sample = random.permutation(len(table))[:_STATES]
        self.table = table[sample]
        self.rows = np.arange(len(sample))
        self.random = random
        leaf_model = Choices if actions.sizes else Lines
        self.leaf_model = leaf_model(actions, self.table, answers[sample])
        self.whole = (self.table % 1 == 0).all(0)
        """Whether each feature takes only whole numbers."""
        self.kinds = kinds
        self.plain = np.ones(table.shape[1], bool)
        self.categories: dict[int, list[int]] = defaultdict(list)
        """For each category, the features that stand for its values."""
        for feature, kind in enumerate(kinds):
            is_share = kind.patch is not None and bool(kind.patch.region)
            self.plain[feature] = kind.value is None and not is_share
            if kind.value is not None:
                self.categories[kind.place].append(feature)
        self.questions = [Sum.of_feature(feature) for feature in range(table.shape[1])]
        if pairs:
            self.questions += self._pairs()
        self.columns = np.array([question(self.table.T) for question in self.questions])
        """(question, state)"""

    def grow(self, leaves: int, parent: Tree | None = None) -> Tree:
        """A tree of at most so many leaves. Half the time, a branch of ``parent`` grows anew."""
        tree = parent or self.leaf_model.fit(self.rows)
        splits = splits_of(tree)
        if splits and self.random.random() < _REGROW_CHANCE:
            pruned = splits[self.random.integers(len(splits))]
            tree = _swap(tree, pruned, leaves_of(tree)[0])  # Any leaf will do: it is fitted next.
        tree = self._tao_step(tree, self.rows)
        for _ in range(leaves - count_leaves(tree)):
            tree = self._split_worst(tree)
        return self._tao_step(tree, self.rows)

    def _pairs(self) -> list[Sum]:
        """Sums and differences, with the second feature brought to about the first's spread."""
        spread = self.table.std(0)
        varying = np.flatnonzero(self.plain & (spread > CONSTANT_BELOW))
        chosen = self.random.permutation(varying)[:_MOST_PAIRED]
        pairs = []
        for first, second in combinations(sorted(chosen.tolist()), 2):
            # One weight below the ratio of the spreads, and one above it.
            log_factors = self.random.uniform([-_LOG_WEIGHT_RANGE, 0], [0, _LOG_WEIGHT_RANGE])
            ratios = spread[first] / spread[second] * np.exp(log_factors)
            weights = [significant(ratio, figures=2) for ratio in ratios]
            if self.whole[first] and self.whole[second]:
                weights = [1]
            if self._axis(first) or self._axis(second):  # Is one colour beyond another?
                if self._axis(first) == self._axis(second):
                    pairs.append(Sum(((first, 1), (second, -1))))
                continue
            for weight in weights:
                pairs.append(Sum(((first, 1), (second, weight))))
                pairs.append(Sum(((first, 1), (second, -weight))))
        return pairs

    def _axis(self, feature: int) -> str:
        """x or y for a colour's position, and else nothing."""
        patch = self.kinds[feature].patch if self.kinds else None
        return patch.axis if patch else ""

    def _split_worst(self, tree: Tree) -> Tree:
        """Split the leaf with the most loss, where that best separates its states' gradients."""
        places = reach(tree, self.table)
        losses = self.leaf_model.loss(self.rows, predict(tree, self.table))
        worst = np.bincount(places, losses).argmax()
        rows = self.rows[places == worst]

        sample = rows[:_STATES_A_SPLIT]
        stump = DecisionTreeRegressor(max_depth=1, random_state=0)
        stump.fit(self.columns[:, sample].T, self.leaf_model.gradients(sample))
        if stump.get_n_leaves() == 1:
            return tree
        question = stump.tree_.feature[0]
        threshold = float(stump.tree_.threshold[0])
        above = self.columns[question, rows] > threshold
        if above.all() or not above.any():
            return tree
        no = self.leaf_model.fit(rows[~above])
        yes = self.leaf_model.fit(rows[above])
        split = Split(self.questions[question], threshold, no, yes)
        return _swap(tree, leaves_of(tree)[worst], split)

    def _tao_step(self, tree: Tree, rows: np.ndarray) -> Tree:
        """With both subtrees held still, ask the question that sends most to the better one."""
        if isinstance(tree, Leaf):
            return self.leaf_model.fit(rows)
        table = self.table[rows]
        loss_if_no = self.leaf_model.loss(rows, predict(tree.no, table))
        loss_if_yes = self.leaf_model.loss(rows, predict(tree.yes, table))
        gains = loss_if_no - loss_if_yes
        if gains.min() < 0 < gains.max():
            question, threshold = self._best_question(tree.question, rows, gains)
            above = question(table.T) > threshold
            if above.any() and not above.all():
                no = self._tao_step(tree.no, rows[~above])
                yes = self._tao_step(tree.yes, rows[above])
                return no if no == yes else Split(question, threshold, no, yes)
        better = tree.yes if gains.sum() > 0 else tree.no  # No question helps, so this one goes.
        return self._tao_step(better, rows)

    def _best_question(self, old: Sum, rows: np.ndarray, gains: np.ndarray) -> tuple[Sum, float]:
        """With its threshold. ``gains`` is how much better each state does if the answer is yes."""
        matters = np.flatnonzero(gains)[:_STATES_A_NODE]
        care_set = rows[matters]
        gains = gains[matters]
        table = self.table[care_set]
        special = [old, *self._best_sets(table, gains)]
        questions = [*special, *self.questions]
        answers = [question(table.T) for question in special]
        columns = np.vstack([*answers, self.columns[:, care_set]])
        order = np.argsort(columns, axis=1)
        ranked = np.take_along_axis(columns, order, 1)

        # A cut forgoes the gains of the states below it. Equal values cannot be cut apart.
        can_cut = ranked[:, 1:] > ranked[:, :-1]
        forgone = np.where(can_cut, gains[order].cumsum(1)[:, :-1], np.inf)
        terms = np.array([min(len(question.terms), 2) for question in questions])
        penalties = _TERM_PENALTY * np.abs(gains).sum() * terms
        best = int((forgone.min(1) + penalties).argmin())

        question = questions[best]
        cut = forgone[best].argmin()
        below, above = ranked[best, cut : cut + 2]
        if all(self.whole[feature] for feature, _ in question.terms):
            return question, float(math.floor((below + above) / 2))
        return question, _plainest_cut(below, above, question(self.table[rows].T))

    def _best_sets(self, table: np.ndarray, gains: np.ndarray) -> list[Sum]:
        """For each category, whether it has one of the values that do better with yes."""
        questions = []
        for features in self.categories.values():
            better = [feature for feature in features if gains @ table[:, feature] > 0]
            if len(better) > 1:
                questions.append(Sum(tuple((feature, 1) for feature in better)))
        return questions


def _swap(tree: Tree, old: Tree, new: Tree) -> Tree:
    """``tree``, with ``new`` in place of its subtree ``old``."""
    if tree is old:
        return new
    if isinstance(tree, Leaf):
        return tree
    return replace(tree, no=_swap(tree.no, old, new), yes=_swap(tree.yes, old, new))
