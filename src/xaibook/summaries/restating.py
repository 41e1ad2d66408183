"""Columns that only say the score again. A finding about one of them would be true and useless."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.table import Table
from xaibook.summaries.fuzzy.discretize import tokens
from xaibook.summaries.outcome import HIGH_IS_BAD, LOW_IS_BAD, Outcome
from xaibook.summaries.slices.features import Feature, Labels, Part

_PREDICTIONS = {"pred", "preds", "predicted", "prediction"}
_PREDICTED = _PREDICTIONS | {
    *("hat", "yhat", "output", "guess", "estimate"),
    *("forecast", "prob", "proba", "probability", "p", "logit", "confidence", "conf", "score"),
}
_TRUE = {"true", "truth", "label", "target", "actual", "gold", "gt", "expected", "outcome", "y"}
_MEASURES = (HIGH_IS_BAD | LOW_IS_BAD) - {"cost", "latency", "alarm", "right", "match"}
_VERDICTS = HIGH_IS_BAD | LOW_IS_BAD | {"tp", "fp", "tn", "fn", "result", "status", "verdict"}
_EXACT, _NEARLY = 0.97, 0.7
_SAMPLE, _SCREEN = 4000, 24


def restating(
    table: Table, features: Sequence[Feature], outcome: Outcome
) -> tuple[dict[str, str], list[str]]:
    """Why each such column is left out, and which of them might instead be a perfect cause."""
    reasons: dict[str, str] = {}
    doubtful = []
    columns = {feature.column: feature for feature in reversed(features)}
    columns = dict(reversed(columns.items()))
    for score, degrees in outcome.failing.items() if features else ():
        failing = degrees >= 0.5
        if min(failing.sum(), (~failing).sum()) < 5:
            continue
        whole = Part.of(failing.astype(float))
        for column, feature in columns.items():
            decided, names = _decided(feature, whole), {*tokens(column)}
            if isinstance(feature, Labels) and feature.size < 8:
                names.update(*map(tokens, feature.labels))
            suspect = bool(names & (_VERDICTS | _PREDICTED))
            if column == outcome.truth:
                continue
            if decided >= (_NEARLY if suspect else _EXACT):
                reasons[column] = "restating the score"
                doubtful += [column] * (not suspect)
            elif {*tokens(column)} & {*tokens(score)} & (HIGH_IS_BAD | LOW_IS_BAD):
                reasons[column] = "another score"
        # As many failures as successes, evenly through the table.
        rows = np.concatenate(
            [_spread(np.flatnonzero(candidate), _SAMPLE // 2) for candidate in (failing, ~failing)]
        )
        part, shared = table.take(rows), dict[str, float]()
        values = {
            c: _numbers(part, c, shared)
            for c, candidate in columns.items()
            if c not in reasons and not candidate.is_timed
        }
        pairs = [(outcome.truth, score)] if outcome.truth else _pairs(values, failing[rows])
        if not outcome.truth and score in table:
            named = {c: candidate for c, candidate in values.items() if {*tokens(c)} & _MEASURES}
            others = _following(named, [_numbers(part, score, shared)], _NEARLY)
            reasons |= dict.fromkeys(others, "another score")
            pairs = pairs or list(_named_pairs(values, failing[rows]))
        for truth, prediction in pairs:
            reason = f"restating the score together with {truth}"
            true, guess = (_numbers(part, column, shared) for column in (truth, prediction))
            if outcome.has_classes or (not outcome.truth and _are_classes(true, guess)):
                labels = part[prediction].labels()
                echoes = _echoes(values, guess, labels, _implied(true, failing[rows]))
                reasons |= {column: reason for column in echoes if column != truth}
            else:
                reasons[truth] = f"restating the score together with {prediction}"
                others = _following(values, _errors(true, guess), _EXACT)
                reasons |= {column: reason for column in others if column != truth}
            copies = (c for c in values if c != truth and _in_step(values[c], true))
            reasons |= dict.fromkeys(copies, f"restating {truth}")
            reasons[prediction] = reason
    return {c: reason for c, reason in reasons.items() if c in columns}, doubtful


def _spread(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[:: -(-len(rows) // most)]


def _decided(feature: Feature, whole: Part) -> float:
    """1 if a row's bin gives its outcome away, and 0 if it is no help at all."""
    support, failed = feature.sums(whole).T
    if isinstance(feature, Labels) and feature.size > 20:  # Only whether there is a label.
        support, failed = (
            np.array([counts[:-1].sum(), counts[-1]]) for counts in (support, failed)
        )
    total, failures = whole.counts
    errors = np.sort(np.minimum(failed, support - failed)) / min(failures, total - failures)
    # A sharp limit at each end may fall in the middle of a bin.
    return float(1 - errors.sum() + min(errors[-2:].sum(), 0.1) * (feature.size > 20))


def _numbers(table: Table, column: str, shared: dict[str, float]) -> np.ndarray:
    """A column's numbers, or a number for each label that is the same in every column."""
    with suppress(InputError):
        if (values := table[column].values()).dtype == float:
            return np.asarray(values)
    codes, labels = pd.factorize(table[column].labels().str.lower())
    numbers = [*(shared.setdefault(x, 1e9 + len(shared)) for x in labels), np.nan]
    return np.asarray(np.take(numbers, codes))


def _parts(
    values: np.ndarray, marked: np.ndarray, either_way: bool = False, slack: float = 0.02
) -> bool:
    """Whether one cut of the values has nearly all the marked rows above it, and no others."""
    known = ~np.isnan(values)
    inside, others = values[known & marked], values[known & ~marked]
    if min(len(inside), len(others)) < 5 or known.mean() < 0.5:
        return False
    above = np.quantile(inside, slack, method="lower") > np.quantile(
        others, 1 - slack, method="higher"
    )
    return bool(above) or (either_way and _parts(-values, marked))


def _levels(values: np.ndarray) -> np.ndarray:
    return np.unique(values[~np.isnan(values)])


def _are_classes(true: np.ndarray, guess: np.ndarray) -> bool:
    return len(_levels(true)) <= 2 or np.mean(true == guess) > 0.25


def _implied(true: np.ndarray, failing: np.ndarray) -> np.ndarray | None:
    """With two classes, the truth and the outcome give the predicted class."""
    levels = _levels(true)
    return (true == levels[1]) != failing if len(levels) == 2 else None


def _errors(true: np.ndarray, guess: np.ndarray) -> list[np.ndarray]:
    """The usual ways to say how far off an amount is, signed and not."""
    with np.errstate(all="ignore"):
        scales = 1, np.abs(true), np.abs(guess), np.abs(true) + np.abs(guess)
        signed = [np.nan_to_num((guess - true) / scale, nan=np.nan) for scale in scales]
    return [*signed, *map(np.abs, signed)]


def _following(
    values: Mapping[str, np.ndarray], measures: Sequence[np.ndarray], least: float
) -> Iterator[str]:
    """The columns that rise or fall with one of the measures, or say if it passes a limit."""
    for column, candidate in values.items():
        levels = _levels(candidate)
        if any(
            _parts(measure + 0 * candidate, candidate == levels[1], either_way=True)
            if len(levels) == 2
            else _in_step(candidate, measure, least)
            for measure in measures
        ):
            yield column


def _in_step(first: np.ndarray, second: np.ndarray, least: float = 0.999) -> bool:
    """Whether one rises, or falls, whenever the other rises."""
    known = ~np.isnan(first + second)
    ranks = [pd.Series(ranked[known]).rank() for ranked in (first, second)]
    return bool(
        min(ranked.nunique() for ranked in ranks) > 1 and abs(np.corrcoef(ranks)[0, 1]) > least
    )


def _pairs(values: Mapping[str, np.ndarray], failing: np.ndarray) -> list[tuple[str, str]]:
    """Each truth and prediction, known by how the rows fail just where the two are far apart."""

    def truth_first(column: str) -> tuple[bool, bool, bool]:
        names = {*tokens(column)}
        return len(_levels(values[column])) > 2, bool(names & _PREDICTED), not names & _TRUE

    names = sorted(values, key=truth_first)
    few = np.concatenate(
        [_spread(np.flatnonzero(candidate), _SCREEN) for candidate in (failing, ~failing)]
    )
    screened, pairs = np.array([values[name][few] for name in names]), list[tuple[str, str]]()
    for place, truth in enumerate(names[:-1]):
        if any(truth == prediction for _, prediction in pairs):
            continue
        # All later columns at once on a few rows, and then the likely ones on all.
        likely = np.zeros(len(names) - place - 1, bool)
        for distance, marked in _distances(values[truth], screened[place + 1 :], failing, few):
            lowest = np.sort(np.where(np.isnan(distance), np.inf, distance)[:, marked])[:, 1:2]
            highest = np.sort(np.nan_to_num(distance, nan=-np.inf)[:, ~marked])[:, -2:-1]
            likely |= (lowest > highest).any(axis=1) if lowest.size and highest.size else False
        for other in np.array(names[place + 1 :])[likely].tolist():
            tries = _distances(values[truth], values[other], failing, slice(None))
            if any(_parts(distance, marked) for distance, marked in tries):
                pairs.append((truth, other))
                break
    return pairs


def _named_pairs(
    values: Mapping[str, np.ndarray], failing: np.ndarray
) -> Iterator[tuple[str, str]]:
    """Each predicted class and its truth. Under a loss, right answers may fail too."""
    for prediction in (c for c in values if {*tokens(c)} & {*_PREDICTIONS, "hat", "yhat"}):
        agreeing = {
            c: candidate == values[prediction] for c, candidate in values.items() if c != prediction
        }
        for truth in sorted(agreeing, key=lambda c: -agreeing[c].mean())[:1]:
            same = agreeing[truth]
            if 0.25 < same.mean() < 1 and failing[~same].mean() > max(0.8, failing[same].mean()):
                yield truth, prediction


def _distances(
    true: np.ndarray, guess: np.ndarray, failing: np.ndarray, rows: np.ndarray | slice
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each way to make a score of two columns, with the rows in which it would be high."""
    with np.errstate(all="ignore"):
        apart = np.abs(guess - true[rows])
        relative = apart / np.abs(true[rows])
    yield from ((apart, failing[rows]), (relative, failing[rows]))
    if (implied := _implied(true, failing)) is not None:
        yield from ((guess, implied[rows]), (-guess, implied[rows]))
        for positive in (implied != failing, implied == failing):
            yield np.abs(guess - positive[rows]), failing[rows]


def _echoes(
    values: Mapping[str, np.ndarray],
    guess: np.ndarray,
    labels: pd.Series,
    implied: np.ndarray | None,
) -> Iterator[str]:
    """The columns that give away the predicted class: its other spellings, and probabilities."""
    classes = {" ".join(tokens(label)): label for label in labels.dropna().unique()}
    for column, candidate in values.items():
        names, distinct = tokens(column), len(_levels(candidate))
        label = classes.get(" ".join(name for name in names if name not in {*_PREDICTED, "class"}))
        renamed = (
            len(set(zip(candidate, guess, strict=True)))
            == distinct
            == len(classes)
            < len(candidate) / 5
        )
        named = labels.eq(label).to_numpy(bool, na_value=False) if label else None
        chance = named is not None and _parts(candidate, named, slack=0.1)
        decides = implied is not None and _parts(candidate, implied, either_way=True)
        if renamed or chance or decides or {*names} & _PREDICTIONS or _in_step(candidate, guess):
            yield column
