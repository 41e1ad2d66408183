"""One episode of the agent and one of its rules, from the same start, for the page to play."""

import math
from typing import Any

from xaibook.agents.loading.task import Task
from xaibook.agents.report.drawing import draw
from xaibook.agents.report.wording import Wording
from xaibook.agents.search.dagger import Found
from xaibook.agents.search.leaves import significant
from xaibook.core.environments import base_environment
from xaibook.core.rollouts import Episode
from xaibook.core.tree import features_of, reach
from xaibook.core.widget.pictures import png_url

_FRAMES = 60
_MOST_FEATURES = 12
_MOST_PIXELS_ACROSS = 192


def replay(
    task: Task, found: Found, agent: Episode, rules: Episode, wants_pictures: bool
) -> dict[str, Any]:
    """For each player, at evenly spaced steps and the last: what it saw, did and had earned."""
    view = found.view
    episodes = {"agent": agent, "rules": rules}
    spacing = math.ceil(max(len(agent.rewards), len(rules.rewards)) / _FRAMES)
    words = Wording(view.columns, task.actions)
    shown = [place for place in features_of(found.tree) if not view.columns[place].patch]
    shown = shown[:_MOST_FEATURES]
    players: dict[str, Any] = {}
    for player, episode in episodes.items():
        kept = len(episode.observations)
        places = sorted({*range(0, kept, math.ceil(spacing / episode.stride)), kept - 1})
        steps = [place * episode.stride for place in places]
        seen = [episode.observations[place] for place in places]
        table = view.table(seen)
        players[player] = {
            "steps": steps,
            "features": [[significant(value) for value in row] for row in table[:, shown]],
            "actions": [words.taken(row) for row in task.taken([episode])[places]],
            "rules": reach(found.tree, table).tolist(),
            "advice": [words.taken(row) for row in task.agent.rows(seen)],
            "returns": episode.rewards.cumsum()[steps].round(2).tolist(),
            "pictures": [],
        }
        if view.picture:
            thinning = math.ceil(max(view.picture.layout.size) / _MOST_PIXELS_ACROSS)
            latest = [view.picture.frames(observation)[-1] for observation in seen]
            players[player]["pictures"] = [
                png_url(frame[::thinning, ::thinning]) for frame in latest
            ]

    can_draw = "rgb_array" in base_environment(task.environment).metadata.get("render_modes", ())
    if wants_pictures and can_draw and not view.picture:
        shots = [(episode, set(players[player]["steps"])) for player, episode in episodes.items()]
        for player, pictures in zip(players.values(), draw(task.source, shots), strict=True):
            player["pictures"] = pictures

    names = [view.columns[place].name for place in shown]
    return {"seed": agent.seed, "names": names, "sees": view.picture is not None} | players
