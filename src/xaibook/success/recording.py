"""Logging a policy in a Gymnasium environment."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.parameters import require_within
from xaibook.core.progress import progress
from xaibook.core.table.limits import MAX_ROWS

MAX_STEPS = 100_000


def _won(state: Any, reward: float, terminated: bool, info: dict[str, Any]) -> bool:
    return bool(info.get("is_success", terminated and reward > 0))


def record(
    environment: Any,
    policy: Callable[[Any], Any],
    episodes: int = 1000,
    *,
    seed: int = 0,
    success: Callable[[Any, float, bool, dict[str, Any]], bool] = _won,
    detours: bool = False,
) -> pd.DataFrame:
    """Play a fixed policy, and return a log for :func:`estimate`.

    Args:
        environment: Its observations and actions are whole numbers, or tuples or arrays of them.
        policy: Gives the action for an observation.
        episodes: How many to log.
        seed: For the environment and the detours. A policy that draws at random has its own.
        success: Judges an episode by its last ``(observation, reward, terminated, info)``. By
            default it is ``info["is_success"]``, or else ending with a positive reward.
        detours: In every other episode, take one random action at a random state, and log from
            there on. So even a policy that never varies can answer "why not that?". The log's
            share of successes is then no longer the policy's own.

    Example:
        >>> import gymnasium
        >>> lake = gymnasium.make("FrozenLake-v1", desc=["SFG"], is_slippery=False)
        >>> record(lake, lambda state: 2, episodes=1)
           episode  state  action  success
        0        0      0       2     True
        1        0      1       2     True
    """
    require_within(1, MAX_ROWS, episodes=episodes)
    if not callable(policy):
        raise InputError("Give the policy as a function, such as lambda state: q[state].argmax().")
    random = np.random.default_rng([seed, 1])
    environment.reset(seed=seed)
    environment.action_space.seed(int(random.integers(2**31)))
    rows: list[tuple[int, Any, Any, bool]] = []
    played = logged = states = 0
    with progress("Playing episodes", episodes) as stage:
        while logged < episodes:
            # The chance comes from earlier episodes, so this one's fate cannot sway it.
            chance = (played + 1) / 2 / states if detours and played % 2 else 0
            moves, ending = _episode(environment, policy, chance, random)
            states += 0 if chance else len({state for state, _ in moves})
            won = bool(success(*ending))
            rows += [(logged, state, action, won) for state, action in moves]
            played, logged = played + 1, logged + bool(moves)
            if len(rows) > MAX_ROWS:
                raise InputError(
                    f"The log passed {MAX_ROWS:,} rows in {logged:,} episodes. Ask for fewer."
                )
            stage.done = logged
    return pd.DataFrame(rows, columns=["episode", "state", "action", "success"])


def _episode(
    environment: Any, policy: Callable[[Any], Any], chance: float, random: np.random.Generator
) -> tuple[list[tuple[Any, Any]], tuple[Any, float, bool, dict[str, Any]]]:
    """With a ``chance`` of a detour at each new state, the moves begin at the detour, if any."""
    (state, info), moves, seen = environment.reset(), [], set()
    for _ in range(MAX_STEPS):
        label = _label(state, "observation")
        if chance and label not in seen and random.random() < chance:
            action, chance = environment.action_space.sample(info.get("action_mask")), 0
        else:
            action = policy(state)
        if chance:
            seen.add(label)
        else:
            moves.append((label, _label(action, "action")))
        state, reward, terminated, truncated, info = environment.step(action)
        if terminated or truncated:
            return moves, (state, reward, terminated, info)
    raise InputError(
        f"An episode passed {MAX_STEPS:,} steps. Give gymnasium.make a max_episode_steps."
    )


def _label(value: Any, kind: str) -> Any:
    if isinstance(value, int | np.integer):
        return int(value)
    numbers = np.asarray(value)
    if numbers.dtype.kind not in "biu":
        raise InputError(
            f"An {kind} is {value!r:.60}, which is not made of whole numbers. Counting needs "
            f"{kind}s that recur: put them into bins with a Gymnasium wrapper."
        )
    return tuple(numbers.ravel().tolist()) if numbers.ndim else numbers.item()
