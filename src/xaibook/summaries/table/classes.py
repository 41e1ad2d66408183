"""Which texts of a truth and its predictions are the same class."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.table import Column
from xaibook.core.table.cells import fullmatch
from xaibook.core.table.column import MISSING
from xaibook.summaries.table.task import Classes
from xaibook.summaries.table.variables import FEW_LABELS, list_items

_NUMBER = r"[+-]?[0-9]{1,15}(\.[0-9]*)?"
_GAP = rf"{MISSING}|NA"
_CONFUSION = {"tp": (1, 1), "fn": (1, 0), "fp": (0, 1), "tn": (0, 0)}
_CONFUSION_WORDS = {
    "truepositive": "tp",
    "falsenegative": "fn",
    "falsepositive": "fp",
    "truenegative": "tn",
}


def as_numbers(column: Column) -> np.ndarray | None:
    """Its numbers, with 1 and 0 for such as yes and no. None if it holds other labels."""
    try:
        numbers = column.numbers()
    except InputError:
        return None
    if np.isnan(numbers).all():
        return None
    if np.nanmax(np.abs(numbers)) >= 2**53 and np.isfinite(numbers).all():
        return numbers if column.values().dtype == float else None  # Hashes are labels.
    if pd.api.types.is_numeric_dtype(column.data) or len(column.cells.texts) > FEW_LABELS:
        return numbers
    labels = {loosely(text) for text in column.known().texts.to_pylist()}
    # Beside 1 and 2, or yes and no, such as "none" is one more class and no gap.
    return numbers if len(labels) <= len(np.unique(numbers[~np.isnan(numbers)])) else None


def numeric_classes(truth: Column, numbers: Sequence[np.ndarray]) -> Classes:
    """Equal numbers are one class, which is spelt as the truth spells it."""
    together = np.concatenate(numbers)
    distinct = np.unique(together[~np.isnan(together)])
    true, *predicted = (np.where(np.isnan(x), -1, np.searchsorted(distinct, x)) for x in numbers)
    labels = [f"{value:.15g}" for value in distinct]
    for code, row in zip(*np.unique(true, return_index=True), strict=True):
        if code >= 0:
            labels[code] = truth.cells.text(row).removesuffix(".0")
    return Classes(labels, true, predicted)


def loosely(text: str) -> str:
    """``Cat`` is ``cat.``, and ``07`` is ``7.0``."""
    if re.fullmatch(_NUMBER, text):
        return f"{float(text):.15g}"
    return text.casefold().removesuffix(".") or text


def text_classes(truth: Column, models: Sequence[Column]) -> Classes:
    """Spelling counts only if the truth and a prediction both tell two spellings apart."""
    true_texts = set(truth.cells.texts.to_pylist())
    spellings = defaultdict(set)
    for text in true_texts.intersection(models[0].cells.texts.to_pylist()):
        spellings[loosely(text)].add(text)
    is_exact = any(len(shared) > 1 for shared in spellings.values())
    return _classes(truth, models, str if is_exact else loosely)


def set_classes(truth: Column, models: Sequence[Column]) -> Classes:
    """Each set of items is a class. Lists that repeat an item are sequences, whose order counts."""
    lists = map(list_items, truth.cells.texts.to_pylist())
    are_sequences = any(len(set(items)) < len(items) for items in lists)

    def key(text: str) -> str:
        items = [loosely(item) for item in list_items(text)]
        return repr(items if are_sequences else sorted(set(items)))

    return _classes(truth, models, key)


def _classes(truth: Column, models: Sequence[Column], key: Callable[[str], str]) -> Classes:
    """A word such as ``NA`` is a gap, unless both the truth and a prediction use it."""
    shared = set(truth.cells.texts.to_pylist()) & set(models[0].cells.texts.to_pylist())
    places: dict[str, int] = {}
    labels: list[str] = []
    codes = []
    for column in (truth, *models):
        cells = column.cells
        texts = cells.texts.to_pylist()
        looks_missing = fullmatch(cells.texts, _GAP)
        of_texts = np.full(len(texts), -1)
        for place in np.argsort(-cells.counts, kind="stable"):  # The commonest spelling first.
            text = texts[place]
            if text in shared or not looks_missing[place]:
                of_texts[place] = places.setdefault(key(text), len(places))
                if len(labels) < len(places):
                    labels.append(text)
        codes.append(cells.spread(of_texts, -1))
    order = np.argsort([label.lower() for label in labels], kind="stable")
    true, *predicted = (np.append(order.argsort(), -1)[of_rows] for of_rows in codes)
    return Classes([labels[place] for place in order], true, predicted)


def confusion_classes(models: Sequence[Column]) -> Classes | None:
    """Two classes, from scores that are all TP, FP, TN or FN."""
    if any(pd.api.types.is_numeric_dtype(column.data) for column in models):
        return None
    truths, predicted = [], []
    for column in models:
        cells = column.known()
        if not 0 < len(cells.texts) <= 4 * len(_CONFUSION):
            return None
        words = [re.sub(r"[\W_]", "", text).lower() for text in cells.texts.to_pylist()]
        words = [_CONFUSION_WORDS.get(word, word) for word in words]
        if not set(words) <= _CONFUSION.keys():
            return None
        true, called = np.array([_CONFUSION[word] for word in words]).T
        truths.append(cells.spread(true, -1))
        predicted.append(cells.spread(called, -1))
    return Classes(["negative", "positive"], np.max(truths, axis=0), predicted)
