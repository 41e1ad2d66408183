"""The stored runs in which one agent hands something to another, and the tests between them."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from helpers.stored import read_study
from helpers.vrail.significance import holm, paired_test
from xaibook.core.results import stored_file, stored_units
from xaibook.studies.vrail import taxi_schedules
from xaibook.studies.vrail.taxi_transfer import BUDGET, PLANNED, STUDY

LABELS = {
    "plain": "Nothing",
    "own": "Its own fit",
    "linear": "Linear Φ",
    "quadratic": "Quadratic Φ",
    "values": "All the values",
    "exact": "Exact V*",
    "copy": "Copied network",
    "rewired": "Rewired copy",
    "source": "Tuned DQN",
    "tuned-quadratic": "Tuned + quadratic Φ",
    "tuned-exact": "Tuned + exact V*",
}


@cache
def read_transfers() -> pd.DataFrame:
    """A row for each arm and source. ``cost`` is its steps, and at most the budget."""
    runs = read_study(STUDY.name, "runs.csv").set_index(["arm", "seed"]).sort_index()
    in_time = runs["learnt"] & (runs["steps"] <= BUDGET)
    return runs.assign(learnt=in_time, cost=runs["steps"].clip(upper=BUDGET))


def count_learnt(arm: str) -> str:
    """Such as ``28 of 30``."""
    learnt = read_transfers().loc[arm, "learnt"]
    return f"{learnt.sum()} of {len(learnt)}"


def schedules() -> pd.DataFrame:
    """The plain DQN's mean steps to learn, as (refresh, decay of ε)."""
    runs = read_study(taxi_schedules.STUDY.name, "runs.csv")
    costs = runs.assign(cost=runs["steps"].clip(upper=taxi_schedules.BUDGET))
    return costs.pivot_table("cost", "refresh", "epsilon_decay")


@cache
def handed_on(name: str) -> np.ndarray:
    """Each source's ``linear`` or ``quadratic`` potential, or ``values``, as (source, state)."""
    parts = []
    for unit in stored_units(STUDY.name):
        with np.load(stored_file(STUDY.name, unit, "potentials.npz")) as arrays:
            parts.append(arrays[name])
    return np.concatenate(parts).astype(float)


@cache
def planned_tests() -> pd.DataFrame:
    """The gap in mean cost for each comparison that was planned. Arms pair by their source."""
    cost = read_transfers()["cost"].astype(float).unstack("arm")
    tests = [
        paired_test(cost[arm].to_numpy(), cost[baseline].to_numpy(), np.mean)
        for arm, baseline in PLANNED
    ]
    found = pd.DataFrame(tests, pd.MultiIndex.from_tuples(PLANNED))
    return found.assign(holm=holm(found["p"]))


def draw_costs(axes: Any, colours: dict[str, str]) -> str:
    """A dot for each run of each arm, with the count that learnt. Returns the alt text."""
    from helpers.vrail.figures import draw_strips

    costs = read_transfers()["cost"] / 1000
    rows = {f"{LABELS[arm]}\n{count_learnt(arm)}": costs[arm].to_numpy() for arm in colours}
    draw_strips(axes, rows, list(colours.values()), np.mean)
    axes.set(xlabel="Thousands of steps to learn", xlim=(0, 1.04 * BUDGET / 1000))
    return "Mean steps to learn, in thousands. " + " ".join(
        f"{LABELS[arm]}: {costs[arm].mean():.0f}." for arm in colours
    )
