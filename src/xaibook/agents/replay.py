"""One episode of the agent and one of its rules, from the same start, for the page to play."""

import os
from contextlib import suppress
from typing import Any
from unittest.mock import patch

import numpy as np
from PIL import Image

from xaibook.agents.task import Task
from xaibook.agents.tree import Tree, reach
from xaibook.agents.wording import Wording
from xaibook.core.rollouts import Episode
from xaibook.core.widget.pictures import png_url

_FRAMES, _PIXELS = 60, 300


def replay(task: Task, tree: Tree, agent: Episode, rules: Episode) -> dict[str, Any]:
    """For each player, at evenly spaced steps and the last: what it saw, did and had earned."""
    stride = -(-max(len(agent.rewards), len(rules.rewards)) // _FRAMES)
    words, players = Wording(task.features.names, task.actions), {}
    for player, episode in (("agent", agent), ("rules", rules)):
        steps = sorted({*range(0, len(episode.rewards), stride), len(episode.rewards) - 1})
        seen = [episode.observations[step] for step in steps]
        table = task.features.table(seen)
        taken = task.actions.rows(np.array([np.ravel(episode.actions[step]) for step in steps]))
        players[player] = {
            "steps": steps,
            "features": [[float(f"{value:.3g}") for value in row] for row in table],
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
    # pygame would look for a screen and a loudspeaker, and from then on swallow SIGTERM.
    headless = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"} | dict(os.environ)
    headless["SDL_NO_SIGNAL_HANDLERS"] = "1"
    with (
        suppress(Exception),  # Drawing may need a package or a GPU. The page works without it.
        patch.dict(os.environ, headless),
        patch.object(base, "render_mode", "rgb_array"),
    ):
        environment.reset(seed=episode.seed)
        for step, action in enumerate(episode.actions):
            if step in steps:
                picture = Image.fromarray(base.render())
                pictures.append(png_url(np.asarray(picture.reduce(-(-picture.width // _PIXELS)))))
            rewards.append(environment.step(action)[1])
        return pictures if np.allclose(np.ravel(rewards), episode.rewards) else []
    return []
