"""The rows that spreadsheets add to a table: units, totals, averages and footnotes.

A label alone proves nothing, since "subtotal" may be a class and "Max" a person. The rest of the
row must agree: by a gap that no row of data has, or by a number that sums up its column.
"""

from collections.abc import Sequence

import numpy as np

from xaibook.core.table.cells import Cells, fullmatch
from xaibook.core.table.numbers import are_numbers, to_numbers

_TOTAL = r"(?i:(?:.* )?(?:sub-?)?totals?\b.*|(?:sum|summe|gesamt)(?: of .*| \(.*)?[:.]?)"
_STATISTIC = (
    r"(?i:(?:average|avg|mean|median|overall|all|count|min|max|std|minimum|maximum)"
    r"(?: of .*| \(.*)?[:.]?)"
)
_UNIT = r"[\[(].*[\])]|[^0-9 ]{1,8}[23]?"


def added_rows(columns: Sequence[Cells]) -> np.ndarray:
    """Which rows are not data."""
    total, statistic, once, misplaced, begun = np.zeros((5, len(columns[0])), bool)
    for own in columns:  # Only a row's first cell that is not empty can name it.
        first = (own.codes >= 0) & ~begun
        totals, statistics = fullmatch(own.texts, _TOTAL), fullmatch(own.texts, _STATISTIC)
        if (labels := totals | statistics).any():
            total |= first & own.spread(totals, False)
            statistic |= first & own.spread(statistics, False)
            once |= first & own.spread(own.counts == 1, False)
            others = own.texts.filter(~labels)
            if len(others) and are_numbers(others, ".").all():
                misplaced |= first & own.spread(labels & (own.counts < len(own) / 10 + 1), False)
        if (begun := begun | first).all():
            break

    footnote = _footnotes(columns)
    misplaced[0] |= _starts_with_units(columns)
    named, added = total | statistic, misplaced.copy()
    if named.any() and not (named | footnote).all():
        data = ~(named | footnote)
        gap = np.any([(own.codes < 0) & (own.codes[data].min() >= 0) for own in columns], axis=0)
        sums, summaries = _arithmetic(columns, data, named)
        added |= total & (sums | (gap & (total.sum() < len(total) / 10 + 1)))
        for run in (np.logical_and.accumulate(named & once), _last((named & once) | ~data)):
            if (run & named & once & (gap | summaries)).any():
                added |= run & named & once
    rows: np.ndarray = added | (footnote & _last(added | footnote))
    return rows


def _starts_with_units(columns: Sequence[Cells]) -> bool:
    """Whether the first row has only such as "kg" and "-", over columns of numbers."""
    filled = [own for own in columns if own.codes[0] >= 0]
    for own in filled:
        first = np.arange(len(own.texts)) == own.codes[0]
        if own.counts[first] > 1 or not fullmatch(own.texts.filter(first), _UNIT)[0]:
            return False
        rest = own.texts.filter(~first)
        if not len(rest) or np.mean(are_numbers(rest, ".") | are_numbers(rest, ",")) < 0.9:
            return False
    return len(filled) > 1 or len(filled) < len(columns)


def _last(marked: np.ndarray) -> np.ndarray:
    """The run of marked rows that ends the table."""
    run: np.ndarray = np.logical_and.accumulate(marked[::-1])[::-1]
    return run


def _footnotes(columns: Sequence[Cells]) -> np.ndarray:
    """A lone text in the first cell, which is seen nowhere else."""
    first, *others = columns
    lone: np.ndarray = np.full(len(first), bool(others))
    for own in others:
        lone &= own.codes < 0
        if not lone.any():
            return lone
    lone &= first.spread((first.counts == 1) & ~are_numbers(first.texts, "."), False)
    return lone


def _arithmetic(
    columns: Sequence[Cells], data: np.ndarray, named: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The named rows with a number that is a sum, and those with a sum, mean or count.

    The number must be one that no row of data has. A sum is of the rows since the last named
    row, or of them all.
    """
    sums, summaries = np.zeros((2, len(data)), bool)
    rows = np.flatnonzero(named)
    for own in columns:
        fits, mark = max(((are_numbers(own.texts, m), m) for m in ".,"), key=lambda f: f[0].sum())
        distinct = np.full(len(fits), np.nan)
        distinct[fits] = to_numbers(own.texts.filter(fits), mark)
        values = own.spread(distinct, np.nan)
        if not (known := data & np.isfinite(values)).any():
            continue
        running, given = np.where(known, values, 0).cumsum(), values[rows]
        totals = [np.diff(running[rows], prepend=0), running[-1]]
        is_sum = np.any([np.isclose(given, t, 1e-4) for t in totals], axis=0)
        is_mean = np.isclose(given, values[known].mean(), 1e-3, 0.005) | (given == known.sum())
        new = ~np.isin(given, values[known])
        sums[rows] |= new & is_sum
        summaries[rows] |= new & (is_sum | is_mean)
    return sums, summaries
