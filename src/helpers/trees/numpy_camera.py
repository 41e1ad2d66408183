"""The arena's camera on whole arrays, which can leave the coin or the platform out of the picture.

The library's camera visits each pixel in turn, which is slow where numba cannot compile it, as in
a browser. A test holds the two equal.
"""

import math
from typing import Any

import numpy as np

from xaibook.subjects.arena import camera, scene

SIZE = 48
_SLOPES = (SIZE - 1 - 2 * np.arange(SIZE)[:, None]) / SIZE  # Of each row's rays. None is 0.
_ASIDE = (2 * np.arange(SIZE) + 1 - SIZE) / SIZE  # Of each column's.
_BACKDROP = np.repeat(camera.backdrop(SIZE)[:, None], SIZE, axis=1)

Span = tuple[np.ndarray, np.ndarray]
"""The depths at which each ray enters something, and leaves it."""


def _between(start: float, slope: np.ndarray, low: float, high: float) -> Span:
    with np.errstate(divide="ignore", invalid="ignore"):
        first, second = (low - start) / slope, (high - start) / slope
    return np.minimum(first, second), np.maximum(first, second)


def _cross(
    x: float, z: float, dx: np.ndarray, dz: np.ndarray, half: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each column enters and leaves a square, and whether it enters by an x side."""
    in_x, out_x = _between(x, dx, -half, half)
    in_z, out_z = _between(z, dz, -half, half)
    return np.maximum(np.maximum(in_x, in_z), 0), np.minimum(out_x, out_z), in_x > in_z


def _within_oval(u: float, du: np.ndarray, v: float) -> Span:
    """The coin's outline, seen face on. A ray that misses it gets NaN."""
    u, du = u / scene.COIN_HALF_WIDTH, du / scene.COIN_HALF_WIDTH
    v, dv = v / scene.COIN_HALF_HEIGHT, _SLOPES / scene.COIN_HALF_HEIGHT
    # The outline is now the unit circle, which the ray meets where a t² + 2 b t + c = 0.
    a = du * du + dv * dv
    b = u * du + v * dv
    c = u * u + v * v - 1
    with np.errstate(invalid="ignore"):
        root = np.sqrt(b * b - a * c)
    return (-b - root) / a, (-b + root) / a


def look(state: Any, painted_out: str = "nothing") -> tuple[np.ndarray, np.ndarray]:
    """One state's camera frame and class mask, without the "coin" or "platform" if so asked."""
    frame = _BACKDROP.copy()
    mask = np.full((SIZE, SIZE), scene.SKY, np.uint8)

    def paint(where: np.ndarray, colour: tuple[int, int, int], kind: int) -> None:
        frame[where] = colour
        mask[where] = kind

    sin, cos = math.sin(state["yaw"]), math.cos(state["yaw"])
    x = state["x"] + scene.CAMERA_AHEAD * sin
    y = state["y"] + scene.CAMERA_HEIGHT
    z = state["z"] + scene.CAMERA_AHEAD * cos
    dx, dz = sin + _ASIDE * cos, cos - _ASIDE * sin

    near, far, _ = _cross(x, z, dx, dz, scene.FLOOR_HALF)
    depth = np.where(_SLOPES < 0, -y / _SLOPES, np.inf)
    paint((near <= depth) & (depth <= far), camera.GRASS, scene.GROUND)

    # The platform and the coin, measured from their axis.
    x, z = x - state["platform_x"], z - state["platform_z"]
    box_in, box_out, x_side = _cross(x, z, dx, dz, scene.PLATFORM_HALF)
    if (box_in > box_out).all():  # The coin is above the platform, so neither is in view.
        return frame, mask

    nearest = np.full((SIZE, SIZE), np.inf)
    if painted_out != "platform":
        level_in, level_out = _between(y, _SLOPES, 0, scene.PLATFORM_TOP)
        entry = np.maximum(box_in, level_in)
        hit = entry <= np.minimum(box_out, level_out)
        nearest[hit] = entry[hit]
        paint(hit, camera.PLATFORM_Z, scene.PLATFORM)
        paint(hit & x_side, camera.PLATFORM_X, scene.PLATFORM)
        paint(hit & (level_in > box_in), camera.PLATFORM_LID, scene.PLATFORM)

    if painted_out != "coin":
        sin, cos = math.sin(state["coin_yaw"]), math.cos(state["coin_yaw"])
        u, w = x * cos - z * sin, x * sin + z * cos  # Along the coin's face, and through it.
        du, dw = dx * cos - dz * sin, dx * sin + dz * cos
        face_in, face_out = _between(w, dw, -scene.COIN_HALF_DEPTH, scene.COIN_HALF_DEPTH)
        rim_in, rim_out = _within_oval(u, du, y - scene.COIN_HEIGHT)
        entry = np.maximum(np.maximum(face_in, 0), rim_in)
        hit = entry <= np.minimum(np.minimum(face_out, rim_out), nearest)
        paint(hit, camera.COIN_RIM, scene.COLLECTIBLE)
        paint(hit & (face_in > rim_in), camera.COIN_FACE, scene.COLLECTIBLE)
    return frame, mask
