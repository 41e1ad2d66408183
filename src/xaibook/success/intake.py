"""A user's log, checked and turned into numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xaibook.core.errors import InputError, unknown
from xaibook.core.table import Table, TableLike, as_table
from xaibook.core.text import as_text
from xaibook.success.episodes import Episodes, marked_ends, read_episodes
from xaibook.success.labels import Labels, read_labels

ROLES = ("episode", "state", "action", "success", "task", "done")
_NEEDED = ("state", "action", "success")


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


def read_log(
    source: TableLike,
    last_row: bool = False,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    wins: Sequence[Any] = (),
) -> Log:
    """Check a log. The arguments are those of :func:`xaibook.success.estimate`."""
    table = _with_roles(source, columns or {}, sheet)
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

    marks = np.where(episodes.codes >= 0, _marks(table, wins), np.nan)
    if last_row:
        marks[~is_last] = np.nan
    elif wins:  # Any other value, such as "in progress", says nothing against a win.
        marks[(marks == 0) & np.isin(episodes.codes, episodes.codes[marks == 1])] = np.nan
    elif _is_false_until_the_end(table, episodes, marks, is_last):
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
        notes.append(
            f"Episodes with a detour: {sum(~on_policy):,}. A detour is an action that was forced "
            "on the agent, to see what follows. So these episodes count towards the actions' "
            "chances, but not towards the share of episodes that succeed."
        )
    notes += getattr(source, "attrs", {}).get("notes", [])
    task, state, action = (replace(part, codes=part.codes[moves]) for part in (task, state, action))
    return Log(
        task, state, action, episodes.codes[moves], won, episode_task, on_policy, tuple(notes)
    )


def _with_roles(source: TableLike, columns: Mapping[str, str], sheet: str | None) -> Table:
    """The log, with each of the user's ``columns`` under the name of its role."""
    for role in columns:
        if role not in ROLES:
            raise unknown("role of a column called", role, ROLES)
    table = as_table(source, [columns.get(role, role) for role in ("episode", *_NEEDED)], sheet)
    if columns:
        renamed = {role: table[name].data for role, name in columns.items()}
        replaced = {table[role].name for role in columns if role in table}
        kept = {name: table[name].data for name in table if name not in replaced}
        table = Table(table.source, (kept | renamed).items(), table.notes)
    for role in _NEEDED:
        if role not in table:
            raise InputError(
                f"{table.name}: {unknown('column', role, table)} Say which it is, with "
                f"--column {role}=NAME."
            )
    return table


def _marks(table: Table, wins: Sequence[Any]) -> np.ndarray:
    """1 where a row says success, 0 where it says otherwise, and NaN where it is empty."""
    if not wins:
        try:
            return table["success"].outcomes()
        except InputError as error:
            raise InputError(f"{error} Or name the value that wins, with --win VALUE.") from error
    labels = read_labels(table["success"], "outcome")
    texts = [as_text(label) for label in labels.labels]
    winning = [as_text(value) for value in wins]
    for value in winning:
        if value not in texts:
            raise InputError(f"{table.name}: {unknown('outcome', value, texts)}")
    return np.where(labels.codes >= 0, np.isin(texts, winning)[labels.codes], np.nan)


def _is_false_until_the_end(
    table: Table, episodes: Episodes, marks: np.ndarray, is_last: np.ndarray
) -> bool:
    """Whether false before an episode's end means "not yet", and is not another episode's."""
    if episodes.from_flags:
        return True
    return bool((marks[~is_last] == 0).all() and not marked_ends(table)[~is_last].any())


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
            "its own or a column called run. If only an episode's last row says how it ended, "
            "pass --last-row (last_row=True).",
        )
    if not (won | lost).all():
        raise refuse(
            last[np.argmin(won | lost)],
            "has no outcome. Fill in success on its last row, or delete the episode.",
        )
    return won
