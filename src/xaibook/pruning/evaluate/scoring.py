"""Scoring any number of models on one set of inputs, with their labels if there are any."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from xaibook.core.formatting import percent
from xaibook.core.statistics import mean_interval, wilson_interval
from xaibook.pruning.evaluate.agreement import Comparer, Comparison
from xaibook.pruning.inputs.calls import Inputs

_MANY_CLASSES = 20
_CHANCE_ACCURACY = 0.02
"""With many classes, an original that scores under this is being given the wrong numbers."""


@dataclass(frozen=True)
class Accuracy:
    """Shares of right answers, with 95% intervals for the share after and for the loss."""

    before: float
    after: float
    after_interval: tuple[float, float]
    loss_interval: tuple[float, float]

    def __str__(self) -> str:
        least, most = (100 * end for end in self.loss_interval)
        change = "loss"
        if self.after > self.before:
            change = "gain"
            least, most = -most, -least
        before, after = percent(self.before, figures=3), percent(self.after, figures=3)
        return (
            f"Accuracy goes from {before} to {after}: a {change} of "
            f"{100 * abs(self.before - self.after):.2f} points ({least:z.2f} to {most:z.2f})."
        )


class Scorer:
    """``positions`` says where each of the inputs was, among those that the user gave."""

    def __init__(
        self,
        original: nn.Module,
        given: Inputs,
        labels: Tensor | None,
        positions: Tensor,
        task: str,
    ) -> None:
        self.inputs = given[positions]
        self.positions = positions.numpy()
        self.compare = Comparer(original, self.inputs, task)
        self.notes: list[str] = []
        self.labels: np.ndarray | None = None
        if labels is not None and self.compare.answers is not None:
            self._take(labels[positions].numpy())

    def _take(self, labels: np.ndarray) -> None:
        """Labels that number the classes in another way would give a meaningless accuracy."""
        count = self.compare.class_count
        right = float(np.mean(labels == self.compare.answers))
        are_out_of_range = labels.min() < 0 or labels.max() >= count
        if are_out_of_range or (count > _MANY_CLASSES and right < _CHANCE_ACCURACY):
            self.notes.append(
                f"Accuracy is left out, since the labels do not seem to number the model's "
                f"{count:,} classes: they run from {labels.min()} to {labels.max()}, and the "
                f"original matches {percent(right)} of them."
            )
        else:
            self.labels = labels

    def accuracy(self, comparison: Comparison) -> Accuracy | None:
        """Of the model that was compared, beside the original's."""
        if self.labels is None:
            return None
        was_right = np.asarray(self.compare.answers == self.labels)
        is_right = np.asarray(comparison.answers == self.labels)
        low, high = map(float, wilson_interval(is_right.sum(), len(is_right)))
        _, least, most = mean_interval(was_right.astype(float) - is_right)
        loss = max(least, -1), min(most, 1)
        return Accuracy(float(was_right.mean()), float(is_right.mean()), (low, high), loss)

    def row(self, comparison: Comparison) -> dict[str, float]:
        """A comparison and its accuracy, as a row of a table."""
        row = {
            "agreement": comparison.agreement.value,
            "agreement_low": comparison.agreement.low,
            "agreement_high": comparison.agreement.high,
            "explained_variance": comparison.explained_variance,
        }
        if accuracy := self.accuracy(comparison):
            row["accuracy"] = accuracy.after
            row["accuracy_loss"] = accuracy.before - accuracy.after
            row["accuracy_loss_low"], row["accuracy_loss_high"] = accuracy.loss_interval
        return row
