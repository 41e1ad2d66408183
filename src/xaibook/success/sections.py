"""The estimates in words: how each task goes, and each action's chance in some states."""

from collections.abc import Sequence

import pandas as pd

from xaibook.core.report import Section
from xaibook.core.text import as_text
from xaibook.success.sentences import Option, chance, percent, sentence
from xaibook.success.states import busiest, options_by_state

_MAX_TASKS, _MAX_ACTIONS, _MAX_IMPROVEMENTS = 20, 20, 5


def task_sections(tasks: pd.DataFrame) -> list[Section]:
    """Each task's share of successful episodes."""
    sections = [
        Section(
            f"{'' if task.task is None else f'Task {task.task}: '}{task.successes:,} of "
            f"{task.episodes:,} episodes succeed, {chance(task.probability, task.low, task.high)}."
        )
        for task in tasks.head(_MAX_TASKS).itertuples()
    ]
    if len(tasks) > _MAX_TASKS:
        sections.append(Section(f"Those are the first {_MAX_TASKS} of {len(tasks):,} tasks."))
    return [*sections, Section("Brackets hold 95% intervals.")]


def improvement_section(better: pd.DataFrame, pairs: pd.DataFrame) -> Section:
    """The states of :func:`improvements`, or that there are none."""
    if not len(better):
        none = (
            "In no state does another action clearly beat the agent's choice. That test covers "
            "all the states at once, so it is stricter than the sentences about one state."
        )
        return Section("" if pairs["usual"].all() else none)
    items = [
        f"In state {as_text(own.state)}{'' if own.task is None else f', in task {own.task}'}: "
        f"“{as_text(own.action)}” succeeds in {percent(own.probability)} of episodes, against "
        f"{percent(own.usual_probability)} for the agent's choice, “{as_text(own.usual_action)}”."
        for own in better.head(_MAX_IMPROVEMENTS).itertuples()
    ]
    count = f"{len(better):,} state{'s' * (len(better) > 1)}"
    most = f" These {len(items)} matter most:" * (len(better) > len(items))
    return Section(
        f"In {count}, another action clearly beats the agent's choice.{most}",
        items=items,
    )


def state_sections(
    pairs: pd.DataFrame,
    tasks: pd.DataFrame,
    overall: pd.DataFrame | None,
    states: Sequence[str],
    top: int,
) -> list[Section]:
    """``states`` with every sentence, or else each task's ``top`` busiest with "why this?"."""
    sections = []
    for task in tasks["task"].head(_MAX_TASKS):
        own = _of_task(pairs, task)
        shown = own[own["state"].map(as_text).isin(states)] if states else busiest(own, top)
        chained = {}
        if overall is not None:
            later = _of_task(overall, task)
            chained = options_by_state(later[later["state"].isin(shown["state"])], own["action"])
        for state, options in options_by_state(shown, own["action"]).items():
            heading = f"State {state}" + ("" if task is None else f", in task {task}")
            sections.append(_state(heading, options, chained.get(state, []), bool(states)))
        if not states and (count := own["state"].nunique()) > top:
            sections.append(Section(f"Those are the {top:,} busiest of {count:,} states."))
    return sections


def _of_task(pairs: pd.DataFrame, task: object) -> pd.DataFrame:
    return pairs if task is None else pairs[pairs["task"] == task]


def _state(heading: str, options: list[Option], chained: list[Option], every: bool) -> Section:
    kept = sorted(options, key=lambda option: (not option.usual, -option.visits))[:_MAX_ACTIONS]
    overall = {option.action: option for option in chained}
    rows = [["action", "visits", "success", *["overall"] * bool(chained)]]
    for option in kept:
        after = [chance(*overall[option.action][1:4])] if chained else []
        rows.append([option.action, f"{option.visits:,}", chance(*option[1:4]), *after])
    answers = [sentence(option, options) for option in (kept if every else kept[:1])]
    answers += [sentence(overall[kept[0].action], chained, True)] if chained and every else []
    rarer = f"The {len(kept)} commonest of {len(options):,} actions:" * (len(options) > len(kept))
    return Section(rarer, heading, rows, answers)
