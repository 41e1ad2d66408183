"""Weights that depend only on what a potential says of the states, not on how it is written.

If exactly one feature of a group is always 1, adding a number to the whole group's weights only
adds a constant to Φ. Of all the weights that give the same differences between states, these are
the smallest. For such groups that is the same as centring each group on zero.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from xaibook.vrail.potential import least_squares, products


def main_effects(states: np.ndarray, phi: np.ndarray) -> np.ndarray:
    """Each feature's weight in the best linear account of ``phi``. NaN if it never varies."""
    weights, _ = least_squares(states.astype(float), phi)
    return np.where(np.ptp(states, axis=0) > 0, weights, np.nan)


def pair_effects(states: np.ndarray, phi: np.ndarray) -> np.ndarray:
    """What each pair of features adds to the main effects, as a symmetric matrix.

    An entry is the weight of xᵢxⱼ. It is NaN if that product tells nothing new: if it never
    varies, or is one of the features itself.
    """
    states = states.astype(float)
    weights, offset = least_squares(states, phi)
    first, second = np.triu_indices(states.shape[1])
    pairs = products(states)[:, first * states.shape[1] + second]
    copies = (pairs == states[:, first]).all(0) | (pairs == states[:, second]).all(0)
    informative = (np.ptp(pairs, axis=0) > 0) & ~copies
    effects = np.full((states.shape[1],) * 2, np.nan)
    if informative.any():
        found, _ = least_squares(pairs[:, informative], phi - states @ weights - offset)
        rows, columns = first[informative], second[informative]
        effects[rows, columns] = found
        effects[columns, rows] = found
    return effects


def across_runs(weights: pd.DataFrame, confidence: float = 0.95) -> pd.DataFrame:
    """From (run, feature): each mean, Student's interval for it, and how often it is largest."""
    half = stdtrit(len(weights) - 1, (1 + confidence) / 2) * weights.sem()
    mean = weights.mean()
    first = weights.eq(weights.max(axis=1), axis=0).mean()
    columns = {"weight": mean, "low": mean - half, "high": mean + half, "first": first}
    return pd.DataFrame(columns).rename_axis("feature")
