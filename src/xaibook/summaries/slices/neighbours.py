"""The slices round the findings, for the statement graph."""

from dataclasses import dataclass

import numpy as np

from xaibook.summaries.fuzzy.graph import Cell, with_ancestors
from xaibook.summaries.fuzzy.lattice import parents
from xaibook.summaries.slices.analysis import Analysis
from xaibook.summaries.slices.conditions import Condition, Region, narrowed

_NODES, _NODES_TIMES_ROWS, _COLUMNS = 1000, 2 * 10**7, 8


@dataclass(frozen=True)
class Neighbours:
    """A cell holds places in ``conditions``. The other lists have an item for each cell."""

    conditions: list[Condition]
    cells: list[Cell]
    support: list[float]
    rates: list[float]
    ranks: list[int]
    """As a finding, or 0."""
    reasons: list[str]
    """Why it is no finding."""


def _conditions(analysis: Analysis) -> list[Condition]:
    """Those of the findings and the suspects, and others that part the same columns."""
    search, slices = analysis.search, [found.conditions for found in analysis.found]
    slices += [conditions for conditions, _ in analysis.suspects[:3]]
    chosen = [condition for conditions in slices for condition in conditions]
    worst = [
        chosen_part[0]
        for _, chosen_part in search.extensions(Region(search.whole), (), search.features)
    ]
    first = {chosen_part.feature.column: chosen_part for chosen_part in reversed([*chosen, *worst])}
    for column in list(
        dict.fromkeys(chosen_part.feature.column for chosen_part in [*chosen, *worst])
    )[:_COLUMNS]:
        feature, bins = first[column]
        chosen_part = bins if first[column] in chosen else ()
        count = 4 if feature.size > 8 else feature.size
        chosen += [
            Condition(feature, b)
            for b in feature.pieces(feature.sums(analysis.whole), chosen_part, count)
        ]
    return list(analysis.ordered(tuple(dict.fromkeys(chosen))))


def neighbours(analysis: Analysis) -> Neighbours:
    """The findings, all above them, and as many others as time allows: short and bad ones first."""
    conditions, whole = _conditions(analysis), analysis.whole
    limit = int(np.clip(_NODES_TIMES_ROWS // len(whole.rows), 60, _NODES))
    ranks = {
        tuple(sorted(map(conditions.index, found.conditions))): rank
        for rank, found in enumerate(analysis.found, start=1)
    }
    counts: dict[Cell, tuple[float, float]] = {}

    def add(cell: Cell) -> bool:
        if cell not in counts:
            part = narrowed(whole, tuple(conditions[place] for place in cell))
            if cell and part.counts[0] < 1:
                return False
            counts[cell] = part.counts[0], part.rate
            for parent in parents(cell):
                add(parent)
        return True

    waiting = [cell for cell in with_ancestors(ranks, 10**6) if add(cell)]
    seen = set(waiting)
    while waiting and len(counts) < limit:
        cell = waiting.pop(0)
        columns = {conditions[place].feature.column for place in cell}
        for place, condition in enumerate(conditions if len(cell) < analysis.search.depth else ()):
            if condition.feature.column not in columns and len(counts) < limit:
                add(tuple(sorted((*cell, place))))
        if not waiting:
            waiting = sorted(
                counts.keys() - seen, key=lambda entry: (len(entry), -counts[entry][1], entry)
            )
            seen.update(waiting)
    cells = sorted(counts, key=lambda cell: (len(cell), cell))
    reasons = [
        "" if cell in ranks or not cell else analysis.why_not(tuple(conditions[p] for p in cell))
        for cell in cells
    ]
    support, rates = (list(entry) for entry in zip(*(counts[cell] for cell in cells), strict=True))
    return Neighbours(conditions, cells, support, rates, [ranks.get(c, 0) for c in cells], reasons)
