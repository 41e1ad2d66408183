"""A tree in words: as a list of rules, and as the nodes of a diagram."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xaibook.agents.actions import Actions
from xaibook.agents.failures import bounds_document
from xaibook.agents.tree import Leaf, Path, Sum, Tree
from xaibook.success.regions import between


def formula(total: Sum, names: Sequence[str], times: str = "×", minus: str = "−") -> str:
    """A sum, written out.

    >>> formula(Sum(((0, -1), (1, 0.5)), -2), ["angle", "speed"])
    '−angle + 0.5 × speed − 2'
    """
    terms = [(weight, names[feature]) for feature, weight in total.terms]
    terms += [(total.constant, "")] * bool(total.constant or not terms)
    text = ""
    for weight, name in terms:
        sign = f" {minus if weight < 0 else '+'} " if text else minus * bool(weight < 0)
        size = f"{abs(weight):.10g}"
        text += sign + (size if not name else name if size == "1" else f"{size} {times} {name}")
    return text


@dataclass(frozen=True)
class Wording:
    names: Sequence[str]
    actions: Actions

    def action(self, leaf: Leaf) -> str:
        names, starts = self.actions.names, self.actions.low
        if self.actions.single:
            return names[int(leaf.parts[0].constant)]
        parts = leaf.parts
        if self.actions.sizes:
            parts = tuple(
                Sum((), p.constant + start) for p, start in zip(parts, starts, strict=True)
            )
        pairs = zip(names, parts, strict=True)
        return "; ".join(f"{name} = {formula(part, self.names)}" for name, part in pairs)

    def taken(self, row: Sequence[float]) -> str:
        """One action, from its row of numbers."""
        return self.action(Leaf(tuple(Sum((), float(f"{value:.3g}")) for value in row)))

    def rule(self, path: Path, leaf: Leaf) -> dict[str, Any]:
        """A leaf's ``text``, ``action`` and ``conditions``."""
        ranges: dict[Sum, list[float]] = {}
        for split, yes in path:  # To ask the same again only narrows the range.
            ranges.setdefault(split.question, [-math.inf, math.inf])[not yes] = split.threshold
        clauses = [between(formula(own, self.names), *ends) for own, ends in ranges.items()]
        action = self.action(leaf)
        return {
            "text": f"If {', and '.join(clauses)}: {action}" if clauses else f"Always: {action}",
            "action": action,
            "conditions": [
                {"weights": {self.names[f]: w for f, w in own.terms}} | bounds_document(*ends)
                for own, ends in ranges.items()
            ],
        }

    def diagram(self, tree: Tree) -> dict[str, Any] | None:
        """Each ``question`` with its ``yes`` and ``no``. A leaf is None: the next of the rules."""
        if isinstance(tree, Leaf):
            return None
        question = between(formula(tree.question, self.names), tree.threshold, math.inf)
        return {"question": question, "yes": self.diagram(tree.yes), "no": self.diagram(tree.no)}
