"""A tree whose questions are weighted sums of features, and whose leaves are actions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


@dataclass(frozen=True)
class Sum:
    """``constant``, plus each (feature, weight) of ``terms``."""

    terms: tuple[tuple[int, float], ...] = ()
    constant: float = 0

    @classmethod
    def of_feature(cls, feature: int) -> "Sum":
        """One feature, as it is."""
        return cls(((feature, 1),))

    @property
    def feature(self) -> int:
        """The feature of a sum that has only one."""
        [(feature, _)] = self.terms
        return feature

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
    counts: tuple[int, ...] = ()
    """In a classifier, how many training states of each action came here."""

    @classmethod
    def from_counts(cls, counts: Sequence[int]) -> "Leaf":
        """A classifier's leaf, which takes the commonest action."""
        return cls((Sum(constant=int(np.argmax(counts))),), tuple(counts))

    @property
    def action(self) -> int:
        """The choice, in a tree for one discrete action."""
        [choice] = self.parts
        return int(choice.constant)


@dataclass(frozen=True)
class Split:
    """Is ``question`` above ``threshold``?"""

    question: Sum
    threshold: float
    no: "Tree"
    yes: "Tree"

    @property
    def counts(self) -> tuple[int, ...]:
        """Those of its leaves, added up."""
        return tuple(no + yes for no, yes in zip(self.no.counts, self.yes.counts, strict=True))

    def above(self, table: np.ndarray) -> np.ndarray:
        """The answer for each row of (state, feature), or for one state."""
        columns = np.asarray(table, float).T  # Against float32, numpy would round the threshold.
        return np.asarray(self.question(columns) > self.threshold)


class Range(NamedTuple):
    """The values above ``low`` and at most ``high``."""

    low: float = -math.inf
    high: float = math.inf

    def text(self, name: str) -> str:
        """That ``name`` is in the range. An infinite end is left out.

        >>> Range(-1, 2).text("speed"), Range(low=0.5).text("speed")
        ('−1 < speed ≤ 2', 'speed > 0.5')
        """
        low, high = (f"{end:.10g}".replace("-", "−") for end in self)
        if math.isinf(self.high):
            return f"{name} > {low}"
        if math.isinf(self.low):
            return f"{name} ≤ {high}"
        return f"{low} < {name} ≤ {high}"

    def document(self) -> dict[str, float | None]:
        """As JSON's values, with None for an infinite end."""
        return {
            "above": None if math.isinf(self.low) else self.low,
            "at_most": None if math.isinf(self.high) else self.high,
        }


Tree = Leaf | Split
Path = tuple[tuple[Split, bool], ...]


def paths(tree: Tree, before: Path = ()) -> Iterator[tuple[Path, Leaf]]:
    """Each leaf, yes before no, after the questions and answers that lead to it."""
    if isinstance(tree, Leaf):
        yield before, tree
    else:
        yield from paths(tree.yes, (*before, (tree, True)))
        yield from paths(tree.no, (*before, (tree, False)))


def ranges(path: Path) -> dict[Sum, Range]:
    """What a path says of each sum that it asks about. To ask again only narrows the range."""
    found: dict[Sum, Range] = {}
    for split, yes in path:
        low, high = found.get(split.question, Range())
        if yes:
            found[split.question] = Range(max(low, split.threshold), high)
        else:
            found[split.question] = Range(low, min(high, split.threshold))
    return found


def leaves_of(tree: Tree) -> list[Leaf]:
    """In the order of :func:`paths`."""
    return [leaf for _, leaf in paths(tree)]


def splits_of(tree: Tree) -> list[Split]:
    """Each distinct split, before those under it, and yes before no."""
    return list(dict.fromkeys(split for path, _ in paths(tree) for split, _ in path))


def features_of(tree: Tree) -> list[int]:
    """Those that its questions and its leaves use, in order."""
    sums = [split.question for split in splits_of(tree)]
    sums += [part for leaf in leaves_of(tree) for part in leaf.parts]
    return sorted({feature for total in sums for feature, _ in total.terms})


def count_leaves(tree: Tree) -> int:
    return len(leaves_of(tree))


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
        yes = tree.above(table)
        places[yes] = reach(tree.yes, table[yes])
        places[~yes] = count_leaves(tree.yes) + reach(tree.no, table[~yes])
    return places


def predict(tree: Tree, table: np.ndarray) -> np.ndarray:
    """:func:`decide` for each row, as (state, part)."""
    if isinstance(tree, Leaf):
        return np.column_stack([np.zeros(len(table)) + part(table.T) for part in tree.parts])
    yes = tree.above(table)
    above = predict(tree.yes, table[yes])
    rows = np.empty((len(table), above.shape[1]))
    rows[yes] = above
    rows[~yes] = predict(tree.no, table[~yes])
    return rows


def classify(tree: Tree, table: np.ndarray) -> np.ndarray:
    """Each row's choice, by a tree for one discrete action."""
    return predict(tree, table)[:, 0].astype(int)
