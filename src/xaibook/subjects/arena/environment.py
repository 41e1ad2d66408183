"""One arena behind Gymnasium's interface."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces

from xaibook.subjects.arena import scene
from xaibook.subjects.arena.scene import Outcome
from xaibook.subjects.arena.simulator import Arena, Size

_RENDER_SIZE = 256


class ArenaEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """``xaibook/Arena-v0``. A step is one decision, and ``info`` has the class ``mask``."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 10}  # type: ignore[misc]

    def __init__(
        self, resolution: Size = 64, reward: str = "sparse", render_mode: str | None = None
    ) -> None:
        self.resolution = resolution
        self.render_mode = render_mode
        self.arena = Arena(1, reward=reward)
        self.observation_space = spaces.Box(0, 255, self._observe()[0].shape, np.uint8)
        self.action_space = spaces.MultiDiscrete(list(scene.BRANCHES))

    def _observe(self) -> tuple[np.ndarray, dict[str, Any]]:
        won = bool(self.arena.states["outcome"][0] == Outcome.COLLECTED)
        info = {"mask": self.arena.mask(self.resolution)[0], "is_success": won}
        return self.arena.camera(self.resolution)[0], info

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.arena.random = self.np_random
        self.arena.reset()
        return self._observe()

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        (reward,), (outcome,) = self.arena.step([action])
        frame, info = self._observe()
        terminated = outcome in (Outcome.COLLECTED, Outcome.STRAYED)
        return frame, float(reward), terminated, bool(outcome == Outcome.TIMED_OUT), info

    def render(self) -> Any:
        """The overhead view."""
        return self.arena.overhead(_RENDER_SIZE)[0] if self.render_mode else None
