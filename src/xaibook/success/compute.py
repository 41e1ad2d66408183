"""The memory-based estimate: of the times that an action was taken, how many ended well?"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from xaibook.core.progress import progress
from xaibook.core.statistics import wilson_interval
from xaibook.core.table import TableLike, file_name
from xaibook.success.chain import chained
from xaibook.success.improvements import improvements
from xaibook.success.intake import Log, read_log
from xaibook.success.report import Estimates

_MANY_PAIRS = 100
_NEARLY_ALL = 0.9


@progress("Counting the log")
def estimate(
    log: TableLike,
    *,
    every_visit: bool = False,
    chain: Sequence[str | int] = (),
    last_row: bool = False,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    wins: Sequence[Any] = (),
) -> Estimates:
    """Each action's chance of success in each state, P_s = T_s / T_t, with a 95% interval.

    The chances are those of the policy that made the log. If it was still learning, they are a
    blend of all that it has been.

    Args:
        log: A table, or its file, with a row for each step. Its columns are episode (or done),
            state, action, success, and optionally task. ``success`` is the episode's outcome,
            on any or all of its rows. Episodes marked in a column ``detour`` count for their
            moves, and not for their task's own chance.
        every_visit: Count each repeat within an episode, as the paper does. Repeats share one
            outcome, so the intervals are then too narrow.
        chain: Tasks that are done one after another, in that order. It adds the chance of
            finishing them all.
        last_row: Read the outcome from each episode's last row alone.
        sheet: Which sheet of a workbook.
        columns: The log's own name for any of those columns, as ``{"state": "waypoint"}``.
        wins: The values of ``success`` that win, if it is not true or false. An episode succeeds
            if any of its rows has one.

    Example:
        >>> log = pd.DataFrame({"episode": range(40), "state": "door"})
        >>> log["action"] = ["push"] * 30 + ["pull"] * 10
        >>> log["success"] = [True] * 27 + [False] * 13
        >>> estimate(log).table()[["action", "visits", "probability"]]
          action  visits  probability
        0   pull      10          0.0
        1   push      30          0.9
    """
    steps = read_log(log, last_row, sheet, columns, [wins] if isinstance(wins, str) else wins)
    pairs = _pairs(steps, every_visit)
    played, task = np.unique(steps.episode_task[steps.on_policy], return_inverse=True)
    tasks = pd.DataFrame({"task": steps.task.labels[played], "episodes": np.bincount(task)})
    tasks = _rates(tasks, "episodes", np.bincount(task, steps.won[steps.on_policy]))

    notes = list(steps.notes)
    if every_visit:
        notes.append("Repeats within an episode are counted, so the intervals are too narrow.")
    if not steps.won.any():
        notes.append("No episode succeeded. Check what counts as a success.")
    if len(pairs) > _MANY_PAIRS and (pairs["visits"] == 1).mean() > _NEARLY_ALL:
        notes.append(
            "Nearly every pair of a state and an action was seen once. "
            "Group the states, or log more episodes."
        )
    overall = chained(pairs, tasks, chain) if len(chain) else None
    return Estimates(
        pairs=pairs,
        tasks=tasks,
        overall=overall,
        improvements=improvements(pairs),
        every_visit=every_visit,
        notes=tuple(notes),
        _source=file_name(log, "the log"),
    )


def _pairs(log: Log, every_visit: bool) -> pd.DataFrame:
    """A row for each task, state and action. Each combination is coded as one number, for speed."""
    actions = len(log.action.labels)
    states = len(log.state.labels)
    situation_of_step, situations = pd.factorize(
        log.task.codes.astype(np.int64) * states + log.state.codes, sort=True
    )
    pair, pair_codes = pd.factorize(situation_of_step * actions + log.action.codes, sort=True)
    situation, action = np.divmod(pair_codes, actions)
    task, state = np.divmod(situations[situation], states)
    times_taken = np.bincount(pair)

    episode = log.episode
    if not every_visit:
        first_visits = pd.unique(episode * len(pair_codes) + pair)
        episode, pair = np.divmod(first_visits, len(pair_codes))
    pairs = pd.DataFrame(
        {
            "task": log.task.labels[task],
            "state": log.state.labels[state],
            "action": log.action.labels[action],
            "visits": np.bincount(pair),
        }
    )
    usual = pairs.index.isin(pd.Series(times_taken).groupby(situation).idxmax())
    return _rates(pairs, "visits", np.bincount(pair, log.won[episode])).assign(usual=usual)


def _rates(table: pd.DataFrame, trials: str, successes: np.ndarray) -> pd.DataFrame:
    probability = successes / table[trials].to_numpy()
    low, high = wilson_interval(successes, table[trials])
    return table.assign(
        successes=successes.astype(np.int64),
        probability=probability,
        low=low,
        high=high,
    )
