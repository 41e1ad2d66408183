"""The estimates in words: how each task goes, and each action's chance in some states."""

from collections.abc import Sequence

import pandas as pd

from xaibook.core.formatting import counted, percent
from xaibook.core.rates import chance
from xaibook.core.report import Section
from xaibook.core.text import as_text
from xaibook.success.sentences import Option, sentence
from xaibook.success.states import busiest, options_by_state

_MAX_TASKS = 20
_MAX_ACTIONS = 20
MAX_IMPROVEMENTS = 5


def task_sections(tasks: pd.DataFrame) -> list[Section]:
    """Each task's share of successful episodes."""
    sections = []
    for row in tasks.head(_MAX_TASKS).itertuples():
        label = "" if row.task is None else f"Task {row.task}: "
        count = f"{row.successes:,} of {row.episodes:,} episodes"
        rate = chance(row.probability, row.low, row.high)
        sections.append(Section(f"{label}{count} succeed, {rate}."))
    if len(tasks) > _MAX_TASKS:
        sections.append(Section(f"Those are the first {_MAX_TASKS} of {len(tasks):,} tasks."))
    return sections


def terms_section(every_visit: bool, has_chain: bool) -> Section:
    """What the report's words mean."""
    visits = "the times that" if every_visit else "the episodes in which"
    text = (
        "The agent's choice in a state is the action that it took most often there. An action's "
        f"visits are {visits} it was taken there, and its chance of success is the share of those "
        "that ended in success."
    )
    if has_chain:
        text += " Its overall chance is that of finishing this task and every later one."
    return Section(f"{text} Brackets hold 95% intervals.")


def improvement_section(better: pd.DataFrame, pairs: pd.DataFrame) -> Section:
    """The states of :func:`improvements`, or that there are none."""
    if not len(better):
        none = (
            "In no state does another action clearly beat the agent's choice. That test covers "
            "all the states at once, so it is stricter than the sentences about one state."
        )
        return Section("" if pairs["usual"].all() else none)
    items = [
        f"In state {as_text(row.state)}{_in_task(row.task)}: "
        f"“{as_text(row.action)}” succeeds in {percent(row.probability)} of episodes, against "
        f"{percent(row.usual_probability)} for the agent's choice, “{as_text(row.usual_action)}”."
        for row in better.head(MAX_IMPROVEMENTS).itertuples()
    ]
    text = f"In {counted(len(better), 'state')}, another action clearly beats the agent's choice."
    if len(better) > len(items):
        text += f" These {len(items)} cause the most failures:"
    return Section(text, items=items)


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
        task_pairs = _of_task(pairs, task)
        actions = task_pairs["action"]
        if states:
            shown = task_pairs[task_pairs["state"].map(as_text).isin(states)]
        else:
            shown = busiest(task_pairs, top)
        chained = {}
        if overall is not None:
            later = _of_task(overall, task)
            chained = options_by_state(later[later["state"].isin(shown["state"])], actions)
        for state, options in options_by_state(shown, actions).items():
            heading = f"State {state}{_in_task(task)}"
            sections.append(_state(heading, options, chained.get(state, []), bool(states)))
        count = task_pairs["state"].nunique()
        if not states and count > top:
            sections.append(Section(f"Those are the {top:,} most visited of {count:,} states."))
    return sections


def _of_task(pairs: pd.DataFrame, task: object) -> pd.DataFrame:
    return pairs if task is None else pairs[pairs["task"] == task]


def _in_task(task: object) -> str:
    return "" if task is None else f", in task {task}"


def _state(
    heading: str, options: list[Option], chained: list[Option], every_sentence: bool
) -> Section:
    kept = sorted(options, key=lambda option: (not option.usual, -option.visits))[:_MAX_ACTIONS]
    usual = kept[0]
    overall = {option.action: option for option in chained}

    header = ["action", "visits", "success"]
    if chained:
        header.append("overall")
    rows = [header]
    for option in kept:
        row = [option.action, f"{option.visits:,}", chance(*option.figures)]
        if chained:
            row.append(chance(*overall[option.action].figures))
        rows.append(row)

    explained = kept if every_sentence else [usual]
    answers = [sentence(option, options) for option in explained]
    if chained and every_sentence:
        answers.append(sentence(overall[usual.action], chained, overall=True))
    text = ""
    if len(options) > len(kept):
        text = f"The {len(kept)} commonest of {len(options):,} actions:"
    return Section(text, heading, rows, answers)
