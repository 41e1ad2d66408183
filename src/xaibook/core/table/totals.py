"""The rows that spreadsheets add to a table: units, totals, averages and footnotes.

A label alone proves nothing, since "subtotal" may be a class and "Max" a person. The rest of the
row must agree: by a gap that no row of data has, or by a number that sums up its column.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from xaibook.core.table.cells import Cells, fullmatch
from xaibook.core.table.numbers import are_numbers, to_numbers

_TOTAL = r"(?i:(?:.* )?(?:sub-?)?totals?\b.*|(?:sum|summe|gesamt)(?: of .*| \(.*)?[:.]?)"
_STATISTIC = (
    r"(?i:(?:average|avg|mean|median|overall|all|count|min|max|std|minimum|maximum)"
    r"(?: of .*| \(.*)?[:.]?)"
)
_UNIT = r"[\[(].*[\])]|[^0-9 ]{1,8}[23]?"
_MOSTLY = 0.9
"""The share of a column's texts that must be numbers, for a first cell to be their unit."""


class _Labels(NamedTuple):
    """For each row, what its first cell that is not empty says."""

    total: np.ndarray
    statistic: np.ndarray
    once: np.ndarray
    """No other cell of that column has the same text."""
    among_numbers: np.ndarray
    """It is a rare label of either kind, in a column that otherwise holds numbers."""


def added_rows(columns: Sequence[Cells]) -> np.ndarray:
    """Which rows are not data."""
    labels = _labels(columns)
    footnote = _footnotes(columns)
    added = labels.among_numbers.copy()
    added[0] |= _starts_with_units(columns)

    named = labels.total | labels.statistic
    data = ~(named | footnote)
    if named.any() and data.any():
        gap = _gaps(columns, data)
        sums, summaries = _arithmetic(columns, data, named)
        added |= labels.total & sums
        if _is_rare(labels.total.sum(), len(data)):
            added |= labels.total & gap
        # A block of statistics at the top or the foot goes whole, if any of its rows gives it away.
        unique = named & labels.once
        for block in (np.logical_and.accumulate(unique), _last(~data) & unique):
            if (block & (gap | summaries)).any():
                added |= block
    rows: np.ndarray = added | (footnote & _last(added | footnote))
    return rows


def _is_rare(count: Any, rows: int) -> Any:
    """Whether so many are at most about a tenth of the rows. A class of data would be commoner."""
    return count < rows / 10 + 1


def _labels(columns: Sequence[Cells]) -> _Labels:
    total, statistic, once, among_numbers, begun = np.zeros((5, len(columns[0])), bool)
    for column in columns:
        first = (column.codes >= 0) & ~begun
        totals = fullmatch(column.texts, _TOTAL)
        statistics = fullmatch(column.texts, _STATISTIC)
        labels = totals | statistics
        if labels.any():
            total |= first & column.spread(totals, False)
            statistic |= first & column.spread(statistics, False)
            once |= first & column.spread(column.counts == 1, False)
            others = column.texts.filter(~labels)
            if len(others) and are_numbers(others, ".").all():
                rare_labels = labels & _is_rare(column.counts, len(column))
                among_numbers |= first & column.spread(rare_labels, False)
        begun |= first
        if begun.all():
            break
    return _Labels(total, statistic, once, among_numbers)


def _gaps(columns: Sequence[Cells], data: np.ndarray) -> np.ndarray:
    """The rows with an empty cell in a column that every row of data fills."""
    gap = np.zeros(len(data), bool)
    for column in columns:
        empty = column.codes < 0
        if not empty[data].any():
            gap |= empty
    return gap


def _starts_with_units(columns: Sequence[Cells]) -> bool:
    """Whether the first row has only such as "kg" and "-", over columns of numbers."""
    filled = [column for column in columns if column.codes[0] >= 0]
    for column in filled:
        first = np.arange(len(column.texts)) == column.codes[0]
        if column.counts[first] > 1 or not fullmatch(column.texts.filter(first), _UNIT)[0]:
            return False
        rest = column.texts.filter(~first)
        if not len(rest) or np.mean(are_numbers(rest, ".") | are_numbers(rest, ",")) < _MOSTLY:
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
    for column in others:
        lone &= column.codes < 0
        if not lone.any():
            return lone
    lone &= first.spread((first.counts == 1) & ~are_numbers(first.texts, "."), False)
    return lone


def _numbers(column: Cells) -> np.ndarray:
    """Each row's number or NaN, by the decimal mark with which more of the texts are numbers."""
    fits = {mark: are_numbers(column.texts, mark) for mark in ".,"}
    mark = max(fits, key=lambda mark: fits[mark].sum())
    distinct = np.full(len(column.texts), np.nan)
    distinct[fits[mark]] = to_numbers(column.texts.filter(fits[mark]), mark)
    return column.spread(distinct, np.nan)


def _arithmetic(
    columns: Sequence[Cells], data: np.ndarray, named: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The named rows with a number that is a sum, and those with a sum, mean or count.

    The number must be one that no row of data has. A sum is of the rows since the last named
    row, or of them all.
    """
    sums, summaries = np.zeros((2, len(data)), bool)
    rows = np.flatnonzero(named)
    for column in columns:
        values = _numbers(column)
        known = data & np.isfinite(values)
        if not known.any():
            continue
        given = values[rows]
        running = np.where(known, values, 0).cumsum()
        subtotals = np.diff(running[rows], prepend=0)
        # A spreadsheet saves a figure as it shows it: rounded, often to two decimals.
        is_sum = np.isclose(given, subtotals, rtol=1e-4) | np.isclose(given, running[-1], rtol=1e-4)
        is_mean = np.isclose(given, values[known].mean(), rtol=1e-3, atol=0.005)
        is_count = given == known.sum()
        new = ~np.isin(given, values[known])
        sums[rows] |= new & is_sum
        summaries[rows] |= new & (is_sum | is_mean | is_count)
    return sums, summaries
