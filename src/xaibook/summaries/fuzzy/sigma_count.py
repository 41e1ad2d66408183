"""The sums behind every statement, for all cells in one pass over the rows.

A row fits only a word or two of each column, so most cells get nothing from it. The kernel visits
only those that do: it grows them from the empty cell, a column at a time.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from xaibook.summaries.fuzzy.lattice import all_cells, child_offsets
from xaibook.summaries.graph import count_cells

_OUTCOMES_AT_ONCE = 3
"""With the support, they fill one of the processor's vectors of four numbers."""


def sigma_counts(
    memberships: np.ndarray,
    outcomes: np.ndarray,
    sizes: Sequence[int],
    depth: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Eq. 2's two sums: Σ μP for each cell, and Σ min(μP, μR) for each outcome and cell.

    ``memberships`` has a row for each word, and ``outcomes`` one for each word of the score.
    The cells are ``all_cells(sizes, depth)``.
    """
    cells = all_cells(sizes, depth)
    offsets = child_offsets(cells, sizes)
    columns = np.repeat(np.arange(len(sizes)), sizes)
    longest = cells.shape[1]
    stems = count_cells(sizes, longest - 2) if longest > 1 else 0
    memberships = np.ascontiguousarray(memberships, np.float32)
    overlaps = []
    for first in range(0, len(outcomes), _OUTCOMES_AT_ONCE):
        batch = outcomes[first : first + _OUTCOMES_AT_ONCE]
        padded = np.zeros((_OUTCOMES_AT_ONCE, outcomes.shape[1]), np.float32)
        padded[: len(batch)] = batch
        support, *overlap = _sums(memberships, padded, columns, offsets, stems).T
        overlaps += overlap[: len(batch)]
    return support, np.array(overlaps)


def plain_sigma_counts(
    memberships: np.ndarray,
    outcomes: np.ndarray,
    sizes: Sequence[int],
    depth: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """The same as :func:`sigma_counts`, a cell at a time."""
    support, both = [], []
    for cell in all_cells(sizes, depth):
        degrees = memberships[cell[cell >= 0]].min(axis=0, initial=1).astype(float)
        support.append(degrees.sum())
        both.append([np.minimum(degrees, outcome).sum() for outcome in outcomes])
    return np.array(support), np.array(both).T


@intrinsic
def _add(typing: Any, sums: Any, cell: Any, degree: Any, four: Any) -> Any:
    """``sums[cell] += minimum(degree, four)``, as one vector.

    Left to itself, numba adds the four one by one, which takes twice as long.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), 4)
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        address = builder.gep(builder.bitcast(data, vector.as_pointer()), [values[1]])
        left = right = vector(None)
        for lane, number in enumerate(cgutils.unpack_tuple(builder, values[3])):
            left = builder.insert_element(left, values[2], cgutils.int32_t(lane))
            right = builder.insert_element(right, number, cgutils.int32_t(lane))
        least = builder.select(builder.fcmp_ordered("<", left, right), left, right)
        builder.store(builder.fadd(builder.load(address, align=8), least), address, align=8)

    return numba.void(sums, cell, degree, four), generate


@numba.njit(cache=True, fastmath=True)
def _sums(
    memberships: np.ndarray,
    outcomes: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    stems: int,
) -> np.ndarray:
    """Each cell's support, and its overlap with three outcomes.

    The first so many cells are *stems*, with room for two more conditions. Next come the *twigs*,
    with room for one. For each kind, a list holds the offsets and degrees of those that a row fits.
    """
    sums = np.zeros((len(offsets), 4))
    stem_offsets, twig_offsets = np.full((2, len(offsets)), offsets[0])
    stem_degrees, twig_degrees = np.ones((2, len(offsets)))
    fitting = np.empty(len(memberships), np.uintp)
    for row in range(memberships.shape[1]):
        a, b, c = outcomes[0, row], outcomes[1, row], outcomes[2, row]
        four = 1.0, np.float64(a), np.float64(b), np.float64(c)
        _add(sums, 0, 1.0, four)  # type: ignore[call-arg]
        words = 0
        for place in range(len(memberships)):
            fitting[words] = place
            words += memberships[place, row] > 0
        stem_count, twig_count = (1, 0) if stems else (0, 1)  # The empty cell.
        column = -1
        earlier_stems = earlier_twigs = 0  # Those that lack this word's column.
        for word in fitting[:words]:
            fit = np.float64(memberships[word, row])
            if columns[word] != column:
                column = columns[word]
                earlier_stems, earlier_twigs = stem_count, twig_count
            for twig in range(earlier_twigs):
                cell = twig_offsets[twig] + word
                degree = min(twig_degrees[twig], fit)
                _add(sums, cell, degree, four)
            for stem in range(earlier_stems):
                cell = stem_offsets[stem] + word
                degree = min(stem_degrees[stem], fit)
                _add(sums, cell, degree, four)
                if cell < stems:
                    stem_offsets[stem_count], stem_degrees[stem_count] = offsets[cell], degree
                    stem_count += 1
                else:
                    twig_offsets[twig_count], twig_degrees[twig_count] = offsets[cell], degree
                    twig_count += 1
    return sums
