"""A tree in words: as a list of rules, and as the nodes of a diagram."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xaibook.agents.actions import Actions
from xaibook.agents.leaves import significant
from xaibook.core.tree import Leaf, Path, Range, Sum, Tree, count_leaves, ranges


def formula(total: Sum, names: Sequence[str], times: str = "×", minus: str = "−") -> str:
    """A sum, written out.

    >>> formula(Sum(((0, -1), (1, 0.5)), -2), ["angle", "speed"])
    '−angle + 0.5 × speed − 2'
    """
    terms = [(weight, names[feature]) for feature, weight in total.terms]
    if total.constant or not terms:
        terms.append((total.constant, ""))
    words: list[str] = []
    for weight, name in terms:
        size = f"{abs(weight):.10g}"
        if not name:
            term = size
        elif size == "1":
            term = name
        else:
            term = f"{size} {times} {name}"

        if words:
            words += [minus if weight < 0 else "+", term]
        else:
            words.append(minus + term if weight < 0 else term)
    return " ".join(words)


@dataclass(frozen=True)
class Wording:
    names: Sequence[str]
    actions: Actions

    def action(self, leaf: Leaf) -> str:
        names = self.actions.names
        if self.actions.single:
            return names[leaf.action]
        parts = leaf.parts
        if self.actions.sizes:  # Choices count from 0 in a leaf, but from ``low`` in the task.
            choices = zip(parts, self.actions.low, strict=True)
            parts = tuple(Sum(constant=part.constant + start) for part, start in choices)
        pairs = zip(names, parts, strict=True)
        return "; ".join(f"{name} = {formula(part, self.names)}" for name, part in pairs)

    def taken(self, row: Sequence[float]) -> str:
        """One action, from its row of numbers."""
        return self.action(Leaf(tuple(Sum((), significant(value)) for value in row)))

    def rule(self, path: Path, leaf: Leaf) -> dict[str, Any]:
        """A leaf's ``text``, ``action`` and ``conditions``."""
        clauses = []
        conditions = []
        for question, bounds in ranges(path).items():
            weights = {self.names[feature]: weight for feature, weight in question.terms}
            clauses.append(bounds.text(formula(question, self.names)))
            conditions.append({"weights": weights, **bounds.document()})
        action = self.action(leaf)
        text = f"If {', and '.join(clauses)}: {action}" if clauses else f"Always: {action}"
        return {"text": text, "action": action, "conditions": conditions}

    def diagram(self, tree: Tree, first_rule: int = 0) -> dict[str, Any]:
        """Each node has the places of its ``rules``. A split adds ``question``, ``yes``, ``no``."""
        rules = list(range(first_rule, first_rule + count_leaves(tree)))
        if isinstance(tree, Leaf):
            return {"rules": rules}
        return {
            "rules": rules,
            "question": Range(low=tree.threshold).text(formula(tree.question, self.names)),
            "yes": self.diagram(tree.yes, first_rule),
            "no": self.diagram(tree.no, first_rule + count_leaves(tree.yes)),
        }
