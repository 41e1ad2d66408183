"""A tree whose questions are weighted sums of features, and whose leaves are actions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Sum:
    """``constant``, plus each (feature, weight) of ``terms``."""

    terms: tuple[tuple[int, float], ...] = ()
    constant: float = 0

    def __call__(self, features: Any) -> Any:
        """For one state's list, or for an array of (feature, state)."""
        total = 0
        for feature, weight in self.terms:
            total = total + weight * features[feature]
        return total + self.constant


@dataclass(frozen=True)
class Leaf:
    """A sum for each part of the action. That of a choice has only a constant."""

    parts: tuple[Sum, ...]


@dataclass(frozen=True)
class Split:
    """Is ``question`` above ``threshold``?"""

    question: Sum
    threshold: float
    no: "Tree"
    yes: "Tree"


Tree = Leaf | Split
Path = tuple[tuple[Split, bool], ...]


def paths(tree: Tree, before: Path = ()) -> Iterator[tuple[Path, Leaf]]:
    """Each leaf, yes before no, after the questions and answers that lead to it."""
    if isinstance(tree, Leaf):
        yield before, tree
    else:
        yield from paths(tree.yes, (*before, (tree, True)))
        yield from paths(tree.no, (*before, (tree, False)))


def count_leaves(tree: Tree) -> int:
    return sum(1 for _ in paths(tree))


def decide(tree: Tree, features: Sequence[float]) -> list[float]:
    """The action in one state, unclipped.

    >>> left, right = Leaf((Sum(constant=0),)), Leaf((Sum(constant=1),))
    >>> decide(Split(Sum(((0, 1), (1, 0.5))), 0, left, right), [-1.0, 3.0])
    [1]
    """
    while isinstance(tree, Split):
        tree = tree.yes if tree.question(features) > tree.threshold else tree.no
    return [part(features) for part in tree.parts]


def reach(tree: Tree, table: np.ndarray) -> np.ndarray:
    """The leaf of each row of (state, feature), as its place in :func:`paths`."""
    places = np.zeros(len(table), int)
    if isinstance(tree, Split):
        yes = tree.question(table.T) > tree.threshold
        places[yes] = reach(tree.yes, table[yes])
        places[~yes] = count_leaves(tree.yes) + reach(tree.no, table[~yes])
    return places


def predict(tree: Tree, table: np.ndarray) -> np.ndarray:
    """:func:`decide` for each row, as (state, part)."""
    if isinstance(tree, Leaf):
        return np.column_stack([np.zeros(len(table)) + part(table.T) for part in tree.parts])
    yes = tree.question(table.T) > tree.threshold
    above = predict(tree.yes, table[yes])
    rows = np.empty((len(table), above.shape[1]))
    rows[yes], rows[~yes] = above, predict(tree.no, table[~yes])
    return rows
