"""The potential Φ, and the stage that fits it to a learner's values."""

from dataclasses import dataclass

import numpy as np

from xaibook.vrail.features import distinct

MAX_QUADRATIC_FEATURES = 32
_RANK_TOLERANCE = 1e-6  # Features are float32, so a smaller singular value is only rounding.
_ADAM_STEPS = 50
_ADAM_RATE = 0.01
"""The authors' fit. Adam's other settings are torch's defaults."""


@dataclass(frozen=True, eq=False)
class Potential:
    """Φ(x) = wᵀx if ``weights`` is a vector, or xᵀWx if it is a matrix, plus ``offset``."""

    weights: np.ndarray
    offset: float = 0.0

    def __call__(self, states: np.ndarray) -> np.ndarray:
        """Φ of each row of (state, feature)."""
        product = states @ self.weights
        values = product if self.weights.ndim == 1 else (product * states).sum(-1)
        return np.asarray(values + self.offset)


def products(states: np.ndarray) -> np.ndarray:
    """Every xᵢxⱼ of each state, as (state, feature²). A quadratic Φ is linear in these."""
    pairs: np.ndarray = states[:, :, None] * states[:, None, :]
    return pairs.reshape(len(states), -1)


def least_squares(
    terms: np.ndarray, values: np.ndarray, shares: np.ndarray | None = None
) -> tuple[np.ndarray, float]:
    """The smallest weights among those that fit best, and the intercept. ``shares`` weigh rows."""
    shares = np.full(len(terms), 1 / len(terms)) if shares is None else shares / shares.sum()
    centre = shares @ terms
    mean = shares @ values
    root = np.sqrt(shares)
    centred = terms - centre
    centred[:, np.ptp(terms, axis=0) == 0] = 0  # Of a constant, centring leaves only rounding.
    weights = np.linalg.lstsq(centred * root[:, None], (values - mean) * root, _RANK_TOLERANCE)[0]
    return weights, float(mean - centre @ weights)


def _adam(
    terms: np.ndarray, values: np.ndarray, shares: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Fifty full-batch steps of a fresh Adam at 0.01, so no weight moves by much more than 0.5."""
    mean, square = np.zeros((2, len(weights)))
    for step in range(1, _ADAM_STEPS + 1):
        gradient = 2 * (shares * (terms @ weights - values)) @ terms
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.999 * square + 0.001 * gradient**2
        spread = np.sqrt(square / (1 - 0.999**step)) + 1e-8
        weights = weights - _ADAM_RATE * mean / (1 - 0.9**step) / spread
    return weights


def fit(last: Potential, states: np.ndarray, values: np.ndarray, solver: str) -> Potential:
    """The next potential: one of the same form as ``last``, with less squared error."""
    rows, which = distinct(states)  # A repeated state counts once, with its mean value and share.
    counts = np.bincount(which)
    means = np.bincount(which, values) / counts
    shares = counts / len(states)
    terms = rows.astype(float) if last.weights.ndim == 1 else products(rows.astype(float))
    if solver == "exact":
        weights, offset = least_squares(terms, means, shares)
        return Potential(weights.reshape(last.weights.shape), offset)
    weights = _adam(terms, means, shares, last.weights.ravel())
    return Potential(weights.reshape(last.weights.shape))
