"""A user's log, checked and turned into numbers."""

from dataclasses import dataclass, replace

import numpy as np

from xaibook.core.errors import InputError
from xaibook.core.table import Table, TableLike, as_table
from xaibook.success.episodes import read_episodes
from xaibook.success.labels import Labels, read_labels


@dataclass(frozen=True)
class Log:
    """A row for each move. A log without tasks has one, whose label is None."""

    task: Labels
    state: Labels
    action: Labels
    episode: np.ndarray
    """Each row's episode, numbered from 0 across all the tasks."""
    won: np.ndarray
    """For each episode."""
    episode_task: np.ndarray
    on_policy: np.ndarray
    """Whether each episode is the policy's own, and took no detour."""
    notes: tuple[str, ...]


def read_log(source: TableLike, last_row: bool = False, sheet: str | None = None) -> Log:
    """Check a log. With ``last_row``, each episode's last row alone says how it ended."""
    table = as_table(source, ("episode", "state", "action", "success"), sheet)
    state, action = (read_labels(table[name], name) for name in ("state", "action"))
    notes = list(table.notes)
    task = Labels(np.array([None]), np.zeros(len(table), np.int64))
    if "task" in table:
        task = read_labels(table["task"], "task")
        _refuse_empty(table, "task", task.codes < 0)
    elif near := [name for name in table if "task" in name.lower()]:
        notes.append(f"The column {near[0]!r} is not used. To count its tasks apart, call it task.")

    has_action = action.codes >= 0
    episodes = read_episodes(table, task.codes, has_action)
    rows = np.flatnonzero(episodes.codes >= 0)
    last = np.zeros(episodes.codes.max() + 1, np.int64)
    np.maximum.at(last, episodes.codes[rows], rows)
    is_last = np.arange(len(table)) == last[episodes.codes]
    # A last row may hold only the final state, or only the outcome.
    _refuse_empty(table, "action", ~has_action & ~is_last & (episodes.codes >= 0))
    _refuse_empty(table, "state", has_action & (state.codes < 0))

    marks = np.where(episodes.codes >= 0, table["success"].outcomes(), np.nan)
    if last_row:
        marks[~is_last] = np.nan
    elif episodes.from_flags:  # Here false before the end cannot come from another episode.
        marks[~is_last & (marks == 0) & (marks[last[episodes.codes]] == 1)] = np.nan
    won = _outcomes(table, marks, episodes.codes, last)

    moves = rows[has_action[rows]]
    if not len(moves):
        raise InputError(f"{table.name} has no actions: that column is empty.")
    if idle := len(rows) - len(moves):
        notes.append(f"Last rows with no action, read only for their outcome: {idle:,}.")
    notes += [note for part in (episodes, state, action, task) for note in part.notes]
    episode_task = task.codes[last]
    on_policy = np.ones(len(last), bool)
    if "detour" in table:
        on_policy[episodes.codes[rows][table["detour"].outcomes()[rows] == 1]] = False
        if set(episode_task) - set(episode_task[on_policy]):
            raise InputError(f"{table.name}: a task has no episode without a detour. Log some.")
    if not on_policy.all():
        notes.append(f"Episodes with a detour, counted only for their moves: {sum(~on_policy):,}.")
    notes += getattr(source, "attrs", {}).get("notes", [])
    task, state, action = (replace(part, codes=part.codes[moves]) for part in (task, state, action))
    return Log(
        task, state, action, episodes.codes[moves], won, episode_task, on_policy, tuple(notes)
    )


def _refuse_empty(table: Table, name: str, empty: np.ndarray) -> None:
    if empty.any():
        raise table.error(int(empty.argmax()), f"{name} is missing. Fill it in on every row.")


def _outcomes(table: Table, marks: np.ndarray, episode: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Whether each episode succeeded, from each row's 1, 0 or NaN."""

    def refuse(row: int, problem: str) -> InputError:
        name = f"episode {table['episode'].cells.text(row)}" if "episode" in table else "an episode"
        of_task = f" of task {table['task'].cells.text(row)!r}" if "task" in table else ""
        return table.error(row, f"{name}{of_task} {problem}")

    won = np.bincount(episode[marks == 1], minlength=len(last)) > 0
    lost = np.bincount(episode[marks == 0], minlength=len(last)) > 0
    if (won & lost).any():
        marked = np.flatnonzero((episode == np.argmax(won & lost)) & ~np.isnan(marks))
        raise refuse(
            marked[np.argmax(marks[marked] != marks[marked[0]])],
            "is marked both success and failure. Give each episode one outcome, and a number of "
            "its own or a column called run. If success is false until an episode's last row, "
            "pass --last-row (last_row=True).",
        )
    if not (won | lost).all():
        raise refuse(
            last[np.argmin(won | lost)],
            "has no outcome. Fill in success on its last row, or delete the episode.",
        )
    return won
