"""From each task's chances to one figure for them all: the paper's mean, and the chain."""

import numpy as np

FIGURES = ["probability", "low", "high"]


def global_mean(matrices: np.ndarray) -> np.ndarray:
    """The paper's mean over the first axis, the tasks. It is not a probability.

    A task in which a move was never tried adds 0. A move tried in none stays NaN.
    """
    return np.where(np.isnan(matrices).all(0), np.nan, np.nan_to_num(matrices).mean(0))


def product(factors: np.ndarray) -> np.ndarray:
    """Multiply independent estimates. The axes are (factor, ..., [probability, low, high]).

    On a log scale the product is a sum, so the factors' margins add in quadrature.
    """
    probability, low, high = np.moveaxis(factors, -1, 0)
    centre = probability.prod(0)
    with np.errstate(divide="ignore", invalid="ignore"):
        down, up = (np.linalg.norm(np.log(end / probability), axis=0) for end in (low, high))
        bottom = np.where(centre == 0, low.prod(0), centre * np.exp(-down))
        top = np.where(centre == 0, high.prod(0), centre * np.exp(up))
    return np.stack([centre, bottom, np.minimum(top, 1)], axis=-1)


def followed_by(chances: np.ndarray, later_rates: np.ndarray) -> np.ndarray:
    """A task's chances, times each later task's rate. The last axis of both holds the FIGURES."""
    return product(np.stack(np.broadcast_arrays(chances, *later_rates)))
