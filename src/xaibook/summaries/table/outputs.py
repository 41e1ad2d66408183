"""Columns that the values prove to be the prediction again. No other output is guessed at."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from xaibook.core.table import Table
from xaibook.summaries.table.classes import as_numbers, loosely
from xaibook.summaries.table.task import Task
from xaibook.summaries.table.variables import Categories, Numbers, Variable

_SAMPLE = 5000
_SLIPS = 0.01
"""The share of the rarer class's rows that rounding may put on the wrong side."""
_ROUNDING = 0.02
"""How far rounded probabilities may be from summing to 1."""
_FEWEST = 10
"""Fewer rows of a class prove nothing."""
_MOST_PAIRED = 60


def repeated_outputs(table: Table, variables: Sequence[Variable], task: Task) -> dict[str, str]:
    """Why each such column is left out."""
    if task.classes is None and task.truth:
        return _equal_amounts(table, variables, task)
    if task.classes is None:
        return _classes_behind_a_score(variables, task)
    reasons = {}
    for model, predicted in zip(task.models, task.classes.predicted, strict=True):
        for variable in variables:
            if not _gives_the_class(variable, predicted):
                continue
            if not _gives_the_class(variable, task.classes.true):  # Else the model is perfect.
                reasons[variable.column] = f"{model} again"
    for columns in _class_probabilities(table, variables, task):
        reasons |= dict.fromkeys(columns, "probabilities that sum to 1")
    return reasons


def _equal_amounts(table: Table, variables: Sequence[Variable], task: Task) -> dict[str, str]:
    reasons = {}
    for column in task.columns:
        values = table[column].numbers()
        for variable in variables:
            if not isinstance(variable, Numbers):
                continue
            if np.allclose(variable.values, values, rtol=1e-6, atol=0, equal_nan=True):
                reasons[variable.column] = f"{column} again"
    return reasons


def _gives_the_class(variable: Variable, classes: np.ndarray) -> bool:
    """Whether it spells the same classes in another way, or one cut of it parts two classes."""
    known = (classes >= 0) & ~variable.missing
    present, classes = np.unique(classes[known], return_inverse=True)
    if len(present) < 2 or known.mean() < 0.5:
        return False
    values = (variable.values if isinstance(variable, Numbers) else variable.codes)[known]
    if isinstance(variable, Numbers) and len(present) == 2:
        rarer = np.bincount(classes).min()
        if rarer < _FEWEST:
            return False
        slips = int(_SLIPS * rarer)
        first, second = (np.sort(values[classes == code]) for code in (0, 1))
        return bool(first[-1 - slips] < second[slips] or second[-1 - slips] < first[slips])
    if variable.distinct > 2 * len(present) or len(classes) < len(present) + _FEWEST:
        return False
    codes, distinct = pd.factorize(values)
    pairs = pd.unique(codes * len(present) + classes)
    return len(pairs) == len(distinct) == len(present)


def _class_probabilities(
    table: Table, variables: Sequence[Variable], task: Task
) -> Iterator[list[str]]:
    """Columns that sum to 1, if the prediction is one of them or is the greatest of them."""
    assert task.classes is not None
    shares = {
        v.column: v.values for v in variables if isinstance(v, Numbers) and v.kind == "number"
    }
    for model in task.models:
        numbers = as_numbers(table[model])
        if numbers is not None and (np.nan_to_num(numbers) % 1 != 0).any():
            shares[model] = numbers
    rows = np.arange(0, len(table), 1 + len(table) // _SAMPLE)
    sampled = {column: np.nan_to_num(values[rows]) for column, values in shares.items()}
    sampled = {column: x for column, x in sampled.items() if x.min() >= 0 and x.max() <= 1}
    while columns := _summing_to_one(sampled):
        greatest = np.argmax([sampled.pop(column) for column in columns], axis=0)
        follows = any(_is_a_function_of(model[rows], greatest) for model in task.classes.predicted)
        if follows or set(columns) & set(task.models):
            yield [column for column in columns if column not in task.models]


def _summing_to_one(columns: dict[str, np.ndarray]) -> list[str]:
    """Some of these that do so in nearly every row, found by non-negative least squares."""
    if len(columns) < 2:
        return []
    matrix = np.column_stack(list(columns.values()))
    matrix = matrix[matrix.any(axis=1)]
    if len(matrix) < max(_FEWEST, len(columns)):
        return []
    weights, _ = nnls(matrix, np.ones(len(matrix)), maxiter=100 * len(columns))
    # Two such sets can share the weight between them. Then each has a weight of its own.
    for weight in np.unique(weights.round(1))[::-1]:
        for chosen in (weights > weight - 0.06, np.abs(weights - weight) < 0.06):
            is_one = np.abs(matrix[:, chosen].sum(axis=1) - 1) <= _ROUNDING
            if chosen.sum() > 1 and is_one.mean() > 0.95:
                return [column for column, kept in zip(columns, chosen, strict=True) if kept]
    return []


def _is_a_function_of(classes: np.ndarray, greatest: np.ndarray) -> bool:
    """Whether the greatest column gives the class far better than the commonest class does."""
    counts = pd.DataFrame({"greatest": greatest, "class": classes}).value_counts()
    wrong = len(classes) - counts.groupby("greatest").max().sum()
    wrong_without = len(classes) - counts.groupby("class").sum().max()
    return bool(wrong < 0.1 * wrong_without)


def _classes_behind_a_score(variables: Sequence[Variable], task: Task) -> dict[str, str]:
    """Two columns that differ just where the rows fail are a truth and a prediction.

    Nothing shows which is which, and together they would give every failure away. The later goes.
    """
    question = task.overall
    if task.amounts or not len(question.rows):
        return {}
    rows = question.rows[:: 1 + len(question.rows) // _SAMPLE]
    spelt = {}
    for variable in variables:
        if isinstance(variable, Numbers) and variable.kind == "whole":
            spelt[variable.column] = variable.values[rows]
        elif isinstance(variable, Categories) and variable.kind == "label":
            keys = [*(hash(loosely(label)) for label in variable.labels), 0]
            spelt[variable.column] = np.array(keys)[variable.codes[rows]]
    reasons = {}
    for events in (question.events, question.old_events):
        fails = None if events is None else events[rows] > 0.5
        if fails is None or min(fails.sum(), (~fails).sum()) < _FEWEST:
            continue
        for first, second in combinations(list(spelt)[-_MOST_PAIRED:], 2):
            if np.array_equal(spelt[first] != spelt[second], fails):
                reasons[second] = (
                    f"the score again, together with {first} (try --truth and --prediction)"
                )
    return reasons
