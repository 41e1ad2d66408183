"""The ridge repair: new weights for the inputs that stay, held near their old values.

It needs only numpy, so a browser can run it. :mod:`ranking` explains the formula.
"""

from typing import Any

import numpy as np

_LEAST_RIDGE = 1e-4
_RIDGE_FOR_FEW = 0.6


def ridge_for(variances: Any, rows: float) -> Any:
    """How hard each weight is held near its old value, given its inputs' (..., d) variances.

    It follows their mean, and grows when there are few rows for each weight.
    """
    share = _LEAST_RIDGE + _RIDGE_FOR_FEW * variances.shape[-1] / rows
    return (variances.mean(-1) + 1e-12) * share


def correction(inverse: np.ndarray, weights: np.ndarray, gone: np.ndarray) -> np.ndarray:
    """The change in ``W`` that zeroes the rows ``gone`` and repairs the rest, given ``P``."""
    lost = inverse[gone]
    change: np.ndarray = -lost.T @ np.linalg.solve(lost[:, gone], weights[gone])
    return change
