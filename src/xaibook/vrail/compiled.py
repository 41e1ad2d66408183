"""The DQN of ``dqn.py``, compiled, for an environment that lists its transitions.

It draws the same random numbers in the same order, so the two take the same steps until rounding
sets them apart. With few states, Φ and the target network are tables that seldom change.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import njit

from xaibook.core.environments import time_limit
from xaibook.core.errors import InputError
from xaibook.core.mdp import MDP
from xaibook.vrail import kernel
from xaibook.vrail.features import Features
from xaibook.vrail.learner import Shaper, first_layers
from xaibook.vrail.matmul import aligned_zeros
from xaibook.vrail.settings import Settings

MAX_STATES = 20_000
_HARMLESS_WRAPPERS = ("TimeLimit", "OrderEnforcing", "PassiveEnvChecker")


def _table_of(environment: Any) -> tuple[MDP, int | None]:
    """The environment's table and step limit, if they are all that there is to it."""
    layer = environment
    while layer is not environment.unwrapped:
        name = type(layer).__name__
        if name not in _HARMLESS_WRAPPERS:
            raise InputError(f"The compiled DQN would ignore {name}. Use compiled=False.")
        layer = layer.env
    if getattr(layer, "fickle_passenger", False):
        raise InputError("Taxi's table leaves out the fickle passenger. Use compiled=False.")
    if getattr(environment.observation_space, "n", 0) > MAX_STATES:
        raise InputError(f"The compiled DQN takes up to {MAX_STATES:,} states. Use compiled=False.")
    try:
        mdp = MDP.from_gymnasium(environment)
    except InputError as error:
        raise InputError(f"{error} The compiled DQN needs them. Use compiled=False.") from error
    return mdp, time_limit(environment)


class CompiledDQN:
    """Holds the arrays that the compiled episode reads and changes."""

    def __init__(
        self, environment: Any, features: Features, settings: Settings, random: np.random.Generator
    ) -> None:
        mdp, limit = _table_of(environment)
        self.settings = settings
        self.random = random
        self.env_random = environment.np_random
        self.limit = min(limit or settings.step_limit, settings.step_limit)
        self.task = (
            mdp.start.cumsum(),
            mdp.probability.cumsum(-1),
            mdp.following,
            mdp.reward,
            mdp.ends,
        )
        self.states = np.array([features(state) for state in range(len(mdp.start))])
        self.inputs = _with_ones(self.states)
        layers = first_layers(len(features.names), settings.hidden, mdp.legal.shape[1], random)
        self.flat, self.sizes = kernel.pack(layers)
        self.moments = np.zeros((2, len(self.flat)), np.float32)
        self.room = kernel.workspace(settings.batch, self.sizes[1])
        self.memory = np.zeros((settings.memory, 4), np.int32)
        """Each step's state, action and outcome, and whether it ended the episode."""
        self.steps = 0
        self.refresh()

    def play(self, epsilon: float) -> tuple[float, int]:
        settings = self.settings
        total, length = _episode(
            self.task,
            (self.inputs, self.phi, self.later, self.memory),
            (self.flat, self.moments, self.room),
            self.sizes,
            (self.steps, self.limit, settings.batch),
            (float(epsilon), float(settings.discount), float(settings.learning_rate)),
            (bool(settings.timeout_ends), bool(settings.zero_at_end), bool(settings.pooled_bonus)),
            self.random,
            self.env_random,
        )
        self.steps += length
        return total, length

    def shape(self, potential: Shaper) -> None:
        phi = np.array(potential(self.states), float)
        if self.settings.handover and self.steps:
            self.later += self.phi - phi
        self.phi: np.ndarray = phi

    def refresh(self) -> None:
        self.later = self.q(self.states).max(1)

    def sample_states(self, count: int, random: np.random.Generator) -> np.ndarray:
        kept = min(self.steps, len(self.memory))
        drawn: np.ndarray = self.states[self.memory[(random.random(count) * kept).astype(int), 0]]
        return drawn

    def q(self, states: np.ndarray) -> np.ndarray:
        return _q(self.flat, self.sizes, states)

    def q_function(self) -> Callable[[np.ndarray], np.ndarray]:
        return partial(_q, self.flat, self.sizes)


def _q(flat: np.ndarray, sizes: kernel.Sizes, states: np.ndarray) -> np.ndarray:
    room = kernel.workspace(len(states), sizes[1])
    values: np.ndarray = kernel.forward(flat, sizes, _with_ones(states), room)
    return values


def _with_ones(states: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.column_stack([states, np.ones(len(states))]), np.float32)


@njit(cache=True)
def _pick(cumulative: np.ndarray, env_random: np.random.Generator) -> int:
    """Draw as Gymnasium's toy-text environments do."""
    return int(np.argmax(cumulative > env_random.random()))


@njit(cache=True)
def _episode(
    task: tuple[np.ndarray, ...],
    tables: tuple[np.ndarray, ...],
    network: tuple[np.ndarray, ...],
    sizes: kernel.Sizes,
    counts: tuple[int, int, int],
    rates: tuple[float, float, float],
    switches: tuple[bool, bool, bool],
    random: np.random.Generator,
    env_random: np.random.Generator,
) -> tuple[float, int]:
    starts, outcomes, following, rewards, ends = task
    inputs, phi, later, memory = tables
    flat, moments, room = network
    steps, limit, batch = counts
    epsilon, discount, rate = rates
    timeout_ends, zero_at_end, pooled_bonus = switches
    input_count, _, action_count = sizes
    x = np.empty((batch, input_count), np.float32)
    gradient = aligned_zeros(len(flat))
    actions = np.empty(batch, np.int64)
    bonuses = np.empty(batch)
    targets = np.empty(batch, np.float32)

    state = _pick(starts, env_random)
    total, length = 0.0, 0
    over = False
    while not over:
        if random.random() < epsilon:
            action = int(random.random() * action_count)
        else:
            action = int(kernel.forward(flat, sizes, inputs[state : state + 1], room).argmax())
        outcome = _pick(outcomes[state, action], env_random)
        total += rewards[state, action, outcome]
        length += 1
        ended = ends[state, action, outcome]
        over = ended or length == limit
        memory[steps % len(memory)] = state, action, outcome, int(over if timeout_ends else ended)
        steps += 1
        state = following[state, action, outcome]
        if steps < batch:
            continue
        for i in range(batch):
            drawn = int(random.random() * min(steps, len(memory)))
            s, a, o = memory[drawn, 0], memory[drawn, 1], memory[drawn, 2]
            is_last = memory[drawn, 3] == 1
            after = following[s, a, o]
            next_phi = 0.0 if is_last and zero_at_end else phi[after]
            next_value = 0.0 if is_last else later[after]
            bonuses[i] = discount * next_phi - phi[s]
            targets[i] = rewards[s, a, o] + discount * next_value
            actions[i] = a
            for j in range(input_count):
                x[i, j] = inputs[s, j]
        if pooled_bonus:
            bonuses[:] = bonuses.mean()
        for i in range(batch):
            targets[i] += bonuses[i]
        kernel.backward(flat, sizes, x, actions, targets, room, gradient)
        kernel.adam(flat, gradient, moments, steps - batch + 1, rate)
    return total, length
