"""A tree as a Python file that needs only numpy. Users' names are only ever in its comments."""

import keyword
import re
import textwrap
from collections.abc import Iterator, Sequence

import numpy as np

from xaibook.agents.actions import Actions
from xaibook.agents.leaves import significant
from xaibook.agents.wording import Wording, formula
from xaibook.core.features import Features
from xaibook.core.text import printable
from xaibook.core.tree import Leaf, Sum, Tree, leaves_of, splits_of

_TAKEN = ("np", "float", "act", "observation", "within_bounds", *keyword.kwlist)
_LONGEST_VARIABLE = 40
_COMMENT_WIDTH = 86
_INDENT = "    "


def _comment(text: str) -> str:
    return "# " + printable(" ".join(text.split()))


def _variables(names: Sequence[str]) -> list[str]:
    variables: list[str] = []
    for name in names:
        variable = "_".join(re.findall("[a-z0-9]+", name.lower()))[:_LONGEST_VARIABLE]
        if not variable[:1].isalpha():
            variable = f"x{variable or len(variables)}"
        while variable in _TAKEN or variable in variables:
            variable += "_"
        variables.append(variable)
    return variables


def write_program(tree: Tree, features: Features, actions: Actions, heading: str) -> str:
    """The source of a module with ``act(observation)``, under ``heading`` as a comment."""
    variables = _variables(features.names)
    lines = ['"""Rules that stand in for a trained agent, from xaibook explain."""', ""]
    lines += map(_comment, textwrap.wrap(heading, _COMMENT_WIDTH))
    if not actions.single:
        lines += ["", "import numpy as np"]
    lines += ["", "", "def act(observation):"]
    if assignments := list(_assignments(tree, features, variables)):
        lines += [*assignments, ""]
    lines += _branches(tree, Wording(features.names, actions), variables, _INDENT)
    if not actions.sizes:
        lines += ["", "", *_within_bounds(actions)]
    return "\n".join(lines) + "\n"


def _assignments(tree: Tree, features: Features, variables: Sequence[str]) -> Iterator[str]:
    """A variable for each feature that the tree uses."""
    sums = [split.question for split in splits_of(tree)]
    sums += [part for leaf in leaves_of(tree) for part in leaf.parts]
    for feature in sorted({feature for total in sums for feature, _ in total.terms}):
        column = features.columns[feature]
        line = f"{_INDENT}{variables[feature]} = float({column.source})"
        if column.name.replace(" ", "_") != variables[feature]:
            line += f"  {_comment(column.name)}"
        yield line


def _branches(node: Tree, words: Wording, variables: Sequence[str], indent: str) -> Iterator[str]:
    def code(total: Sum) -> str:
        return formula(total, variables, "*", "-")

    actions = words.actions
    if not isinstance(node, Leaf):
        yield f"{indent}if {code(node.question)} > {code(Sum(constant=node.threshold))}:"
        yield from _branches(node.yes, words, variables, indent + _INDENT)
        yield from _branches(node.no, words, variables, indent)
    elif actions.sizes:
        choices = [int(part.constant) for part in node.parts]
        chosen = np.asarray(actions.action(choices)).tolist()
        value = chosen if actions.single else f"np.array({chosen}, np.{actions.space.dtype})"
        yield f"{indent}return {value}  {_comment(words.action(node))}"
    else:
        yield f"{indent}return within_bounds("
        for name, part in zip(actions.names, node.parts, strict=True):
            yield f"{indent}{_INDENT}{code(part)},  {_comment(name)}"
        yield f"{indent})"


def _within_bounds(actions: Actions) -> list[str]:
    """A function that clips a continuous action, and gives it the space's type and shape."""

    def code(bounds: np.ndarray) -> str:
        exact_in_float32 = [significant(bound, figures=9) for bound in bounds]
        return str(exact_in_float32).replace("inf", "np.inf")

    shape = actions.space.shape
    result = f"np.clip(action, low, high).astype(np.{actions.space.dtype})"
    if len(shape) == 0:
        result += ".reshape(())"
    elif len(shape) > 1:
        result += f".reshape{shape}"
    return [
        "def within_bounds(*action):",
        f"{_INDENT}low, high = {code(actions.low)}, {code(actions.high)}",
        f"{_INDENT}return {result}",
    ]
