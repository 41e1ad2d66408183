import json

import numpy as np
import pytest

from xaibook.core.tree import classify
from xaibook.core.tree.cart import cart, grow
from xaibook.core.tree.storage import from_document, to_document
from xaibook.trees.regions import Regions
from xaibook.trees.rules import RuleFormatter

WORDING = RuleFormatter(Regions((10, 10), (2, 1)), ["sky", "platform"])


@pytest.mark.parametrize("seed", range(20))
def test_the_tree_and_its_rules_predict_as_scikit_learn_does(seed):
    random = np.random.default_rng(seed)
    rows, fresh = random.random((2, 200, 4), np.float32)
    labels = 2 * (rows[:, 1] + rows[:, 2] + random.normal(0, 0.3, 200) > 1)  # Never action 1.
    tree = grow(rows, labels, 3, max_leaf_nodes=2 + seed)
    expected = cart(max_leaf_nodes=2 + seed).fit(rows, labels).predict(fresh)
    assert (classify(tree, fresh) == expected).all()
    assert tree.counts == tuple(np.bincount(labels))
    assert from_document(json.loads(json.dumps(to_document(tree)))) == tree

    columns = dict(zip(map(WORDING.parts, range(4)), fresh.T, strict=True))
    applied = np.zeros(200, int)
    for rule in WORDING.rules(tree, "012"):
        fits = np.ones(200, bool)
        for c in rule["conditions"]:
            column = columns[c["region"], c["class"]]
            fits &= (column > (c["above"] or -1)) & (column <= (c["at_most"] or 2))
        assert (expected[fits] == int(rule["action"])).all()
        applied += fits
    assert (applied == 1).all()


def test_a_question_that_changes_no_action_is_dropped():
    rows, labels = np.arange(10.0)[:, None], np.array([0, 0, 0, 0, 0, 0, 0, 1, 0, 0])
    assert cart(max_depth=1).fit(rows, labels).get_n_leaves() == 2
    assert WORDING.rules(grow(rows, labels, 2, max_depth=1), ["stay", "jump"]) == [
        {"text": "stay always", "action": "stay", "conditions": [], "frames": 10, "agreement": 0.9}
    ]


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [
        (0.4, None, "the platform fills more than 40% of South"),
        (0.021, 0.9957, "the platform fills more than 2.1% and at most 99.57% of South"),
        (None, 0.01, "there is no platform in South"),  # One of its 50 pixels is 2%.
        (0.01, None, "there is some platform in South"),
    ],
)
def test_conditions_in_words(low, high, words):
    assert WORDING.condition(3, low, high) == words
