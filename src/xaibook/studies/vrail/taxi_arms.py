"""VRAIL on Taxi beside plain learners: as described, as the authors coded it, and improved."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from xaibook.core.parameters import require_within
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.subjects.taxi import task
from xaibook.vrail import Run, Settings, train

THRESHOLDS = (-10, -5, 0, 5)
WINDOW = 50
"""The paper's table says when the mean of this many returns first crosses each threshold."""
BLOCK = 25
"""Learning curves are stored as means of this many episodes."""

_PLAIN = Settings(shaping=False)
ARMS = {
    "dqn": _PLAIN,
    "walls": _PLAIN,
    "linear": Settings.paper(),
    "quadratic": Settings.paper(form="quadratic"),
    "transfer": Settings.paper(),
    "authors-dqn": Settings.authors("dqn"),
    "authors-walls": Settings.authors("dqn"),
    "authors-linear": Settings.authors("linear"),
    "authors-quadratic": Settings.authors("quadratic"),
    "authors-transfer": Settings.authors("transfer"),
    "authors-dqn-0.98": Settings.authors("dqn", discount=0.98),
    "ceiling": Settings.paper(),
    "unshaped": Settings.paper(fit_to="unshaped"),
    "improved": Settings(),
    "quadratic-handover": Settings.paper(form="quadratic", handover=True),
    "q-learning": replace(_PLAIN, learner="q-learning"),
    "q-learning-linear": Settings.paper(learner="q-learning"),
    "sarsa": replace(_PLAIN, learner="sarsa"),
    "sarsa-linear": Settings.paper(learner="sarsa"),
}
DONORS = {"transfer": "linear", "authors-transfer": "authors-linear"}
"""A transfer arm is shaped by the last potential of this arm's run with the same seed."""


def run_arms(seed: int, arms: list[str], **changes: Any) -> dict[str, Run]:
    """One run of each arm. A donor must come before the arm that needs it."""
    runs: dict[str, Run] = {}
    for arm in arms:
        settings = replace(ARMS[arm], **changes)
        frozen = None
        if arm in DONORS:
            frozen = runs[DONORS[arm]].potential
        elif arm == "ceiling":
            frozen = task.exact_potential
        runs[arm] = train(
            task.make(),
            task.features_with_walls if arm.endswith("walls") else task.features,
            settings,
            seed=seed,
            frozen=frozen,
            compiled=settings.learner == "dqn",
        )
    return runs


def q_table(run: Run) -> np.ndarray:
    """The agent's unshaped values, as (state, action)."""
    return np.array([run.q(state) for state in range(len(task.PARTS))])


def crossing(returns: pd.Series, threshold: float) -> float:
    """How many episodes it took for the moving mean to reach ``threshold``. NaN if it never did."""
    reached = (returns.rolling(WINDOW).mean() >= threshold).to_numpy()
    return float(reached.argmax() + 1) if reached.any() else np.nan


def probes(seed: int) -> dict[str, float]:
    """Each arm's mean Q after three cycles of one episode, before rounding can change the path.

    A whole run is chaotic, so on another CPU it ends elsewhere. These numbers do not.
    """
    runs = run_arms(seed, list(ARMS), cycles=3, episodes=1)
    return {arm: float(q_table(run).mean()) for arm, run in runs.items()}


def outcome(run: Run) -> dict[str, float]:
    """What the study measures of one run."""
    returns = run.episodes["return"]
    return {
        "steps": run.episodes["steps"].sum(),
        **{f"to {threshold}": crossing(returns, threshold) for threshold in THRESHOLDS},
        "mean return": returns.mean(),
        "last 100": returns.tail(100).mean(),
        "greedy return": task.greedy_return(q_table(run)),
    }


def _arrays(run: Run) -> dict[str, np.ndarray]:
    returns = run.episodes["return"].to_numpy()
    which = (run._states[:, : len(task.NAMES)] @ task.ONE_HOT.T).argmax(1)
    history = np.array(
        [[*potential.weights.flat, potential.offset] for potential in run._potentials]
    )
    return {
        "curve": returns.reshape(-1, BLOCK).mean(1),
        "visits": np.bincount(which, run._visits, len(task.PARTS)),
        "potential": history[-1],
        "history": history,
    }


def compute(first_seed: int, seeds: int, cycles: int) -> Files:
    """Every arm with each of a block of seeds. Only the first keeps every cycle's potential."""
    require_within(1, 1000, seeds=seeds)
    rows = []
    arrays: dict[str, list[np.ndarray]] = {}
    for seed in range(first_seed, first_seed + seeds):
        short = probes(seed)
        for arm, run in run_arms(seed, list(ARMS), cycles=cycles).items():
            rows.append({"arm": arm, "seed": seed, **outcome(run), "probe": short[arm]})
            for name, values in _arrays(run).items():
                if name != "history" or seed == first_seed:
                    arrays.setdefault(f"{arm}/{name}", []).append(values)
    packed = io.BytesIO()
    halves: dict[str, Any] = {
        name: np.array(by_seed, np.float16) for name, by_seed in arrays.items()
    }
    np.savez_compressed(packed, **halves)
    return {"runs.csv": as_csv(pd.DataFrame(rows)), "arrays.npz": packed.getvalue()}


STUDY = Study(
    name="taxi-arms",
    description="Train plain and shaped learners on Taxi, with 40 seeds in each arm",
    compute=compute,
    units={f"seeds-{block}": {"first_seed": 10 * block} for block in range(4)},
    settings={"seeds": 10, "cycles": 20},
)
