"""A few short episodes in the arena, from a start that the reader of chapter 1's lab has set."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from helpers.trees.numpy_camera import SIZE, look
from xaibook.subjects.arena import Arena, Outcome, camera, scene
from xaibook.trees.regions import Regions

THIRDS = Regions((SIZE, SIZE), (3, 3))
THINGS = ("sky", "ground", "platform", "coin")  # The mask's classes, in plain words.
FLAT_COLOURS = np.array(
    [camera.HORIZON, camera.GRASS, camera.PLATFORM_X, camera.COIN_FACE], np.uint8
)
HEADINGS = {"up": 0, "right": 97.5, "down": 195, "left": 262.5}
"""The way that the agent faces as each episode starts, in degrees.

A decision turns it by 30°, so with exact right angles the rules would take one path four times.
"""
LIMIT = 50  # Decisions in an episode. The network needs about half as many.
REACH = 5.5  # How far from the middle the agent and the coin may be placed.

Place = tuple[float, float]
Shares = dict[tuple[str, str], float]
"""How much of a region a thing fills, from 0 to 1, as in ``shares["coin", "North"]``."""


class Start(NamedTuple):
    agent: Place
    coin: Place
    painted_out: str


class Drive(NamedTuple):
    """One episode. ``states`` has a row for each decision, and then one for the end."""

    states: np.ndarray
    frames: np.ndarray
    masks: np.ndarray
    actions: np.ndarray

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.states["outcome"][-1])


def shares_in(masks: np.ndarray) -> list[Shares]:
    """The Naive method's features of each mask, by name."""
    names = [(thing, region) for region, thing in product(THIRDS.names, THINGS)]
    rows = THIRDS.features(THIRDS.count(masks, len(scene.CLASSES))).tolist()
    return [dict(zip(names, row, strict=True)) for row in rows]


def drive(
    start: Start, heading: float, act: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> Drive:
    """Play one episode. ``act`` turns a batch of one frame, and of its mask, into actions."""
    arena = Arena(1)
    arena.states["x"], arena.states["z"] = start.agent
    arena.states["platform_x"], arena.states["platform_z"] = start.coin
    arena.states["yaw"] = np.radians(heading)
    steps: list[tuple[np.ndarray, ...]] = []
    while len(steps) < LIMIT and arena.states["outcome"][0] == Outcome.RUNNING:
        frame, mask = look(arena.states[0], start.painted_out)
        frames, masks = frame[None], mask[None]
        actions = act(frames, masks)
        steps.append((arena.states.copy(), frames, masks, actions))
        arena.step(actions)
    states, frames, masks, actions = map(np.concatenate, zip(*steps, strict=True))
    return Drive(np.concatenate([states, arena.states]), frames, masks, actions)
