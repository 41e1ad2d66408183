"""Many copies of the scene, stepped together."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from xaibook.core.errors import InputError, unknown
from xaibook.subjects.arena import scene
from xaibook.subjects.arena.camera import render
from xaibook.subjects.arena.overhead import overhead
from xaibook.subjects.arena.physics import advance
from xaibook.subjects.arena.scene import Outcome

REWARDS = {"sparse": 0.0, "shaped": 0.1}
"""What each reward pays for a unit of distance gained on the coin. The paper's pays nothing."""
_PRIZES = np.array([0.0, 1.0, -1.0, 0.0])  # By outcome.
_MOST_PIXELS = 2**30

Size = int | Sequence[int]


class Arena:
    """``count`` independent arenas. One whose episode has ended stands still until it is reset.

    Args:
        seed: A number, or a numpy generator to draw from.
        reward: ``"sparse"`` is the paper's: +1 for the coin, −1 for straying. ``"shaped"`` adds
            0.1 for each unit of distance gained on the coin.
    """

    def __init__(
        self, count: int = 1, seed: int | np.random.Generator = 0, reward: str = "sparse"
    ) -> None:
        if reward not in REWARDS:
            raise unknown("reward", reward, REWARDS)
        self.random = np.random.default_rng(seed)
        self.shaping = REWARDS[reward]
        self.states = np.zeros(count, scene.STATE)
        self.reset()

    def __len__(self) -> int:
        return len(self.states)

    def reset(self, which: np.ndarray | slice = slice(None)) -> None:
        """Start new episodes, in every arena or in those that ``which`` selects."""
        fresh = np.zeros_like(self.states[which])
        yaw, bearing, coin_yaw = self.random.uniform(0, 2 * np.pi, (len(fresh), 3)).T
        fresh["yaw"] = yaw
        fresh["coin_yaw"] = coin_yaw
        fresh["grounded"] = 1
        fresh["platform_x"] = scene.PLATFORM_DISTANCE * np.sin(bearing)
        fresh["platform_z"] = scene.PLATFORM_DISTANCE * np.cos(bearing)
        self.states[which] = fresh

    def step(
        self, actions: ArrayLike, ticks: int = scene.TICKS_PER_DECISION
    ) -> tuple[np.ndarray, np.ndarray]:
        """Hold a (move, turn, jump) in each arena. Returns the rewards and the outcomes."""
        chosen = np.asarray(actions)
        if (
            chosen.shape != (len(self), 3)
            or chosen.dtype.kind not in "iu"
            or ((chosen < 0) | (chosen >= scene.BRANCHES)).any()
        ):
            raise InputError(
                f"Actions must be whole numbers of shape ({len(self)}, 3): a move from 0 to 2, "
                "a turn from 0 to 2 and a jump of 0 or 1."
            )
        running = self.states["outcome"] == Outcome.RUNNING
        before = self.distance()
        advance(self.states, np.ascontiguousarray(chosen, np.int64), ticks)
        outcomes = self.states["outcome"].copy()
        prizes = np.where(running, _PRIZES[outcomes], 0.0)
        return prizes + self.shaping * (before - self.distance()), outcomes

    def distance(self) -> np.ndarray:
        """From each agent to its coin, on the floor plan."""
        across = self.states["x"] - self.states["platform_x"]
        along = self.states["z"] - self.states["platform_z"]
        distance: np.ndarray = np.hypot(across, along)
        return distance

    def camera(self, size: Size) -> np.ndarray:
        """What each agent sees: uint8 (N, H, W, 3). ``size`` is one number or (height, width)."""
        return render(self.states, *self._shape(size))[0]

    def mask(self, size: Size) -> np.ndarray:
        """The class of each of the camera's pixels, as its place in ``CLASSES``: (N, H, W)."""
        return render(self.states, *self._shape(size))[1]

    def overhead(self, size: Size) -> np.ndarray:
        """Each arena from above: uint8 (N, H, W, 3)."""
        return overhead(self.states, *self._shape(size))

    def _shape(self, size: Size) -> tuple[int, int]:
        height, width = map(int, np.broadcast_to(size, 2))
        if min(height, width) < 1 or len(self) * height * width > _MOST_PIXELS:
            raise InputError(
                f"Cannot draw {len(self):,} views of {height} × {width}. Each needs at least one "
                f"pixel, and all together may have {_MOST_PIXELS:,}."
            )
        return height, width
