"""The part of the saved rules that turns an observation into a picture's shares or named values."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Sequence
from types import FunctionType, ModuleType
from typing import Any

from xaibook.agents.loading.pictures import ABSENT, ColourShares
from xaibook.core.colours import BIN_WIDTH

_COLOUR_SHARES = '''
def colour_shares(picture):
    """As (frame, measure, colour): its share of each of nine regions, and then its x and y."""
    colours = np.array({centres})
    frames = np.asarray(picture, float).transpose({axes}).reshape({planes})
    levels = np.clip(np.rint((frames - {low!r}) * 255 / {span!r}), 0, 255).transpose(0, 2, 3, 1)
    binned = levels // {width} * {width} + {half}
    nearest = ((binned[..., None, :] - colours) ** 2).sum(-1).argmin(-1)
    is_colour = nearest[..., None] == np.arange(len(colours))
    bands = np.split(is_colour, {rows}, axis=1)
    regions = [region for band in bands for region in np.split(band, {columns}, axis=2)]
    measures = [region.mean(axis=(1, 2)) for region in regions]
    pixels = is_colour.sum(axis=(1, 2))
    for places, length in zip(np.indices({size})[::-1] + 0.5, {size}[::-1]):
        totals = (is_colour * places[..., None]).sum(axis=(1, 2))
        measures.append(np.where(pixels, totals / np.maximum(pixels, 1) / length, {absent}))
    return np.stack(measures, axis=1)
'''
_PORTABLE_MODULES = ("numpy", "math")


def colour_shares_source(shares: ColourShares) -> list[str]:
    """The lines of ``colour_shares(picture)``."""
    layout = shares.layout
    rows, columns = shares.regions.borders
    source = _COLOUR_SHARES.format(
        centres=shares.palette.centres.tolist(),
        axes=layout.axes,
        planes=layout.planes,
        low=layout.low,
        span=layout.high - layout.low,
        width=BIN_WIDTH,
        half=BIN_WIDTH // 2,
        size=layout.size,
        absent=ABSENT,
        rows=rows,
        columns=columns,
    )
    return source.strip().splitlines()


def features_source(function: Callable[[Any], Any], observations: Sequence[Any]) -> list[str]:
    """Lines that define ``features`` as a copy of the user's function, if it can be copied.

    It may use numpy, math, plain constants, and other such functions. The copy is tried on
    ``observations``.
    """
    try:
        definitions = _definitions(function, set())
        body = textwrap.indent("\n\n".join(definitions), "    ")
        source = f"def _yours():\n{body}\n\n    return {function.__name__}\n\n\nfeatures = _yours()"
        module: dict[str, Any] = {}
        exec(f"from __future__ import annotations\n{source}", module)
        same = all(module["features"](seen) == function(seen) for seen in observations)
    except (OSError, ValueError, SyntaxError, NameError):
        return []
    return source.splitlines() if same else []


def _definitions(function: Any, defined: set[str]) -> list[str]:
    """Statements for all that it refers to, and last its own source."""
    if not isinstance(function, FunctionType) or function.__name__ == "<lambda>":
        raise ValueError("it has no source of its own")
    source = textwrap.dedent(inspect.getsource(function)).rstrip()
    nodes = list(ast.walk(ast.parse(source)))
    if any(isinstance(node, ast.Import | ast.ImportFrom) for node in nodes):
        raise ValueError("it imports something")
    defined.add(function.__name__)
    outer = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
    local = function.__code__.co_varnames + function.__code__.co_cellvars
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    statements = []
    for name in sorted(names & outer.keys() - set(local)):
        value = outer[name]
        if name in defined:
            continue
        defined.add(name)
        if isinstance(value, ModuleType) and value.__name__ in _PORTABLE_MODULES:
            statements.append(f"import {value.__name__} as {name}")
        elif isinstance(value, FunctionType):
            statements += _definitions(value, defined)
        else:
            statements.append(f"{name} = {ast.literal_eval(repr(value))!r}")
    return [*statements, source]
