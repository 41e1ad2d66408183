"""Small random changes to a tree's numbers, for a search by return."""

import numpy as np

from xaibook.agents.leaves import rounded
from xaibook.agents.tree import Leaf, Split, Sum, Tree


def nudge(tree: Tree, table: np.ndarray, random: np.random.Generator) -> Tree:
    """Move some thresholds, and make some linear leaves push harder or softer.

    The questions stay as they are, and so do choices. ``table`` has states that the tree meets.
    """
    if isinstance(tree, Leaf):
        gain = np.exp(random.normal(0.3, 0.4)) if random.random() < 0.4 else 1
        return Leaf(tuple(_scaled(part, gain) if part.terms else part for part in tree.parts))
    values, threshold = tree.question(table.T), tree.threshold
    if (values % 1).any() and values.std() > 1e-9 and random.random() < 0.3:
        threshold = rounded(threshold + random.normal(0, values.std() / 10), values.std() / 30)
    yes = values > threshold
    sides = nudge(tree.no, table[~yes], random), nudge(tree.yes, table[yes], random)
    return Split(tree.question, threshold, *sides)


def _scaled(line: Sum, gain: float) -> Sum:
    def times(value: float) -> float:
        return float(f"{gain * value:.3g}")

    return Sum(tuple((feature, times(w)) for feature, w in line.terms), times(line.constant))
