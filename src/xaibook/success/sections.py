"""The estimates as plain text."""

import textwrap
from collections.abc import Sequence

import pandas as pd

from xaibook.core.errors import InputError
from xaibook.success.labels import as_text
from xaibook.success.sentences import Option, chance, sentence
from xaibook.success.states import busiest, options_by_state

_MOST_TASKS, _MOST_ACTIONS = 20, 20


def describe(
    pairs: pd.DataFrame,
    tasks: pd.DataFrame,
    overall: pd.DataFrame | None,
    notes: Sequence[str],
    top: int = 5,
    states: Sequence[str] = (),
) -> str:
    """Each task's ``top`` busiest states with "why this?", or ``states`` with every sentence."""
    wanted = [as_text(state) for state in states]
    asked = pairs["state"].map(as_text).isin(wanted) if wanted else None
    if asked is not None:
        for state in set(wanted) - set(pairs["state"][asked].map(as_text)):
            some = ", ".join(repr(str(label)) for label in pairs["state"].unique()[:5])
            raise InputError(
                f"The log has no action in state {state!r}. Its states include {some}."
            )
    lines = []
    for task in tasks.head(_MOST_TASKS).itertuples():
        own = _of_task(pairs, task.task)
        shown = busiest(own, top) if asked is None else own[asked[own.index]]
        name = "" if task.task is None else f"Task {task.task}: "
        rate = chance(task.probability, task.low, task.high)
        lines += [f"{name}{task.successes:,} of {task.episodes:,} episodes succeed, {rate}.", ""]
        whole = {}
        if overall is not None:
            later = _of_task(overall, task.task)
            whole = options_by_state(later[later["state"].isin(shown["state"])], own["action"])
        for state, options in options_by_state(shown, own["action"]).items():
            lines += _state(state, options, whole.get(state), bool(wanted))
        if not wanted and (count := own["state"].nunique()) > top > 0:
            lines += [f"Those are the {top:,} busiest of {count:,} states.", ""]
    if len(tasks) > _MOST_TASKS:
        lines += [f"Those are the first {_MOST_TASKS} of {len(tasks):,} tasks.", ""]
    lines += ["Brackets hold 95% intervals.", *(f"Note: {note}" for note in notes)]
    return "\n".join(
        "".join(c if c.isprintable() else ascii(c)[1:-1] for c in own) for own in lines
    )


def _of_task(pairs: pd.DataFrame, task: object) -> pd.DataFrame:
    return pairs if task is None else pairs[pairs["task"] == task]


def _state(state: str, options: list[Option], whole: list[Option] | None, every: bool) -> list[str]:
    kept = sorted(options, key=lambda option: (not option.usual, -option.visits))[:_MOST_ACTIONS]
    overall = {option.action: option for option in whole or ()}
    rows = [("action", "visits", "success", "overall" if whole else "")]
    for option in kept:
        after = chance(*overall[option.action][1:4]) if whole else ""
        rows.append((option.action, f"{option.visits:,}", chance(*option[1:4]), after))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [f"State {state}"]
    lines += [
        f"  {action:<{widths[0]}}  {visits:>{widths[1]}}  {own:<{widths[2]}}  {after}".rstrip()
        for action, visits, own, after in rows
    ]
    if len(options) > len(kept):
        lines.append(f"  and {len(options) - len(kept):,} rarer actions")
    answers = [sentence(option, options) for option in (kept if every else kept[:1])]
    answers += [sentence(overall[kept[0].action], whole, True)] if whole and every else []
    for text in answers:
        lines += textwrap.wrap(text, 76, initial_indent="  ", subsequent_indent="    ")
    return [*lines, ""]
