"""A tree as a Python file that needs only numpy. Users' names are only ever in its comments."""

import keyword
import re
import textwrap
from collections.abc import Iterator, Sequence

import numpy as np

from xaibook.agents.actions import Actions
from xaibook.agents.tree import Leaf, Sum, Tree, paths
from xaibook.agents.wording import Wording, formula
from xaibook.core.features import Features
from xaibook.core.text import printable

_TAKEN = ("np", "float", "act", "observation", "within_bounds", *keyword.kwlist)


def _comment(text: str) -> str:
    return "# " + printable(" ".join(text.split()))


def _variables(names: Sequence[str]) -> list[str]:
    variables: list[str] = []
    for name in names:
        own = "_".join(re.findall("[a-z0-9]+", name.lower()))[:40]
        own = own if own[:1].isalpha() else f"x{own or len(variables)}"
        while own in _TAKEN or own in variables:
            own += "_"
        variables.append(own)
    return variables


def write_program(tree: Tree, features: Features, actions: Actions, heading: str) -> str:
    """The source of a module with ``act(observation)``, under ``heading`` as a comment."""
    variables, words = _variables(features.names), Wording(features.names, actions)

    def code(total: Sum) -> str:
        return formula(total, variables, "*", "-")

    def body(node: Tree, indent: str) -> Iterator[str]:
        if not isinstance(node, Leaf):
            yield f"{indent}if {code(node.question)} > {code(Sum((), node.threshold))}:"
            yield from body(node.yes, indent + "    ")
            yield from body(node.no, indent)
        elif actions.sizes:
            chosen = np.asarray(actions.action([int(p.constant) for p in node.parts])).tolist()
            value = chosen if actions.single else f"np.array({chosen}, np.{actions.space.dtype})"
            yield f"{indent}return {value}  {_comment(words.action(node))}"
        else:
            yield f"{indent}return within_bounds("
            for name, part in zip(actions.names, node.parts, strict=True):
                yield f"{indent}    {code(part)},  {_comment(name)}"
            yield f"{indent})"

    sums = [s for path, leaf in paths(tree) for s in (*leaf.parts, *(n.question for n, _ in path))]
    lines = ['"""Rules that stand in for a trained agent, from xaibook explain."""', "", ""]
    lines[-1:] = map(_comment, textwrap.wrap(heading, 86))
    lines += [] if actions.single else ["", "import numpy as np"]
    lines += ["", "", "def act(observation):"]
    for number in sorted({feature for own in sums for feature, _ in own.terms}):
        column, variable = features.columns[number], variables[number]
        remark = f"  {_comment(column.name)}" * (column.name.replace(" ", "_") != variable)
        lines.append(f"    {variable} = float({column.source}){remark}")
    lines += [""] * (not lines[-1].startswith("def")) + list(body(tree, "    "))
    if not actions.sizes:
        ends = (str([float(f"{x:.9g}") for x in end]) for end in (actions.low, actions.high))
        shape = f".reshape{actions.space.shape or '(())'}" * (len(actions.space.shape) != 1)
        lines += ["", "", "def within_bounds(*action):"]
        lines.append("    low, high = {}, {}".format(*ends).replace("inf", "np.inf"))
        lines.append(
            f"    return np.clip(action, low, high).astype(np.{actions.space.dtype}){shape}"
        )
    return "\n".join(lines) + "\n"
