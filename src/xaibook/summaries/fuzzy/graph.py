"""The statement graph, in which an edge adds one condition, and its GEXF file for Gephi."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from xaibook.core.outputs import atomic
from xaibook.summaries.fuzzy.lattice import parents

Cell = tuple[int, ...]


def with_ancestors(cells: Iterable[Cell], limit: int) -> list[Cell]:
    """The first of these cells, with all above them, until there are about ``limit``."""
    kept: set[Cell] = {()}
    for cell in cells:
        if len(kept) >= limit:
            break
        waiting = [cell]
        while waiting:
            ancestor = waiting.pop()
            if ancestor not in kept:
                kept.add(ancestor)
                waiting += parents(ancestor)
    return sorted(kept, key=lambda cell: (len(cell), cell))


def save_gexf(
    path: str | PathLike[str], labels: Mapping[Cell, str], measures: Mapping[str, Iterable[float]]
) -> None:
    """Write GEXF 1.2. Each of ``measures`` has a number for each cell of ``labels``, in order."""
    import networkx

    graph = networkx.DiGraph()
    ids = {cell: number for number, cell in enumerate(labels)}
    for cell, *numbers in zip(labels, *measures.values(), strict=True):
        values = dict(zip(measures, map(float, numbers), strict=True))
        graph.add_node(ids[cell], label=labels[cell], **values)
    graph.add_edges_from((ids[parent], ids[cell]) for cell in labels for parent in parents(cell))
    with atomic(Path(path)) as draft:
        networkx.write_gexf(graph, draft, version="1.2draft")
