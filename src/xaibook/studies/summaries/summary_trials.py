"""How often the findings are invented, and how often a planted failure comes first."""

import pandas as pd

from xaibook.core.parameters import require_within
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.subjects.trial_tables import GROUPINGS, SCORES, trial_table
from xaibook.summaries import protoforms, summarize


def trial(seed: int, score: str, grouping: str, effect: float) -> dict[str, bool]:
    """With no effect, whether each method finds anything. With one, whether it ranks it first."""
    table, planted = trial_table(seed, score, grouping, effect)
    group = None if grouping == "independent" else "clip"
    summary = summarize(table, "score", group=group, ignore=["clip"], top=1)
    if not effect:
        blind = summarize(table, "score", ignore=["clip"], top=1) if group else summary
        return {"ours": bool(summary.statements), "without groups": bool(blind.statements)}
    failure = next(iter(summary.vocabulary.score["score"].words))
    ranked = protoforms(table, "score", summary.vocabulary, depth=3).rank("many", failure, top=1)
    return {
        "ours": [finding.conditions for finding in summary.statements] == [planted],
        "paper": ranked["conditions"].iloc[0] == planted,
    }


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
    settings={"tables": 200, "effects": [1.0, 2.0]},
)
