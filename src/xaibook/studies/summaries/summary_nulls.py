"""For each task: how often does a table in which no column has any effect give a finding?"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import logit

from xaibook.core.parameters import require_within
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.studies.summaries.planted import everyday_columns, in_units, uneven_units, unit_names
from xaibook.summaries import summarize

TASKS = (
    *("pass or fail", "score", "two classes", "many classes", "sets", "amounts"),
    *("two models", "two models' scores"),
)
DEPENDENCES = ("independent", "groups", "independent", "copies", "independent", "drift")
"""The tables take these by turns."""
_ROWS = (300, 1000, 3000)
_WITH_GAPS = 0.25
_WITH_TEXTS = 0.2
_ANIMALS = np.array(["bird", "cat", "dog", "fish", "frog", "horse"])


def _drifting(random: np.random.Generator, rows: int, memory: float) -> np.ndarray:
    """Standard normal values, which stay alike for about ``memory`` rows."""
    kept = np.exp(-1 / memory)
    steps = random.normal(size=rows) * np.sqrt(1 - kept**2)
    values, _ = lfilter([1], [1, -kept], steps, zi=[kept * random.normal()])
    return np.asarray(values)


def _texts(random: np.random.Generator, rows: int) -> list[str]:
    """Made-up words, as uneven in frequency as a language's."""
    lengths = random.integers(4, 25, rows)
    return [" ".join(f"w{rank}" for rank in random.zipf(1.3, length)) for length in lengths]


def _rows_and_luck(random: np.random.Generator, dependence: str) -> tuple[pd.DataFrame, np.ndarray]:
    """The describing columns, and two kinds of luck in log odds, which dependent rows share."""
    rows = int(random.choice(_ROWS))
    if dependence == "groups":
        count, unit, luck = uneven_units(random, rows)
        table = everyday_columns(random, rows, partial(in_units, random, rows, unit))
        table.insert(0, "source", unit_names(random, count)[unit])
        return table, np.array([luck, random.normal(0, luck.std(), count)[unit]])
    if dependence == "drift":
        memory = np.exp(random.uniform(np.log(3), np.log(rows / 30)))
        drifting = partial(_drifting, random, rows, memory)
        luck = random.uniform(0.5, 3) * np.array([drifting(), drifting()])
        return everyday_columns(random, rows, drifting), luck
    table = everyday_columns(random, rows, partial(in_units, random, rows, None))
    return table, np.zeros((2, rows))


def _outcomes(
    random: np.random.Generator, task: str, luck: np.ndarray
) -> tuple[dict[str, Any], dict[str, str]]:
    """A task's columns, with the new model's last, and the options that name them."""
    difficulty, leaning = luck
    rows = len(difficulty)
    usual = logit(np.exp(random.uniform(np.log(0.03), np.log(0.3))))
    badness = usual + difficulty + random.logistic(size=rows)
    named = {"truth": "truth", "prediction": "predicted"}
    if task == "pass or fail":
        return {"correct": (badness < 0) * 1.0}, {"score": "correct"}
    if task == "score":
        return {"loss": np.exp(badness / 4).round(4)}, {"score": "loss"}
    if task == "two classes":
        truth: np.ndarray = random.random(rows) < random.uniform(0.15, 0.5)
        is_wrong = badness + np.where(truth, leaning, -leaning) / 2 > 0
        return {"truth": truth * 1, "predicted": (truth != is_wrong) * 1.0}, named
    if task in ("many classes", "sets"):
        truth = random.integers(len(_ANIMALS), size=rows)
        guess = np.where(badness > 0, truth + random.integers(1, len(_ANIMALS), rows), truth)
        pair = _ANIMALS[truth], _ANIMALS[guess % len(_ANIMALS)]
        if task == "many classes":
            return {"truth": pair[0], "predicted": pair[1]}, named
        extra = random.choice(["tree", "car"], rows)
        true_sets = [
            [animal, thing] for animal, thing in zip(pair[0].tolist(), extra.tolist(), strict=True)
        ]
        guesses = [
            [thing, animal] for animal, thing in zip(pair[1].tolist(), extra.tolist(), strict=True)
        ]
        return {"truth": true_sets, "predicted": guesses}, named
    if task == "amounts":
        truth = random.normal(100, 30, rows)
        error = np.exp(difficulty / 3) * random.standard_t(4, rows) + leaning / 2
        return {"truth": truth.round(2), "predicted": (truth + 3 * error).round(2)}, named
    # The two models are equally good, though some groups or stretches may suit one of them.
    old, new = (badness + side * leaning / 2 + random.normal(size=rows) for side in (-1, 1))
    if task == "two models":
        scores = {"correct_old": (old < 0) * 1.0, "correct_new": (new < 0) * 1.0}
    else:
        scores = {"loss_old": np.exp(old / 4).round(4), "loss_new": np.exp(new / 4).round(4)}
    compare, score = scores
    return scores, {"score": score, "compare": compare}


def null_table(task: str, dependence: str, seed: int) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A table of 300 to 3,000 rows before any copying, and the options that name its outcome."""
    random = np.random.default_rng(seed)
    table, luck = _rows_and_luck(random, dependence)
    if random.random() < _WITH_TEXTS:
        table["text"] = _texts(random, len(table))
    columns, options = _outcomes(random, task, luck)
    table = table.assign(**columns)
    if random.random() < _WITH_GAPS:
        for model in [column for column in columns if column != "truth"]:
            table[model] = table[model].where(random.random(len(table)) > 0.05)
    if dependence == "copies":
        most = random.integers(2, 7)
        is_even = random.random() < 0.5
        times = most if is_even else random.integers(1, most + 1, len(table))
        table = table.iloc[random.permutation(np.arange(len(table)).repeat(times))]
    return table.reset_index(drop=True), options


def trial(task: str, number: int, seed: int) -> dict[str, Any]:
    """``summarize`` is told only the task's columns. An improvement counts as a finding too."""
    dependence = DEPENDENCES[number % len(DEPENDENCES)]
    table, options = null_table(task, dependence, seed + 10**5 * TASKS.index(task) + number)
    summary = summarize(table, top=1, graph_size=0, **options)
    findings = [*summary.statements, *summary.improvements]
    return {
        "task": task,
        "table": number,
        "dependence": dependence,
        "rows": len(table),
        "finding": int(bool(findings)),
        "only of groups": int(
            bool(findings) and all([*f.conditions] == ["source"] for f in findings)
        ),
        "marginal": int(any([*found.conditions] != ["source"] for found in summary.marginals)),
    }


def compute(task: str, tables: int, seed: int) -> Files:
    """Whether each table gives a finding, and a marginal of any column but the groups' own."""
    require_within(1, 100_000, tables=tables)
    trials = [trial(task, number, seed) for number in range(tables)]
    return {"tables.csv": as_csv(pd.DataFrame(trials))}


STUDY = Study(
    name="summary-nulls",
    description="Summarise tables with nothing to find, for each task, half with dependent rows",
    compute=compute,
    units={task.replace("'", "").replace(" ", "-"): {"task": task} for task in TASKS},
    settings={"tables": 400, "seed": 6 * 10**6},
)
