"""Accuracy, class by class, as more and more of the last layer's kernels go."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from torch import Tensor

from xaibook.pruning.paper.head import REPAIRS
from xaibook.pruning.paper.last_layer import RANKINGS, LastLayer


def class_hits(logits: Tensor, labels: np.ndarray) -> np.ndarray:
    """How many images of each class were classified rightly."""
    right = logits.argmax(dim=1).numpy() == labels
    return np.bincount(labels[right], minlength=logits.shape[1])


def sweep(
    layer: LastLayer,
    features: Tensor,
    labels: np.ndarray,
    counts: Sequence[int],
    seeds: Sequence[int],
) -> pd.DataFrame:
    """Right answers with a column for each class, and a row for each trial.

    The index is (ranking, seed, repair, removed). Only the random ranking takes every seed.
    """
    rows = {}
    for ranking in RANKINGS:
        for seed in seeds if ranking == "random" else seeds[:1]:
            order = layer.order(ranking, seed)
            for repair in REPAIRS:
                for count in counts:
                    logits = layer.logits(features, order[:count].tolist(), repair)
                    rows[ranking, seed, repair, count] = class_hits(logits, labels)
    index = pd.MultiIndex.from_tuples(list(rows), names=["ranking", "seed", "repair", "removed"])
    return pd.DataFrame(list(rows.values()), index)
