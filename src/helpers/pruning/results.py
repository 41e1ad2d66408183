"""The stored results on the paper's method, in the shapes that the pages and the claims use.

All are of the three networks that were trained on the photographs, unless ``prefix`` names others.
"""

import pandas as pd

from helpers.stored import read_study
from xaibook.core.errors import InputError


def require_stored_count(removed: int) -> None:
    """Refuse a number of kernels that the stored study did not try."""
    counts = sorted(set(unrepaired_trials()["removed"]) - {0})
    if removed not in counts:
        raise InputError(f"removed is {removed}. The stored study has {counts}.")


def unpruned_scores() -> pd.DataFrame:
    """The unpruned networks' ``images``, ``correct`` and ``accuracy``, by set and network."""
    counts = read_study("sign-networks", "scores.csv", "prystine")
    totals = counts.groupby(["set", "unit"])[["correct", "images"]].sum()
    return totals.assign(accuracy=totals["correct"] / totals["images"])


def unrepaired_trials(prefix: str = "prystine") -> pd.DataFrame:
    """Accuracy for each network, ranking, seed and count, with no repair, as in the paper."""
    return read_study("sign-last-layer", "accuracy.csv", prefix).query("repair == 'none'")


def accuracy_lost(images: str = "signs") -> pd.DataFrame:
    """The mean loss on ``signs`` or ``lights``, by ranking and count. A column for each network."""
    accuracy = unrepaired_trials().pivot_table(images, ["ranking", "removed"], "unit")
    return accuracy.rsub(accuracy.loc["paper"].loc[0])


def harm_correlations() -> pd.DataFrame:
    """Each ranking's rank correlation with the harm of ablation. A row for each network."""
    kernels = read_study("sign-last-layer", "kernels.csv", "prystine").groupby("unit")
    rankings = ["paper", "l1", "taylor"]
    return kernels[[*rankings, "harm"]].corr("spearman").xs("harm", level=1)[rankings]
