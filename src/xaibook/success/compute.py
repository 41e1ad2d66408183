"""The memory-based estimate: of the times that an action was taken, how many ended well?"""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from xaibook.core.frames import Table
from xaibook.core.sheets import read_table
from xaibook.core.statistics import wilson_interval
from xaibook.success.hierarchy import chained
from xaibook.success.intake import Log, read_log
from xaibook.success.report import Estimates


def estimate(
    log: pd.DataFrame | str | PathLike[str],
    *,
    every_visit: bool = False,
    chain: Sequence[str | int] = (),
    last_row: bool = False,
    sheet: str | None = None,
) -> Estimates:
    """Each action's chance of success in each state, P_s = T_s / T_t, with a 95% interval.

    The chances are those of the policy that made the log. If it was still learning, they are a
    blend of all that it has been.

    Args:
        log: A table, or its CSV, Excel or Parquet file, with a row for each step. Its columns
            are episode, state, action, success, and optionally task. ``success`` is the
            episode's outcome, on any or all of its rows.
        every_visit: Count each repeat within an episode, as the paper does. Repeats share one
            outcome, so the intervals are then too narrow.
        chain: Tasks that are done one after another, in that order. It adds the chance of
            finishing them all.
        last_row: Read the outcome from each episode's last row alone.
        sheet: Which sheet of a workbook.
    """
    is_file = isinstance(log, str | PathLike)
    table = read_table(Path(log), "episode", sheet) if is_file else Table.of(log)
    steps = read_log(table, last_row)
    pairs = _pairs(steps, every_visit)
    tasks = pd.DataFrame({"task": steps.task.labels, "episodes": np.bincount(steps.episode_task)})
    tasks = _rates(tasks, "episodes", np.bincount(steps.episode_task, steps.won))

    notes = list(steps.notes)
    if every_visit:
        notes.append("Repeats within an episode are counted, so the intervals are too narrow.")
    if not steps.won.any():
        notes.append("No episode succeeded. Check what counts as a success.")
    if len(pairs) > 100 and (pairs["visits"] == 1).mean() > 0.9:
        notes.append("Nearly every pair was seen once. Group the states, or log more episodes.")
    overall = chained(pairs, tasks, chain) if len(chain) else None
    return Estimates(pairs, tasks, overall, every_visit, tuple(notes))


def _pairs(log: Log, every_visit: bool) -> pd.DataFrame:
    actions, states = len(log.action.labels), len(log.state.labels)
    place, places = pd.factorize(log.task.codes * states + log.state.codes, sort=True)
    pair, keys = pd.factorize(place * actions + log.action.codes, sort=True)
    (place, action), taken, episode = np.divmod(keys, actions), np.bincount(pair), log.episode
    if not every_visit:
        episode, pair = np.divmod(pd.unique(episode * len(keys) + pair), len(keys))
    task, state = np.divmod(places[place], states)
    pairs = pd.DataFrame(
        {
            "task": log.task.labels[task],
            "state": log.state.labels[state],
            "action": log.action.labels[action],
            "visits": np.bincount(pair),
        }
    )
    usual = pairs.index.isin(pd.Series(taken).groupby(place).idxmax())
    return _rates(pairs, "visits", np.bincount(pair, log.won[episode])).assign(usual=usual)


def _rates(table: pd.DataFrame, trials: str, successes: np.ndarray) -> pd.DataFrame:
    probability = successes / table[trials].to_numpy()
    low, high = wilson_interval(successes, table[trials])
    return table.assign(
        successes=successes.astype(np.int64),
        probability=probability,
        low=np.where(probability == 0, 0, low),  # Rounding leaves these a hair off.
        high=np.where(probability == 1, 1, high),
    )
