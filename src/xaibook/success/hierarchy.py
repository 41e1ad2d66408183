"""From each task's chances to one figure for them all: the paper's mean, and the chain."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError, unknown
from xaibook.core.text import as_text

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


def chained(pairs: pd.DataFrame, tasks: pd.DataFrame, order: Sequence[str | int]) -> pd.DataFrame:
    """``pairs``, with each chance multiplied by those of the later tasks from their starts."""
    if tasks["task"].isna().any():
        raise InputError("A chain needs a log with a task column.")
    if isinstance(order, str):
        raise InputError("Give the chain as a list of tasks, not as one text.")
    known = {as_text(task): task for task in tasks["task"]}
    names = [as_text(task) for task in order]
    for name in names:
        if name not in known:
            raise unknown("task", name, known)
        if names.count(name) > 1:
            raise InputError(f"The chain has {name!r} twice. Name each task once.")
    rates = tasks.set_index("task").loc[[known[name] for name in names], FIGURES]
    parts = []
    for place, task in enumerate(rates.index):
        own = pairs[pairs["task"] == task].drop(columns="successes", errors="ignore")
        factors = np.broadcast_arrays(own[FIGURES].to_numpy(), *rates.to_numpy()[place + 1 :])
        parts.append(own.assign(**dict(zip(FIGURES, product(np.stack(factors)).T, strict=True))))
    return pd.concat(parts, ignore_index=True)
