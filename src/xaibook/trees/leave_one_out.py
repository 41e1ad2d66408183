"""Exact leave-one-out for unpruned CART, without growing a tree for each frame.

Two facts save the work. Only the held-out frame's own path through its tree matters. And taking
one frame out of a node changes each cut's score in one of only a few ways, by the frame's action
and the side it is on, so running maxima give every held-out frame's best cut at once. Frames whose
cuts lead to the same rows go down together.

Ties go to the first feature, then to the lowest cut; a tied leaf gives the first action.
scikit-learn draws a feature at random instead, so its answers can differ where cuts tie.
"""

from collections import defaultdict

import numpy as np
from numba import njit

from xaibook.core.errors import InputError

MAX_FRAMES = 100_000
"""Up to here, a score's numerator is a whole number that a float holds exactly."""


@njit(cache=True)
def _purity(left: int, left_squares: int, right: int, right_squares: int) -> float:
    """Higher where Gini impurity is lower. One division, so equal fractions compare as equal."""
    if left == 0 or right == 0:
        return -1.0
    return (left_squares * right + right_squares * left) / (left * right)


@njit(cache=True)
def _side(values: np.ndarray, rows: np.ndarray, rank: int, cut: int) -> tuple[int, int]:
    """The range of sorted rows that the held-out row at ``rank`` goes down with, itself included.

    Cut p puts the first p rows on the left.
    """
    low, high = cut - 1, cut  # The rows on each side of the cut, which cannot be the held-out one.
    if low == rank:
        low -= 1
    if high == rank:
        high += 1
    if values[rows[rank]] <= (values[rows[low]] + values[rows[high]]) / 2:
        return 0, max(cut, rank + 1)
    return min(cut, rank), len(rows)


@njit(cache=True)
def _sweep(
    columns: np.ndarray,
    labels: np.ndarray,
    node: np.ndarray,
    totals: np.ndarray,
    scores: np.ndarray,
    places: np.ndarray,
) -> None:
    """For each row, find the best cut of the node without it: its feature, rank and cut."""
    size, actions = node.shape[1], len(totals)
    passed = np.empty_like(totals)  # Each action's rows on the side that the sweep has passed.
    best = np.empty(actions)  # The best score so far for a held-out row of each action,
    where = np.empty_like(totals)  # and its cut.
    for feature in range(len(node)):
        values, rows = columns[feature], node[feature]
        if values[rows[0]] == values[rows[-1]]:
            continue
        for upward in (True, False):  # The cuts below each row, and then those above it.
            passed_squares, other_squares = 0, 0
            for action in range(actions):
                passed[action], best[action] = 0, -1.0
                other_squares += totals[action] ** 2
            for count in range(1, size):
                last, rank = (count - 1, count) if upward else (size - count, size - count - 1)
                label, row = labels[rows[last]], rows[rank]
                passed_squares += 2 * passed[label] + 1
                other_squares -= 2 * (totals[label] - passed[label]) - 1
                passed[label] += 1
                if values[rows[last]] != values[row]:
                    for action in range(actions):  # Of a held-out row on the side not yet passed.
                        without = other_squares - 2 * (totals[action] - passed[action]) + 1
                        score = _purity(count, passed_squares, size - count - 1, without)
                        if score > best[action] or (score == best[action] and not upward):
                            best[action], where[action] = score, max(last, rank)
                if best[labels[row]] > scores[row]:
                    scores[row] = best[labels[row]]
                    places[row, 0], places[row, 1] = feature, rank
                    places[row, 2] = where[labels[row]]


@njit(cache=True)
def _descend(
    columns: np.ndarray,
    labels: np.ndarray,
    parent: np.ndarray,
    rows: np.ndarray,
    held: np.ndarray,
    predictions: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Visit the node of these ``rows``, and predict those ``held`` out as if it were a leaf.

    Returns its rows sorted by each feature, and where each held-out row goes next: a feature
    and a range of that feature's order, which is empty if the row has reached its leaf.
    """
    scores = np.zeros(len(labels))
    totals = np.zeros(labels.max() + 1, np.int64)
    for row in rows:
        scores[row] = -1.0  # Which also marks the node's rows.
        totals[labels[row]] += 1
    node = np.empty((len(parent), len(rows)), np.int64)
    places = np.empty((len(labels), 3), np.int64)  # Each row's feature, rank and cut.
    onward = np.zeros((len(held), 3), np.int64)
    if totals.max() < len(rows):
        for feature in range(len(parent)):
            filled = 0
            for row in parent[feature]:
                if scores[row] < 0:
                    node[feature, filled] = row
                    filled += 1
        _sweep(columns, labels, node, totals, scores, places)
    for i, row in enumerate(held):
        totals[labels[row]] -= 1
        predictions[row] = totals.argmax()
        if scores[row] > 0 and totals.max() < len(rows) - 1:
            feature, rank, cut = places[row, 0], places[row, 1], places[row, 2]
            onward[i, 0] = feature
            onward[i, 1], onward[i, 2] = _side(columns[feature], node[feature], rank, cut)
        totals[labels[row]] += 1
    return node, onward


def leave_one_out(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each frame's action, as predicted by a full Gini tree grown on all the other frames."""
    table = np.asarray(features, np.float32)  # As scikit-learn reads them.
    if table.ndim != 2 or table.shape[:1] != np.shape(labels) or not table.shape[1]:
        raise InputError(
            f"Give a row of features for each label, not {table.shape} for {np.shape(labels)}."
        )
    if not 2 <= len(table) <= MAX_FRAMES or not np.isfinite(table).all():
        raise InputError(f"Leave-one-out needs 2 to {MAX_FRAMES:,} rows, of finite numbers.")
    actions, codes = np.unique(labels, return_inverse=True)
    columns = np.ascontiguousarray(table.T, float)
    everyone = np.arange(len(codes))
    predictions = np.empty_like(codes)
    pending = [(columns.argsort(axis=1), everyone, everyone)]
    while pending:
        parent, rows, held = pending.pop()
        node, onward = _descend(columns, codes, parent, rows, held, predictions)
        together = defaultdict(list)
        for row, way in zip(held.tolist(), onward.tolist(), strict=True):
            together[tuple(way)].append(row)
        pending += [
            (node, node[feature, start:stop], np.array(group))
            for (feature, start, stop), group in together.items()
            if stop
        ]
    named: np.ndarray = actions[predictions]
    return named
