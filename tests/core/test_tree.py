import subprocess
import sys

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from xaibook.core.tree import Leaf, Split, Sum, classify, paths, predict, ranges, reach
from xaibook.core.tree.cart import from_regressor


def test_a_regressor_predicts_as_scikit_learn_does_and_each_state_is_in_its_leafs_ranges():
    random = np.random.default_rng(0)
    table, fresh = random.random((2, 300, 3), np.float32)
    model = DecisionTreeRegressor(max_leaf_nodes=20).fit(table, np.sin(9 * table[:, :2]))
    tree = from_regressor(model)
    np.testing.assert_array_equal(predict(tree, fresh), model.predict(fresh))

    for place, (path, _) in enumerate(paths(tree)):
        inside = np.ones(len(fresh), bool)
        for question, (low, high) in ranges(path).items():
            values = question(fresh.T.astype(float))
            inside &= (low < values) & (values <= high)
        np.testing.assert_array_equal(inside, reach(tree, fresh) == place)


def test_a_threshold_is_not_rounded_to_float32():
    value = np.float32(0.1)
    just_below = np.nextafter(float(value), 0).item()
    tree = Split(Sum.of_feature(0), just_below, Leaf.from_counts([1, 0]), Leaf.from_counts([0, 1]))
    assert classify(tree, np.array([[value]])).tolist() == [1]


@pytest.mark.slow
def test_the_tree_and_the_arithmetic_of_success_need_only_numpy():
    code = """if True:
        import sys
        for name in "pandas pydantic scipy sklearn torch numba gymnasium".split():
            sys.modules[name] = None
        import numpy as np
        from xaibook.core.tree import storage
        from xaibook.success import hierarchy, memoryless
        from xaibook.trees import dagger
        step = np.zeros(1, int)
        print(memoryless.learned(step, step, step, np.ones(1, bool), (1, 1), 0.5).item())
    """
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"0.5"


def test_a_question_that_is_already_answered_does_not_widen_a_range():
    size, leaf = Sum.of_feature(0), Leaf.from_counts([1])
    tree = Split(size, 5, no=Split(size, 8, leaf, leaf), yes=Split(size, 2, leaf, leaf))
    found = [tuple(ranges(path)[size]) for path, _ in paths(tree)]
    assert (5, np.inf) in found
    assert (-np.inf, 5) in found
