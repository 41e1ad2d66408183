"""Let a policy play, and score it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from xaibook.subjects.arena.camera import render
from xaibook.subjects.arena.scene import TICKS_PER_DECISION, Outcome, decisions_in
from xaibook.subjects.arena.simulator import Arena

if TYPE_CHECKING:
    import pandas as pd

_PIXELS_AT_ONCE = 2**18  # Few enough to stay in the processor's cache.
_ENDINGS = ("collected", "strayed", "timed_out")


def views(
    states: np.ndarray, size: Sequence[int], pixels: int = _PIXELS_AT_ONCE
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The camera frames and class masks of some states, a batch at a time."""
    batch = max(1, pixels // (size[0] * size[1]))
    for start in range(0, len(states), batch):
        yield render(states[start : start + batch], *size)


@dataclass(frozen=True)
class Agent:
    """Anything that can play."""

    logits: Callable[[np.ndarray, np.ndarray], Sequence[np.ndarray]]
    """From camera frames and their class masks to one array of logits for each branch."""
    size: Sequence[int]
    """The height and width of the frames that it wants."""

    def decide(self, states: np.ndarray) -> list[np.ndarray]:
        """Each branch's logits in these states of the arena."""
        parts = [self.logits(*batch) for batch in views(states, self.size)]
        return [np.concatenate(branch) for branch in zip(*parts, strict=True)]


def sample(logits: Sequence[np.ndarray], random: np.random.Generator | None) -> np.ndarray:
    """An action from each branch's softmax, (N, branches); or with no generator, the likeliest."""
    noisy = [part + random.gumbel(size=part.shape) for part in logits] if random else logits
    return np.stack([part.argmax(axis=1) for part in noisy], axis=1)


def _turns(agent: Agent, arena: Arena, sampled: bool) -> Iterator[np.ndarray]:
    """Play until every episode has ended. Before each decision, yield the arenas still running."""
    actions = np.zeros((len(arena), 3), int)
    while True:
        running = np.flatnonzero(arena.states["outcome"] == Outcome.RUNNING)
        if len(running) == 0:
            return
        yield running
        logits = agent.decide(arena.states[running])
        actions[running] = sample(logits, arena.random if sampled else None)
        arena.step(actions)


def play(
    agent: Agent, episodes: int, seed: int, sampled: bool = True, limit: int | None = None
) -> "pd.DataFrame":
    """Play each episode to its end, and give its ``outcome`` and its number of ``decisions``.

    The seed alone decides how the episodes start, so agents can be compared on the same ones.
    With a ``limit`` on decisions, an episode may be left running.
    """
    import pandas as pd

    arena = Arena(episodes, seed)
    for decisions, _ in enumerate(_turns(agent, arena, sampled)):
        if decisions == limit:
            break
    outcomes = [Outcome(outcome).name.lower() for outcome in arena.states["outcome"]]
    return pd.DataFrame({"outcome": outcomes, "decisions": decisions_in(arena.states["tick"])})


def visit(
    agent: Agent, episodes: int, seed: int, sampled: bool = True, limit: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The state at each decision of some episodes, one episode after another, and its episode."""
    arena = Arena(episodes, seed)
    turns = islice(_turns(agent, arena, sampled), limit)
    seen = [(arena.states[running], running) for running in turns]
    states, episode = map(np.concatenate, zip(*seen, strict=True))
    order = episode.argsort(kind="stable")
    return states[order], episode[order]


@dataclass(frozen=True)
class Trajectory:
    """One arena's play, a frame after another."""

    states: np.ndarray
    episodes: np.ndarray
    actions: np.ndarray
    """The move, turn and jump that the agent held in each frame."""
    outcomes: np.ndarray
    """How the episode stood after them."""


def record_trajectory(agent: Agent, frames: int, seed: int, every_tick: bool = True) -> Trajectory:
    """Follow one agent with sampled actions: at every tick, as the paper does, or each decision."""
    arena = Arena(1, seed)
    episode = 0
    rows = []
    for _ in range(frames):
        if arena.states["tick"][0] % TICKS_PER_DECISION == 0:
            actions = sample(agent.decide(arena.states), arena.random)
        state = arena.states.copy()
        _, outcome = arena.step(actions, 1 if every_tick else TICKS_PER_DECISION)
        rows.append((state, [episode], actions, outcome))
        if outcome[0] != Outcome.RUNNING:
            arena.reset()
            episode += 1
    return Trajectory(*map(np.concatenate, zip(*rows, strict=True)))


def score(
    agent: Agent, episodes: int, seed: int, ways: Sequence[str] = ("sampled", "argmax")
) -> "pd.DataFrame":
    """How the same episodes end with sampled actions, and with the likeliest: a row for each."""
    import pandas as pd

    rows = []
    for actions in ways:
        played = play(agent, episodes, seed, sampled=actions == "sampled")
        counts = {name: int((played["outcome"] == name).sum()) for name in _ENDINGS}
        mean = played["decisions"].mean()
        rows.append({"actions": actions, "episodes": episodes, **counts, "mean_decisions": mean})
    return pd.DataFrame(rows)
