"""Which rows fail: from a score, or from the truth and a prediction."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.formatting import percent
from xaibook.core.table import Column, Table
from xaibook.summaries.fuzzy.discretize import discretize_score, tokens
from xaibook.summaries.fuzzy.intake import require_varied, score_words
from xaibook.summaries.fuzzy.membership import Numeric
from xaibook.summaries.fuzzy.sentences import where
from xaibook.summaries.fuzzy.vocabulary import Vocabulary

_SIGNED = {"residual", "resid", "error", "err", "deviation", "bias"}
HIGH_IS_BAD = _SIGNED | {
    *("loss", "logloss", "mse", "rmse", "mae", "ape", "mape", "smape", "nll", "brier", "crps"),
    *("wer", "cer", "perplexity", "ppl", "entropy", "crossentropy", "regret", "cost", "latency"),
    *("wrong", "incorrect", "fail", "failed", "failure", "miss", "missed", "mistake", "mismatch"),
    *("misclassified", "alarm", "hallucinated", "hallucination"),
}
LOW_IS_BAD = {
    *("correct", "correctness", "accuracy", "acc", "right", "pass", "passed", "success", "ok"),
    *("hit", "match", "iou", "dice", "f1", "recall", "precision", "auc", "bleu", "rouge", "reward"),
}
_LIKELY_LOW = {"score", "confidence", "margin", "logit", "return", "likelihood", "prob", "logprob"}
_NEGATIONS = {"no", "not", "neg", "negative", "free", "without"}
_PLAIN_VALUES = r"(?i)true|false|t|f|yes|no|y|n|wahr|falsch|ja|nein|vrai|faux|oui|non|s[ií]|[^a-z]*"
_OLD = {"old", "before", "base", "baseline", "previous", "prev", "prod", "production", "champion"}
_NEW = {"new", "after", "candidate", "next", "challenger"}


@dataclass(frozen=True, eq=False)
class Outcome:
    """How far each row fails, from 0 to 1. It is NaN for a row that has no score."""

    score: str
    failure: str
    """What counts as one, in words."""
    failing: Mapping[str, np.ndarray]
    """By column: the one model's, or else the new model's and then the old one's."""
    reason: str = ""
    """Why the columns were read in this way."""
    words: Mapping[str, Numeric] = field(default_factory=dict)
    truth: str | None = None
    has_classes: bool = False
    label: str = "Failure"
    needs_columns: bool = True
    """Whether it is a fault if no column describes the rows."""


def _names(column: str) -> set[str]:
    return {form for token in tokens(column) for form in (token, re.sub("(?<!s)s$", "", token))}


def _new_then_old(table: Table, first: str, second: str | None) -> list[Column]:
    """The second column is the old model's, unless the names say otherwise."""
    if second is None:
        return [table[first]]
    columns = [table[first], table[second]]
    if columns[0] is columns[1]:
        raise InputError(f"{columns[0].name} cannot be compared with itself.")

    def newness(column: Column) -> tuple[int, list[int]]:
        names, versions = _names(column.name), re.findall(r"(?i)(?<![a-z])v(\d+)", column.name)
        return bool(names & _NEW) - bool(names & _OLD), [*map(int, versions)]

    return sorted(columns, key=newness, reverse=True)


def from_score(
    table: Table,
    score: str,
    compare: str | None,
    vocabulary: Vocabulary | None,
    high_is_bad: bool | None,
    by_size: bool,
) -> Outcome:
    """Read a score, and the old model's in the same way."""
    columns, column = _new_then_old(table, score, compare), table[score]
    words, scores = score_words(table, column.name, vocabulary), [c.numbers() for c in columns]
    scores = [words.known(reading) for reading in scores] if words else scores
    known = np.concatenate(scores)
    known = known[~np.isnan(known)]
    require_varied(table, column.name, known)
    signed = known.min() < 0 and bool(_names(column.name) & _SIGNED) and high_is_bad is not False
    verdict, reason = _verdict(column), ""
    if by_size or signed:
        high_is_bad, scores, known = True, [np.abs(reading) for reading in scores], np.abs(known)
        reason = "It counts by its size, whatever its sign."
    elif high_is_bad is None and not verdict:
        high_is_bad, reason = _direction(column.name, known, guess=words is not None)
    words = words or discretize_score(column.name, known, bool(high_is_bad))
    failure, failing = _failing(words, scores, bool(high_is_bad))
    if verdict and not high_is_bad and "0" in words.words:
        failure = f"{words.name} is {verdict}"
    names = [reading.name for reading in columns]
    failure = f"the size of {failure}" if by_size or signed else failure
    return Outcome(
        names[0], failure, dict(zip(names, failing, strict=True)), reason, {column.name: words}
    )


def _verdict(column: Column) -> str:
    """The word for a failure, if the scores are such as pass and fail, which need no reading."""
    if isinstance(column.data, pd.Series) and pd.api.types.is_numeric_dtype(column.data):
        return ""
    failed = np.flatnonzero(column.numbers() == 0)
    word = column.cells.text(failed[0]).lower() if len(failed) else ""
    return "" if re.fullmatch(_PLAIN_VALUES, word) else word


def _direction(column: str, scores: np.ndarray, guess: bool) -> tuple[bool, str]:
    """Whether high is bad, and why. Asks where the name and the values leave it open."""
    names = _names(column)
    high, low = names & HIGH_IS_BAD, names & LOW_IS_BAD
    centred = 0.2 < np.mean(scores < 0) < 0.8 and len(np.unique(scores[:1000])) > 2
    if not guess and ((high and low) or (centred and not (high or low or names & _LIKELY_LOW))):
        raise InputError(
            f"Which values of {column} are the bad ones? They run from {scores.min():g} to "
            f"{scores.max():g}. Pass --high-is-bad or --low-is-bad, or --by-size if 0 is best."
        )
    if bool(high or low) and bool(high) != bool(names & _NEGATIONS):
        return True, "By its name, high is bad."
    return False, "" if high or low or names & _LIKELY_LOW else "Low is taken to be bad."


def _failing(words: Numeric, scores: list[np.ndarray], high: bool) -> tuple[str, list[np.ndarray]]:
    worst = -1 if high else 0
    word = list(words.words)[worst]
    failing = [
        np.where(np.isnan(values), np.nan, words.memberships(values)[worst]) for values in scores
    ]
    failure = where(Vocabulary({"": words}), {"": word}, meanings=True)
    if len(scores) == 1 and np.nanmin(failing[0]) == np.nanmax(failing[0]):
        raise InputError(
            f"{failure} in {percent(np.nanmax(failing[0]))} of the rows, so there is nothing to "
            "tell apart. Mend the score's words in the vocabulary."
        )
    return failure, [values.astype(float) for values in failing]


def from_prediction(table: Table, truth: str, prediction: str, compare: str | None) -> Outcome:
    """Hold classes, probabilities or numbers against the truth."""
    columns, column = _new_then_old(table, prediction, compare), table[truth]
    if column in columns:
        raise InputError(f"{column.name} cannot be both the truth and a prediction.")
    true, *guesses = (_values(model) for model in (column, *columns))
    for model, values in zip((column, *columns), (true, *guesses), strict=True):
        if not values.count():
            raise InputError(f"{table.name}: {model.name} is empty.")
    classes = true.nunique()
    if classes > 2 and _are_amounts(true, guesses):
        errors = [(guess - true).abs().to_numpy() for guess in guesses]
        known = np.concatenate(errors)
        if not np.nanmax(known) > np.nanmin(known):
            raise InputError(f"{table.name}: {prediction} is as far from {truth} in every row.")
        words = discretize_score("error", known[~np.isnan(known)], True, halfway=False)
        failing, limit = _failing(words, errors, True)[1], list(words.words.values())[-1][0]
        failure = f"{columns[0].name} is off from {column.name} by {limit:,.10g} or more"
        outcome = Outcome("", failure, {}, "Both are read as amounts.")
    else:
        readings = [
            _wrong(column, model, true, g) for model, g in zip(columns, guesses, strict=True)
        ]
        failing = [
            np.where(true.isna() | guess.isna(), np.nan, wrong)
            for (wrong, _, _), guess in zip(readings, guesses, strict=True)
        ]
        outcome = Outcome("", readings[0][1], {}, readings[0][2], has_classes=True)
    names = [model.name for model in columns]
    return replace(
        outcome, score=names[0], failing=dict(zip(names, failing, strict=True)), truth=column.name
    )


def _values(column: Column) -> pd.Series:
    """Floats, also for such as yes and no, or else labels."""
    values = column.values()
    if values.dtype != float and values.nunique() <= 2:
        try:
            return pd.Series(column.numbers())
        except InputError:
            pass
    return values


def _are_amounts(true: pd.Series, guesses: list[pd.Series]) -> bool:
    """Whole numbers are classes, unless there are many and a prediction seldom hits its own."""
    if any(values.dtype != float for values in (true, *guesses)):
        return False
    if not all((values.dropna() % 1 == 0).all() for values in (true, *guesses)):
        chances = guesses[0].dropna().between(0, 1).all() and (true.dropna() % 1 == 0).all()
        return not (chances and true.nunique() <= 12 and true.mean() > 1)
    return bool(true.nunique() > 12 and (true == guesses[0]).mean() < 0.25)


def _wrong(
    truth: Column, prediction: Column, true: pd.Series, guess: pd.Series
) -> tuple[np.ndarray, str, str]:
    """Which rows have the wrong class, what that means, and how the prediction was read."""
    if guess.dtype == float and (
        (guess.dropna() % 1 != 0).any() or guess.nunique() > 2 * true.nunique() + 8
    ):
        if true.nunique() > 2 or not guess.dropna().between(0, 1).all():
            raise InputError(
                f"{prediction.name} runs from {guess.min():g} to {guess.max():g}, and "
                f"{truth.name} has {true.nunique()} classes. What does it predict? Give a column "
                "of classes or, for two classes, of probabilities from 0 to 1."
            )
        labels = truth.labels()
        if true.dtype == float and true.max() == 1:
            positive = (true == 1).to_numpy()
            label = labels[positive].iloc[0]
        else:  # The class that the column is named after, or else the one that it favours.
            means = guess.groupby(labels).mean().sort_values(ascending=False)
            named = [x for x in means.index if {*tokens(x)} <= {*tokens(prediction.name)}]
            label = max(named or means.index[:1], key=len)
            positive = labels.eq(label).to_numpy(bool, na_value=False)
        reason = f"It is read as the probability that {truth.name} is {label}."
        failure = f"{prediction.name} is on the wrong side of 0.5"
        return (guess.to_numpy() >= 0.5) != positive, failure, reason
    if true.dtype != float or guess.dtype != float:
        true, guess = (column.labels().str.lower() for column in (truth, prediction))
    wrong = (true != guess).to_numpy(bool, na_value=True)
    if wrong.all():
        raise InputError(
            f"{prediction.name} never equals {truth.name}: they have such as "
            f"{guess.dropna().iloc[0]} and {true.dropna().iloc[0]}. Spell the classes alike."
        )
    return wrong, f"{prediction.name} differs from {truth.name}", "Both are read as classes."
