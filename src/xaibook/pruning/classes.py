"""A classifier's classes: showing the repair all of them, and seeing which of them lose."""

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from xaibook.core.errors import InputError
from xaibook.core.parameters import require_within
from xaibook.core.progress import progress, track
from xaibook.pruning.activations import batches
from xaibook.pruning.groups import output_tensors
from xaibook.pruning.intake import MAX_INPUTS, Calibration, as_tensor
from xaibook.pruning.layers import evaluating


def _predict(model: nn.Module, inputs: Tensor) -> np.ndarray:
    like = next(model.parameters())
    with progress("Classifying"), evaluating(model):
        parts = (batch.to(like, copy=True) for batch in track(batches(inputs), "Classifying"))
        scores = torch.cat([output_tensors(model(batch))[0].cpu() for batch in parts])
    if scores.ndim != 2 or scores.shape[1] < 2:
        raise InputError(
            f"The model gives {tuple(scores.shape[1:])} for each input. "
            "This needs a classifier, with a score for each class."
        )
    return scores.argmax(dim=1).numpy()


def balanced_sample(model: nn.Module, inputs: Calibration, count: int) -> np.ndarray:
    """The places of ``count`` inputs, spread evenly over a classifier's own answers.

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
    answers = pd.Series(_predict(model, as_tensor(inputs)))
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
    tensor, truth = as_tensor(inputs), np.asarray(labels)
    if truth.shape != (len(tensor),) or truth.dtype.kind not in "iu":
        raise InputError(f"Give {len(tensor):,} labels, one class number for each input.")
    models = {"recall_before": original, "recall_after": pruned}
    hits = pd.DataFrame({name: _predict(model, tensor) == truth for name, model in models.items()})
    by_class = hits.groupby(truth.astype(np.int64))
    return by_class.size().to_frame("images").join(by_class.mean()).rename_axis("label")
