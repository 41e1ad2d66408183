"""Seeing that rows are alike by being neighbours, as a video's frames are: serial correlation.

Such rows are cut into runs, long enough to be nearly independent, and the runs count as groups.
A table that is merely sorted by a real cause also has neighbours that are alike. So the
correlation must remain once the findings, and whatever the table is sorted by, are allowed for.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from xaibook.summaries.slices.groups import Groups
from xaibook.summaries.table.variables import Categories, Numbers, Variable

_FEWEST_ROWS = 64
_FEWEST_RUNS = 12
_SURE = 1e-3
"""The level at which the outcomes must show the correlation."""
_REMAINS = 0.01
"""The level at which their residuals must still show it."""
_NOTABLE_EFFECT = 1.25
_PERSISTENT = 0.3
"""The correlation between a column's neighbouring values, from which it is said to drift."""
_FEW_VALUES = 20
_FEW_STEPS = 4
"""Outcomes that change no more often than this have been put in order."""
_KNOTS = 6
"""A trend that a line with so many knots can follow belongs to the column sorted by."""
_MOST_ORDERS = 3


def possible_orders(variables: Sequence[Variable], rows: int) -> list[np.ndarray]:
    """The table's own order, and that of any column that numbers the rows or dates them."""
    orders = [np.arange(rows)]
    for variable in variables:
        is_order = isinstance(variable, Numbers) and (
            variable.is_numbering or variable.kind == "date"
        )
        if is_order and len(orders) < _MOST_ORDERS:
            order = np.argsort(_values(variable), kind="stable")
            if not any(np.array_equal(order, known) for known in orders):
                orders.append(order)
    return orders


def find_neighbours(
    orders: Sequence[np.ndarray],
    variables: Sequence[Variable],
    outcomes: np.ndarray,
    findings: Sequence[np.ndarray],
    groupings: Sequence[Groups],
) -> list[Groups]:
    """The runs, if neighbours are alike.

    ``findings`` have the rows that each finding holds. The tests allow for ``groupings`` already.
    """
    days = {variable.column for variable in variables if variable.kind == "date"}
    units = [g for g in groupings if not g.may_be_categories and g.column not in days]
    for whole_order in orders:
        # Clips that each stand in one piece are such runs already. Days may be too short.
        if any(np.count_nonzero(np.diff(g.codes[whole_order])) < 2 * g.count for g in units):
            continue
        order = whole_order[~np.isnan(outcomes[whole_order])]
        if len(order) < _FEWEST_ROWS or not _run_length(outcomes[order], _SURE):
            continue
        residuals = _residuals(order, variables, outcomes, findings)
        length = 0 if residuals is None else _run_length(residuals, _REMAINS)
        if not length:
            continue
        # The findings have taken up some of the drift, so the runs are made longer than it seems.
        length = min(2 * length, len(order) // _FEWEST_RUNS)
        codes = np.zeros(len(outcomes), int)
        codes[whole_order] = np.arange(len(outcomes)) * (len(order) // length) // len(outcomes)
        return [Groups("", codes, "neighbours")]
    return []


def _run_length(values: np.ndarray, level: float) -> int:
    """How long runs must be to be nearly independent. 0 if single rows already are.

    A length's design effect is the variance of its runs' sums, over that for independent rows. It
    grows with the length until the runs outlast the correlation.
    """
    centred = values - values.mean()
    variance = centred.var()
    if variance < 1e-12:
        return 0
    longest = len(values) // _FEWEST_RUNS
    lengths = 2 ** np.arange(1, int(np.log2(longest)) + 1)
    running = np.r_[0, centred.cumsum()]
    effects = np.array([np.diff(running[::length]).var() / length / variance for length in lengths])
    freedom = len(values) // lengths - 1
    p_values = chdtrc(freedom, freedom * effects) * len(lengths)
    is_notable = (p_values < level) & (effects > _NOTABLE_EFFECT)
    if not is_notable.any():
        return 0
    halfway = lengths[np.argmax(effects - 1 >= (effects[is_notable].max() - 1) / 2)]
    return int(min(4 * halfway, longest))


def _values(variable: Variable) -> np.ndarray:
    return variable.codes if isinstance(variable, Categories) else variable.values


def _residuals(
    order: np.ndarray,
    variables: Sequence[Variable],
    outcomes: np.ndarray,
    findings: Sequence[np.ndarray],
) -> np.ndarray | None:
    """What the findings and the sorting leave of the outcomes. None if neighbours do not matter."""
    labels = []  # Of each column whose few values come in runs.
    has_trend = drifts = False
    for variable in variables:
        values = _values(variable)[order]
        if _persistence(values) < _PERSISTENT:
            continue
        if isinstance(variable, Numbers) and variable.is_numbering:
            continue
        drifts = True
        if isinstance(variable, Categories) or variable.distinct <= _FEW_VALUES:
            labels.append(np.unique(values, return_inverse=True)[1])
        else:
            has_trend |= _is_monotonic(np.diff(values[~np.isnan(values)]))
    within_runs = np.ones(len(order) - 1, bool)
    for codes in labels:
        within_runs &= np.diff(codes) == 0
    steps = np.diff(outcomes[order])[within_runs]
    is_sorted_by_outcome = _is_monotonic(steps) or np.count_nonzero(steps) <= _FEW_STEPS
    if not drifts or is_sorted_by_outcome:
        return None

    inside = [np.isin(order, rows) for rows in findings]
    columns = [outcomes[order], np.ones(len(order)), *inside]
    if has_trend:
        places = np.linspace(0, _KNOTS - 1, len(order))
        columns += [np.maximum(1 - np.abs(places - knot), 0) for knot in range(_KNOTS)]
    matrix = np.array(columns, float)
    for codes in labels:
        sizes = np.bincount(codes)
        for column in matrix:
            column -= (np.bincount(codes, column) / sizes)[codes]
    target, causes = matrix[0], matrix[1:].T
    residuals = target - causes @ np.linalg.lstsq(causes, target, rcond=1e-9)[0]
    # Outcomes vary more where they often fail, so each side of the findings gets one variance.
    sides = np.sum([np.zeros(len(order), int), *inside], axis=0).clip(max=1)
    variances = np.bincount(sides, residuals**2) / np.bincount(sides).clip(1)
    return np.asarray(residuals / np.sqrt(variances.clip(residuals.var() / 10 + 1e-9))[sides])


def _is_monotonic(steps: np.ndarray) -> bool:
    return bool((steps >= 0).all() or (steps <= 0).all())


def _persistence(values: np.ndarray) -> float:
    """The correlation between each known value's rank and the next one's."""
    _, ranks = np.unique(values[~np.isnan(values)], return_inverse=True)
    if len(ranks) < 3 or not ranks.any():
        return 0.0
    centred = ranks - ranks.mean()
    return float(centred[1:] @ centred[:-1] / (centred @ centred))
