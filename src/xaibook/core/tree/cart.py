"""Growing a tree with scikit-learn's CART, whose questions are each on one feature."""

from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from xaibook.core.tree.nodes import Leaf, Split, Sum, Tree

_NO_CHILD = -1


def cart(**limits: Any) -> DecisionTreeClassifier:
    """scikit-learn's CART with Gini impurity, and ties broken the same way each time."""
    return DecisionTreeClassifier(random_state=0, **limits)


def grow(features: np.ndarray, labels: np.ndarray, actions: int, **limits: Any) -> Tree:
    """Fit CART, and drop each question whose answers all lead to the same action.

    ``limits`` are scikit-learn's, such as ``max_leaf_nodes`` and ``max_depth``.
    """
    model = cart(**limits).fit(features, labels)
    return _without_idle_questions(from_classifier(model, actions))


def from_classifier(model: DecisionTreeClassifier, actions: int) -> Tree:
    """A fitted classifier of so many ``actions``, which are numbered from 0."""
    fitted = model.tree_
    counts = np.zeros((fitted.node_count, actions), int)
    counts[:, model.classes_] = np.rint(fitted.value[:, 0] * fitted.n_node_samples[:, None])
    return _read(fitted, [Leaf.from_counts(row) for row in counts.tolist()])


def from_regressor(model: DecisionTreeRegressor) -> Tree:
    """A fitted regressor. A leaf has a constant for each of its outputs."""
    means = model.tree_.value[:, :, 0].tolist()
    leaves = [Leaf(tuple(Sum(constant=mean) for mean in row)) for row in means]
    return _read(model.tree_, leaves)


def _read(fitted: Any, leaves: list[Leaf], node: int = 0) -> Tree:
    """The subtree at ``node``. ``leaves`` has every node as it would be if it were a leaf."""
    if fitted.children_left[node] == _NO_CHILD:
        return leaves[node]
    return Split(
        Sum.of_feature(int(fitted.feature[node])),
        float(fitted.threshold[node]),
        no=_read(fitted, leaves, fitted.children_left[node]),
        yes=_read(fitted, leaves, fitted.children_right[node]),
    )


def _without_idle_questions(tree: Tree) -> Tree:
    if isinstance(tree, Leaf):
        return tree
    no = _without_idle_questions(tree.no)
    yes = _without_idle_questions(tree.yes)
    if isinstance(no, Leaf) and isinstance(yes, Leaf) and no.action == yes.action:
        return Leaf.from_counts(tree.counts)
    return Split(tree.question, tree.threshold, no, yes)
