"""The head's repairs, against scikit-learn's ridge regression."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from xaibook import InputError
from xaibook.pruning.paper.head import Head
from xaibook.pruning.surgeon.ridge import ridge_for

REMOVED = [4, 1]
KEPT = [0, 2, 3, 5]


@pytest.fixture
def features():
    random = np.random.default_rng(0)
    return 1 + random.normal(size=(40, 6)) @ random.normal(size=(6, 6))


@pytest.fixture
def head(features):
    random = np.random.default_rng(1)
    return Head.calibrated(random.normal(size=(6, 3)), random.normal(size=3), features)


def test_no_repair_zeroes_the_lost_features_and_the_mean_repair_holds_them_still(head, features):
    for repair, stand_in in [("none", 0), ("mean", features[:, REMOVED].mean(axis=0))]:
        changed = features.copy()
        changed[:, REMOVED] = stand_in
        expected = changed @ head.weights + head.bias
        np.testing.assert_allclose(head.logits(features, REMOVED, repair), expected)


def test_least_squares_is_a_ridge_regression_of_what_was_lost(head, features):
    stay = features[:, KEPT]
    lost = head.logits(features) - head.logits(features, REMOVED)
    alpha = len(stay) * ridge_for(features.var(axis=0), len(stay))
    expected = head.logits(features, REMOVED) + Ridge(alpha).fit(stay, lost).predict(stay)
    np.testing.assert_allclose(head.logits(features, REMOVED, "least squares"), expected)


@pytest.mark.parametrize("removed", [range(6), [6], [-1]])
def test_only_some_of_its_own_features_can_go(head, removed):
    with pytest.raises(InputError, match="from 0 to 5, and leave at least one"):
        head.repaired(removed)
