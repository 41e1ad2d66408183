"""Having an environment draw its episodes, in a process of its own.

Drawing may need a display or a GPU, and without one some libraries abort the whole process.
"""

import json
import math
import os
import pickle
import subprocess
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle
import numpy as np
from PIL import Image

from xaibook.agents.loading.wrappers import without_normalizer
from xaibook.core.environments import base_environment, make_environment, open_environment
from xaibook.core.rollouts import Episode
from xaibook.core.widget.pictures import png_url

_PIXELS_ACROSS = 300
_PATIENCE_SECONDS = 300
_HEADLESS = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
"""Or pygame would look for a screen and a loudspeaker."""

Shot = tuple[Episode, Collection[int]]
"""An episode, and the steps of it to draw."""


def draw(source: Any, shots: Sequence[Shot]) -> list[list[str]]:
    """Each episode's pictures, as URLs. There are none if they cannot be drawn."""
    with suppress(Exception), TemporaryDirectory() as folder:  # The page works without them.
        job, result = Path(folder, "job.pkl"), Path(folder, "pictures.json")
        job.write_bytes(cloudpickle.dumps((source, shots)))
        subprocess.run(
            [sys.executable, "-m", __name__, job, result],
            env=_HEADLESS | os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=_PATIENCE_SECONDS,
        )
        pictures: list[list[str]] = json.loads(result.read_bytes())
        return pictures
    return [[] for _ in shots]


def _pictures(environment: Any, episode: Episode, steps: Collection[int]) -> list[str]:
    """Play the episode again. There are no pictures if it goes otherwise."""
    base = base_environment(environment)
    base.render_mode = "rgb_array"
    pictures, rewards = [], []
    environment.reset(seed=episode.seed)
    for step, action in enumerate(episode.actions):
        if step in steps:
            picture = Image.fromarray(base.render())
            small = picture.reduce(math.ceil(picture.width / _PIXELS_ACROSS))
            pictures.append(png_url(np.asarray(small)))
        _, reward, *_ = environment.step(action)
        rewards.append(reward)
    return pictures if np.allclose(np.ravel(rewards), episode.rewards) else []


def _main(job: Path, result: Path) -> None:
    source, shots = pickle.loads(job.read_bytes())
    environment = open_environment(without_normalizer(make_environment(source)).environment)
    result.write_text(json.dumps([_pictures(environment, *shot) for shot in shots]))


if __name__ == "__main__":
    _main(*map(Path, sys.argv[1:]))
