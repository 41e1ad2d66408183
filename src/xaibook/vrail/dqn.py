"""DQN with shaped rewards, in plain torch, for any environment with discrete actions."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from xaibook.vrail.features import Features
from xaibook.vrail.learner import Shaper, first_layers
from xaibook.vrail.settings import Settings
from xaibook.vrail.shaping import shaping_bonus


class DQN:
    """One update a step, from a replay memory. Rewards are stored raw, and shaped when drawn."""

    potential: Shaper
    target_potential: Shaper | None = None
    """The Φ under which the target network learnt its values."""

    def __init__(
        self, environment: Any, features: Features, settings: Settings, random: np.random.Generator
    ) -> None:
        self.environment = environment
        self.features = features
        self.settings = settings
        self.random = random
        inputs = len(features.names)
        hidden = settings.hidden
        self.actions = int(environment.action_space.n)
        with torch.device("meta"):  # Empty layers, so that torch's own generator is left alone.
            self.network = nn.Sequential(
                nn.Linear(inputs, hidden),
                nn.ReLU(),
                nn.Linear(hidden, hidden),
                nn.ReLU(),
                nn.Linear(hidden, self.actions),
            )
        layers = map(torch.from_numpy, first_layers(inputs, hidden, self.actions, random))
        weights = dict(zip(self.network.state_dict(), layers, strict=True))
        self.network.load_state_dict(weights, assign=True)
        self.target = deepcopy(self.network)
        self.optimizer = torch.optim.Adam(
            self.network.parameters(), settings.learning_rate, fused=True
        )
        transition = [
            ("state", "f4", (inputs,)),
            ("action", "i8"),
            ("reward", "f4"),
            ("following", "f4", (inputs,)),
            ("ended", "?"),
        ]
        self.memory = np.zeros(settings.memory, transition)
        self.steps = 0

    def play(self, epsilon: float) -> tuple[float, int]:
        settings = self.settings
        total, length = 0.0, 0
        over = False
        state = self.features(self.environment.reset()[0])
        while not over:
            if self.random.random() < epsilon:
                action = int(self.random.random() * self.actions)
            else:
                action = int(self.q(state[None]).argmax())
            observation, reward, terminated, truncated, _ = self.environment.step(action)
            following = self.features(observation)
            total += float(reward)
            length += 1
            over = terminated or truncated or length == settings.step_limit
            ended = over if settings.timeout_ends else terminated
            self.memory[self.steps % settings.memory] = state, action, reward, following, ended
            self.steps += 1
            if self.steps >= settings.batch:
                self.update(self._draw(settings.batch, self.random))
            state = following
        return total, length

    def update(self, batch: np.ndarray) -> None:
        """Move each Q towards the shaped reward, plus the target network's next value."""
        settings = self.settings
        goes_on = ~batch["ended"]
        states, following = batch["state"].copy(), batch["following"].copy()
        next_phi = self.potential(following)
        if settings.zero_at_end:
            next_phi = np.where(goes_on, next_phi, 0)
        bonus = shaping_bonus(self.potential(states), next_phi, settings.discount)
        if settings.pooled_bonus:
            bonus = bonus.mean()
        with torch.no_grad():
            later = self.target(torch.from_numpy(following)).amax(1).numpy()
        if settings.handover and self.target_potential:
            later = later + self.target_potential(following) - self.potential(following)
        targets = batch["reward"] + bonus + settings.discount * np.where(goes_on, later, 0)
        taken = self.network(torch.from_numpy(states))[range(len(batch)), batch["action"].copy()]
        loss = nn.functional.mse_loss(taken, torch.from_numpy(targets).float())
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()

    def shape(self, potential: Shaper) -> None:
        self.potential = potential

    def refresh(self) -> None:
        self.target.load_state_dict(self.network.state_dict())
        self.target_potential = self.potential

    def sample_states(self, count: int, random: np.random.Generator) -> np.ndarray:
        return self._draw(count, random)["state"]

    def q(self, states: np.ndarray) -> np.ndarray:
        return _q(self.network, states)

    def q_function(self) -> Callable[[np.ndarray], np.ndarray]:
        return partial(_q, self.network)

    def _draw(self, count: int, random: np.random.Generator) -> np.ndarray:
        kept = min(self.steps, len(self.memory))
        drawn: np.ndarray = self.memory[(random.random(count) * kept).astype(int)]
        return drawn


def _q(network: nn.Module, states: np.ndarray) -> np.ndarray:
    with torch.no_grad():
        values: np.ndarray = network(torch.from_numpy(states.astype(np.float32))).numpy()
    return values
