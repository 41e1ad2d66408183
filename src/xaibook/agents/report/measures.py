"""Returns, score and agreement."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from xaibook.agents.loading.actions import Actions
from xaibook.agents.loading.task import Task, returns, states
from xaibook.agents.report.wording import Wording
from xaibook.agents.search.dagger import Found
from xaibook.core.outcomes import SuccessRule
from xaibook.core.rollouts import Episode
from xaibook.core.statistics import bootstrap_interval, mean_interval
from xaibook.core.tree import paths, predict, reach

_SMALLEST_SPAN = 1e-9
"""Stands in for the agent's lead over random play, in a resample where it has none."""
_CONSTANTS_TRIED = 200


def with_interval(values: np.ndarray) -> dict[str, float]:
    """Their ``mean``, with the ``low`` and ``high`` of Student's 95% interval."""
    return dict(zip(("mean", "low", "high"), mean_interval(values), strict=True))


def compare_returns(games: Mapping[str, Sequence[Episode]], rule: SuccessRule) -> dict[str, Any]:
    """Each player's mean return and share ``solved``, and its paired gaps to the agent."""
    agent = returns(games["agent"])
    compared = {}
    for player, episodes in games.items():
        earned = returns(episodes)
        figures: dict[str, Any] = with_interval(earned)
        figures["episodes"] = len(episodes)
        figures["solved"] = float(rule(episodes).mean())
        if player != "agent":
            figures["gap"] = with_interval(earned - agent[: len(episodes)])
            won = rule(episodes).astype(int)
            figures["solved_gap"] = with_interval(won - rule(games["agent"][: len(episodes)]))
        compared[player] = figures
    return compared


def score(games: Mapping[str, Sequence[Episode]]) -> dict[str, float]:
    """(rules − random) / (agent − random), with a bootstrap that keeps each start's pair whole."""
    agent, rules, random = (returns(games[player]) for player in ("agent", "rules", "random"))

    def normalised(starts: np.ndarray, random_returns: np.ndarray, axis: int) -> Any:
        places = starts.astype(int)
        span = np.maximum(agent[places].mean(axis) - random_returns.mean(axis), _SMALLEST_SPAN)
        return 1 + (rules - agent)[places].mean(axis) / span

    every_start = np.arange(len(agent))
    low, high = bootstrap_interval([every_start, random], normalised, paired=False)
    return {"mean": float(normalised(every_start, random, axis=0)), "low": low, "high": high}


def constant_agreement(actions: Actions, theirs: np.ndarray) -> float:
    """How often the best of the agent's actions would agree, if it were taken everywhere."""
    rows, counts = np.unique(theirs, axis=0, return_counts=True)
    spread_out = rows[:: max(len(rows) // _CONSTANTS_TRIED, 1)]
    margin = actions.margin(theirs)
    tried = [rows[counts.argmax()], *spread_out]
    return max(float(1 - actions.differ(row[None], theirs, margin).mean()) for row in tried)


def agreement(
    task: Task, found: Found, words: Wording, episodes: Sequence[Episode]
) -> dict[str, Any]:
    """The rules, and how often each takes the agent's action in the agent's own states."""
    table = found.view.table(states(episodes))
    theirs = task.taken(episodes)
    same = ~task.actions.differ(predict(found.tree, table), theirs, task.actions.margin(theirs))
    places = reach(found.tree, table)
    rules = []
    for place, (path, leaf) in enumerate(paths(found.tree)):
        same_in_leaf = same[places == place]
        figures = {
            "share": len(same_in_leaf) / len(same),
            "agreement": float(same_in_leaf.mean()) if len(same_in_leaf) else None,
        }
        rules.append(words.rule(path, leaf) | figures)
    return {
        "rules": rules,
        "agreement": float(same.mean()),
        "constant_agreement": constant_agreement(task.actions, theirs),
        "continuous": not task.actions.sizes,
    }
