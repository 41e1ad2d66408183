"""A tree as a Python file that needs only numpy. Users' names are never code in it."""

import keyword
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from xaibook.agents.loading.actions import Actions
from xaibook.agents.loading.view import View
from xaibook.agents.report.readers import colour_shares_source, features_source
from xaibook.agents.report.wording import Wording, formula
from xaibook.agents.search.leaves import significant
from xaibook.core.text import printable
from xaibook.core.tree import Leaf, Sum, Tree, features_of

_OUR_NAMES = "np float str act observation within_bounds colour_shares shares features values"
_TAKEN = (*_OUR_NAMES.split(), *keyword.kwlist)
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


def write_program(
    tree: Tree, view: View, actions: Actions, heading: str, observations: Sequence[Any] = ()
) -> str:
    """The source of a module with ``act(observation)``, under ``heading`` as a comment.

    The user's features are copied in, if the copy gives their values for ``observations``. If not,
    it is ``act(observation, features)``.
    """
    variables = _variables(view.names)
    parameters = "observation"
    imports, opening, helpers = [], [], []
    if view.function:
        copied = features_source(view.function, observations)
        opening.append(f"{_INDENT}values = features(observation)")
        if copied:
            imports += ["", "from __future__ import annotations"]
            helpers += ["", "", *copied]
        else:
            parameters += ", features"
            heading += " The features could not be copied into this file, so pass their function."
    elif view.picture:
        key = view.picture.key
        picture = "observation" if key is None else f"observation[{key!r}]"
        opening.append(f"{_INDENT}shares = colour_shares({picture})")
        helpers += ["", "", *colour_shares_source(view.picture)]
    if view.picture or not actions.single:
        imports += ["", "import numpy as np"]
    if not actions.sizes:
        helpers += ["", "", *_within_bounds(actions)]

    lines = ['"""Rules that stand in for a trained agent, from xaibook explain."""', ""]
    lines += map(_comment, textwrap.wrap(heading, _COMMENT_WIDTH))
    lines += [*imports, "", "", f"def act({parameters}):"]
    if assignments := list(_assignments(tree, view, variables)):
        lines += [*opening, *assignments, ""]
    lines += _branches(tree, Wording(view.columns, actions), variables, _INDENT)
    return "\n".join([*lines, *helpers]) + "\n"


def _assignments(tree: Tree, view: View, variables: Sequence[str]) -> Iterator[str]:
    """A variable for each feature that the tree uses."""
    for feature in features_of(tree):
        column = view.columns[feature]
        line = f"{_INDENT}{variables[feature]} = float({column.source})"
        if column.name.replace(" ", "_").lower() != variables[feature]:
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
