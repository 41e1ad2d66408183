"""An audit: each group's error rates, with intervals and ratios, and with no search."""

from collections.abc import Sequence

import numpy as np

from xaibook.core.statistics import mean_interval
from xaibook.core.table import Column
from xaibook.summaries.slices.features import Part
from xaibook.summaries.slices.findings import Audit, Estimate
from xaibook.summaries.slices.groups import Groups
from xaibook.summaries.slices.ranges import Ranges
from xaibook.summaries.slices.significance import rate_interval
from xaibook.summaries.table.task import Measure
from xaibook.summaries.table.variables import Categories, Unusable, read_variable

_MOST_WHOLE_NUMBERS = 30
"""More different numbers than these are amounts, and are audited in quarters."""


def audit(column: Column, measures: Sequence[Measure], groupings: Sequence[Groups]) -> Audit:
    """A rate's interval allows for ``groupings``, other than the audited column's own."""
    members = _members(column)
    reference = max(members, key=lambda label: len(members[label]))
    clusters = [groups.codes for groups in groupings if groups.column != column.name]
    estimates = {}
    for measure in measures:
        found = {label: _estimate(measure, rows, clusters) for label, rows in members.items()}
        base = found[reference].value
        if base and np.nanmin(measure.values) >= 0:
            for label, estimate in found.items():
                if estimate.value is not None:
                    found[label] = estimate._replace(ratio=estimate.value / base)
        estimates[measure.name] = list(found.values())
    sizes = {label: len(rows) for label, rows in members.items()}
    rates = [measure.name for measure in measures if measure.is_rate]
    return Audit(column.name, sizes, reference, estimates, rates)


def _members(column: Column) -> dict[str, np.ndarray]:
    """Each group's rows. Those without a value are a group too."""
    try:
        variable = read_variable(column, lenient=True)
    except Unusable:
        return {column.cells.text(0) or "missing": np.arange(len(column.cells))}
    is_few_numbers = (
        variable.kind in ("whole", "number") and variable.distinct <= _MOST_WHOLE_NUMBERS
    )
    if isinstance(variable, Categories):
        codes, labels = variable.codes, list(variable.labels)
    elif is_few_numbers:
        categories = variable.as_categories()
        codes, labels = categories.codes, list(categories.labels)
    else:
        ranges = Ranges.of(variable)
        pieces = ranges.pieces(ranges.sums(Part.of(np.zeros(len(ranges.codes)))), (), 4)
        labels = [ranges.words(piece) for piece in pieces]
        of_bins = np.zeros(ranges.size, int)
        for code, piece in enumerate(pieces):
            of_bins[list(piece)] = code
        codes = of_bins[ranges.codes]
    gap = "(missing)" if "missing" in labels and (codes < 0).any() else "missing"
    codes = np.where(codes < 0, len(labels), codes)
    ends = np.bincount(codes, minlength=len(labels) + 1).cumsum()
    split = np.split(np.argsort(codes, kind="stable"), ends[:-1])
    return {label: rows for label, rows in zip([*labels, gap], split, strict=True) if len(rows)}


def _estimate(measure: Measure, rows: np.ndarray, clusters: Sequence[np.ndarray]) -> Estimate:
    rows = rows[np.isfinite(measure.values[rows])]
    if not len(rows):
        return Estimate(0, None, None, None)
    values = measure.values[rows]
    if measure.is_rate:
        part = Part(rows, np.ones(len(rows)), values)
        return Estimate(len(rows), part.rate, rate_interval(part, clusters), None)
    interval = mean_interval(values)[1:] if len(rows) > 1 else None
    return Estimate(len(rows), float(values.mean()), interval, None)
