"""Intervals for the rates that the chapters report."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike


def wilson_interval(
    successes: ArrayLike, trials: ArrayLike, confidence: float = 0.95
) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's score interval for a rate. With no trials it is all of [0, 1]."""
    hits, count = np.asarray(successes, dtype=float), np.asarray(trials, dtype=float)
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = (hits + z**2 / 2) / (count + z**2)
    half = z * np.sqrt(hits * (count - hits) / np.maximum(count, 1) + z**2 / 4) / (count + z**2)
    return np.clip(centre - half, 0, 1), np.clip(centre + half, 0, 1)
