from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from xaibook import InputError
from xaibook.core.tree.cart import cart
from xaibook.trees.leave_one_out import leave_one_out


def impurity(labels):
    return len(labels) - Fraction(int((np.bincount(labels) ** 2).sum()), len(labels))


def refit(features, labels, query):
    """Plain CART, in exact fractions: the first feature and the lowest cut win a tie."""
    options = []
    for feature, column in enumerate(features.T if len(set(labels)) > 1 else []):
        for low, high in pairwise(np.unique(column)):
            left = column <= low
            cost = impurity(labels[left]) + impurity(labels[~left])
            options.append((cost, feature, (low + high) / 2))
    if not options:
        return np.bincount(labels).argmax()
    _, feature, threshold = min(options)
    side = (features[:, feature] <= threshold) == (query[feature] <= threshold)
    return refit(features[side], labels[side], query)


@pytest.mark.parametrize("seed", range(120))
def test_equals_refitting_without_each_row(seed):
    random = np.random.default_rng(seed)
    rows, columns = random.integers(2, 30), random.integers(1, 5)
    levels = random.choice([1, 2, 3, 6, 1000])  # Few levels make ties, and identical rows.
    features = random.integers(levels, size=(rows, columns)).astype(float)
    labels = random.integers(random.integers(1, 5), size=rows)
    if seed % 2:
        labels = np.where(random.random(rows) < 0.8, features[:, -1] > levels / 2, labels)
    expected = [
        refit(np.delete(features, row, 0), np.delete(labels, row), features[row])
        for row in range(rows)
    ]
    assert leave_one_out(features, labels).tolist() == expected


def test_equals_scikit_learn_where_no_cuts_tie():
    random = np.random.default_rng(0)
    features = random.random((150, 1))  # With one feature, there is no order of features to draw.
    labels = np.where(features[:, 0] + random.normal(0, 0.2, 150) > 0.5, "jump", "stay")
    theirs = cross_val_predict(cart(), features, labels, cv=LeaveOneOut())
    assert leave_one_out(features, labels).tolist() == theirs.tolist()


@pytest.mark.parametrize(
    ("features", "labels"),
    [([[1.0]], [0]), ([[1.0], [np.nan]], [0, 1]), ([[1.0], [2.0]], [0]), ([1.0, 2.0], [0, 1])],
)
def test_refuses_what_is_not_a_table_of_numbers(features, labels):
    with pytest.raises(InputError):
        leave_one_out(features, labels)
