"""A tree in words: as a list of rules, and as the nodes of a diagram."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from xaibook.agents.loading.actions import Actions
from xaibook.agents.loading.view import Column, Patch
from xaibook.agents.search.leaves import significant
from xaibook.core.features import Feature
from xaibook.core.text import listing
from xaibook.core.tree import Leaf, Path, Range, Split, Sum, Tree, count_leaves, ranges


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
    columns: Sequence[Column]
    actions: Actions

    @property
    def names(self) -> list[str]:
        """As they stand in a formula, where a category's is 1 or 0."""
        return [
            column.name if column.value is None else f"[{column.name}]" for column in self.columns
        ]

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

    def clauses(self, bounds: Mapping[Sum, Range]) -> list[str]:
        """One for each sum. All that is known of a category makes one."""
        clauses: dict[Any, str] = {}
        possible: dict[int, list[Any]] = {}
        present: set[tuple[str, str]] = set()
        positions: dict[tuple[str, str], list[Sum]] = defaultdict(list)
        for question, limits in bounds.items():
            column = self._first(question)
            if column.value is not None:
                asked = [self.columns[place].value for place, _ in question.terms]
                is_among = limits.low >= 0
                before = possible.get(column.place, list(column.feature.categories))
                possible[column.place] = [value for value in before if (value in asked) == is_among]
                clauses[column.place] = _category_clause(column.feature, possible[column.place])
            elif column.patch and column.patch.region:
                clauses[question] = _share_clause(column.patch, limits)
            elif column.patch and len(question.terms) == 1:
                thing = column.patch.colour, column.patch.frame
                if limits.high < 0:  # It is absent, so where it is not needs no saying.
                    for earlier in positions.pop(thing, []):
                        del clauses[earlier]
                positions[thing].append(question)
                clauses[question] = _position_clause(column.patch, limits, thing in present)
                if limits.low > -math.inf:
                    present.add(thing)
            else:
                clauses[question] = limits.text(formula(question, self.names))
        return list(clauses.values())

    def _first(self, question: Sum) -> Column:
        place, _ = question.terms[0]
        return self.columns[place]

    def rule(self, path: Path, leaf: Leaf) -> dict[str, Any]:
        """A leaf's ``text``, ``action`` and ``conditions``."""
        conditions = []
        for question, bounds in ranges(path).items():
            weights = {self.columns[place].name: weight for place, weight in question.terms}
            conditions.append({"weights": weights, **bounds.document()})
        action = self.action(leaf)
        clauses = self.clauses(ranges(path))
        text = f"If {', and '.join(clauses)}: {action}" if clauses else f"Always: {action}"
        return {"text": text, "action": action, "conditions": conditions}

    def diagram(self, tree: Tree, first_rule: int = 0) -> dict[str, Any]:
        """Each node has the places of its ``rules``. A split adds ``question``, ``yes``, ``no``.

        A question about a colour adds its ``swatch``, and the ``boxes`` of its two answers.
        """
        rules = list(range(first_rule, first_rule + count_leaves(tree)))
        if isinstance(tree, Leaf):
            return {"rules": rules}
        [question] = self.clauses({tree.question: Range(low=tree.threshold)})
        patch = self._first(tree.question).patch
        return {
            "rules": rules,
            "question": question,
            **({"swatch": list(patch.swatch), "boxes": _boxes(patch, tree)} if patch else {}),
            "yes": self.diagram(tree.yes, first_rule),
            "no": self.diagram(tree.no, first_rule + count_leaves(tree.yes)),
        }


def _category_clause(feature: Feature, values: Sequence[Any]) -> str:
    """By the values that it may have, or by those that it may not, if they are fewer."""
    among = [name for value, name in feature.categories.items() if value in values]
    others = [name for value, name in feature.categories.items() if value not in values]
    if among and (len(among) <= len(others) or not others):
        return f"{feature.name} is {listing(among, 'or')}"
    return f"{feature.name} is not {listing(others, 'or')}"


def _boxes(patch: Patch, split: Split) -> dict[str, list[float]]:
    """For yes and for no: its region, or the side of the threshold on which the colour is."""
    if patch.region or len(split.question.terms) > 1 or split.threshold < 0:
        box = list(patch.box) or [0, 0, 1, 1]
        return {"yes": box, "no": box}
    edge = split.threshold
    if patch.axis == "x":
        return {"yes": [edge, 0, 1, 1], "no": [0, 0, edge, 1]}
    return {"yes": [0, edge, 1, 1], "no": [0, 0, 1, edge]}


def _amounts(limits: Range) -> str:
    ends = zip(("over", "at most"), limits, strict=True)
    return " and ".join(f"{words} {100 * end:.10g}%" for words, end in ends if 0 <= end < math.inf)


def _share_clause(patch: Patch, limits: Range) -> str:
    """A threshold under one pixel asks only whether there is any."""
    where = patch.region + patch.frame
    pixel = 1 / patch.pixels
    if limits.high < pixel:
        return f"there is no {patch.colour} in {where}"
    if limits.low < pixel and math.isinf(limits.high):
        return f"there is {patch.colour} in {where}"
    return f"{patch.colour} fills {_amounts(limits)} of {where}"


def _position_clause(patch: Patch, limits: Range, is_present: bool) -> str:
    """A colour that is absent has a position below 0."""
    if limits.high < 0:
        return f"there is no {patch.colour}{patch.frame}"
    if limits.low < 0 and math.isinf(limits.high):
        return f"there is {patch.colour}{patch.frame}"
    or_absent = "absent or " if math.isinf(limits.low) and not is_present else ""
    way = "across" if patch.axis == "x" else "down"
    return f"{patch.colour} is {or_absent}{_amounts(limits)} of the way {way}{patch.frame}"
