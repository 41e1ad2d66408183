"""Logging a policy in a Gymnasium environment."""

import pickle
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.parameters import require_within
from xaibook.core.progress import progress
from xaibook.core.table.limits import MAX_ROWS
from xaibook.success.binning import binned_labels, whole_labels

if TYPE_CHECKING:
    from xaibook.core.rollouts import Episode, Policy

MAX_STEPS = 100_000
# About how many labels continuous values are binned into.
_MOST_STATES = 256
_MOST_ACTIONS = 4
# Random play, from which a task's aim is inferred.
_RANDOM_EPISODES = 30
_RANDOM_STEPS = 2000


def record(
    environment: Any,
    policy: Callable[[Any], Any],
    episodes: int = 1000,
    *,
    seed: int = 0,
    success: Any = None,
    detours: bool = False,
) -> pd.DataFrame:
    """Play a fixed policy, and return a log for :func:`estimate`.

    Args:
        environment: An environment, a vector of them, or an id. Continuous observations and
            actions are put into bins.
        policy: Gives the action for one observation.
        episodes: How many to log.
        seed: For the environment and the detours. A policy that draws at random has its own.
        success: ``"survive"``, ``"finish"``, ``"reward"``, a return to reach, or a function of
            an episode's last ``(observation, reward, terminated, info)``. By default it is the
            task's own aim, which ``log.attrs["success"]`` states.
        detours: In every other episode, take one random action at a random state, and log from
            there on. So even a policy that never varies can answer "why not that?". The column
            ``detour`` marks those episodes.

    Example:
        >>> import gymnasium
        >>> lake = gymnasium.make("FrozenLake-v1", desc=["SFG"], is_slippery=False)
        >>> record(lake, lambda state: 2, episodes=1)
           episode  state  action  success
        0        0      0       2     True
        1        0      1       2     True
    """
    from xaibook.core.environments import open_environment
    from xaibook.core.outcomes import default_rule, given_rule, require_reported
    from xaibook.core.rollouts import play, random_policy

    require_within(1, MAX_ROWS, episodes=episodes)
    if not callable(policy):
        raise InputError("Give the policy as a function, such as lambda state: q[state].argmax().")
    environment = open_environment(environment)
    rule = None if success is None else given_rule(success)
    random = np.random.default_rng([seed, 1])
    environment.reset(seed=seed)
    at_random = random_policy(environment.action_space, int(random.integers(2**31)))
    logged = _play(environment, policy, at_random, episodes, random if detours else None)

    played = [episode for episode, _ in logged]
    starts = [start for _, start in logged]
    rule = rule or default_rule(
        environment,
        [episode for episode, start in logged if start is None],
        lambda: [
            play(environment, at_random, None, _RANDOM_STEPS) for _ in range(_RANDOM_EPISODES)
        ],
    )
    require_reported(rule, played)
    states = [state for episode, start in logged for state in episode.observations[start:]]
    actions = [action for episode, start in logged for action in episode.actions[start:]]
    lengths = [len(episode.rewards[start:]) for episode, start in logged]
    episode_of_step = np.repeat(range(episodes), lengths)
    labels, notes = _labels(environment, states, actions)
    won = rule(played)
    log = pd.DataFrame({"episode": episode_of_step, **labels, "success": won[episode_of_step]})
    if detours:
        log["detour"] = np.array([start is not None for start in starts])[episode_of_step]
    if rule.relative:
        notes.append(f"The task has no success of its own, so an episode succeeds if {rule.text}.")
    log.attrs = {"success": rule.text, "notes": notes}
    return log


def _play(
    environment: Any,
    policy: Callable[[Any], Any],
    at_random: "Policy",
    episodes: int,
    random: np.random.Generator | None,
) -> list[tuple["Episode", int | None]]:
    """Each episode to log, and the step of its detour if it has one."""
    from xaibook.core.rollouts import play

    logged: list[tuple[Episode, int | None]] = []
    played = states = rows = 0
    with progress("Playing episodes", episodes) as stage:
        while len(logged) < episodes:
            chance = 0.0
            if random and played % 2 == 1:
                # One in the mean number of states that the policy meets. That comes from earlier
                # episodes, so this one's fate cannot sway it.
                plain_episodes = (played + 1) / 2
                chance = plain_episodes / states
            driver = _Driver(policy, at_random, environment.action_space, chance, random)
            episode = play(environment, driver, None, MAX_STEPS + 1)
            if len(episode.rewards) > MAX_STEPS:
                raise InputError(
                    f"An episode passed {MAX_STEPS:,} steps. "
                    "Give gymnasium.make a max_episode_steps."
                )
            played += 1
            if not chance:
                states += len(driver.seen)
            if not chance or driver.detour is not None:
                logged.append((episode, driver.detour))
                rows += len(episode.rewards[driver.detour :])
            if rows > MAX_ROWS:
                raise InputError(
                    f"The log passed {MAX_ROWS:,} rows in {len(logged):,} episodes. Ask for fewer."
                )
            stage.done = len(logged)
    return logged


class _Driver:
    """The policy for one episode, with a ``chance`` of its one detour at each new state."""

    def __init__(
        self, policy: Any, at_random: "Policy", space: Any, chance: float, random: Any
    ) -> None:
        self.policy = policy
        self.at_random = at_random
        self.chance = chance
        self.random = random
        self.single = space.shape == () and hasattr(space, "n")
        self.step = -1
        self.seen: set[Any] = set()
        self.detour: int | None = None

    def __call__(self, observation: Any, info: dict[str, Any]) -> Any:
        self.step += 1
        if self.random and self.detour is None:
            key = _key(observation)
            is_new = key not in self.seen
            self.seen.add(key)
            if is_new and self.chance and self.random.random() < self.chance:
                self.detour = self.step
                return self.at_random(observation, info)
        action = self.policy(observation)
        if isinstance(action, tuple) and action[-1] is None:  # As model.predict gives it.
            action = action[0]
        return int(np.asarray(action).item()) if self.single else np.array(action)


def _key(observation: Any) -> Any:
    return observation if np.isscalar(observation) else pickle.dumps(observation)


def _labels(
    environment: Any, states: list[Any], actions: list[Any]
) -> tuple[dict[str, Any], list[str]]:
    from xaibook.core.features import Features

    labels = {"state": whole_labels(states), "action": whole_labels(actions)}
    notes = []
    if labels["state"] is None:
        features = Features(environment)
        labels["state"], binned = binned_labels(
            features.table(states), features.names, _MOST_STATES
        )
        if binned:
            notes.append(
                "The states are bins: each covers a range of observations. So an action may look "
                "better only because it was taken in an easier part of that range."
            )
    if labels["action"] is None:
        table = np.array(actions, float).reshape(len(actions), -1)
        parts = table.shape[1]
        names = [f"action {part}" for part in range(parts)] if parts > 1 else ["action"]
        labels["action"], _ = binned_labels(table, names, _MOST_ACTIONS)
    return labels, notes
