"""What the agent sees: a ray-caster with one ray a pixel, flat colours and no shadows.

The camera never tilts, so all the rays of a column share one direction on the floor plan. Where
that line crosses the floor, the platform and the coin is found once for the column, and only
heights are left to compare in each pixel. The tests hold a plain ray-caster that it must match.
"""

import math
from typing import Any

import numpy as np

from xaibook.core.jit import njit
from xaibook.subjects.arena import scene

ZENITH, HORIZON, HAZE = (92, 128, 184), (206, 230, 242), (108, 103, 99)
GRASS = (74, 158, 66)
PLATFORM_X, PLATFORM_Z, PLATFORM_LID = (30, 62, 190), (22, 46, 150), (48, 90, 235)
COIN_FACE, COIN_RIM = (250, 200, 40), (205, 150, 20)

_TINY = 1e-30  # Spares a ray that is square to the coin's face a division by zero.


@njit(cache=True)
def _between(start: float, slope: float, low: float, high: float) -> tuple[float, float]:
    """The depths t at which ``start + t * slope`` enters and leaves the range low to high."""
    if slope == 0:
        return (-math.inf, math.inf) if low <= start <= high else (math.inf, -math.inf)
    first, second = (low - start) / slope, (high - start) / slope
    return min(first, second), max(first, second)


@njit(cache=True)
def _cross(
    x: float, z: float, dx: float, dz: float, half_x: float, half_z: float
) -> tuple[float, float, bool]:
    """Where a line enters and leaves a rectangle, and whether it enters by an x side."""
    in_x, out_x = _between(x, dx, -half_x, half_x)
    in_z, out_z = _between(z, dz, -half_z, half_z)
    return max(in_x, in_z, 0.0), min(out_x, out_z), in_x > in_z


@njit(cache=True)
def _within_oval(u: float, du: float, v: float, dv: float) -> tuple[float, float]:
    """The depths at which a ray enters and leaves the coin's outline, seen face on."""
    u, du = u / scene.COIN_HALF_WIDTH, du / scene.COIN_HALF_WIDTH
    v, dv = v / scene.COIN_HALF_HEIGHT, dv / scene.COIN_HALF_HEIGHT
    # The outline is now the unit circle, which the ray meets where a t² + 2 b t + c = 0.
    a = du * du + dv * dv + _TINY
    b = u * du + v * dv
    c = u * u + v * v - 1
    if b * b < a * c:
        return math.inf, -math.inf
    root = math.sqrt(b * b - a * c)
    return (-b - root) / a, (-b + root) / a


@njit(cache=True, inline="always")
def _paint(pixels: np.ndarray, row: int, column: int, colour: Any) -> None:
    pixels[row, column, 0], pixels[row, column, 1], pixels[row, column, 2] = colour


@njit(cache=True)
def _draw(state: Any, backdrop: np.ndarray, pixels: np.ndarray, mask: np.ndarray) -> None:
    height, width = mask.shape
    slopes = (height - 1 - 2 * np.arange(height)) / height  # 90 degrees from top to bottom
    sin, cos = math.sin(state.yaw), math.cos(state.yaw)
    x = state.x + scene.CAMERA_AHEAD * sin
    y = state.y + scene.CAMERA_HEIGHT
    z = state.z + scene.CAMERA_AHEAD * cos
    aside = (2 * np.arange(width) + 1 - width) / height
    dx, dz = sin + aside * cos, cos - aside * sin

    # The floor and the backdrop.
    near, far = np.empty(width), np.empty(width)
    for j in range(width):
        near[j], far[j], _ = _cross(x, z, dx[j], dz[j], scene.FLOOR_HALF, scene.FLOOR_HALF)
    for i in range(height):
        depth = -y / slopes[i] if slopes[i] < 0 else math.inf
        behind = backdrop[i, 0], backdrop[i, 1], backdrop[i, 2]
        for j in range(width):
            if near[j] <= depth <= far[j]:
                _paint(pixels, i, j, GRASS)
                mask[i, j] = scene.GROUND
            else:
                _paint(pixels, i, j, behind)
                mask[i, j] = scene.SKY

    # The platform and the coin, measured from their axis.
    x, z = x - state.platform_x, z - state.platform_z
    sin, cos = math.sin(state.coin_yaw), math.cos(state.coin_yaw)
    u, w = x * cos - z * sin, x * sin + z * cos  # Along the coin's face, and through it.
    for j in range(width):
        box_in, box_out, x_side = _cross(
            x, z, dx[j], dz[j], scene.PLATFORM_HALF, scene.PLATFORM_HALF
        )
        if box_in > box_out:  # The coin is above the platform, so this column misses both.
            continue
        du, dw = dx[j] * cos - dz[j] * sin, dx[j] * sin + dz[j] * cos
        face_in, face_out = _between(w, dw, -scene.COIN_HALF_DEPTH, scene.COIN_HALF_DEPTH)
        for i in range(height):
            nearest = math.inf
            level_in, level_out = _between(y, slopes[i], 0.0, scene.PLATFORM_TOP)
            if max(box_in, level_in) <= min(box_out, level_out):
                nearest = max(box_in, level_in)
                side = PLATFORM_X if x_side else PLATFORM_Z
                _paint(pixels, i, j, PLATFORM_LID if level_in > box_in else side)
                mask[i, j] = scene.PLATFORM
            rim_in, rim_out = _within_oval(u, du, y - scene.COIN_HEIGHT, slopes[i])
            if max(face_in, rim_in, 0.0) <= min(face_out, rim_out, nearest):
                _paint(pixels, i, j, COIN_FACE if face_in > rim_in else COIN_RIM)
                mask[i, j] = scene.COLLECTIBLE


@njit(cache=True)
def _draw_all(states: np.ndarray, rows: np.ndarray, pixels: np.ndarray, masks: np.ndarray) -> None:
    for i in range(len(states)):
        _draw(states[i], rows, pixels[i], masks[i])


def backdrop(height: int) -> np.ndarray:
    """Each row's colour where nothing is hit: sky above the horizon, grey haze below it."""
    slopes = (height - 1 - 2 * np.arange(height)[:, None]) / height
    sky = np.add(HORIZON, np.sqrt(abs(slopes)) * np.subtract(ZENITH, HORIZON))
    return np.where(slopes >= 0, sky, HAZE).astype(np.uint8)


def render(states: np.ndarray, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Camera frames, uint8 (N, H, W, 3), and each pixel's class, uint8 (N, H, W)."""
    pixels = np.empty((len(states), height, width, 3), np.uint8)
    masks = np.empty((len(states), height, width), np.uint8)
    _draw_all(states.view(scene.RECORD), backdrop(height), pixels, masks)
    return pixels, masks
