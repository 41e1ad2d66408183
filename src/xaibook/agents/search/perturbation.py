"""Small random changes to a tree's numbers, for a search by return."""

import numpy as np

from xaibook.agents.search.growing import CONSTANT_BELOW, rounded_threshold
from xaibook.agents.search.leaves import significant
from xaibook.core.tree import Leaf, Split, Sum, Tree

_SHARE_OF_LEAVES = 0.4
_LOG_GAIN_MEAN = 0.3
"""Above 0, since a line that is fitted to an agent tends to push more softly than the agent."""
_LOG_GAIN_SPREAD = 0.4
_SHARE_OF_THRESHOLDS = 0.3
_STEPS_IN_A_SPREAD = 10
"""A threshold moves by about its question's standard deviation, divided by this."""


def perturb(tree: Tree, table: np.ndarray, random: np.random.Generator) -> Tree:
    """Move some thresholds, and make some linear leaves push harder or softer.

    The questions stay as they are, and so do choices. ``table`` has states that the tree meets.
    """
    if isinstance(tree, Leaf):
        gain = 1.0
        if random.random() < _SHARE_OF_LEAVES:
            gain = np.exp(random.normal(_LOG_GAIN_MEAN, _LOG_GAIN_SPREAD))
        return Leaf(tuple(_scaled(part, gain) if part.terms else part for part in tree.parts))

    values = tree.question(table.T)
    threshold = tree.threshold
    continuous = (values % 1).any() and values.std() > CONSTANT_BELOW
    if continuous and random.random() < _SHARE_OF_THRESHOLDS:
        step = random.normal(0, values.std() / _STEPS_IN_A_SPREAD)
        threshold = rounded_threshold(threshold + step, values)
    above = values > threshold
    no = perturb(tree.no, table[~above], random)
    yes = perturb(tree.yes, table[above], random)
    return Split(tree.question, threshold, no, yes)


def _scaled(line: Sum, gain: float) -> Sum:
    terms = tuple((feature, significant(gain * weight)) for feature, weight in line.terms)
    return Sum(terms, significant(gain * line.constant))
