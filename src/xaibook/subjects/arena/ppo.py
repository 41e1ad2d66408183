"""Proximal Policy Optimization (Schulman et al., 2017) on the arena."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from xaibook.core.errors import InputError
from xaibook.subjects.arena.network import ActorCritic
from xaibook.subjects.arena.play import sample
from xaibook.subjects.arena.recipe import Recipe
from xaibook.subjects.arena.scene import BRANCHES, Outcome, decisions_in
from xaibook.subjects.arena.simulator import Arena

VALUE_WEIGHT = 0.5
_LONGEST_GRADIENT = 0.5
_WIDE_LAYER = 1024
_FIRST_OF_BRANCH = np.cumsum((0, *BRANCHES[:-1]))
CURVE = ("steps", "episodes", "collected", "strayed", "decisions")


def advantages(
    rewards: np.ndarray, values: np.ndarray, ended: np.ndarray, discount: float, gae_lambda: float
) -> np.ndarray:
    """Generalised advantage estimates, (T, N). ``values`` has one more row, for the last frames."""
    estimates = np.zeros_like(values)
    for t in reversed(range(len(rewards))):
        future = values[t + 1] + gae_lambda * estimates[t + 1]
        running = ~ended[t]
        estimates[t] = rewards[t] + discount * running * future - values[t]
    return estimates[:-1]


def log_probs(logits: Tensor) -> Tensor:
    """The log-probability of every action: a softmax within each branch."""
    return torch.cat([part.log_softmax(1) for part in logits.split(list(BRANCHES), 1)], 1)


@dataclass(frozen=True)
class Rollout:
    """Decisions to learn from, a row each."""

    frames: Tensor
    taken: Tensor
    """The three actions, each as its column among all the logits."""
    log_prob: Tensor
    """Of those three together, when they were taken."""
    advantage: Tensor
    target: Tensor
    """What the value head should have said."""

    def __getitem__(self, rows: Tensor) -> "Rollout":
        return Rollout(*(column.index_select(0, rows) for column in vars(self).values()))


def loss(network: ActorCritic, batch: Rollout, clip: float, entropy_weight: float) -> Tensor:
    """The clipped objective, the value error and the entropy bonus, as one number to minimise."""
    logits, values = network(batch.frames)
    log_policy = log_probs(logits)
    ratio = (log_policy.gather(1, batch.taken).sum(1) - batch.log_prob).exp()
    gain = torch.min(ratio * batch.advantage, ratio.clamp(1 - clip, 1 + clip) * batch.advantage)
    entropy = -(log_policy.exp() * log_policy).sum(1)
    return torch.mean(VALUE_WEIGHT * (values - batch.target) ** 2 - gain - entropy_weight * entropy)


def _device(name: str) -> torch.device:
    try:
        return torch.ones(1, device=name).add(1).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"torch cannot use the device {name!r} ({cause}). Try cpu.") from error


class Trainer:
    """One run of PPO. Call :meth:`iterate` until :attr:`finished`."""

    def __init__(self, recipe: Recipe, device: str = "cpu") -> None:
        self.recipe = recipe
        self.device = _device(device)
        self.random = np.random.default_rng(recipe.seed)
        self.arena = Arena(recipe.arenas, self.random, recipe.reward)
        self.network = ActorCritic(recipe.encoder, recipe.resolution, recipe.seed).to(self.device)
        # Adam moves every weight about as far, so a layer's output moves with its number of inputs.
        # The layer after the convolutions has up to 25,600, and is slowed to match.
        wide = self.network.embedding.weight
        others = [weights for weights in self.network.parameters() if weights is not wide]
        groups = [
            {"params": others, "pace": 1.0},
            {"params": [wide], "pace": min(1.0, _WIDE_LAYER / wide.shape[1])},
        ]
        self.optimiser = torch.optim.Adam(groups, eps=1e-5, fused=True)
        self.history: list[list[int]] = []
        """A row of ``CURVE`` for each rollout so far."""

    @property
    def steps(self) -> int:
        """Decisions learnt from so far."""
        return len(self.history) * self.recipe.rollout

    @property
    def finished(self) -> bool:
        return self.steps >= self.recipe.steps

    def curve(self) -> pd.DataFrame:
        """The episodes that ended in each rollout: how many, how, and their total length."""
        return pd.DataFrame(self.history, columns=CURVE)

    def _evaluate(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every action's log-probability, and each frame's value."""
        with torch.no_grad():
            logits, values = self.network(torch.as_tensor(frames, device=self.device))
            return log_probs(logits).cpu().numpy(), values.cpu().numpy()

    def collect(self) -> Rollout:
        """Play ``horizon`` decisions in every arena, and work out how good each one was."""
        recipe, arena = self.recipe, self.arena
        grid = recipe.horizon, recipe.arenas
        size = recipe.resolution
        frames = np.empty((*grid, size, size, 3), np.uint8)
        taken = np.empty((*grid, len(BRANCHES)), np.int64)
        log_prob, rewards, values = (np.empty(grid, np.float32) for _ in range(3))
        outcomes, ticks = np.empty(grid, int), np.empty(grid, int)
        for t in range(recipe.horizon):
            frames[t] = arena.camera(size)
            log_policy, values[t] = self._evaluate(frames[t])
            actions = sample(np.split(log_policy, _FIRST_OF_BRANCH[1:], axis=1), self.random)
            taken[t] = actions + _FIRST_OF_BRANCH
            log_prob[t] = np.take_along_axis(log_policy, taken[t], 1).sum(1)
            rewards[t], outcomes[t] = arena.step(actions)
            ticks[t] = arena.states["tick"]
            # The agent cannot see the clock, so a time-out is owed what was still to come.
            timed_out = outcomes[t] == Outcome.TIMED_OUT
            if timed_out.any():
                _, still_to_come = self._evaluate(arena.camera(size)[timed_out])
                rewards[t, timed_out] += recipe.discount * still_to_come
            arena.reset(outcomes[t] != Outcome.RUNNING)

        ended = outcomes != Outcome.RUNNING
        counts = [ended, outcomes == Outcome.COLLECTED, outcomes == Outcome.STRAYED]
        counts.append(decisions_in(ticks[ended]))
        self.history.append([self.steps + recipe.rollout, *(int(count.sum()) for count in counts)])

        _, last_values = self._evaluate(arena.camera(size))
        onward = np.vstack([values, last_values])
        advantage = advantages(rewards, onward, ended, recipe.discount, recipe.gae_lambda)
        scaled = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        columns = (frames, taken, log_prob, scaled, advantage + values)
        tensors = [torch.as_tensor(column, device=self.device) for column in columns]
        return Rollout(*(tensor.flatten(0, 1) for tensor in tensors))

    def learn(self, rollout: Rollout, rate: float) -> None:
        """Pass over the rollout ``epochs`` times, in shuffled batches."""
        recipe = self.recipe
        weights = list(self.network.parameters())
        for group in self.optimiser.param_groups:
            group["lr"] = rate * group["pace"]
        for _ in range(recipe.epochs):
            order = torch.as_tensor(self.random.permutation(recipe.rollout), device=self.device)
            for rows in order.split(recipe.batch_size):
                self.optimiser.zero_grad()
                loss(self.network, rollout[rows], recipe.clip, recipe.entropy_weight).backward()
                torch.nn.utils.clip_grad_norm_(weights, _LONGEST_GRADIENT, foreach=True)
                self.optimiser.step()

    def iterate(self) -> None:
        """Collect one rollout and learn from it."""
        rate = self.recipe.learning_rate * (1 - self.steps / self.recipe.steps)
        self.learn(self.collect(), rate)
