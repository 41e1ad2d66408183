"""One episode of the agent and one of its rules, from the same start, for the page to play."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from PIL import Image

from xaibook.agents.leaves import significant
from xaibook.agents.task import Task
from xaibook.agents.wording import Wording
from xaibook.core.rollouts import Episode
from xaibook.core.tree import Tree, reach
from xaibook.core.widget.pictures import png_url

_FRAMES = 60
_PIXELS_ACROSS = 300
_HEADLESS = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "SDL_NO_SIGNAL_HANDLERS": "1"}
"""Or pygame would look for a screen and a loudspeaker, and from then on swallow SIGTERM."""


def replay(task: Task, tree: Tree, agent: Episode, rules: Episode) -> dict[str, Any]:
    """For each player, at evenly spaced steps and the last: what it saw, did and had earned."""
    stride = math.ceil(max(len(agent.rewards), len(rules.rewards)) / _FRAMES)
    words = Wording(task.features.names, task.actions)
    players = {}
    for player, episode in (("agent", agent), ("rules", rules)):
        steps = sorted({*range(0, len(episode.rewards), stride), len(episode.rewards) - 1})
        seen = [episode.observations[step] for step in steps]
        table = task.features.table(seen)
        taken = task.actions.rows(np.array([np.ravel(episode.actions[step]) for step in steps]))
        players[player] = {
            "steps": steps,
            "features": [[significant(value) for value in row] for row in table],
            "actions": [words.taken(row) for row in taken],
            "rules": reach(tree, table).tolist(),
            "advice": [words.taken(row) for row in task.agent.rows(seen)],
            "returns": episode.rewards.cumsum()[steps].round(2).tolist(),
            "pictures": _pictures(task.environment, episode, set(steps)),
        }
    return {"seed": agent.seed, "names": task.features.names} | players


def _pictures(environment: Any, episode: Episode, steps: set[int]) -> list[str]:
    """Play the episode again, drawing it. None, if it cannot be drawn or goes otherwise."""
    base = environment.unwrapped
    if "rgb_array" not in base.metadata.get("render_modes", ()):
        return []
    pictures, rewards = [], []
    # Drawing may need a package or a GPU. The page works without it.
    with suppress(Exception), _drawing_offscreen(base):
        environment.reset(seed=episode.seed)
        for step, action in enumerate(episode.actions):
            if step in steps:
                picture = Image.fromarray(base.render())
                small = picture.reduce(math.ceil(picture.width / _PIXELS_ACROSS))
                pictures.append(png_url(np.asarray(small)))
            _, reward, *_ = environment.step(action)
            rewards.append(reward)
        if np.allclose(np.ravel(rewards), episode.rewards):
            return pictures
    return []


@contextmanager
def _drawing_offscreen(environment: Any) -> Iterator[None]:
    """Make ``render`` give arrays for a while. The user's own settings for SDL are kept."""
    mode = environment.render_mode
    environment.render_mode = "rgb_array"
    added = {name: value for name, value in _HEADLESS.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        environment.render_mode = mode
        for name in added:
            os.environ.pop(name, None)
