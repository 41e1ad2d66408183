"""The one place where agent, environment, wrappers, normalisation and scaling are put together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from xaibook.agents.loading.actions import Actions
from xaibook.agents.loading.agent import Agent, agent_path, read_agent
from xaibook.agents.loading.normalization import normalized
from xaibook.agents.loading.task import Task, lead, returns
from xaibook.agents.loading.wrappers import (
    FrameStack,
    ZooConfig,
    read_zoo_config,
    without_normalizer,
)
from xaibook.agents.settings import Settings
from xaibook.core.environments import layers, make_environment, open_environment, time_limit
from xaibook.core.errors import InputError
from xaibook.core.features import require_fixed_size
from xaibook.core.formatting import number
from xaibook.core.text import listing

MAX_STEPS = 100_000
UNLIMITED_STEPS = 10_000
"""Where an episode is cut at first, in a task with no time limit."""
_TRIAL_EPISODES = 20


def open_task(agent: Any, environment: Any, settings: Settings) -> Task:
    """The environment gives observations and rewards in its own units. All else is the agent's.

    >>> task = open_task(lambda state: [0.1, 0.9], "CartPole-v1", Settings(frame_stack=2))
    >>> task.agent(np.zeros(8)), task.environment.observation_space.shape
    (1, (8,))
    """
    path = agent_path(agent)
    config = read_zoo_config(path) if path else ZooConfig()
    given = without_normalizer(make_environment(environment))
    opened = open_environment(given.environment)
    require_fixed_size(opened.observation_space)
    notes = _check_wrappers(config, opened, environment)

    frame_stack = settings.frame_stack
    if frame_stack == "auto":
        frame_stack = given.frame_stack
        if frame_stack == 1 and not _is_stacked(given.environment, opened):
            frame_stack = config.frame_stack
    if frame_stack > 1:
        opened = FrameStack(opened, frame_stack)

    limit = min(time_limit(opened) or UNLIMITED_STEPS, MAX_STEPS)
    actions = Actions(opened, settings.actions)
    tasks = []
    for reading in read_agent(agent, opened.observation_space, actions, settings):
        whole = normalized(reading, opened, given.normalizer, settings.normalization)
        whole = replace(whole, notes=notes + whole.notes)
        tasks.append(Task(opened, whole, limit, frame_stack, environment))
    if len(tasks) == 1:
        return tasks[0]
    return _better_reading(tasks, settings.choosing_seeds[:_TRIAL_EPISODES])


def _wrapper_names(vector: Any, opened: Any) -> set[str]:
    names = {type(layer).__name__ for layer in layers(opened)}
    while vector is not None:
        names.add(type(vector).__name__)
        vector = vars(vector).get("venv")
    return names


def _is_stacked(vector: Any, opened: Any) -> bool:
    return any("FrameStack" in name for name in _wrapper_names(vector, opened))


def _check_wrappers(config: ZooConfig, opened: Any, source: Any) -> list[str]:
    """The Zoo names wrappers as code to import, and no code runs from an agent's files."""
    present = _wrapper_names(getattr(opened, "vector", None), opened)
    missing = [name for name in config.wrappers if name not in present]
    if not missing:
        return []
    lack = f"{config.file} names {listing(missing)}, which the environment lacks."
    is_users_own = callable(source) or (isinstance(source, str) and ":" in source)
    if is_users_own:
        return [f"{lack} It was used as your function made it."]
    raise InputError(
        f"{lack} Write a function that makes the environment with its wrappers, and give it as "
        "--env module:function."
    )


def _better_reading(tasks: Sequence[Task], seeds: Sequence[int]) -> Task:
    """Of a network's two ranges of pixels, the one in which it clearly plays better."""
    games = [task.play(task.agent, seeds, "Trying each range of pixels") for task in tasks]
    for task, ours, theirs in zip(tasks, games, games[::-1], strict=True):
        if lead(ours, theirs).is_clear:
            note = (
                f"The network was given pixels in the range {task.agent.pixels}, in which it "
                f"earns {number(returns(ours).mean())}, against {number(returns(theirs).mean())}."
            )
            return replace(task, agent=replace(task.agent, notes=[*task.agent.notes, note]))
    seen = [observation for episode in games[0] for observation in episode.observations]
    first, second = (task.agent for task in tasks)
    if _act_alike(first, second, seen):
        return tasks[0]
    raise InputError(
        f"Nothing shows whether {first.name} takes pixels from 0 to 1 or from 0 to 255, and it "
        "plays about as well with both. Add --pixels 0-1 or --pixels 0-255."
    )


def _act_alike(first: Agent, second: Agent, observations: Sequence[Any]) -> bool:
    return bool(np.allclose(first.rows(observations), second.rows(observations), atol=1e-3))
