"""Reliance as bars, the tree, a replay with the active rule lit, and return against leaves."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import traitlets

from xaibook.core.formatting import percent
from xaibook.core.widget import Widget, module, style

_MOST_RULES_UNFOLDED = 8
_RARE = 0.1
"""In a larger tree, a subtree is folded if it covers under this share of the agent's steps."""


class RuleExplorer(Widget):
    """Made by :meth:`Explanation.widget`, from its document, its diagram and its replay."""

    _esm = module(Path(__file__).with_suffix(".js"), "tree")
    _css = style(Path(__file__).with_suffix(".css"), "tree")

    frame = traitlets.Int(0).tag(sync=True)

    def __init__(
        self, document: dict[str, Any], diagram: Mapping[str, Any], replay: dict[str, Any]
    ) -> None:
        rules = document["rules"]
        tree = _outline(diagram, rules, may_fold=len(rules) > _MOST_RULES_UNFOLDED)
        super().__init__(data=document | {"diagram": tree, "replay": replay})


def _outline(
    node: Mapping[str, Any], rules: Sequence[Mapping[str, Any]], may_fold: bool
) -> dict[str, Any]:
    """A node of :meth:`Wording.diagram` as ``drawTree`` takes it."""
    places = node["rules"]
    share = sum(rules[place]["share"] for place in places)
    if "question" not in node:
        [place] = places
        rule = rules[place]
        remark = f"rule {place + 1} · {percent(share)} of steps"
        if rule["agreement"] is not None:
            remark += f" · {percent(rule['agreement'])} agree"
        return {"action": rule["action"], "remark": remark}
    folded = may_fold and share < _RARE
    return {
        "question": f"{node['question']}\N{NO-BREAK SPACE}?",
        "swatch": node.get("swatch"),
        "boxes": node.get("boxes"),
        "folded": folded,
        "remark": f"show {len(places)} rules · {percent(share)}" if folded else "",
        "yes": _outline(node["yes"], rules, may_fold and not folded),
        "no": _outline(node["no"], rules, may_fold and not folded),
    }
