"""A drawn tree is the whole tree."""

import re

import numpy as np
import pytest

from helpers.trees.tree_diagram import draw_tree
from xaibook.core.tree import leaves_of
from xaibook.core.tree.cart import grow
from xaibook.trees.regions import Regions
from xaibook.trees.rules import RuleFormatter


@pytest.mark.slow
@pytest.mark.parametrize("depth", [1, 3, 5])
def test_every_frame_is_in_one_drawn_leaf_and_every_part_is_drawn(depth):
    random = np.random.default_rng(depth)
    rows, labels = random.random((300, 18)), random.integers(3, size=300)
    tree = grow(rows, labels, 3, max_depth=depth)
    formatter = RuleFormatter(Regions((9, 9), (3, 3)), ["sky", "box"])
    panels = draw_tree(tree, formatter, ("turn", "abc"), rows, labels, rows[0])
    drawn = re.sub(r"<[^>]*>", "|", "".join(panel.html() for panel in panels))
    sizes = [int(size) for size in re.findall(r"\|\d+% of (\d+)\|", drawn)]
    assert sorted(sizes) == sorted(sum(leaf.counts) for leaf in leaves_of(tree))
    assert sorted(re.findall(r"\|Go to (\w)", drawn)) == re.findall(r"\|turn, from (\w)", drawn)
