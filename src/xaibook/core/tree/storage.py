"""A tree from :func:`xaibook.core.tree.cart.grow` as JSON's values, and back."""

from collections.abc import Mapping
from typing import Any

from xaibook.core.tree.nodes import Leaf, Split, Sum, Tree


def to_document(tree: Tree) -> dict[str, Any]:
    """Each node's ``counts``. A split adds ``feature``, ``threshold`` and ``children``: no, yes."""
    if isinstance(tree, Leaf):
        return {"counts": list(tree.counts)}
    return {
        "counts": list(tree.counts),
        "feature": tree.question.feature,
        "threshold": tree.threshold,
        "children": [to_document(tree.no), to_document(tree.yes)],
    }


def from_document(document: Mapping[str, Any]) -> Tree:
    """The tree that :func:`to_document` wrote."""
    if "children" not in document:
        return Leaf.from_counts(document["counts"])
    no, yes = map(from_document, document["children"])
    return Split(Sum.of_feature(document["feature"]), document["threshold"], no, yes)
