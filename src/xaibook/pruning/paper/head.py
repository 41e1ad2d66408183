"""A linear classifier that loses some of its features, and the two repairs for that.

This is all the arithmetic of pruning a last layer. It needs only numpy, so a browser can run it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xaibook.core.errors import InputError, unknown
from xaibook.pruning.surgeon.ridge import correction, ridge_for

REPAIRS = ("none", "mean", "least squares")


@dataclass(frozen=True, eq=False)
class Head:
    """``logits = features @ weights + bias``, with what a repair must know of the features.

    Each feature is one kernel's pooled map.

    Example:
        The second feature is twice the first, so least squares can do without it.

        >>> features = np.linspace(0, 1, 1001)[:, None] * [1, 2]
        >>> head = Head.calibrated(np.ones((2, 1)), np.zeros(1), features)
        >>> last = features[-1:]
        >>> [round(head.logits(last, [1], repair).item(), 2) for repair in REPAIRS]
        [1.0, 2.0, 3.0]
    """

    weights: np.ndarray
    """(feature, class)."""
    bias: np.ndarray
    means: np.ndarray
    """Each feature's mean over the calibration inputs."""
    covariance: np.ndarray
    """The Gram matrix of the centred features, over ``input_count``."""
    input_count: int

    @classmethod
    def calibrated(cls, weights: np.ndarray, bias: np.ndarray, features: np.ndarray) -> "Head":
        """The head, given the calibration inputs' ``features`` as (input, feature)."""
        means = features.mean(axis=0, dtype=float)
        centred = features - means
        return cls(weights, bias, means, centred.T @ centred / len(features), len(features))

    @cached_property
    def inverse(self) -> np.ndarray:
        """``P``: the inverse of the covariance plus the ridge."""
        ridge = ridge_for(self.covariance.diagonal(), self.input_count)
        return np.linalg.inv(self.covariance + ridge * np.eye(len(self.covariance)))

    def repaired(
        self, removed: Iterable[int], repair: str = "none"
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The features that stay, their weights as (feature, class), and the bias.

        ``repair`` is ``"none"``; ``"mean"``, which moves each lost feature's mean effect into
        the bias; or ``"least squares"``, which refits the head to the original logits.
        """
        kept, lost = self._split(removed)
        mean_effect = self.means[lost] @ self.weights[lost]
        match repair:
            case "none":
                return kept, self.weights[kept], self.bias
            case "mean":
                return kept, self.weights[kept], self.bias + mean_effect
            case "least squares":
                change = correction(self.inverse, self.weights, lost)[kept]
                shift = mean_effect - self.means[kept] @ change
                return kept, self.weights[kept] + change, self.bias + shift
            case _:
                raise unknown("repair", repair, REPAIRS)

    def logits(
        self, features: np.ndarray, removed: Iterable[int] = (), repair: str = "none"
    ) -> np.ndarray:
        """(input, class) without the ``removed`` features, in the float type of ``features``."""
        kept, kept_weights, bias = self.repaired(removed, repair)
        weights = np.zeros(self.weights.shape, features.dtype)
        weights[kept] = kept_weights
        logits: np.ndarray = features @ weights + bias.astype(features.dtype)
        return logits

    def _split(self, removed: Iterable[int]) -> tuple[np.ndarray, np.ndarray]:
        """The features that stay, and those that go, each in order."""
        width = len(self.weights)
        everything = set(range(width))
        lost = {int(feature) for feature in removed}
        if not lost < everything:
            raise InputError(f"Remove kernels from 0 to {width - 1}, and leave at least one.")
        return np.array(sorted(everything - lost)), np.array(sorted(lost), dtype=int)
