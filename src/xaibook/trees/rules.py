"""A tree's questions and leaves, in plain words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from xaibook.trees.regions import Regions
from xaibook.trees.tree import Tree


def _percent(share: float) -> str:
    """Two figures, counted from whichever end is near: 0.43%, 57%, 99.57%."""
    gap = max(100 * min(share, 1 - share), 1e-6)
    return f"{100 * share:.{max(0, 1 - math.floor(math.log10(gap)))}f}%"


@dataclass(frozen=True)
class RuleFormatter:
    """Words for the features of one geometry. ``weighted`` shares are of a map's weight."""

    regions: Regions
    classes: Sequence[str]
    weighted: bool = False

    def parts(self, feature: int) -> tuple[str, str]:
        """A feature's region and class."""
        region, kind = divmod(feature, len(self.classes))
        return self.regions.names[region], self.classes[kind]

    def _pixel(self, feature: int) -> float:
        """The smallest share above zero. A threshold below it asks only if there is any."""
        return 0 if self.weighted else float(1 / self.regions.areas[feature // len(self.classes)])

    def question(self, node: Tree) -> str:
        """A node's question, in few words."""
        region, kind = self.parts(node.feature)
        if node.threshold < self._pixel(node.feature):
            return f"any {kind} in {region}?"
        return f"{kind} > {_percent(node.threshold)} of {region}?"

    def condition(self, feature: int, low: float | None = None, high: float | None = None) -> str:
        """That a feature is above ``low``, at most ``high``, or both."""
        region, kind = self.parts(feature)
        pixel = self._pixel(feature)
        if high is not None and high < pixel:
            return f"there is no {kind} in {region}"
        if high is None and low is not None and low < pixel:
            return f"there is some {kind} in {region}"
        bounds = (("more than", low), ("at most", high))
        amount = " and ".join(f"{word} {_percent(b)}" for word, b in bounds if b is not None)
        if self.weighted:
            return f"the {kind} has {amount} of the map's weight in {region}"
        return f"the {kind} fills {amount} of {region}"

    def rules(self, tree: Tree, actions: Sequence[str]) -> list[dict[str, Any]]:
        """A rule for each leaf, the most used first. Exactly one applies to any frame."""
        rules = []
        for steps, leaf in tree.paths():
            ranges: dict[int, list[float | None]] = {}
            for node, above in steps:  # A later question on a feature only narrows its range.
                ranges.setdefault(node.feature, [None, None])[not above] = node.threshold
            clauses = [self.condition(feature, *bounds) for feature, bounds in ranges.items()]
            when = f"when {', and '.join(clauses)}" if clauses else "always"
            conditions = [
                dict(
                    zip(
                        ("region", "class", "above", "at_most"),
                        (*self.parts(f), *bounds),
                        strict=True,
                    )
                )
                for f, bounds in ranges.items()
            ]
            rules.append(
                {
                    "text": f"{actions[leaf.action]} {when}",
                    "action": actions[leaf.action],
                    "conditions": conditions,
                    "frames": sum(leaf.counts),
                    "agreement": float(np.max(leaf.counts) / sum(leaf.counts)),
                }
            )
        return sorted(rules, key=lambda rule: rule["frames"], reverse=True)
