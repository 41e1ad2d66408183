"""What a leaf should do with some states, and how far an action is from the agent's."""

import numpy as np

from xaibook.agents.loading.actions import Actions
from xaibook.core.formatting import round_to_spread
from xaibook.core.tree import Leaf, Sum, predict

_NEGLIGIBLE = 0.05
"""A term is dropped if its spread is under this share of the action's own."""
_MOST_GRADIENTS = 32
"""With more weights than this in a leaf, a split is sought on the errors alone, for speed."""
_AT_BOUND = 1000
"""An action is at its bound if it is within its standard deviation divided by this."""
_RIDGE = 0.1
_RIDGE_A_STATE = 1e-5
_HUBER_WIDTH = 0.2
"""An error counts by its square up to this share of the action's spread, and then by its size."""
_SETTLED_WEIGHT = 0.01
"""That of a state whose clipped action is right already. With more, the fit is slow to move."""
_REWEIGHTINGS = 6
_PRUNING_STEPS = (3, 4)
"""Terms are dropped once the fit has settled, with one step left to fit those that remain."""
_CONSTANT_STEPS = 50
"""A constant keeps the digits that tell so many values apart, within the action's spread."""


def significant(value: float, figures: int = 3) -> float:
    """With so many significant figures.

    >>> significant(3.14159), significant(1234, figures=2)
    (3.14, 1200.0)
    """
    return float(f"{value:.{figures}g}")


class Choices:
    """Discrete actions. A leaf takes the agent's commonest choice."""

    def __init__(self, actions: Actions, table: np.ndarray, answers: np.ndarray) -> None:
        self.answers = answers
        self.sizes = actions.sizes

    def fit(self, rows: np.ndarray) -> Leaf:
        commonest = [int(np.bincount(choices).argmax()) for choices in self.answers[rows].T]
        return Leaf(tuple(Sum(constant=choice) for choice in commonest))

    def loss(self, rows: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        wrong: np.ndarray = (predicted != self.answers[rows]).sum(1)
        return wrong

    def gradients(self, rows: np.ndarray) -> np.ndarray:
        """Which way each state would move its leaf. Their variance is Gini's impurity."""
        parts = zip(self.sizes, self.answers[rows].T, strict=True)
        return np.hstack([np.eye(size)[chosen] for size, chosen in parts])


class Lines:
    """Continuous actions. A leaf is a sparse linear function, which the action's bounds clip.

    The loss is the absolute error, so that a few far misses do not spoil the fit elsewhere.
    """

    def __init__(self, actions: Actions, table: np.ndarray, answers: np.ndarray) -> None:
        self.table = table
        self.answers = answers
        self.low, self.high = actions.low, actions.high
        self.scale = np.where(np.ptp(answers, axis=0) > 0, answers.std(0), 1)
        self.spread = np.where(np.ptp(table, axis=0) > 0, table.std(0), 1)

    def fit(self, rows: np.ndarray) -> Leaf:
        return Leaf(tuple(self._line(rows, part) for part in range(len(self.scale))))

    def loss(self, rows: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        errors: np.ndarray = np.abs(self._errors(rows, predicted)).sum(1)
        return errors

    def gradients(self, rows: np.ndarray) -> np.ndarray:
        """The errors, and their products with the features: the gradient of the leaf's weights."""
        errors = self._errors(rows, predict(self.fit(rows), self.table[rows]))
        slopes = errors[:, :, None] * self._design(rows)[:, None, :]
        if slopes[0].size > _MOST_GRADIENTS:
            return errors
        return np.reshape(slopes, (len(rows), -1))

    def _errors(self, rows: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        clipped = np.clip(predicted, self.low, self.high)
        return np.asarray((clipped - self.answers[rows]) / self.scale)

    def _design(self, rows: np.ndarray) -> np.ndarray:
        table = self.table[rows]
        return np.column_stack([(table - table.mean(0)) / self.spread, np.ones(len(rows))])

    def _line(self, rows: np.ndarray, part: int) -> Sum:
        """One part of the action, with its numbers rounded for reading."""
        weights, fitted = self._robust_fit(rows, part)
        terms = tuple(
            (int(feature), significant(weights[feature] / self.spread[feature]))
            for feature in np.flatnonzero(weights[:-1])
        )
        offset = fitted.mean() - np.mean(Sum(terms)(self.table[rows].T))
        constant = round_to_spread(offset, self.scale[part] / _CONSTANT_STEPS)
        if not terms:
            constant = float(np.clip(constant, self.low[part], self.high[part]))
        return Sum(terms, constant)

    def _robust_fit(self, rows: np.ndarray, part: int) -> tuple[np.ndarray, np.ndarray]:
        """The design's weights and the fitted values, by iteratively reweighted least squares."""
        design = self._design(rows)
        answers = self.answers[rows, part]
        scale = self.scale[part]
        margin = scale / _AT_BOUND
        at_bottom = answers <= self.low[part] + margin
        at_top = answers >= self.high[part] - margin
        ridge = np.full(design.shape[1], _RIDGE + _RIDGE_A_STATE * len(rows))
        ridge[-1] = 0  # The constant is free.

        targets = answers
        row_weights = np.ones(len(rows))
        kept = np.ones(design.shape[1], bool)
        for step in range(_REWEIGHTINGS):
            columns = design[:, kept]
            gram = (columns.T * row_weights) @ columns + np.diag(ridge[kept])
            weights = np.zeros(len(kept))
            weights[kept] = np.linalg.solve(gram, (row_weights * targets) @ columns)
            fitted = design @ weights
            # Where the agent is at a bound, any value beyond that bound is right.
            beyond = (at_top & (fitted > answers)) | (at_bottom & (fitted < answers))
            targets = np.where(beyond, fitted, answers)
            row_weights = 1 / np.maximum(np.abs(fitted - targets) / (_HUBER_WIDTH * scale), 1)
            row_weights[beyond] = _SETTLED_WEIGHT
            if step in _PRUNING_STEPS:
                kept[:-1] = (np.abs(weights) * design.std(0) > _NEGLIGIBLE * scale)[:-1]
        return weights, fitted
