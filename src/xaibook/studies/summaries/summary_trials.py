"""How often the findings are invented, and how often a planted failure comes first."""

import numpy as np
import pandas as pd

from xaibook.core.parameters import require_within
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.studies.summaries.planted import is_planted
from xaibook.subjects.trial_tables import GROUPINGS, SCORES, trial_table
from xaibook.summaries import summarize


def trial(seed: int, score: str, grouping: str, effect: float) -> dict[str, bool]:
    """With no effect, whether there is a finding about a condition. With one, whether it is first.

    ``summarize`` is never told of the clips.
    """
    table, planted = trial_table(seed, score, grouping, effect)
    if not effect:
        ours = summarize(table, "score", graph_size=0).statements
        found = {"ours": any({*finding.conditions} - {"clip"} for finding in ours)}
        if grouping != "independent":
            blind = summarize(table, "score", group=False, ignore=["clip"], top=1, graph_size=0)
            found["without groups"] = bool(blind.statements)
        return found
    (_, weather), (column, end) = planted.items()
    shares = table[column].rank(pct=True)
    first = np.zeros(len(table), bool)
    inside = (table["weather"] == weather) & (shares < 1 / 3 if end == "low" else shares > 2 / 3)
    for finding in summarize(table, "score", top=1, graph_size=0).statements:
        first[finding.rows] = True
    return {"ours": is_planted(first, inside.to_numpy())}


def compute(score: str, grouping: str, tables: int, effects: list[float]) -> Files:
    """One kind of table: ``tables`` of them with no effect, and half as many for each effect."""
    require_within(2, 100_000, tables=tables)
    outcomes = [
        {"score": score, "grouping": grouping, "effect": effect, "method": method, "yes": outcome}
        for effect in (0, *effects)
        for seed in range(tables // 2 if effect else tables)
        for method, outcome in trial(
            _first_seed(score, grouping) + seed, score, grouping, effect
        ).items()
    ]
    cases = pd.DataFrame(outcomes).groupby(["score", "grouping", "effect", "method"])["yes"]
    return {"counts.csv": as_csv(cases.agg(tables="size", yes="sum").reset_index())}


def _first_seed(score: str, grouping: str) -> int:
    """No two kinds of table share a seed, so their counts can be added."""
    return 10**6 * (1 + SCORES.index(score) * len(GROUPINGS) + GROUPINGS.index(grouping))


STUDY = Study(
    name="summary-trials",
    description="Summarise made-up tables with nothing to find, and with one planted failure",
    compute=compute,
    units={
        f"{score} {grouping}".replace(" ", "-"): {"score": score, "grouping": grouping}
        for score in SCORES
        for grouping in GROUPINGS
    },
    settings={"tables": 60, "effects": [1.0, 2.0]},
)
