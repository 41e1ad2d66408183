"""A property: whatever a describing column is called, the findings are the same."""

import numpy as np
import pandas as pd
import pytest

from xaibook.studies.summaries.summary_nulls import DEPENDENCES, TASKS, null_table
from xaibook.summaries import summarize

NAMES = [
    *("id", "image_id", "Unnamed:0", "index", "class", "label", "zip_code", "version", "date"),
    *("timestamp", "created_at", "day", "pred", "prediction", "y_hat", "prob", "confidence"),
    *("logit", "target", "actual", "credit_score", "error", "loss_2", "is_correct", "result"),
    *("marital_status", "fp", "clip", "video_name", "patient", "size_px", "speed_km", "old", "new"),
]


def table_with_weak_spots(seed):
    """Any task and dependence. The rows of two slices take the outcomes of the worst rows."""
    random = np.random.default_rng(seed)
    table, options = null_table(TASKS[seed % len(TASKS)], DEPENDENCES[seed % 6], seed)
    table.insert(0, "day_number", random.integers(45_000, 45_300, len(table)))
    table.insert(0, "seconds", random.integers(1_700_000_000, 1_720_000_000, len(table)))
    outcomes = list(options.values())
    if "truth" in options:
        is_bad = table["truth"].map(str) != table["predicted"].map(str)
    elif "compare" in options:
        rise = table[options["score"]] - table[options["compare"]]
        is_bad = rise > 0 if "loss" in options["score"] else rise < 0
    else:
        is_bad = table[options["score"]].rank(pct=True, ascending="loss" in options["score"]) > 0.8
    donors = np.flatnonzero(is_bad) if is_bad.any() else np.arange(len(table))
    first, second = random.choice(["age", "camera", "day_number", "seconds", "speed"], 2, False)
    weak = (table[first].rank(pct=True) < 0.2) | (table[second].rank(pct=True) > 0.9)
    rows = np.where(weak, donors[0], np.arange(len(table)))
    table[outcomes] = table[outcomes].iloc[rows].reset_index(drop=True)
    return table, options


def findings(table, options):
    """All of each finding but its words, with its columns by their places."""
    summary = summarize(table, graph_size=0, **options)

    def place(name):
        return max((len(column), at) for at, column in enumerate(table) if name.startswith(column))[
            1
        ]

    return [
        (
            found.question,
            [*map(place, found.conditions)],
            found.rows.tolist(),
            found.p_value,
            found.interval,
        )
        for found in (*summary.statements, *summary.improvements, *summary.marginals)
    ]


@pytest.mark.parametrize("seed", range(24))
def test_renaming_every_describing_column_changes_no_finding(seed):
    table, options = table_with_weak_spots(seed)
    describing = [column for column in table if column not in options.values()]
    names = np.random.default_rng(seed).choice(NAMES, len(describing), replace=False).tolist()
    expected = findings(table, options)
    assert expected
    assert (
        findings(table.rename(columns=dict(zip(describing, names, strict=True))), options)
        == expected
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_cause_is_found_under_any_name(name):
    random = np.random.default_rng(0)
    values = random.integers(300, 850, 1000)
    works = random.random(1000) > np.where(values < 450, 0.9, 0.02)
    [finding] = summarize(pd.DataFrame({name: values, "correct": works}), "correct").statements
    assert finding.rows.tolist() == np.flatnonzero(values < 450).tolist()
