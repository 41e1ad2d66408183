"""Putting a summary together, with all that a reader should know of how it came about."""

import math
from collections.abc import Sequence

import numpy as np

from xaibook.core.formatting import counted
from xaibook.core.table import Table
from xaibook.core.text import listing
from xaibook.summaries.fuzzy.vocabulary import Vocabulary
from xaibook.summaries.graph import count_cells
from xaibook.summaries.report.cards import Examples
from xaibook.summaries.report.summary import Summary
from xaibook.summaries.settings import Settings
from xaibook.summaries.slices.answers import Answers
from xaibook.summaries.slices.cutting import Cuts
from xaibook.summaries.slices.findings import Asked, Audit
from xaibook.summaries.slices.groups import Groups
from xaibook.summaries.slices.results import Results
from xaibook.summaries.table.description import Description
from xaibook.summaries.table.pictures import thumbnail
from xaibook.summaries.table.questions import finite_mean, rate_sentence
from xaibook.summaries.table.task import Question, Task

_FEW = 20
"""With fewer groups or failures than these, the tests have little power."""
_FEW_TEXTS = 3000


def assemble(
    table: Table,
    task: Task,
    settings: Settings,
    given: Vocabulary | None,
    description: Description,
    cuts: Cuts,
    answers: Answers,
    results: Results,
    audits: Sequence[Audit],
) -> Summary:
    """The summary of one table."""
    groupings = _groupings(answers)
    main = next((groups for groups in groupings if groups.column), None)
    in_use = {groups.column for groups in groupings} | {f.column for f in cuts.features}
    if description.pictures:
        in_use.add(description.pictures.column)
    reasons = description.skipped | cuts.skipped
    skipped = {
        column: reasons[column] for column in table if column in reasons and column not in in_use
    }
    missing = {**task.gaps, **cuts.missing}
    overall = task.overall
    return Summary(
        statements=results.statements,
        improvements=results.improvements,
        marginals=results.marginals,
        dismissed=results.dismissed,
        audits=audits,
        task=task.kind,
        opening=task.opening,
        questions=[_asked(question, settings.noun) for question in task.questions],
        score=task.models[0],
        compare=task.models[1] if len(task.models) > 1 else None,
        failure=task.failure,
        rows=len(overall.rows),
        rate=_rate(overall.events) or 0.0,
        old_rate=None if overall.old_events is None else _rate(overall.old_events),
        mean=finite_mean(task.amounts.values[overall.rows]) if task.amounts else None,
        tested=count_cells([feature.choices for feature in cuts.features], settings.depth) - 1,
        depth=settings.depth,
        level=settings.level,
        min_support=float(settings.min_support),
        group=main.column if main else None,
        groups=main.count if main else None,
        dependence=_dependence(groupings, settings),
        skipped=skipped,
        missing={column: count for column, count in missing.items() if count},
        notes=[
            *table.notes,
            *description.notes,
            *cuts.notes,
            *_cautions(task, description, cuts, results, main),
        ],
        _noun=settings.noun,
        _overall=rate_sentence(overall, settings.noun),
        _graphs=results.graphs,
        _examples=_examples(table, task, description, results),
        _searched={feature.column: feature.name for feature in reversed(cuts.features)},
        _given=given,
    )


def _rate(events: np.ndarray) -> float | None:
    mean = finite_mean(events)
    return None if mean is None else round(mean, 6)


def _asked(question: Question, noun: str) -> Asked:
    rows = len(question.rows)
    return Asked(question.name, rows, _rate(question.events), rate_sentence(question, noun))


def _groupings(answers: Answers) -> list[Groups]:
    """Those of any question, each kind once."""
    groupings: dict[str, Groups] = {}
    for search in (*answers.searches, answers.overall):
        for groups in search.groupings:
            groupings.setdefault(groups.noun, groups)
    return list(groupings.values())


def _dependence(groupings: Sequence[Groups], settings: Settings) -> str:
    if not groupings:
        return f"The {settings.noun} are taken as independent."
    counts = listing([f"{groups.count:,} {groups.noun}" for groups in groupings])
    seen = "" if settings.group and len(groupings) == 1 else ", as the data show"
    return (
        f"The {settings.noun} come in {counts}{seen}. The tests allow for that, so that a few "
        "unlucky groups do not make a finding."
    )


def _cautions(
    task: Task, description: Description, cuts: Cuts, results: Results, main: Groups | None
) -> list[str]:
    notes = []
    if results.has_more:
        notes.append("There are more findings than these. Raise --top to see them.")
    if not cuts.features:
        return [
            "No column describes enough rows to make a slice. Add some that say what each case "
            "was like, such as its source, size or date, a broader class, or its text. For "
            "pictures, add their file names and pass --images."
        ]
    if main and main.count < _FEW:
        notes.append(
            f"With only {counted(main.count, 'group')}, a real effect may well go unfound."
        )
    if results.statements or len(task.models) > 1:
        return notes
    failures = math.ceil(np.nansum(task.overall.events))
    if 1 < failures < _FEW:
        notes.append(f"With only {failures} failures, a real effect may well go unfound.")
    has_texts = any(variable.kind == "text" for variable in description.variables)
    if has_texts and len(task.overall.rows) < _FEW_TEXTS:
        notes.append("Each word is in few of so few texts, so expect only strong effects to show.")
    return notes


def _examples(table: Table, task: Task, description: Description, results: Results) -> Examples:
    texts = [variable.column for variable in description.variables if variable.kind == "text"]
    thumbnails = {}
    if description.pictures:
        for finding in (*results.statements, *results.improvements):
            for row in finding.details.examples:
                if file := description.pictures.files[row]:
                    thumbnails[row] = thumbnail(file)
    return Examples(table, task.columns, texts, thumbnails)
