"""What the agent and its rules each read, measured in the episodes of the test."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from xaibook.agents.loading.task import Task, lead, returns, states
from xaibook.agents.loading.view import View
from xaibook.agents.loading.watching import Watched
from xaibook.agents.report.measures import with_interval
from xaibook.agents.search.dagger import Found
from xaibook.agents.search.reliance import Intervention, Screening, play_spoilt
from xaibook.core.progress import track
from xaibook.core.rollouts import Episode
from xaibook.core.statistics import clustered_rate_interval
from xaibook.core.tree import predict

CEILING_LEAVES = 256
_MOST_SPOILT = 3
_FEWEST_EPISODES = 10
_EPISODES_IN_ONE = 4
"""An input is spoilt in one in so many of the test's episodes. A rare one is in all of them."""


def reliance_table(
    task: Task, found: Found, screening: Screening, played: Sequence[Episode], seed: int
) -> list[dict[str, Any]]:
    """The report's ``reliance``. The agent and the rules meet the same spoilt states."""

    def rules(observations: Sequence[Any]) -> np.ndarray:
        return task.actions.clipped(predict(found.tree, found.view.table(observations)))

    inputs = found.view.inputs
    trial = Intervention(task, played, seed)
    changes = {}
    for player, policy in {"agent": task.agent.rows, "rules": rules}.items():
        test = trial.test(policy)
        changes[player] = np.array(
            [test([spoiled]) for spoiled in track(inputs, "Spoiling each input")]
        )
    shares = changes["agent"].mean(1)
    leading = [inputs[place] for place in np.argsort(-shares, kind="stable")[:_MOST_SPOILT]]
    used = found.view.origins(found.tree)
    some = played[: max(len(played) // _EPISODES_IN_ONE, _FEWEST_EPISODES)]

    table = []
    for place, spoiled in enumerate(inputs):
        row: dict[str, Any] = {"feature": spoiled.name}
        for player, changed in changes.items():
            low, high = clustered_rate_interval(changed[place], trial.episode)
            row[player] = float(changed[place].mean())
            row |= {f"{player}_low": low, f"{player}_high": high}
        row["read"] = spoiled not in screening.unread
        row["in_rules"] = spoiled in used or row["rules"] > 0
        row["swatch"] = list(spoiled.swatch) if spoiled.swatch else None
        row |= {"spoilt": None, "rare": False}
        if spoiled in screening.rare or (spoiled in leading and row["read"]):
            usual = played if spoiled in screening.rare else some
            games = play_spoilt(task, [spoiled], usual)
            figures = {"episodes": len(usual), "unspoilt": float(returns(usual).mean())}
            row["spoilt"] = with_interval(returns(games)) | figures
            row["rare"] = spoiled in screening.rare and lead(usual, games).is_clear
        table.append(row)
    return table


def colour_ceiling(watched: Watched, view: View, played: Sequence[Episode]) -> float | None:
    """How often a tree far too large to read agrees with the agent, on the same colours."""
    if view.picture is None or view.function is not None:
        return None
    task = watched.task
    kind = DecisionTreeClassifier if task.actions.sizes else DecisionTreeRegressor
    model = kind(max_leaf_nodes=CEILING_LEAVES, random_state=0)
    model.fit(view.table(states(watched.played)), task.taken(watched.played))
    theirs = task.taken(played)
    ours = model.predict(view.table(states(played))).reshape(theirs.shape)
    return float(1 - task.actions.differ(ours, theirs, task.actions.margin(theirs)).mean())
