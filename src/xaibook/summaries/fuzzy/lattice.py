"""Every way to choose at most one word from each column.

Such a choice is a *cell*: the summarizer of a statement. It is held as the numbers of its words,
counted through all the columns, and padded with −1.
"""

from collections.abc import Sequence

import numpy as np

from xaibook.core.errors import InputError
from xaibook.summaries.graph import count_cells

MAX_CELLS = 1_000_000
_MAX_CELLS_TIMES_ROWS = 10**11
_MAX_WORDS_TIMES_ROWS = 25 * 10**7


def _limit(rows: int) -> int:
    return min(MAX_CELLS, _MAX_CELLS_TIMES_ROWS // rows)


def require_feasible(sizes: Sequence[int], depth: int | None, rows: int) -> None:
    """Refuse, before any of the work, a search that would take too long."""
    if depth is not None and depth < 1:
        raise InputError(f"The depth is {depth}. A statement needs at least 1 condition.")
    if sum(sizes) * rows > _MAX_WORDS_TIMES_ROWS:
        raise InputError(
            f"{sum(sizes):,} words for {rows:,} rows are too many: their product may be "
            f"{_MAX_WORDS_TIMES_ROWS:,}. Ignore some columns, or use a sample of the rows."
        )
    limit = _limit(rows)
    for tried in range(1, min(depth or len(sizes), len(sizes)) + 1):
        count = count_cells(sizes, tried)
        if count > limit:
            raise InputError(
                f"Too many statements: {len(sizes)} columns alone make {count:,} with up to "
                f"{tried} conditions, and the limit for {rows:,} rows is {limit:,}. "
                f"Use --depth {tried - 1}, or --ignore some columns."
            )


def all_cells(sizes: Sequence[int], depth: int | None = None) -> np.ndarray:
    """The cells, from the one with no condition to those with ``depth``."""
    depth = min(depth or len(sizes), len(sizes))
    next_column = np.repeat(np.cumsum(sizes), sizes)  # For each word, that column's first word.
    levels = [np.full((1, depth), -1, np.int32)]
    for place in range(depth):
        starts = next_column[levels[-1][:, place - 1]] if place else np.zeros(1, int)
        counts = sum(sizes) - starts
        longer = levels[-1].repeat(counts, axis=0)
        offsets = counts.cumsum() - sum(sizes)  # A child's place, less its new word.
        longer[:, place] = np.arange(len(longer)) - offsets.repeat(counts)
        levels.append(longer)
    return np.concatenate(levels)


def child_offsets(cells: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
    """In :func:`all_cells`, cell ``i`` with a later column's ``word`` is ``offsets[i] + word``."""
    next_column = np.append(np.repeat(np.cumsum(sizes), sizes), 0)
    children = sum(sizes) - next_column[cells.max(axis=1)]
    offsets: np.ndarray = (1 + children.cumsum() - sum(sizes)).astype(np.uintp)
    return offsets


def encode(cells: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
    """The paper's I(S): for each column, 0 if it is left out, or else its word's place from 1."""
    column = np.repeat(np.arange(len(sizes)), sizes)
    place = np.concatenate([np.arange(1, size + 1) for size in sizes])
    codes = np.zeros((len(cells), len(sizes)), int)
    rows, slots = np.nonzero(cells >= 0)
    codes[rows, column[cells[rows, slots]]] = place[cells[rows, slots]]
    return codes


def key(cell: Sequence[int] | np.ndarray) -> tuple[int, ...]:
    """A cell without its padding."""
    return tuple(int(word) for word in cell if word >= 0)
