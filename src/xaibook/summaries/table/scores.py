"""The task of a table that has a score."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.table import Column
from xaibook.summaries.settings import Settings
from xaibook.summaries.table import questions as ask
from xaibook.summaries.table.names import high_is_bad_by_name, is_named_as_signed, name_and_unit
from xaibook.summaries.table.task import Amounts, Measure, Question, Task

_PLAIN_VALUES = r"(?i)true|false|t|f|yes|no|y|n|wahr|falsch|ja|nein|vrai|faux|oui|non|s[ií]|[^a-z]*"
"""These say that something is so, but not whether that is good. "Pass" and "wrong" say both."""


class Cut(NamedTuple):
    """Which scores fail, in words such as "under 0.5", and how far each of some scores does."""

    words: str
    failing: Callable[[np.ndarray], np.ndarray]


GivenCut = Callable[[bool], Cut]
"""A vocabulary's words for the score. It is told whether high is bad."""


def score_task(columns: Sequence[Column], settings: Settings, given: GivenCut | None) -> Task:
    """Read a score, and any old model's in the same way."""
    column = columns[0]
    scores = [model.numbers() for model in columns]
    known = require_varied(column, np.concatenate(scores))
    name, _ = name_and_unit(column.name)
    verdict = _failing_word(column)
    by_size = _is_by_size(column.name, known, settings)
    signed = scores[0] if by_size else None
    if by_size:
        scores = [np.abs(model) for model in scores]
        name = f"size of {name}"
        high_is_bad, reason = True, "It counts by its size, whatever its sign."
    else:
        high_is_bad, reason = _direction(column.name, known, verdict, settings)

    cut = _cut(np.abs(known) if by_size else known, high_is_bad, verdict, settings, given)
    models = [model.name for model in columns]
    amounts = None
    if cut:
        failure = f"{'the ' if by_size else ''}{name} is {cut.words}"
        failing = [ask.where_known(cut.failing(model), model) for model in scores]
        gaps = [np.isnan(model) for model in failing]
        questions, measures = _failure_questions(failing, failure)
        opening = [f"Failure means that {failure}.", reason, *ask.comparison_sentences(models)]
    else:
        gaps = [np.isnan(model) for model in scores]
        amounts = Amounts(name, scores[0], scores[1] if len(scores) > 1 else None, signed)
        questions = _amount_questions(amounts, high_is_bad, column.name)
        measures = [*ask.amount_measures(amounts), *ask.rate_measures(questions)]
        failure = f"{settings.noun} {questions[0].verb}"
        opening = [f"The score is {column.name}.", reason, *ask.comparison_sentences(models)]
    if not len(questions[0].rows):
        raise InputError(f"{column.source.name}: no row has both {models[0]} and {models[-1]}.")
    if amounts:
        opening += ask.amount_sentences(amounts, questions, settings.noun)
    else:
        opening.append(ask.rate_sentence(questions[0], settings.noun))

    counts = {model: int(gap.sum()) for model, gap in zip(models, gaps, strict=True)}
    opening += ask.gap_sentences(counts, "which these figures leave out", settings.noun)
    unanswered = ask.no_answer(gaps, np.ones(len(gaps[0]), bool), column.name)
    return Task(
        kind="score",
        models=models,
        failure=failure,
        opening=[sentence for sentence in opening if sentence],
        overall=questions[0],
        questions=[*questions, *unanswered],
        measures=[*measures, *ask.rate_measures(unanswered)],
        amounts=amounts,
        gaps=counts,
    )


def require_varied(column: Column, scores: np.ndarray) -> np.ndarray:
    """The scores that are known. Refuses a column that is empty or constant."""
    known: np.ndarray = scores[~np.isnan(scores)]
    if len(known) and known.min() < known.max():
        return known
    state = f"is {known[0]:g} in every row" if len(known) else "is empty"
    raise InputError(
        f"{column.source.name}: {column.name} {state}. A constant score has no failures to explain."
    )


def _failing_word(column: Column) -> str:
    """The word for a failure, if the scores are such as pass and fail."""
    if isinstance(column.data, pd.Series) and pd.api.types.is_numeric_dtype(column.data):
        return ""
    failed = np.flatnonzero(column.numbers() == 0)
    word = column.cells.text(failed[0]).lower() if len(failed) else ""
    return "" if re.fullmatch(_PLAIN_VALUES, word) else word


def _is_by_size(score: str, known: np.ndarray, settings: Settings) -> bool:
    if settings.by_size and settings.high_is_bad is False:
        raise InputError("With --by-size, 0 is best. Leave out either that or --low-is-bad.")
    is_open = settings.high_is_bad is None and known.min() < 0 < known.max()
    return settings.by_size or bool(is_open and is_named_as_signed(score))


def _direction(score: str, known: np.ndarray, verdict: str, settings: Settings) -> tuple[bool, str]:
    """Whether high is bad, and why. The user decides, or else the values, or else the name."""
    if settings.high_is_bad is not None:
        return settings.high_is_bad, f"{'High' if settings.high_is_bad else 'Low'} is bad."
    if verdict:
        return False, ""
    high_is_bad = high_is_bad_by_name(score)
    if high_is_bad is None:
        signed = ", or --by-size if 0 is best" if known.min() < 0 else ""
        raise InputError(
            f"Which values of {score} are the bad ones? They run from {known.min():g} to "
            f"{known.max():g}. Pass --high-is-bad or --low-is-bad{signed}."
        )
    return high_is_bad, f"By its name, {'high' if high_is_bad else 'low'} is bad."


def _cut(
    known: np.ndarray, high_is_bad: bool, verdict: str, settings: Settings, given: GivenCut | None
) -> Cut | None:
    """The user's cut, or the worse of two values. None for any other score."""
    limit = settings.threshold
    if limit is not None and high_is_bad:
        return Cut(f"over {limit:,.10g}", lambda scores: scores > limit)
    if limit is not None:
        return Cut(f"under {limit:,.10g}", lambda scores: scores < limit)
    if given:
        return given(high_is_bad)
    lowest, highest = known.min(), known.max()
    if ((known != lowest) & (known != highest)).any():
        return None
    bad = highest if high_is_bad else lowest
    words = verdict if verdict and not high_is_bad else f"{bad:.15g}"
    return Cut(words, lambda scores: scores == bad)


def _failure_questions(
    failing: Sequence[np.ndarray], failure: str
) -> tuple[list[Question], list[Measure]]:
    if len(failing) > 1:
        return ask.failure_changes(*failing), ask.failure_measures(failing)
    if np.isnan(failing[0]).all():
        raise InputError(f"No row has a score, so it cannot be said where {failure}.")
    return [Question(name="errors", events=failing[0], verb="fail")], ask.failure_measures(failing)


def _amount_questions(amounts: Amounts, high_is_bad: bool, column: str) -> list[Question]:
    if amounts.old_values is not None:
        with np.errstate(invalid="ignore"):  # Two infinite scores are no change.
            rise = np.where(
                amounts.values == amounts.old_values, 0, amounts.values - amounts.old_values
            )
        return ask.amount_changes(rise if high_is_bad else -rise)
    questions = ask.tail_questions(
        amounts.values, high_is_bad, lambda limit: f"have {amounts.name} {limit}"
    )
    if amounts.signed is not None:
        below, above = f"have {column} under 0", f"have {column} over 0"
        questions += ask.bias_questions(amounts.signed, below, above)
    return questions
