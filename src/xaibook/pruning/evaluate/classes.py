"""A classifier's classes: showing the repair all of them, and seeing which of them lose."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from torch import nn

from xaibook.core.errors import InputError
from xaibook.core.parameters import require_within
from xaibook.core.progress import progress, track
from xaibook.pruning.inputs.batches import MAX_INPUTS, Calibration, read_inputs
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.inputs.outputs import main_output
from xaibook.pruning.inputs.running import evaluating


@dataclass(frozen=True)
class Coverage:
    """Of a classifier's ``classes``, how many are the original's answer to some input."""

    classes: int
    calibration: int
    scored: int

    @property
    def is_narrow(self) -> bool:
        """Whether most classes are in neither set. Pruning does not protect those."""
        return max(self.calibration, self.scored) < self.classes / 2

    def __str__(self) -> str:
        text = (
            f"By the original's answers, the calibration inputs cover {self.calibration:,} of its "
            f"{self.classes:,} classes, and the scored inputs {self.scored:,}."
        )
        if self.is_narrow:
            text += " The figures hold only for such inputs: other classes may lose far more."
        return text


def top_classes(model: nn.Module, inputs: Inputs) -> np.ndarray:
    """A classifier's answer for each input."""
    with progress("Classifying"), evaluating(model):
        batches = track(inputs.batches(), "Classifying")
        scores = torch.cat([main_output(batch.through(model))[0].cpu() for batch in batches])
    if scores.ndim != 2 or scores.shape[1] < 2:
        raise InputError(
            f"The model gives {tuple(scores.shape[1:])} for each input. "
            "This needs a classifier, with a score for each class."
        )
    return scores.argmax(dim=1).numpy()


def balanced_sample(model: nn.Module, inputs: Calibration, count: int) -> np.ndarray:
    """The positions of ``count`` inputs, spread evenly over a classifier's own answers.

    A repair protects only what it is shown, so calibrate on these if some classes are rare. No
    label is read. The answers take turns to give an input, each in the inputs' own order.

    Example:
        >>> model = nn.Linear(2, 2, bias=False)
        >>> _ = nn.init.eye_(model.weight)
        >>> inputs = torch.tensor([[1.0, 0]] * 18 + [[0, 1]] * 2)
        >>> balanced_sample(model, inputs, 4)
        array([ 0,  1, 18, 19])
    """
    require_within(1, MAX_INPUTS, count=count)
    candidates, _ = read_inputs(model, inputs)
    answers = pd.Series(top_classes(model, candidates))
    turns = answers.groupby(answers).cumcount().to_numpy()
    return np.sort(np.argsort(turns, kind="stable")[:count])


def class_recall(
    original: nn.Module, pruned: nn.Module, inputs: Calibration, labels: ArrayLike
) -> pd.DataFrame:
    """For each label, its number of ``images``, ``recall_before`` and ``recall_after``.

    An average can hide a class that is lost. Use inputs that the pruning did not see.

    Example:
        >>> original, pruned = nn.Linear(2, 2, bias=False), nn.Linear(2, 2, bias=False)
        >>> _ = nn.init.eye_(original.weight), nn.init.zeros_(pruned.weight)
        >>> inputs = torch.tensor([[1.0, 0]] * 18 + [[0, 1]] * 2)
        >>> class_recall(original, pruned, inputs, [0] * 18 + [1] * 2).reset_index()
           label  images  recall_before  recall_after
        0      0      18            1.0           1.0
        1      1       2            1.0           0.0
    """
    scored, _ = read_inputs(original, inputs)
    truth = np.asarray(labels)
    if truth.shape != (len(scored),) or truth.dtype.kind not in "iu":
        raise InputError(f"Give {len(scored):,} labels, one class number for each input.")
    table = class_losses(truth, top_classes(original, scored), top_classes(pruned, scored))
    return table.drop(columns="p_value")


def class_losses(labels: np.ndarray, before: np.ndarray, after: np.ndarray) -> pd.DataFrame:
    """Each class's recall, and the chance of its losing so much if all classes fared alike.

    Of the inputs that the original got right, the pruned model loses some. Were those a random
    draw, a class's part in them would be hypergeometric. Its gains are taken off its losses, and
    ``p_value`` is multiplied by the number of classes (Bonferroni's correction).

    >>> labels = np.repeat([0, 1, 2], 20)
    >>> after = np.where(np.arange(60) < 8, 1, labels)
    >>> class_losses(labels, labels, after)["p_value"].round(4).tolist()
    [0.0001, 1.0, 1.0]
    """
    from scipy.stats import hypergeom

    hits = pd.DataFrame({"recall_before": before == labels, "recall_after": after == labels})
    by_class = hits.groupby(labels.astype(np.int64))
    table = by_class.size().to_frame("images").join(by_class.mean()).rename_axis("label")
    right_before, right_after = by_class.sum().to_numpy().T
    lost = int((hits["recall_before"] & ~hits["recall_after"]).sum())
    p_values = hypergeom.sf(
        right_before - right_after - 1, max(right_before.sum(), 1), lost, right_before
    )
    return table.assign(p_value=np.minimum(p_values * len(table), 1))
