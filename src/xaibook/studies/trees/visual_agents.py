"""Two agents that see, trained by Stable-Baselines3's PPO with its ``CnnPolicy``."""

import io
import os
from typing import Any

import gymnasium
import numpy as np
from PIL import Image

from xaibook.studies.runner import Files, Study

AGENT = "agent.zip"
_LAKE_PIXELS = 48
_TILE_PIXELS = 6
_PARALLEL_ENVIRONMENTS = 8


def minigrid() -> Any:
    """MiniGrid's empty room from a random start, as the agent sees it ahead: 42 × 42 pixels."""
    from minigrid.wrappers import ImgObsWrapper, RGBImgPartialObsWrapper

    room = gymnasium.make("MiniGrid-Empty-Random-5x5-v0")
    return ImgObsWrapper(RGBImgPartialObsWrapper(room, tile_size=_TILE_PIXELS))


class _LakePictures(gymnasium.ObservationWrapper[Any, Any, Any]):
    """Gymnasium's own drawing in place of the cell's number. Each is drawn once, for speed."""

    def __init__(self, lake: Any) -> None:
        super().__init__(lake)
        shape = (_LAKE_PIXELS, _LAKE_PIXELS, 3)
        self.observation_space = gymnasium.spaces.Box(0, 255, shape, np.uint8)
        self._drawn: dict[tuple[int, Any], np.ndarray] = {}

    def observation(self, observation: Any) -> np.ndarray:
        lake: Any = self.unwrapped
        scene = (observation, lake.lastaction)  # The elf faces the way that it last tried to go.
        if scene not in self._drawn:
            picture = Image.fromarray(lake.render())
            small = picture.resize((_LAKE_PIXELS, _LAKE_PIXELS), Image.Resampling.NEAREST)
            self._drawn[scene] = np.asarray(small)
        return self._drawn[scene].copy()


def frozen_lake() -> Any:
    """FrozenLake from above, in 48 × 48 pixels, from any safe cell. One move in five slips."""
    for driver in ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"):
        os.environ.setdefault(driver, "dummy")
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    lake: Any = gymnasium.make("FrozenLake-v1", success_rate=0.8, render_mode="rgb_array")
    # From its one corner, a learner hardly ever finds the goal.
    is_safe = np.isin(lake.unwrapped.desc.ravel(), [b"S", b"F"])
    lake.unwrapped.initial_state_distrib = is_safe / is_safe.sum()
    return _LakePictures(lake)


TASKS = {"minigrid": minigrid, "frozen-lake": frozen_lake}


def compute(task: str, steps: int, seed: int) -> Files:
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import DummyVecEnv

    model = PPO(
        "CnnPolicy",
        DummyVecEnv([TASKS[task]] * _PARALLEL_ENVIRONMENTS),
        learning_rate=5e-4,
        n_steps=64,
        n_epochs=4,
        ent_coef=0.01,
        policy_kwargs={"features_extractor_kwargs": {"features_dim": 64}},
        seed=seed,
        device="cpu",
    ).learn(steps)
    model.policy.optimizer.state.clear()  # Two thirds of the file, and only training needs it.
    saved = io.BytesIO()
    model.save(saved)
    return {AGENT: saved.getvalue()}


STUDY = Study(
    name="visual-agents",
    description="Train Stable-Baselines3's CnnPolicy on pictures of MiniGrid and of FrozenLake",
    compute=compute,
    units={
        "minigrid": {"task": "minigrid", "steps": 30_000},
        "frozen-lake": {"task": "frozen-lake", "steps": 80_000},
    },
    settings={"seed": 0},
)
