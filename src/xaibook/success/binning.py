"""Observations and actions as labels that recur, so that they can be counted."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from xaibook.core.formatting import decimals_for
from xaibook.core.tree import Range

_FEW_VALUES = 16
"""A feature with no more distinct values than this is not put into bins."""
_MOST_BINS = 8
_ROUNDING_ERROR = 1e-9


def whole_labels(values: Sequence[Any]) -> list[Any] | None:
    """Whole numbers as they are, and arrays or tuples of them as tuples. Else None."""
    try:
        numbers = np.array(values)
    except ValueError:  # A tuple of parts of different shapes.
        return None
    if numbers.dtype.kind == "f" and not (numbers % 1).any():
        numbers = numbers.astype(np.int64)
    if numbers.dtype.kind not in "biu":
        return None
    rows: list[Any] = numbers.reshape(len(values), -1).tolist()
    return [row[0] for row in rows] if numbers.ndim == 1 else list(map(tuple, rows))


def binned_labels(table: np.ndarray, names: Sequence[str], most: int) -> tuple[list[str], bool]:
    """A text for each row of (step, feature), and whether any feature was put into bins.

    A feature with many values is cut at its quantiles, to make about ``most`` labels in all.

    >>> binned_labels(np.arange(40.0)[:, None] / 10, ["speed"], most=2)[0][::20]
    ['speed ≤ 1.95', 'speed > 1.95']
    """
    many = [len(np.unique(values)) > _FEW_VALUES and (values % 1).any() for values in table.T]
    bins_a_feature = most ** (1 / max(sum(many), 1))
    bins = int(np.clip(bins_a_feature + _ROUNDING_ERROR, 2, _MOST_BINS))
    columns = []
    for name, values, cut in zip(names, table.T, many, strict=True):
        if cut:
            digits = decimals_for(values.std(), figures=3)
            edges = np.unique(np.quantile(values, np.arange(1, bins) / bins).round(digits))
            texts = [Range(*ends).text(name) for ends in pairwise([-math.inf, *edges, math.inf])]
            codes = np.searchsorted(edges, values)
        else:
            distinct, codes = np.unique(values, return_inverse=True)
            texts = [f"{name} = {value:.7g}" for value in distinct]
        columns.append(np.array(texts, object)[codes])
    return [", ".join(row) for row in zip(*columns, strict=True)], any(many)
