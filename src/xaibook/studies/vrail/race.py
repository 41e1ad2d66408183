"""Train a DQN on Taxi only until it has learnt, or has spent its budget of steps."""

from dataclasses import dataclass

import numpy as np

from xaibook.studies.vrail.taxi_arms import WINDOW, q_table
from xaibook.subjects.taxi import rules, task
from xaibook.vrail import Run, Settings
from xaibook.vrail.compiled import CompiledDQN
from xaibook.vrail.compute import Played, alternate
from xaibook.vrail.features import Features
from xaibook.vrail.intake import flat_potential
from xaibook.vrail.learner import Shaper

GOAL = 5
"""A run has learnt once its mean return over the paper's window gets here."""
EARLY = 50
"""Deliveries are counted in this many first episodes."""


def has_learnt(played: Played) -> bool:
    """Whether the latest window of returns reaches the goal."""
    return len(played) >= WINDOW and sum(total for total, _ in played[-WINDOW:]) >= GOAL * WINDOW


@dataclass(frozen=True)
class Finish:
    """A run that has stopped, and its learner."""

    run: Run
    learner: CompiledDQN

    def outcome(self) -> dict[str, float]:
        """What the studies measure."""
        episodes = self.run.episodes
        return {
            "learnt": has_learnt(list(zip(episodes["return"], episodes["steps"], strict=True))),
            "steps": self.learner.steps,
            "episodes": len(episodes),
            "early deliveries": (episodes["steps"].head(EARLY) < rules.STEP_LIMIT).sum(),
            "greedy return": task.greedy_return(q_table(self.run)),
        }


def race(
    settings: Settings,
    seed: int,
    budget: int,
    frozen: Shaper | None = None,
    network: np.ndarray | None = None,
) -> Finish:
    """The start of ``train``'s compiled run. ``network`` takes the place of its first weights.

    ``budget`` counts steps of the environment, each with one update.
    """
    environment = task.make()
    features = Features(task.features, environment.reset(seed=seed)[0])
    learning, sampling = np.random.default_rng(seed).spawn(2)
    learner = CompiledDQN(environment, features, settings, learning)
    if network is not None:
        learner.flat[:] = network
        learner.refresh()
    fixed = frozen if settings.shaping else flat_potential(settings, len(task.NAMES))

    def over(played: Played) -> bool:
        return learner.steps >= budget or has_learnt(played)

    return Finish(alternate(learner, features, settings, fixed, sampling, over), learner)
