"""The standard questions, and the sentences that open a report on them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from xaibook.core.formatting import number, percent
from xaibook.summaries.table.task import NO_ANSWER, Amounts, Measure, Question

TAILS = (0.25, 0.05, 0.01)
"""The shares of the rows that count as large errors, as rare ones and as very rare ones."""
_FEWEST_IN_A_TAIL = 10
_LARGEST_CHANGES = 0.1
"""Many slight gains can outvote a few great losses, so the largest changes are asked apart."""


def rate_text(share: float) -> str:
    """In per cent, with two figures under a tenth."""
    return percent(round(share, 6), figures=2 if share < 0.0995 else 1)


def where_known(events: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The events as floats, with NaN wherever the values have it."""
    return np.where(np.isnan(values), np.nan, events)


def tail_limit(values: np.ndarray, share: float) -> float:
    """A round number such that about this share of the known values is at or below it."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    below = counts.cumsum() / counts.sum()
    place = np.abs(below[:-1] - share).argmin()
    for digits in range(2, 18):
        limit = float(f"{distinct[place]:.{digits}g}")
        reached = np.searchsorted(distinct, limit, "right") - 1
        is_close = reached >= 0 and abs(below[reached] - below[place]) <= below[place] / 20
        if is_close and reached < len(distinct) - 1:
            break
    return limit


def tail_questions(
    values: np.ndarray, high_is_bad: bool, verb: Callable[[str], str]
) -> list[Question]:
    """Whether a row is in the worst 25%, 5% and 1%. ``verb`` is given such as "40 or more"."""
    sign = -1 if high_is_bad else 1
    questions: list[Question] = []
    last_share = np.inf
    for wanted in TAILS:
        limit = tail_limit(sign * values, wanted)
        events = where_known(sign * values <= limit, values)
        share = float(np.nanmean(events))
        if questions and (np.nansum(events) < _FEWEST_IN_A_TAIL or share > last_share / 2):
            continue
        last_share = share
        named = wanted if abs(share - wanted) <= wanted / 4 else share  # Ties may move it far.
        words = f"{sign * limit + 0.0:,.10g} or {'more' if high_is_bad else 'less'}"
        questions.append(Question(name=f"worst {percent(named)}", events=events, verb=verb(words)))
    return questions


def bias_questions(signed: np.ndarray, low_verb: str, high_verb: str) -> list[Question]:
    """Whether an error is below 0, and whether it is above."""
    too_low = where_known(signed < 0, signed)
    too_high = where_known(signed > 0, signed)
    return [
        Question(name="too low", events=too_low, verb=low_verb, lean=-signed),
        Question(name="too high", events=too_high, verb=high_verb, lean=signed),
    ]


def failure_changes(failing: np.ndarray, old_failing: np.ndarray) -> list[Question]:
    """Whether a row fails only now, and whether it failed only before."""
    both = failing + old_failing
    change = np.nan_to_num(failing.round() - old_failing.round())
    worse = Question(
        name="worse",
        events=where_known(failing, both),
        verb="fail",
        change=change,
        old_events=where_known(old_failing, both),
    )
    return [worse, replace(worse, name="better", change=-change, is_improvement=True)]


def amount_changes(worsening: np.ndarray) -> list[Question]:
    """Whether a row got worse or better, and whether it did so by much."""
    sizes = np.abs(worsening)
    changed = sizes[sizes > 0]
    limits = {"": 0.0}
    if len(changed) * _LARGEST_CHANGES >= _FEWEST_IN_A_TAIL and np.ptp(changed) > 0:
        limit = -tail_limit(-changed, _LARGEST_CHANGES)
        if np.mean(changed >= limit) < 0.5:
            limits["much "] = limit
    questions = []
    for degree, limit in limits.items():
        by = f" by {limit:,.10g} or more" if limit else ""
        for word, lean in {"worse": worsening, "better": -worsening}.items():
            change = np.where(sizes >= limit, np.sign(lean), 0)
            question = Question(
                name=degree + word,
                events=where_known(change > 0, worsening),
                verb=f"got {word}{by}",
                lean=lean,
                change=change,
                is_improvement=word == "better",
            )
            questions.append(question)
    return questions


def no_answer(gaps: Sequence[np.ndarray], asked: np.ndarray, what: str) -> list[Question]:
    """Whether a row has no score or prediction, if any has none. ``gaps`` are each model's."""
    if not (gaps[0] & asked).any():
        return []
    question = Question(
        name=NO_ANSWER, events=np.where(asked, gaps[0], np.nan), verb=f"have no {what}"
    )
    if len(gaps) == 1:
        return [question]
    change = gaps[0].astype(float) - gaps[1]
    return [replace(question, change=change, old_events=np.where(asked, gaps[1], np.nan))]


def rate_measures(questions: Sequence[Question]) -> list[Measure]:
    """An audit's measure for each question."""
    return [Measure(question.name, question.events) for question in questions]


def failure_measures(failing: Sequence[np.ndarray]) -> list[Measure]:
    """The error rate, and any old model's."""
    return list(map(Measure, ["error rate", "old error rate"], failing))


def amount_measures(amounts: Amounts) -> list[Measure]:
    """The mean, with the old model's mean or else the bias."""
    measures = [Measure(f"mean {amounts.name}", amounts.values, is_rate=False)]
    if amounts.old_values is not None:
        measures.append(Measure(f"old mean {amounts.name}", amounts.old_values, is_rate=False))
    elif amounts.signed is not None:
        measures.append(Measure("bias", amounts.signed, is_rate=False))
    return measures


def finite_mean(values: np.ndarray) -> float | None:
    """The mean of the values that are neither missing nor infinite."""
    finite = values[np.isfinite(values)]
    return float(finite.mean()) if len(finite) else None


def rate_sentence(question: Question, noun: str) -> str:
    """Such as "Overall, 13% of 4,000 rows fail"."""
    rows = f"{len(question.rows):,} {noun} {question.among}".strip()
    if not len(question.rows):
        return f"There are no {noun} {question.among}".strip() + "."
    sentence = f"{rate_text(float(np.nanmean(question.events)))} of {rows} {question.verb}"
    if question.old_events is not None:
        sentence += f", against {rate_text(float(np.nanmean(question.old_events)))} before"
    return f"{sentence}." if question.among else f"Overall, {sentence}."


def amount_sentences(amounts: Amounts, questions: Sequence[Question], noun: str) -> list[str]:
    """The mean, and how many rows each question is true of."""
    rows = len(questions[0].rows)
    mean = finite_mean(amounts.values[questions[0].rows]) or 0
    sentence = f"Over {rows:,} {noun}, the mean {amounts.name} is {number(mean)}"
    if amounts.old_values is not None:
        old_mean = finite_mean(amounts.old_values[questions[0].rows]) or 0
        sentence += f", against {number(old_mean, mean)} before"
    elif amounts.signed is not None:
        sentence += f", and the bias {number(finite_mean(amounts.signed) or 0, mean)}"
    shares = [
        f"{rate_text(float(np.nanmean(question.events)))} {question.verb}" for question in questions
    ]
    return [f"{sentence}.", f"Of them, {'; '.join(shares)}."]


def gap_sentences(gaps: Mapping[str, int], fate: str, noun: str) -> list[str]:
    """For each column that has gaps, how many, and what becomes of those rows."""
    return [
        f"There is no {column} in {count:,} of the {noun}, {fate}."
        for column, count in gaps.items()
        if count
    ]


def comparison_sentences(models: Sequence[str]) -> list[str]:
    """Which model is which, if there are two."""
    if len(models) == 1:
        return []
    return [f"The new model's column is {models[0]}, and the old one's is {models[1]}."]
