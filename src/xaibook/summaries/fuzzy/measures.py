"""The paper's measures of a statement."""

import numpy as np
from numpy.typing import ArrayLike

from xaibook.summaries.fuzzy.membership import Corners, trapezoid

QUANTIFIERS: dict[str, Corners] = {
    "few": (0, 0, 0, 0.5),
    "some": (0, 0.5, 0.5, 1),
    "many": (0.5, 1, 1, 1),
}


def ratio(both: np.ndarray, support: np.ndarray) -> np.ndarray:
    """The fraction in Eq. 2, which is 0 without support.

    It is rounded to the precision of the memberships, so that statements that should tie do.
    """
    shares: np.ndarray = np.divide(both, support, out=np.zeros(both.shape), where=support > 0)
    return shares.round(6).clip(0, 1)


def truth(ratios: ArrayLike) -> np.ndarray:
    """Eq. 2, with a new first axis for the quantifiers."""
    return np.array([trapezoid(ratios, corners) for corners in QUANTIFIERS.values()])


def value(
    relevancy: ArrayLike,
    truth: ArrayLike,
    focus: ArrayLike,
    simplicity: ArrayLike,
    focus_weight: float = 1,
    simplicity_weight: float = 1,
) -> np.ndarray:
    """Eq. 7, whose weights are w_F and w_C."""
    bonus = 1 + focus_weight * np.asarray(focus) + simplicity_weight * np.asarray(simplicity)
    most = 1 + focus_weight + simplicity_weight
    values: np.ndarray = np.multiply(relevancy, truth) * bonus / most
    return values
