"""The questions for a truth and a prediction, once it is known what the two are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xaibook.core.errors import InputError
from xaibook.summaries.settings import Settings
from xaibook.summaries.table import questions as ask
from xaibook.summaries.table.task import Amounts, Classes, Measure, Question, Task


def classes_task(
    kind: str, truth: str | None, models: Sequence[str], classes: Classes, noun: str
) -> Task:
    """Errors, or for two models their changes. No answer is an error too."""
    has_truth = classes.true >= 0
    failing = [np.where(has_truth, model != classes.true, np.nan) for model in classes.predicted]
    gaps = [has_truth & (model < 0) for model in classes.predicted]
    unanswered = ask.no_answer(gaps[:1], has_truth, models[0])
    if len(models) > 1:
        questions = ask.failure_changes(*failing)
    else:
        questions = [Question(name="errors", events=failing[0], verb="fail"), *unanswered]

    failure = f"{models[0]} differs from {truth or 'the truth'}"
    counts = {model: int(gap.sum()) for model, gap in zip(models, gaps, strict=True)}
    without_truth = {truth or models[0]: int((~has_truth).sum())}
    opening = [
        f"Failure means that {failure}. Both are read as {kind}.",
        *ask.comparison_sentences(models),
        ask.rate_sentence(questions[0], noun),
        *ask.gap_sentences(counts, "which counts as a failure", noun),
        *ask.gap_sentences(without_truth, "which these figures leave out", noun),
    ]
    return Task(
        kind=kind,
        models=models,
        truth=truth,
        failure=failure,
        opening=opening,
        overall=questions[0],
        questions=questions,
        measures=[*ask.failure_measures(failing), *ask.rate_measures(unanswered)],
        classes=classes,
        gaps=counts | without_truth,
    )


def two_classes_task(
    truth: str | None,
    models: Sequence[str],
    classes: Classes,
    positive: int,
    reading: str,
    noun: str,
    draws: int = 0,
) -> Task:
    """Misses among the positives, and false alarms among the negatives."""
    pooled = classes_task("two classes", truth, models, classes, noun)
    yes, no = classes.labels[positive], classes.labels[1 - positive]
    predicted = classes.predicted[0]
    selected = np.where((predicted < 0) | (classes.true < 0), np.nan, predicted == positive)
    misses = Question(
        name="misses",
        events=np.where(classes.true == positive, 1 - selected, np.nan),
        verb=f"are missed (taken for {no})",
        among=f"whose {truth or 'truth'} is {yes}",
    )
    false_alarms = Question(
        name="false alarms",
        events=np.where(classes.true == 1 - positive, selected, np.nan),
        verb=f"are false alarms (taken for {yes})",
        among=f"whose {truth or 'truth'} is {no}",
    )
    questions = pooled.questions
    rates = [ask.rate_sentence(pooled.overall, noun)]
    if len(models) == 1:
        questions = [misses, false_alarms, *pooled.questions[1:]]
        rates += [ask.rate_sentence(question, noun) for question in (misses, false_alarms)]

    unanswered = {model: count for model, count in pooled.gaps.items() if truth and model != truth}
    without_truth = {truth or models[0]: int((classes.true < 0).sum()) - draws}
    opening = [
        f"Two classes: {reading}",
        *ask.comparison_sentences(models),
        *rates,
        *ask.gap_sentences(unanswered, "which counts as a failure overall", noun),
        *ask.gap_sentences(without_truth, "which these figures leave out", noun),
    ]
    if draws:
        opening.append(f"{truth} is 0.5, a draw, in {draws:,} of the {noun}, which are left out.")
    measures = [
        *pooled.measures,
        Measure("miss rate", misses.events),
        Measure("false alarm rate", false_alarms.events),
        Measure("selection rate", selected),
    ]
    gaps = unanswered | without_truth
    return replace(pooled, opening=opening, questions=questions, measures=measures, gaps=gaps)


def amounts_task(
    truth: str,
    models: Sequence[str],
    true: np.ndarray,
    predicted: Sequence[np.ndarray],
    settings: Settings,
) -> Task:
    """Large and rare errors, and errors to either side. For two models, the errors' changes."""
    if settings.positive is not None:
        raise InputError(f"--positive needs two classes, and {truth} holds amounts.")
    true = np.where(np.isfinite(true), true, np.nan)
    signed = predicted[0] - true
    errors = [np.abs(model - true) for model in predicted]
    if np.isnan(errors[0] + errors[-1]).all():
        raise InputError(f"No row has all of {truth}, {' and '.join(models)}.")
    amounts = Amounts("error", errors[0], errors[1] if len(models) > 1 else None, signed)
    questions = _size_questions(errors, settings.threshold)
    if len(models) == 1:
        questions += ask.bias_questions(signed, "are predicted too low", "are predicted too high")

    has_truth = ~np.isnan(true)
    gaps = [has_truth & np.isnan(model) for model in predicted]
    unanswered = ask.no_answer(gaps, has_truth, models[0])
    counts = {truth: int((~has_truth).sum())}
    counts |= {model: int(gap.sum()) for model, gap in zip(models, gaps, strict=True)}
    is_cut_pair = questions[0].old_events is not None
    shown = questions[:1] if is_cut_pair else questions
    opening = [
        f"Amounts: {models[0]} is held against {truth}.",
        *ask.comparison_sentences(models),
        *ask.amount_sentences(amounts, shown, settings.noun),
        *ask.gap_sentences(counts, "which these figures leave out", settings.noun),
    ]
    return Task(
        kind="amounts",
        models=models,
        truth=truth,
        failure=f"{settings.noun} {questions[0].verb}",
        opening=opening,
        overall=questions[0],
        questions=[*questions, *unanswered],
        measures=[*ask.amount_measures(amounts), *ask.rate_measures([*shown, *unanswered])],
        amounts=amounts,
        gaps=counts,
    )


def _size_questions(errors: Sequence[np.ndarray], threshold: float | None) -> list[Question]:
    if threshold is not None:
        verb = f"are off by over {threshold:,.10g}"
        failing = [ask.where_known(model > threshold, model) for model in errors]
        if len(errors) == 1:
            return [Question(name="errors", events=failing[0], verb=verb)]
        return [replace(question, verb=verb) for question in ask.failure_changes(*failing)]
    if len(errors) > 1:
        with np.errstate(invalid="ignore"):  # Two infinite errors are no change.
            return ask.amount_changes(np.where(errors[0] == errors[1], 0, errors[0] - errors[1]))
    if np.nanmin(errors[0]) == np.nanmax(errors[0]):
        raise InputError(f"The prediction is off by {np.nanmin(errors[0]):g} in every row.")
    return ask.tail_questions(errors[0], True, lambda limit: f"are off by {limit}")
