"""Deciding a table's task, once, from its values. Where two readings remain, the user is asked."""

import re
from collections.abc import Sequence

import numpy as np

from xaibook.core.errors import InputError, unknown
from xaibook.core.table import Column, Table
from xaibook.core.table.cells import fullmatch
from xaibook.core.text import as_text
from xaibook.summaries.settings import Settings
from xaibook.summaries.table import classes as spelling
from xaibook.summaries.table.predictions import amounts_task, classes_task, two_classes_task
from xaibook.summaries.table.scores import GivenCut, score_task
from xaibook.summaries.table.task import Classes, Task
from xaibook.summaries.table.variables import FEW_LABELS, are_lists

_POSITIVE = r"(?i)\+?1(\.0*)?|true|yes|y|pos|positive"
_SURE = 3
"""The z-score from which the values settle a reading, or rule one out."""
_FEW_DRAWS = 0.1
_FEWEST_TWINS = 10
_FAR_WORSE = 2
"""Errors so many times a constant's suggest that a prediction is on another scale."""
_NEAR = 0.75
"""Wrong numbers come near if their errors are under this share of those of a shuffled column."""


def read_task(table: Table, settings: Settings, given: GivenCut | None = None) -> Task:
    """What the named columns hold, and so which questions to ask. ``given`` cuts a score."""
    has_both = settings.truth is not None and settings.prediction is not None
    if settings.score is not None and settings.truth is None and settings.prediction is None:
        if settings.task != "auto" or settings.positive is not None:
            raise InputError("--task and --positive are for a truth and a prediction, not a score.")
        models = _models(table, settings.score, settings.compare)
        if classes := spelling.confusion_classes(models):
            names = [model.name for model in models]
            reading = f"{names[0]} says which rows are true and false positives and negatives."
            return two_classes_task(None, names, classes, 1, reading, settings.noun)
        return score_task(models, settings, given)
    if settings.score is not None or not has_both:
        raise InputError("Name either the score's column, or the truth's and the prediction's.")
    if settings.high_is_bad is not None or settings.by_size:
        raise InputError("A prediction is judged by the truth. Only a score has a bad end.")
    truth = table[str(settings.truth)]
    models = _models(table, str(settings.prediction), settings.compare)
    if truth in models:
        raise InputError(f"{truth.name} cannot be both the truth and a prediction.")
    return _prediction_task(truth, models, settings)


def _models(table: Table, new: str, old: str | None) -> list[Column]:
    if old is None:
        return [table[new]]
    if table[new] is table[old]:
        raise InputError(f"{table[new].name} cannot be compared with itself.")
    return [table[new], table[old]]


def _prediction_task(truth: Column, models: Sequence[Column], settings: Settings) -> Task:
    names = [model.name for model in models]
    true, *guesses = (spelling.as_numbers(column) for column in (truth, *models))
    for column, numbers in zip((truth, *models), (true, *guesses), strict=True):
        if numbers is None and not len(column.known().texts):
            raise InputError(f"{column.source.name}: {column.name} is empty.")
    predicted = [guess for guess in guesses if guess is not None]
    are_numbers = len(predicted) == len(models)

    if settings.task == "sets" or (true is None and _are_sets(truth, models, settings)):
        classes = spelling.set_classes(truth, models)
        return _classes_task("sets", truth, names, classes, settings)
    are_amounts = true is not None and _are_amounts(truth, true, models, guesses[0], settings)
    if settings.task == "amounts" or are_amounts:
        amounts = [model.numbers() for model in models]  # Names any word among the numbers.
        return amounts_task(truth.name, names, truth.numbers(), amounts, settings)

    for model, guess in zip(models, guesses, strict=True):
        if guess is None and _is_mostly_fractions(model) and not _is_mostly_fractions(truth):
            model.numbers()  # Names the word among the probabilities.

    draws = 0
    if true is not None and are_numbers:
        if _has_draws(true, predicted[0]):
            draws = int(np.count_nonzero(true == 0.5))
            true = np.where(true == 0.5, np.nan, true)
        classes = spelling.numeric_classes(truth, [true, *predicted])
    else:
        classes = spelling.text_classes(truth, models)
    if are_numbers and _are_scores(classes, predicted, settings):
        return _scored_task(truth, names, classes, predicted, draws, settings)
    return _classes_task("classes", truth, names, classes, settings)


def _is_mostly_fractions(column: Column) -> bool:
    are_fractions = fullmatch(column.cells.texts, r"-?[0-9]*[.,][0-9]*[1-9][0-9]*")
    return len(are_fractions) > FEW_LABELS and bool(are_fractions.mean() > 0.5)


def _are_sets(truth: Column, models: Sequence[Column], settings: Settings) -> bool:
    """Lists are. Of such as "cat, dog" the user is asked, if the order ever decides a row."""
    if settings.task != "auto":
        return False
    texts = truth.known().texts.to_pylist()
    if are_lists(texts) or are_lists(texts + models[0].known().texts.to_pylist()):
        return True
    if sum(bool(re.search("[,;|]", text)) for text in texts) > len(texts) / 4:
        as_sets = spelling.set_classes(truth, models)
        as_texts = spelling.text_classes(truth, models)
        differ = (as_sets.true == as_sets.predicted[0]) & (as_texts.true != as_texts.predicted[0])
        if differ.any():
            row = int(differ.argmax())
            raise InputError(
                f"Is {models[0].cells.text(row)!r:.60} right for {truth.cells.text(row)!r:.60}? "
                "Pass --task sets if the order does not count, or --task classes if it does."
            )
    return False


def _has_draws(true: np.ndarray, guess: np.ndarray) -> bool:
    """Whether the truth is won, drawn or lost, and the prediction a probability."""
    is_a_game = set(np.unique(true[~np.isnan(true)])) == {0, 0.5, 1}
    is_a_chance = 0 <= np.nanmin(guess) <= np.nanmax(guess) <= 1
    return bool(is_a_game and is_a_chance and len(np.unique(guess[~np.isnan(guess)])) > 3)


def _are_amounts(
    truth: Column,
    true: np.ndarray,
    models: Sequence[Column],
    guess: np.ndarray | None,
    settings: Settings,
) -> bool:
    """Fractions are. So are many whole numbers, whose predictions come near but seldom hit."""
    distinct = np.unique(true[~np.isnan(true)])
    if settings.task != "auto" or len(distinct) <= 2:
        return False
    has_fractions = bool((distinct != distinct.round()).any())
    if guess is None:
        return has_fractions and len(distinct) > FEW_LABELS
    question = InputError(
        f"Are {truth.name} and {models[0].name} classes or amounts? {truth.name} has "
        f"{len(distinct):,} values from {distinct[0]:g} to {distinct[-1]:g}, and {models[0].name} "
        f"runs from {np.nanmin(guess):g} to {np.nanmax(guess):g}. "
        "Pass --task classes or --task amounts, or name another --prediction."
    )
    if _has_draws(true, guess):
        if np.mean(true == 0.5) > _FEW_DRAWS:
            raise question
        return False
    both = np.isfinite(true) & np.isfinite(guess)
    true, guess = true[both], guess[both]
    if not both.any():
        return True
    if has_fractions or (guess != guess.round()).any():
        are_amounts = None if _is_on_another_scale(true, guess, has_fractions) else True
    else:
        are_amounts = len(distinct) > FEW_LABELS and _whole_numbers_are_amounts(true, guess)
    if are_amounts is None:
        raise question
    return are_amounts


def _is_on_another_scale(true: np.ndarray, guess: np.ndarray, has_fractions: bool) -> bool:
    """As a logarithm is, or a confidence beside numbered classes."""
    errors = np.abs(guess - true)
    of_a_constant = np.abs(true - np.median(true))
    if not has_fractions and 0 <= guess.min() <= guess.max() <= 1:
        return bool(errors.mean() > 1.2 * of_a_constant.mean())
    averages = np.mean, np.median
    return all(average(errors) > _FAR_WORSE * average(of_a_constant) for average in averages)


def _whole_numbers_are_amounts(true: np.ndarray, guess: np.ndarray) -> bool | None:
    """None if they could be either: they come near and often hit, or do neither."""
    errors = np.abs(guess - true)
    hit_rate = np.mean(errors == 0)
    if hit_rate >= 0.5:
        return False
    shuffled = np.random.default_rng(0).permutation(np.sort(guess))
    if errors[errors > 0].mean() < _NEAR * np.abs(shuffled - np.sort(true)).mean():
        return True if hit_rate < 0.25 else None
    return False if hit_rate > 0.05 else None


def _true_codes(classes: Classes) -> np.ndarray:
    return np.unique(classes.true[classes.true >= 0])


def _are_scores(classes: Classes, predicted: Sequence[np.ndarray], settings: Settings) -> bool:
    """Whether numeric predictions are probabilities or scores, and so no classes themselves."""
    present = _true_codes(classes)
    if settings.threshold is not None or any((np.nan_to_num(x) % 1 != 0).any() for x in predicted):
        are_the_classes = all(np.isin(x[x >= 0], present).all() for x in classes.predicted)
        return settings.threshold is not None or not are_the_classes
    if len(present) != 2 or settings.task == "classes":
        return False
    return any(np.isin(x[x >= 0], present).mean() < 0.9 for x in classes.predicted)


def _named_positive(classes: Classes, settings: Settings) -> int | None:
    """The class that the user names, or else one that is spelt as 1, true or yes."""
    present = {classes.labels[code]: int(code) for code in _true_codes(classes)}
    if settings.positive is None:
        return next((code for x, code in present.items() if re.fullmatch(_POSITIVE, x)), None)
    wanted = as_text(settings.positive)
    for same in (str, spelling.loosely):
        for label, code in present.items():
            if same(label) == same(wanted):
                return code
    raise unknown("true class", wanted, present)


def _scored_task(
    truth: Column,
    names: Sequence[str],
    classes: Classes,
    scores: Sequence[np.ndarray],
    draws: int,
    settings: Settings,
) -> Task:
    """Two classes, and a probability or a score that is cut at a threshold."""
    present = _true_codes(classes)
    labels = [classes.labels[code] for code in present]
    true = np.where(classes.true < 0, -1, np.searchsorted(present, classes.true))
    if labels in (["0"], ["1"], ["False"], ["True"]):  # One class, which implies the other.
        is_positive = labels[0] in ("1", "True")
        labels = ["0", "1"] if labels[0].isdigit() else ["False", "True"]
        true = np.where(true < 0, -1, int(is_positive))
    if len(labels) != 2:
        raise InputError(
            f"{names[0]} runs from {np.nanmin(scores[0]):g} to {np.nanmax(scores[0]):g}, and "
            f"{truth.name} has {len(labels):,} classes. What does it predict? Give a column of "
            "classes as --prediction. A probability or a --threshold needs just two classes, "
            "or else --task amounts."
        )
    threshold = settings.threshold
    if threshold is None:
        for name, score in zip(names, scores, strict=True):
            _require_probabilities(name, score, truth.name)
        threshold = 0.5
    positive = _scored_positive(truth.name, names, Classes(labels, true, []), scores, settings)
    predicted = [
        np.where(np.isnan(score), -1, np.where(score > threshold, positive, 1 - positive))
        for score in scores
    ]
    reading = f"{names[0]} over {threshold:,.10g} is read as {truth.name} being {labels[positive]}."
    return two_classes_task(
        truth.name, names, Classes(labels, true, predicted), positive, reading, settings.noun, draws
    )


def _require_probabilities(name: str, score: np.ndarray, truth: str) -> None:
    low, high = np.nanmin(score), np.nanmax(score)
    span = f"{name} runs from {low:g} to {high:g}"
    if low < 0 or high > 1:
        raise InputError(
            f"{span}, and {truth} has two classes. Over which value does it predict the positive "
            "one? Pass --threshold, or --task classes if its values are classes."
        )
    if low >= 0.5:
        raise InputError(
            f"{span}, so it is never under 0.5. If it is the confidence in the predicted class, "
            "give that class's column as --prediction. If not, pass --threshold."
        )
    if high <= 0.5:
        raise InputError(
            f"{span}, so a cut at 0.5 would never predict its class. Pass --threshold."
        )


def _scored_positive(
    truth: str,
    names: Sequence[str],
    classes: Classes,
    scores: Sequence[np.ndarray],
    settings: Settings,
) -> int:
    """Which of two classes high scores stand for. In a comparison, the old model shows it."""
    positive = _named_positive(classes, settings)
    if positive is not None and settings.positive is not None:
        return positive
    known = (classes.true >= 0) & np.isfinite(scores[-1])
    true, score = classes.true[known], scores[-1][known]
    if len(np.unique(true)) < 2:
        return 1
    z = np.corrcoef(true, score)[0, 1] * np.sqrt(len(true)) if np.ptp(score) else 0.0
    favoured = int(z > 0) if abs(z) > _SURE else None
    if positive is None and favoured is not None:
        return favoured
    if positive is not None and favoured in (None, positive):
        return positive
    first, second = classes.labels
    doubt = "Its values do not show."
    if positive is not None:
        doubt = f"Read as {classes.labels[positive]}, it is worse than chance."
    raise InputError(
        f"Do high values of {names[-1]} stand for {truth} being {first} or {second}? {doubt} "
        f"Pass --positive {first} or --positive {second}."
    )


def _classes_task(
    kind: str, truth: Column, names: Sequence[str], classes: Classes, settings: Settings
) -> Task:
    """Predictions that are classes themselves."""
    if settings.threshold is not None:
        raise InputError(f"{names[0]} holds classes, which --threshold cannot cut. Leave it out.")
    if settings.task == "auto":
        _require_no_worse_than_chance(truth.name, names[-1], classes)
        _require_one_spelling(truth.name, names[-1], classes)
    if kind == "classes" and len(classes.labels) == 2 == len(_true_codes(classes)):
        positive = _named_positive(classes, settings)
        if positive is None:  # An alarm is the rarer of the two answers.
            answers = classes.predicted[0]
            positive = int(np.bincount(answers[answers >= 0], minlength=2).argmin())
        reading = (
            f"{names[0]} is held against {truth.name}, with {classes.labels[positive]} as the "
            "positive class."
        )
        return two_classes_task(truth.name, names, classes, positive, reading, settings.noun)
    if settings.positive is not None:
        raise InputError(f"--positive needs two classes, and there are {len(classes.labels):,}.")
    return classes_task(kind, truth.name, names, classes, settings.noun)


def _require_no_worse_than_chance(truth: str, name: str, classes: Classes) -> None:
    """If the two agree less than if one were shuffled, they more likely use different codes."""
    both = (classes.true >= 0) & (classes.predicted[-1] >= 0)
    true, predicted = classes.true[both], classes.predicted[-1][both]
    if not len(true):
        raise InputError(f"No row has both {truth} and {name}.")
    size = len(classes.labels)
    chance = (
        np.bincount(true, minlength=size) @ np.bincount(predicted, minlength=size) / len(true) ** 2
    )
    hits, expected = np.count_nonzero(true == predicted), chance * len(true)
    if hits and hits >= expected - _SURE * np.sqrt(expected * (1 - chance)):
        return
    row = (true != predicted).argmax()
    how_often = "equals {} less often than chance would" if hits else "never equals {}"
    raise InputError(
        f"{name} {how_often.format(truth)}: it has such as {classes.labels[predicted[row]]!r:.60} "
        f"for {classes.labels[true[row]]!r:.60}. Spell the classes alike, or pass --task classes "
        "if the model is that bad."
    )


def _require_one_spelling(truth: str, name: str, classes: Classes) -> None:
    """A class that is never predicted, and mostly taken for one that is never true, is that one."""
    true, predicted = classes.true, classes.predicted[-1]
    never_predicted = np.isin(true, predicted, invert=True) & (true >= 0)
    never_true = np.isin(predicted, true, invert=True) & (predicted >= 0)
    rows = never_predicted & never_true
    if not rows.any():
        return
    pairs, counts = np.unique([true[rows], predicted[rows]], axis=1, return_counts=True)
    (real, called), count = pairs[:, counts.argmax()], counts.max()
    are_twins = (
        count > max(np.count_nonzero(true == real), np.count_nonzero(predicted == called)) / 2
    )
    if are_twins and count >= _FEWEST_TWINS:
        raise InputError(
            f"{name} has {classes.labels[called]!r:.60}, mostly where {truth} has "
            f"{classes.labels[real]!r:.60}, and neither has the other's. Spell the classes alike, "
            "or pass --task classes if they differ."
        )
