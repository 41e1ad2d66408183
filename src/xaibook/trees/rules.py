"""A tree's questions and leaves, in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xaibook.core.formatting import percent
from xaibook.core.tree import Leaf, Path, Split, Tree, paths, ranges
from xaibook.trees.regions import Regions


def _percent(share: float) -> str:
    """A threshold needs two figures, counted from whichever end is near: 0.43%, 57%, 99.57%."""
    return percent(share, figures=2)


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

    def question(self, split: Split) -> str:
        """A split's question, in few words."""
        feature = split.question.feature
        region, kind = self.parts(feature)
        if split.threshold < self._pixel(feature):
            return f"any {kind} in {region}?"
        return f"{kind} > {_percent(split.threshold)} of {region}?"

    def condition(self, feature: int, low: float | None = None, high: float | None = None) -> str:
        """That a feature is above ``low``, at most ``high``, or both."""
        region, kind = self.parts(feature)
        pixel = self._pixel(feature)
        if high is not None and high < pixel:
            return f"there is no {kind} in {region}"
        if high is None and low is not None and low < pixel:
            return f"there is some {kind} in {region}"
        limits = []
        if low is not None:
            limits.append(f"more than {_percent(low)}")
        if high is not None:
            limits.append(f"at most {_percent(high)}")
        amount = " and ".join(limits)
        if self.weighted:
            return f"the {kind} has {amount} of the map's weight in {region}"
        return f"the {kind} fills {amount} of {region}"

    def rules(self, tree: Tree, actions: Sequence[str]) -> list[dict[str, Any]]:
        """A rule for each leaf, the most used first. Exactly one applies to any frame."""
        rules = [self._rule(path, leaf, actions[leaf.action]) for path, leaf in paths(tree)]
        rules.reverse()  # Among rules that are used as often, no comes before yes.
        return sorted(rules, key=lambda rule: rule["frames"], reverse=True)

    def _rule(self, path: Path, leaf: Leaf, action: str) -> dict[str, Any]:
        clauses = []
        conditions = []
        for question, bounds in ranges(path).items():
            region, kind = self.parts(question.feature)
            ends = bounds.document()
            clauses.append(self.condition(question.feature, ends["above"], ends["at_most"]))
            conditions.append({"region": region, "class": kind, **ends})
        when = f"when {', and '.join(clauses)}" if clauses else "always"
        frames = sum(leaf.counts)
        return {
            "text": f"{action} {when}",
            "action": action,
            "conditions": conditions,
            "frames": frames,
            "agreement": max(leaf.counts) / frames,
        }
