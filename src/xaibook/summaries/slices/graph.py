"""The slices round one question's findings, for the statement graph."""

from collections.abc import Iterable, Mapping, Sequence

from xaibook.core.text import printable
from xaibook.summaries.graph import Cell, parents, with_ancestors
from xaibook.summaries.slices.conditions import Condition, Slice
from xaibook.summaries.slices.findings import Graph
from xaibook.summaries.slices.reasons import Reasons

_MOST_COLUMNS = 8
_FEW_BINS = 8
_PIECES = 4


def slice_graph(
    reasons: Reasons,
    numbers: Mapping[Slice, int],
    statuses: Mapping[frozenset[Condition], str],
    shown: Sequence[Slice],
    size: int,
) -> Graph:
    """The findings, all above them, and others up to about ``size``: short and bad ones first.

    ``numbers`` has this question's findings, and ``statuses`` those of every question. ``shown``
    are other slices that the page names.
    """
    search, wording = reasons.search, reasons.wording
    conditions = _conditions(reasons, [*numbers, *shown]) if size else _of(numbers)
    conditions = list(wording.ordered(tuple(conditions)))
    found = {
        tuple(sorted(map(conditions.index, slice_))): number for slice_, number in numbers.items()
    }
    nodes: dict[Cell, tuple[float, float, str]] = {}
    badness: dict[Cell, float] = {}

    def add(cell: Cell) -> None:
        slice_ = tuple(conditions[place] for place in cell)
        part = reasons.region.part(slice_)
        if cell in nodes or (cell and part.counts[0] < 1):
            return
        status = statuses.get(frozenset(slice_), "")
        if cell and not status:
            status = f"Not a finding: {reasons.why_not(slice_)}."
        events = part.with_outcomes(search.question.events) if search.paired else part
        nodes[cell] = events.counts[0], events.rate, status
        badness[cell] = part.rate
        for parent in parents(cell):
            if parent not in nodes:
                add(parent)

    waiting = with_ancestors(found)
    for cell in waiting:
        add(cell)
    seen = set(waiting)
    while waiting and len(nodes) < size:
        cell = waiting.pop(0)
        columns = {conditions[place].feature.column for place in cell}
        for place, condition in enumerate(conditions):
            has_room = len(cell) < search.depth and len(nodes) < size
            if has_room and condition.feature.column not in columns:
                add(tuple(sorted((*cell, place))))
        if not waiting:
            waiting = sorted(nodes.keys() - seen, key=lambda new: (len(new), -badness[new], new))
            seen.update(waiting)

    cells = sorted(nodes, key=lambda cell: (len(cell), cell))
    return Graph(
        question=search.question.name,
        is_of_improvements=search.question.is_improvement,
        noun=wording.noun(search.question),
        verb=printable(search.question.verb),
        conditions=[wording.where((condition,), meanings=False) for condition in conditions],
        spelt_out=[wording.where((condition,)) for condition in conditions],
        cells=cells,
        support=[nodes[cell][0] for cell in cells],
        rates=[nodes[cell][1] for cell in cells],
        numbers=[found.get(cell, 0) for cell in cells],
        statuses=[nodes[cell][2] for cell in cells],
    )


def _of(slices: Iterable[Slice]) -> list[Condition]:
    return list(dict.fromkeys(condition for slice_ in slices for condition in slice_))


def _conditions(reasons: Reasons, slices: Sequence[Slice]) -> list[Condition]:
    """Those of these slices, and others that part the same columns or the next worst ones."""
    chosen = _of(slices)
    firsts: dict[str, Condition] = {}
    for condition in [*chosen, *_of(reasons.search.worst_conditions)]:
        firsts.setdefault(condition.feature.column, condition)
    others = []
    for condition in list(firsts.values())[:_MOST_COLUMNS]:
        feature = condition.feature
        bins = condition.bins if condition in chosen else ()
        count = _PIECES if feature.size > _FEW_BINS else feature.size
        pieces = feature.pieces(feature.sums(reasons.search.whole), bins, count)
        others += [Condition(feature, piece) for piece in pieces]
    return list(dict.fromkeys([*chosen, *others]))
