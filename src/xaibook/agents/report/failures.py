"""Where the agent fails: regions of its starts, found on some episodes and counted on others."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from xaibook.agents.loading.view import View
from xaibook.agents.loading.watching import Watched
from xaibook.agents.report.wording import Wording
from xaibook.core.rates import compare, tally
from xaibook.core.regions import Region, count_regions, find_regions
from xaibook.core.rollouts import Episode
from xaibook.core.tree import Sum

_WORST = 5


def failures(watched: Watched, view: View, held_out: Sequence[Episode]) -> dict[str, Any]:
    """The report's ``success``. Regions are given only if the held-out episodes bear them out."""
    rule, fitting = watched.rule, watched.played
    words = Wording(view.columns, watched.task.actions)
    starts = _starts(view, held_out)
    won = rule(held_out)
    regions = _confirmed_regions(_starts(view, fitting), rule(fitting), starts, won)
    rows = [
        _describe(region, words) | counts
        for region, counts in zip(regions, count_regions(regions, starts, won), strict=True)
        if counts["episodes"]
    ]
    outcomes = [
        {"seed": episode.seed, "return": episode.total, "success": succeeded}
        for episode, succeeded in zip(held_out, won.tolist(), strict=True)
    ]
    return {
        "rule": rule.text,
        "relative": rule.relative,
        **tally(won),
        "same_start": not np.ptp(starts, axis=0).any(),
        "regions": sorted(rows, key=itemgetter("probability")),
        "worst": sorted(outcomes, key=itemgetter("success", "return"))[:_WORST],
    }


def _starts(view: View, episodes: Sequence[Episode]) -> np.ndarray:
    return view.table([episode.observations[0] for episode in episodes])


def _confirmed_regions(
    fitting_starts: np.ndarray, fitting_won: np.ndarray, starts: np.ndarray, won: np.ndarray
) -> list[Region]:
    """The regions of the fitting episodes, if their worst clearly does worse in the others too."""
    regions = find_regions(fitting_starts, fitting_won)
    # The region to test is chosen beforehand, so the test is a single one.
    counted = count_regions(regions, fitting_starts, fitting_won)
    worst = regions[int(np.nanargmin([counts["probability"] for counts in counted]))]
    inside = worst.holds(starts)
    figures = itemgetter("probability", "low", "high")
    there = figures(tally(won[inside]))
    elsewhere = figures(tally(won[~inside]))
    return regions if compare(there, elsewhere) < 0 else []


def _describe(region: Region, words: Wording) -> dict[str, Any]:
    conditions = [
        {"feature": words.columns[feature].name, **bounds.document()}
        for feature, bounds in region.bounds.items()
    ]
    bounds = {Sum.of_feature(feature): limits for feature, limits in region.bounds.items()}
    return {"text": " and ".join(words.clauses(bounds)), "conditions": conditions}
