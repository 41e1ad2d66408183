"""From a table, or a detector's files, to a summary. :func:`_summarize` shows the whole path."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from xaibook.core.errors import InputError
from xaibook.core.outputs import files_among
from xaibook.core.progress import progress
from xaibook.core.table import Table, TableLike, as_table
from xaibook.summaries import words
from xaibook.summaries.coco import tables
from xaibook.summaries.fuzzy.intake import VocabularyLike, as_vocabulary
from xaibook.summaries.fuzzy.vocabulary import Vocabulary
from xaibook.summaries.report.assembly import assemble
from xaibook.summaries.report.summary import Summary
from xaibook.summaries.settings import Settings
from xaibook.summaries.slices.answers import answer_questions
from xaibook.summaries.slices.audit import audit
from xaibook.summaries.slices.cutting import cut_variables
from xaibook.summaries.slices.dependence import Dependence, named_groups
from xaibook.summaries.slices.results import gather_results
from xaibook.summaries.table.description import describe_rows
from xaibook.summaries.table.names import named_columns
from xaibook.summaries.table.reading import read_task
from xaibook.summaries.table.scores import score_task
from xaibook.summaries.table.task import Task


@progress("Looking for failures")
def summarize(
    table: TableLike,
    score: str | None = None,
    vocabulary: VocabularyLike = None,
    *,
    settings: Settings | None = None,
    **options: Any,
) -> Summary:
    """Find where a model fails more often than chance allows, and say so in sentences.

    Args:
        table: A row for each prediction: a data frame, or its file.
        score: The column that says how well it went. Or give ``truth`` and ``prediction``.
        vocabulary: Words for the columns, or their YAML file. By default the data choose the cuts.
        settings: Every other choice.
        options: Fields of :class:`Settings`, which take the place of those in ``settings``.

    Example:
        >>> import pandas as pd
        >>> results = pd.DataFrame({"weather": ["fog", "sun"] * 100})
        >>> results["correct"] = [0, 1, 0, 1, 1, 1, 0, 1] * 24 + [0, 0, 1, 1, 0, 1, 0, 1]
        >>> print(summarize(results, "correct").statements[0].text)
        Where weather is fog, 75% of 100 rows fail, against 1.0% of the other 100.
    """
    settings = _settings(settings, score, options)
    wanted = [name for name in (settings.score, settings.truth, settings.prediction) if name]
    source = as_table(table, wanted, settings.sheet)
    given = as_vocabulary(vocabulary)
    task = read_task(source, settings, words.score_cut(source, settings.score, given))
    return replace(_summarize(source, task, settings, given), _files=files_among(table, vocabulary))


def _summarize(table: Table, task: Task, settings: Settings, given: Vocabulary | None) -> Summary:
    # Take in the columns that describe the rows, and cut them into conditions.
    settings = replace(settings, min_support=settings.fewest_rows(len(task.overall.rows)))
    description = describe_rows(table, task, settings, words.worded_columns(table, given))
    if given:
        cuts = words.cut_by_vocabulary(table, task, settings, description, given)
    else:
        cuts = cut_variables(description.variables, set(table), float(settings.min_support))

    # See which rows are not independent.
    if settings.group is False:
        dependence = Dependence(task)
    else:
        named = named_groups(table[settings.group]) if settings.group else None
        dependence = Dependence(task, description.variables, cuts.features, named)

    # Ask each of the task's questions, and measure what is found.
    answers = answer_questions(task, cuts.features, dependence, settings)
    results = gather_results(task, answers, settings)
    audits = [
        audit(table[column], task.measures, answers.overall.groupings)
        for column in named_columns(table, settings.by)
    ]
    return assemble(table, task, settings, given, description, cuts, answers, results, audits)


def _settings(settings: Settings | None, score: str | None, options: dict[str, Any]) -> Settings:
    settings = replace(settings or Settings(), **options)
    return settings if score is None else replace(settings, score=score)


@progress("Looking for failures")
def summarize_coco(
    truth: str | PathLike[str],
    results: str | PathLike[str],
    *,
    any_class: bool = False,
    score: str | None = None,
    vocabulary: VocabularyLike = None,
    settings: Settings | None = None,
    **options: Any,
) -> Summary:
    """Where a detector misses objects and, in ``false_alarms``, where it reports what is not there.

    Args:
        score: A column of :func:`coco_objects`, such as ``iou``, to explain in place of the misses.
        options: As for :func:`summarize`. Without a score, ``threshold`` is the least confidence
            at which a detection counts.

    Example:
        >>> summarize_coco("truth.json", "results.json").statements[0].conditions
        {'weather': 'fog'}
    """
    settings = _settings(settings, score, options)
    if settings.prediction or settings.compare or settings.positive or settings.task != "auto":
        raise InputError("COCO files have their own truth and predictions. Name neither.")
    given = as_vocabulary(vocabulary)
    run = tables.Run.read(Path(truth), Path(results), any_class)
    objects = Table.of(run.objects(), str(results))
    cut = words.score_cut(objects, settings.score or "confidence", given)
    is_scored = bool(settings.score or cut)
    least = run.least_confidence(None if is_scored else settings.threshold)
    alarms = run.alarms(least)

    level = settings.level / 2 if len(alarms) else settings.level  # The two parts share it.
    ignore = [*named_columns(objects, settings.ignore), *tables.OUTCOMES]
    of_objects = replace(settings, noun="objects", level=level, ignore=ignore)
    if is_scored:
        task = score_task([objects[settings.score or "confidence"]], of_objects, cut)
    else:
        task = run.misses_task(least)
    task = replace(task, opening=[run.fit_sentence(), *task.opening, run.recall_sentence()])
    summary = _summarize(objects, task, of_objects, given)
    summary = replace(summary, level=settings.level, notes=[*run.notes, *summary.notes])
    summary = replace(summary, _files=files_among(truth, results, vocabulary))
    if not len(alarms):
        return summary

    detections = Table.of(alarms, str(results))
    of_detections = tables.settings_for(detections, of_objects)
    if given:
        given = replace(given, columns={c: w for c, w in given.columns.items() if c in detections})
    false_alarms = _summarize(detections, tables.alarms_task(alarms, least), of_detections, given)
    return replace(summary, false_alarms=replace(false_alarms, level=settings.level))
