"""The chance of finishing a task and all those after it, for each row of a table of pairs."""

from collections.abc import Sequence

import pandas as pd

from xaibook.core.errors import InputError, unknown
from xaibook.core.text import as_text
from xaibook.success.hierarchy import FIGURES, followed_by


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
        task_pairs = pairs[pairs["task"] == task].drop(columns="successes", errors="ignore")
        later_rates = rates.to_numpy()[place + 1 :]
        overall = followed_by(task_pairs[FIGURES].to_numpy(), later_rates)
        parts.append(task_pairs.assign(**dict(zip(FIGURES, overall.T, strict=True))))
    return pd.concat(parts, ignore_index=True)
