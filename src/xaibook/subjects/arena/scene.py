"""The scene's sizes, speeds and names, in Unity's units and axes: y is up, yaw is clockwise.

numba freezes these into its cached kernels. After changing one, delete ``__pycache__`` here.
"""

import math
from enum import IntEnum

import numpy as np

ACTIONS = {
    "move": ("stop", "forward", "back"),
    "turn": ("none", "right", "left"),
    "jump": ("no jump", "jump"),
}
BRANCHES = tuple(len(names) for names in ACTIONS.values())

CLASSES = {
    "sky": (0, 0, 0),
    "ground": (0, 96, 107),
    "platform": (107, 0, 4),
    "collectible": (18, 0, 107),
}
"""Each class's colour in the authors' masks. A class's number is its place here."""
SKY, GROUND, PLATFORM, COLLECTIBLE = range(4)


class Outcome(IntEnum):
    """How an episode stands."""

    RUNNING = 0
    COLLECTED = 1
    STRAYED = 2
    TIMED_OUT = 3


TICK = 0.02
TICKS_PER_DECISION = 5
TICK_LIMIT = 4000
GRAVITY = 9.81

FLOOR_HALF = 10.0
STRAY_DISTANCE = 10.0

AGENT_RADIUS, AGENT_HEIGHT = 0.5, 1.4
GROUND_SPEED, AIR_SPEED, JUMP_SPEED = 5.0, 2.5, 6.0
TURN_SPEED = math.radians(300)
CAMERA_HEIGHT, CAMERA_AHEAD = 0.854, 0.31

PLATFORM_DISTANCE, PLATFORM_HALF, PLATFORM_TOP = 5.0, 0.5, 1.04

COIN_HEIGHT, COIN_REACH = 1.465, 0.35
COIN_HALF_WIDTH, COIN_HALF_HEIGHT, COIN_HALF_DEPTH = 0.2, 0.35, 0.05
COIN_SPIN = math.radians(60)

_NUMBERS = ("x", "y", "z", "yaw", "vx", "vy", "vz", "platform_x", "platform_z", "coin_yaw")
STATE = np.dtype(
    [(name, "f8") for name in _NUMBERS] + [("tick", "i8"), ("grounded", "i8"), ("outcome", "i8")]
)
"""All there is to know about one arena. ``y`` is the height of the agent's feet."""
RECORD = np.dtype((np.record, STATE))
"""A view of states in which ``state.x`` works in plain Python, as it does under numba."""


def decisions_in(ticks: np.ndarray) -> np.ndarray:
    """How many decisions episodes of these lengths took. The last may have been cut short."""
    decisions: np.ndarray = (ticks + TICKS_PER_DECISION - 1) // TICKS_PER_DECISION
    return decisions
