"""Bounding boxes, as rows of left, top, right and bottom."""

import numpy as np
from numpy.typing import ArrayLike


def box_iou(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """Intersection over union, with a row for each first box and a column for each second."""
    a = np.asarray(first, float).reshape(-1, 1, 4)
    b = np.asarray(second, float).reshape(1, -1, 4)
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(0).prod(-1)
    union = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1) - shared
    ratios: np.ndarray = np.divide(shared, union, out=np.zeros_like(shared), where=union > 0)
    return ratios
