"""The statement graph, in which an edge adds one condition, and its GEXF file for Gephi.

A node is a *cell*: the numbers of its conditions, in order.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from os import PathLike
from pathlib import Path

from xaibook.core.outputs import atomic

Cell = tuple[int, ...]
Labelled = tuple[Mapping[Cell, str], Mapping[str, Iterable[float]]]
"""Each cell's label, and measures that have a number for each of those cells, in order."""


def count_cells(sizes: Sequence[int], depth: int | None = None) -> int:
    """How many cells have at most ``depth`` conditions, given each column's number of them."""
    longest = len(sizes) if depth is None else min(depth, len(sizes))
    exactly = [1] + [0] * longest  # The cells with exactly 0, 1, 2… conditions, so far.
    for size in sizes:
        exactly[1:] = [count + size * shorter for shorter, count in pairwise(exactly)]
    return sum(exactly)


def parents(cell: Cell) -> list[Cell]:
    """The cells with one condition fewer."""
    return [cell[:place] + cell[place + 1 :] for place in range(len(cell))]


def with_ancestors(cells: Iterable[Cell]) -> list[Cell]:
    """These cells and all above them, shortest first."""
    kept: set[Cell] = {()}
    waiting = list(cells)
    while waiting:
        cell = waiting.pop()
        if cell not in kept:
            kept.add(cell)
            waiting += parents(cell)
    return sorted(kept, key=lambda cell: (len(cell), cell))


def save_gexf(path: str | PathLike[str], graphs: Iterable[Labelled]) -> None:
    """Write GEXF 1.2, in which these graphs stand side by side."""
    import networkx

    whole = networkx.DiGraph()
    for labels, measures in graphs:
        ids = {cell: number for number, cell in enumerate(labels, start=len(whole))}
        for cell, *numbers in zip(labels, *measures.values(), strict=True):
            values = dict(zip(measures, map(float, numbers), strict=True))
            whole.add_node(ids[cell], label=labels[cell], **values)
        for cell in labels:
            whole.add_edges_from((ids[parent], ids[cell]) for parent in parents(cell))
    with atomic(Path(path)) as draft:
        networkx.write_gexf(whole, draft, version="1.2draft")
