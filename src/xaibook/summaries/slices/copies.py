"""Seeing that rows are copies of each other, which are one piece of evidence and not several.

Rows may also agree in every column by coincidence. Then their outcomes agree no more than the
findings explain.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from xaibook.summaries.slices.groups import Groups
from xaibook.summaries.table.variables import Categories, Variable

_FEWEST_DESCRIPTIONS = 30
"""With fewer, rows that agree in every column are a category."""
_ALIKE = 0.3
"""The intraclass correlation from which rows with one description are taken for copies."""
_SURE = 4
"""Its z-score must be this high, too."""
_NOTABLE_EFFECT = 1.05
_HEAP = 8
"""So many identical rows, where most rows are unique, are no coincidence."""
_FEWEST_COUNTS = 8
"""So many different counts seldom have a common factor by chance."""


def descriptions(variables: Sequence[Variable]) -> np.ndarray | None:
    """A number for each row, shared by those that agree in every column. None if no two do."""
    if not variables or any(v.distinct == len(v.missing) for v in variables):
        return None
    values = [v.codes if isinstance(v, Categories) else v.values for v in variables]
    hashes = pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(values))), index=False)
    codes, distinct = pd.factorize(hashes.to_numpy())
    return codes if len(distinct) < len(codes) else None


def are_copies(described: np.ndarray, outcomes: np.ndarray, findings: Sequence[np.ndarray]) -> bool:
    """Whether the rows of one description are copies. ``findings`` have each finding's rows."""
    asked = np.flatnonzero(~np.isnan(outcomes))
    sets = Groups("", pd.factorize(described[asked])[0], "copies")
    if sets.count < _FEWEST_DESCRIPTIONS:
        return False
    inside = [np.isin(asked, rows) for rows in findings]
    return _agree(sets, _residuals(outcomes[asked], inside)) or _has_a_heap(sets, outcomes[asked])


def _residuals(outcomes: np.ndarray, findings: Sequence[np.ndarray]) -> np.ndarray:
    """Less the mean of the rows that are in the same findings."""
    cells = np.zeros(len(outcomes), int)
    for inside in findings:
        cells = pd.factorize(2 * cells + inside)[0]
    return np.asarray(outcomes - (np.bincount(cells, outcomes) / np.bincount(cells))[cells])


def _agree(sets: Groups, residuals: np.ndarray) -> bool:
    """Whether the rows of a set are alike, beyond chance and by enough to matter."""
    sums = np.bincount(sets.codes, residuals)
    squares = np.bincount(sets.codes, residuals**2)
    products = (sums**2 - squares) / 2  # Over each set's pairs of rows.
    pairs = sets.sizes @ (sets.sizes - 1) / 2
    variance = residuals.var()
    if not pairs or variance < 1e-12:
        return False
    correlation = products.sum() / pairs / variance
    design_effect = 1 + 2 * products.sum() / squares.sum()
    is_sure = products.sum() > _SURE * np.sqrt(max(pairs * variance**2, products @ products / 2))
    return bool(is_sure and correlation > _ALIKE and design_effect > _NOTABLE_EFFECT)


def _has_a_heap(sets: Groups, outcomes: np.ndarray) -> bool:
    """Whether one row is there many times over. A finding about it would leave no residual."""
    if np.count_nonzero(sets.sizes == 1) < 0.9 * sets.count:
        return False
    sums = np.bincount(sets.codes, outcomes)
    is_uniform = np.isclose(np.bincount(sets.codes, outcomes**2) * sets.sizes, sums**2)
    return bool((is_uniform & (sets.sizes >= _HEAP)).any())


def whole_table_repeated(described: np.ndarray, outcomes: np.ndarray) -> list[Groups]:
    """If every row occurs a multiple of k times, each k of them are one set of copies."""
    if np.gcd.reduce(np.bincount(described)) < 2:
        return []
    kinds = pd.DataFrame({"description": described, "outcome": outcomes})
    identical = kinds.groupby(["description", "outcome"], dropna=False)
    counts = identical.size().to_numpy()
    repeats = np.gcd.reduce(counts)
    # An experiment with the same number of rows in each cell has few different counts.
    if repeats < 2 or len(np.unique(counts)) < _FEWEST_COUNTS:
        return []
    sets = identical.ngroup() * len(described) + identical.cumcount() // repeats
    return [Groups("", pd.factorize(sets)[0], "copies")]
