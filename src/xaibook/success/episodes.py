"""Which rows of a log belong to one episode."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.table import Table
from xaibook.success.labels import read_ids

_ENDS = ("done", "dones", "terminated", "terminal", "terminals", "truncated", "timeouts")
_RUNS = ("run", "run id", "seed", "env", "env id", "worker")
_STEPS = ("step", "t", "timestep")


@dataclass(frozen=True)
class Episodes:
    """Each row's episode, numbered from 0, or −1 if the log stops before that episode does."""

    codes: np.ndarray
    from_flags: bool
    """Whether they were cut at the rows marked as done."""
    notes: tuple[str, ...] = ()


def combine(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A code from 0 for each distinct pair of codes, in order of appearance."""
    codes: np.ndarray = pd.factorize(first.astype(np.int64) * (second.max() + 2) + second)[0]
    return codes


def read_episodes(table: Table, tasks: np.ndarray, moves: np.ndarray) -> Episodes:
    """From the column ``episode``, or else from flags such as ``done``.

    ``tasks`` has each row's task, since numbers may restart in each. So they may in each run.
    """
    flags = [name for name in _ENDS if name in table]
    if "episode" not in table and flags:
        return _cut(table, flags, tasks)
    try:
        numbers = read_ids(table["episode"]).codes
    except InputError as error:
        raise InputError(
            f"{error} A column done, terminated or truncated will do too. If it has another "
            "name, give --column episode=NAME."
        ) from error
    if (numbers < 0).any():
        raise table.error(int(numbers.argmin()), "episode is missing. Fill it in on every row.")
    merged = combine(tasks, numbers)
    runs, names = _runs(table)
    codes = combine(merged, runs) if names else merged
    _refuse_repeated_steps(table, codes, moves)
    note = f"Episodes with one number are kept apart by {' and '.join(names)}."
    return Episodes(codes, False, (note,) if codes.max() > merged.max() else ())


def _runs(table: Table) -> tuple[np.ndarray, list[str]]:
    """Each row's run, and the columns that say so. A seed drawn for every step marks no run."""
    runs = np.zeros(len(table), np.int64)
    names: list[str] = []
    for column in (table[name] for name in _RUNS if name in table):
        cells = read_ids(column)
        if 1 < len(cells.texts) <= max(len(table) / 2, 2):
            runs = combine(runs, cells.codes)
            names.append(column.name)
    return runs, names


def marked_ends(table: Table) -> np.ndarray:
    """Whether each row has a flag such as ``done``."""
    ends = np.zeros(len(table), bool)
    for name in _ENDS:
        if name in table:
            ends |= table[name].outcomes() == 1
    return ends


def _cut(table: Table, flags: list[str], tasks: np.ndarray) -> Episodes:
    ends = pd.Series(marked_ends(table))
    if not ends.any():
        raise InputError(f"{table.name}: no episode ends, since {flags[0]} is never true.")
    runs = _runs(table)[0]
    by_run = ends.groupby(runs)
    numbers = (by_run.cumsum() - ends).to_numpy()
    finished = numbers < by_run.transform("sum").to_numpy()
    codes = np.full(len(table), -1)
    codes[finished] = combine(combine(runs, numbers)[finished], tasks[finished])
    note = f"Rows of an episode that had not ended, left out: {(~finished).sum():,}."
    return Episodes(codes, True, () if finished.all() else (note,))


def _refuse_repeated_steps(table: Table, episodes: np.ndarray, moves: np.ndarray) -> None:
    """An episode that comes back to a step that it has left is two, under one number."""
    column = next((table[name] for name in _STEPS if name in table), None)
    if column is None:
        return
    rows = np.flatnonzero(moves & (column.cells.codes >= 0))
    rows = rows[np.argsort(episodes[rows], kind="stable")]
    if not len(rows):
        return
    visits = combine(episodes[rows], column.cells.codes[rows])
    # A step may take several rows. But if every episode has only its first, a repeat is a return.
    only_first_steps = column.cells.texts.to_pylist() in (["0"], ["1"])
    least_advance = 1 if only_first_steps else 0
    returns = np.flatnonzero(np.diff(visits) < least_advance)
    if returns.size:
        row = int(rows[returns + 1].min())
        raise table.error(
            row,
            f"episode {table['episode'].cells.text(row)} has {column.name} "
            f"{column.cells.text(row)} twice, so the log seems to hold two runs. "
            "Add a column called run, or number their episodes apart.",
        )
