"""What a leaf should do with some states, and how far an action is from the agent's."""

import math

import numpy as np

from xaibook.agents.actions import Actions
from xaibook.agents.tree import Leaf, Sum, predict

_NEGLIGIBLE = 0.05
"""A term is dropped if its spread is under this share of the action's own."""


def rounded(value: float, precision: float) -> float:
    """To the power of ten at or below ``precision``.

    >>> rounded(3.14159, 0.02), rounded(1234, 500)
    (3.14, 1200.0)
    """
    return round(float(value), -math.floor(math.log10(precision))) + 0.0


class Choices:
    """Discrete actions. A leaf takes the agent's commonest choice."""

    def __init__(self, actions: Actions, table: np.ndarray, answers: np.ndarray) -> None:
        self.answers, self.sizes = answers, actions.sizes

    def fit(self, rows: np.ndarray) -> Leaf:
        counts = map(np.bincount, self.answers[rows].T)
        return Leaf(tuple(Sum(constant=int(own.argmax())) for own in counts))

    def loss(self, rows: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        wrong: np.ndarray = (predicted != self.answers[rows]).sum(1)
        return wrong

    def pulls(self, rows: np.ndarray) -> np.ndarray:
        """Which way each state would move its leaf. Their variance is Gini's impurity."""
        parts = zip(self.sizes, self.answers[rows].T, strict=True)
        return np.hstack([np.eye(size)[chosen] for size, chosen in parts])


class Lines:
    """Continuous actions. A leaf is a sparse linear function, which the action's bounds clip.

    The loss is the absolute error, so that a few far misses do not spoil the fit elsewhere.
    """

    def __init__(self, actions: Actions, table: np.ndarray, answers: np.ndarray) -> None:
        self.table, self.answers, self.low, self.high = table, answers, actions.low, actions.high
        self.scale = np.where(np.ptp(answers, axis=0) > 0, answers.std(0), 1)
        self.spread = np.where(np.ptp(table, axis=0) > 0, table.std(0), 1)

    def fit(self, rows: np.ndarray) -> Leaf:
        return Leaf(tuple(self._line(rows, part) for part in range(len(self.scale))))

    def loss(self, rows: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        errors: np.ndarray = np.abs(self._errors(rows, predicted)).sum(1)
        return errors

    def pulls(self, rows: np.ndarray) -> np.ndarray:
        """The errors, and their products with the features: the gradient of the leaf's weights."""
        errors = self._errors(rows, predict(self.fit(rows), self.table[rows]))
        slopes = errors[:, :, None] * self._design(rows)[:, None, :]
        return errors if slopes[0].size > 32 else slopes.reshape(len(rows), -1)

    def _errors(self, rows: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        clipped = np.clip(predicted, self.low, self.high)
        return np.asarray((clipped - self.answers[rows]) / self.scale)

    def _design(self, rows: np.ndarray) -> np.ndarray:
        table = self.table[rows]
        return np.column_stack([(table - table.mean(0)) / self.spread, np.ones(len(rows))])

    def _line(self, rows: np.ndarray, part: int) -> Sum:
        """By iteratively reweighted least squares, with a little ridge."""
        design, answers, scale = self._design(rows), self.answers[rows, part], self.scale[part]
        margin = scale / 1000
        bottom, top = answers <= self.low[part] + margin, answers >= self.high[part] - margin
        ridge = np.append(np.full(len(self.spread), 0.1 + 1e-5 * len(rows)), 0)
        targets, trust, kept = answers, np.ones(len(rows)), np.ones(len(ridge), bool)
        for step in range(6):
            own, weights = design[:, kept], np.zeros(len(kept))
            gram = (own.T * trust) @ own + np.diag(ridge[kept])
            weights[kept] = np.linalg.solve(gram, (trust * targets) @ own)
            line = design @ weights
            # Where the agent is at a bound, any value beyond that bound is right.
            targets = np.where(top & (line > answers) | bottom & (line < answers), line, answers)
            trust = 1 / np.maximum(np.abs(line - targets) / (0.2 * scale), 1)
            if step in (3, 4):
                kept[:-1] = (np.abs(weights) * design.std(0) > _NEGLIGIBLE * scale)[:-1]
        terms = tuple(
            (int(feature), float(f"{weights[feature] / self.spread[feature]:.3g}"))
            for feature in np.flatnonzero(weights[:-1])
        )
        constant = rounded(line.mean() - np.mean(Sum(terms)(self.table[rows].T)), scale / 50)
        return Sum(
            terms, constant if terms else float(np.clip(constant, self.low, self.high)[part])
        )
