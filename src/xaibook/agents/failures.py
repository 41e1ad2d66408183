"""Where the agent fails: regions of its starts, found on some episodes and counted on others."""

import math
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from xaibook.agents.task import Task
from xaibook.core.outcomes import SuccessRule
from xaibook.core.rollouts import Episode
from xaibook.success.regions import count_regions, find_regions, tally
from xaibook.success.sentences import compare

_WORST = 5


def failures(
    task: Task, rule: SuccessRule, fitting: Sequence[Episode], held_out: Sequence[Episode]
) -> dict[str, Any]:
    """The report's ``success``. Regions are given only if the held-out episodes bear them out."""
    known, starts = (
        task.features.table([e.observations[0] for e in own]) for own in (fitting, held_out)
    )
    names, won = task.features.names, rule(held_out)
    regions = find_regions(known, rule(fitting))
    # The region to test is chosen beforehand, so the test is a single one.
    rates = [own["probability"] for own in count_regions(regions, known, rule(fitting))]
    inside = regions[int(np.nanargmin(rates))].holds(starts)
    figures = itemgetter("probability", "low", "high")
    there, elsewhere = figures(tally(won[inside])), figures(tally(won[~inside]))
    regions = regions if compare(there, elsewhere) < 0 else []
    rows = [
        {
            "text": region.text(names),
            "conditions": [
                {"feature": names[feature]} | bounds_document(*ends)
                for feature, ends in region.bounds.items()
            ],
        }
        | counts
        for region, counts in zip(regions, count_regions(regions, starts, won), strict=True)
        if counts["episodes"]
    ]
    worst = sorted(zip(won.tolist(), held_out, strict=True), key=lambda own: (own[0], own[1].total))
    return {
        "rule": rule.text,
        "relative": rule.relative,
        **tally(won),
        "same_start": not np.ptp(starts, axis=0).any(),
        "regions": sorted(rows, key=lambda row: row["probability"]),
        "worst": [{"seed": e.seed, "return": e.total, "success": ok} for ok, e in worst[:_WORST]],
    }


def bounds_document(low: float, high: float) -> dict[str, float | None]:
    return {
        "above": None if math.isinf(low) else low,
        "at_most": None if math.isinf(high) else high,
    }
