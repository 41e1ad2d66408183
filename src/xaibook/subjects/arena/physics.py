"""Move the agents, a tick at a time."""

import math
from typing import Any

import numpy as np

from xaibook.core.jit import njit
from xaibook.subjects.arena import scene
from xaibook.subjects.arena.scene import Outcome

_SIGNS = (0.0, 1.0, -1.0)  # Stop, forward, back; and none, right, left.
_LEVEL_ENOUGH = 0.7  # The upward part of a contact's normal, above which the agent stands on it.


@njit(cache=True)
def _from_box(state: Any, half: float, bottom: float, top: float) -> tuple[float, float, float]:
    """The shortest vector from a box on the platform's axis to the capsule's upright core."""
    across, along = state.x - state.platform_x, state.z - state.platform_z
    low = state.y + scene.AGENT_RADIUS
    high = state.y + scene.AGENT_HEIGHT - scene.AGENT_RADIUS
    return (
        across - min(max(across, -half), half),
        max(low - top, 0.0) + min(high - bottom, 0.0),
        along - min(max(along, -half), half),
    )


@njit(cache=True)
def _collide(state: Any) -> None:
    """Push the capsule out of the platform and the floor, and stop its motion into them."""
    state.grounded = 0
    dx, dy, dz = _from_box(state, scene.PLATFORM_HALF, 0.0, scene.PLATFORM_TOP)
    gap = math.sqrt(dx * dx + dy * dy + dz * dz)
    if 0 < gap < scene.AGENT_RADIUS:
        nx, ny, nz = dx / gap, dy / gap, dz / gap  # The contact's normal.
        depth = scene.AGENT_RADIUS - gap
        state.x += depth * nx
        state.y += depth * ny
        state.z += depth * nz
        inward = min(state.vx * nx + state.vy * ny + state.vz * nz, 0.0)
        state.vx -= inward * nx
        state.vy -= inward * ny
        state.vz -= inward * nz
        state.grounded = ny > _LEVEL_ENOUGH
    if state.y <= 0:
        state.y = 0.0
        state.vy = 0.0
        state.grounded = 1


@njit(cache=True)
def _tick(state: Any, move: int, turn: int, jump: int) -> None:
    state.yaw += _SIGNS[turn] * scene.TURN_SPEED * scene.TICK
    if state.grounded or move:  # In the air, "stop" keeps the momentum.
        speed = _SIGNS[move] * (scene.GROUND_SPEED if state.grounded else scene.AIR_SPEED)
        state.vx, state.vz = speed * math.sin(state.yaw), speed * math.cos(state.yaw)
    if state.grounded and jump:
        state.vy = scene.JUMP_SPEED
    state.vy -= scene.GRAVITY * scene.TICK
    state.x += state.vx * scene.TICK
    state.y += state.vy * scene.TICK
    state.z += state.vz * scene.TICK
    _collide(state)
    state.coin_yaw += scene.COIN_SPIN * scene.TICK
    state.tick += 1

    dx, dy, dz = _from_box(state, 0.0, scene.COIN_HEIGHT, scene.COIN_HEIGHT)
    if math.sqrt(dx * dx + dy * dy + dz * dz) < scene.AGENT_RADIUS + scene.COIN_REACH:
        state.outcome = Outcome.COLLECTED.value
    elif math.hypot(state.x, state.z) > scene.STRAY_DISTANCE:
        state.outcome = Outcome.STRAYED.value
    elif state.tick >= scene.TICK_LIMIT:
        state.outcome = Outcome.TIMED_OUT.value


@njit(cache=True)
def _advance_all(states: np.ndarray, actions: np.ndarray, ticks: int) -> None:
    for i in range(len(states)):
        for _ in range(ticks):
            if states[i].outcome == Outcome.RUNNING.value:
                _tick(states[i], actions[i, 0], actions[i, 1], actions[i, 2])


def advance(states: np.ndarray, actions: np.ndarray, ticks: int) -> None:
    """Hold each arena's action for some ticks, or until its episode ends."""
    _advance_all(states.view(scene.RECORD), actions, ticks)
