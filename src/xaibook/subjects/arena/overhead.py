"""The scene from above, for people. The agent never sees this."""

import math
from typing import Any

import numpy as np

from xaibook.core.jit import njit
from xaibook.subjects.arena import scene
from xaibook.subjects.arena.camera import COIN_FACE, GRASS, HAZE, PLATFORM_LID

_AGENT, _NOSE, _IN_VIEW = (255, 255, 255), (20, 20, 20), (116, 188, 104)
_MARGIN = 0.5
_NOSE_FROM = scene.AGENT_RADIUS / 3  # The front of the agent's disc is dark, to show its heading.


@njit(cache=True)
def _draw(state: Any, pixels: np.ndarray) -> None:
    height, width, _ = pixels.shape
    half_pixel = (scene.FLOOR_HALF + _MARGIN) / min(height, width)
    agent_x, agent_z = state.x, state.z
    platform_x, platform_z = state.platform_x, state.platform_z
    sin, cos = math.sin(state.yaw), math.cos(state.yaw)
    for row in range(height):
        z = (height - 1 - 2 * row) * half_pixel
        for column in range(width):
            x = (2 * column + 1 - width) * half_pixel
            ahead = (x - agent_x) * sin + (z - agent_z) * cos
            right = (x - agent_x) * cos - (z - agent_z) * sin
            across, along = x - platform_x, z - platform_z
            if math.hypot(ahead, right) < scene.AGENT_RADIUS:
                colour = _NOSE if ahead > _NOSE_FROM else _AGENT
            elif math.hypot(across, along) < scene.COIN_HALF_WIDTH:
                colour = COIN_FACE
            elif max(abs(across), abs(along)) < scene.PLATFORM_HALF:
                colour = PLATFORM_LID
            elif max(abs(x), abs(z)) > scene.FLOOR_HALF:
                colour = HAZE
            else:
                colour = _IN_VIEW if abs(right) < ahead - scene.CAMERA_AHEAD else GRASS
            pixels[row, column, 0], pixels[row, column, 1], pixels[row, column, 2] = colour


def overhead(states: np.ndarray, height: int, width: int) -> np.ndarray:
    """Floor plans, uint8 (N, H, W, 3), with z up the page and the field of view lightened."""
    pixels = np.empty((len(states), height, width, 3), np.uint8)
    for state, plan in zip(states.view(scene.RECORD), pixels, strict=True):
        _draw(state, plan)
    return pixels
