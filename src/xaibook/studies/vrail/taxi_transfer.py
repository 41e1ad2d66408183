"""Does one agent's explanation help another to learn Taxi, when exploration is scarce?

Each seed trains a source agent of its own, so no two runs of an arm share one, and arms pair by
source. The measure is the steps until a run has learnt, and at most the budget. ``PLANNED`` was
fixed before any run. An arm wins one of these comparisons if its mean is lower, and a paired
permutation test gives p < 0.05 after Holm's correction for all of them.
"""

import io
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from xaibook.core.parameters import require_within
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.studies.vrail.race import Finish, race
from xaibook.studies.vrail.taxi_arms import q_table
from xaibook.subjects.taxi import rules, task
from xaibook.vrail import Settings, kernel
from xaibook.vrail.compute import FIT_STATES
from xaibook.vrail.learner import Shaper
from xaibook.vrail.potential import Potential, fit

SCARCE = Settings(epsilon_decay=0.97)
TUNED = Settings(epsilon_decay=0.995, refresh=1)
"""The plain DQN's best in ``taxi-schedules``. The sources are plain DQNs with these settings."""
BUDGET = 60_000
LEARNER_SEEDS = 1000
"""A learner's seed is its source's plus this."""
PATIENCE = 5
"""A source may take this many budgets. One that has still not learnt is handed on all the same."""


@dataclass(frozen=True)
class Arm:
    """A learner, and what it is given."""

    settings: Settings
    potential: str | None = None
    network: str | None = None


ARMS = {
    "plain": Arm(replace(SCARCE, shaping=False)),
    "own": Arm(replace(SCARCE, form="quadratic")),
    "linear": Arm(SCARCE, "linear"),
    "quadratic": Arm(SCARCE, "quadratic"),
    "values": Arm(SCARCE, "values"),
    "exact": Arm(SCARCE, "exact"),
    "copy": Arm(replace(SCARCE, shaping=False), network="copy"),
    "rewired": Arm(replace(SCARCE, shaping=False), network="rewired"),
    "tuned-quadratic": Arm(TUNED, "quadratic"),
    "tuned-exact": Arm(TUNED, "exact"),
}
PLANNED = [
    ("own", "plain"),
    ("linear", "plain"),
    ("quadratic", "plain"),
    ("quadratic", "values"),
    ("quadratic", "source"),
    ("tuned-quadratic", "source"),
    ("quadratic", "copy"),
    ("quadratic", "rewired"),
]
"""An arm and its baseline."""


def potentials(source: Finish, seed: int) -> dict[str, np.ndarray]:
    """Φ of each state: two fits to the source's values, those values, and the exact ones."""
    states = source.learner.sample_states(FIT_STATES, np.random.default_rng(seed))
    values = source.learner.q(states).max(1)
    size = len(task.NAMES)
    linear = fit(Potential(np.zeros(size)), states, values, "exact")
    quadratic = fit(Potential(np.zeros((size, size))), states, values, "exact")
    return {
        "linear": linear(task.ONE_HOT),
        "quadratic": quadratic(task.ONE_HOT),
        "values": q_table(source.run).max(1),
        "exact": task.exact_values(),
    }


def networks(source: Finish) -> dict[str, np.ndarray]:
    """The source's weights, and the same in a taxi whose every control does the next one's job.

    Renaming the actions changes nothing for a learner that starts from random weights, and a
    potential never mentions them. So only the copy needs another run, with its outputs moved round.
    """
    rewired = source.learner.flat.copy()
    for output in kernel.layers(rewired, source.learner.sizes)[-2:]:
        output[:] = np.roll(output, 1, axis=0)
    return {"copy": source.learner.flat, "rewired": rewired}


def as_shaper(table: np.ndarray) -> Shaper:
    """A potential that looks each row of features up in a table of states."""
    return lambda states: np.asarray(table[(states @ task.ONE_HOT.T).argmax(1)])


def run_arms(seed: int, arms: list[str], budget: int = BUDGET) -> dict[str, Finish]:
    """A source agent, and one learner of each arm."""
    source = race(replace(TUNED, shaping=False), seed, PATIENCE * budget)
    tables = potentials(source, seed)
    weights = networks(source)
    finishes = {"source": source}
    for name in arms:
        arm = ARMS[name]
        finishes[name] = race(
            arm.settings,
            LEARNER_SEEDS + seed,
            budget,
            as_shaper(tables[arm.potential]) if arm.potential else None,
            weights[arm.network] if arm.network else None,
        )
    return finishes


def probes(seed: int) -> dict[str, float]:
    """Each arm's mean Q after one episode, before rounding can change the path."""
    finishes = run_arms(seed, list(ARMS), budget=rules.STEP_LIMIT)
    return {arm: float(q_table(finish.run).mean()) for arm, finish in finishes.items()}


def compute(first_seed: int, seeds: int, budget: int) -> Files:
    """Every arm with each of a block of sources, and the potentials that they handed on."""
    require_within(1, 1000, seeds=seeds)
    rows = []
    tables = []
    for seed in range(first_seed, first_seed + seeds):
        short = probes(seed) if seed == first_seed else {}
        finishes = run_arms(seed, list(ARMS), budget)
        rows += [
            {"arm": arm, "seed": seed, **finish.outcome(), "probe": short.get(arm)}
            for arm, finish in finishes.items()
        ]
        tables.append(potentials(finishes["source"], seed))
    packed = io.BytesIO()
    halves: dict[str, Any] = {
        name: np.array([handed_on[name] for handed_on in tables], np.float16)
        for name in ("linear", "quadratic", "values")
    }
    np.savez_compressed(packed, **halves)
    return {"runs.csv": as_csv(pd.DataFrame(rows)), "potentials.npz": packed.getvalue()}


STUDY = Study(
    name="taxi-transfer",
    description="Hand the explanations of 30 Taxi agents to new learners that explore little",
    compute=compute,
    units={f"seeds-{block}": {"first_seed": 5 * block} for block in range(6)},
    settings={"seeds": 5, "budget": BUDGET},
)
