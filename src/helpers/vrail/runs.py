"""Chapter 4's stored runs and their weights, and the paper's published figures."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd

from helpers.stored import read_study
from xaibook.core.results import stored_file, stored_units
from xaibook.studies.vrail.taxi_arms import ARMS, BLOCK, THRESHOLDS
from xaibook.subjects.taxi import task
from xaibook.vrail.attribution import main_effects, pair_effects
from xaibook.vrail.potential import Potential, least_squares

STUDY = "taxi-arms"
CROSSINGS = [f"to {threshold}" for threshold in THRESHOLDS]
PUBLISHED = pd.DataFrame(
    {
        "authors-dqn": [600.00, 612.17, 648.17, 717.67, 8],
        "authors-linear": [614.17, 643.17, 652.50, 735.83, 10],
        "authors-quadratic": [538.17, 562.83, 594.33, 660.17, 9],
    },
    [*CROSSINGS, "converged"],
).T
"""The table of Kim, Jang and Han (2025), and how many of their 10 seeds converged."""
PUBLISHED_GAIN = 0.2
"""Each of the paper's three gains in reliability is from four runs in five to all of them."""
PUBLISHED_IN_TAXI = 5.1
"""The raw weight, as read from their bar chart."""
_SPANS = {
    group: slice(task.NAMES.index(names[0]), task.NAMES.index(names[-1]) + 1)
    for group, names in task.GROUPS.items()
}
_BLOCKS = {
    f"{first} × {second}": (_SPANS[first], _SPANS[second])
    for first, second in combinations(_SPANS, 2)
}


@cache
def read_runs() -> pd.DataFrame:
    """A row for each arm and seed. A run *converged* if its mean return ever reached +5.

    A threshold that was never reached counts as reached at the run's end, which flatters it.
    """
    runs = read_study(STUDY, "runs.csv").set_index(["arm", "seed"]).sort_index()
    whole = read_arrays("dqn", "curve").shape[1] * BLOCK
    return runs.assign(converged=runs["to 5"].notna()).fillna(dict.fromkeys(CROSSINGS, whole))


def converged(arm: str) -> np.ndarray:
    """For each seed, whether it converged."""
    return np.asarray(read_runs().loc[arm, "converged"])


def count_converged(arm: str) -> str:
    """Such as ``38 of 40``."""
    return f"{converged(arm).sum()} of {len(converged(arm))}"


@cache
def read_arrays(arm: str, name: str) -> np.ndarray:
    """``curve``, ``visits`` or ``potential`` for each seed, or ``history`` for every tenth."""
    parts = []
    for unit in stored_units(STUDY):
        with np.load(stored_file(STUDY, unit, "arrays.npz")) as arrays:
            parts.append(arrays[f"{arm}/{name}"])
    return np.concatenate(parts).astype(float)


def potentials(arm: str, cycles: bool = False) -> list[Potential]:
    """Each seed's last potential. With ``cycles``, the first seed's after each cycle."""
    rows = read_arrays(arm, "history")[0] if cycles else read_arrays(arm, "potential")
    size = len(task.NAMES)
    shape = (size,) if ARMS[arm].form == "linear" else (size, size)
    return [Potential(row[:-1].reshape(shape), row[-1]) for row in rows]


def identified(values: np.ndarray) -> np.ndarray:
    """The identifiable weights of some value of each state, with every live state counted once."""
    return main_effects(task.ONE_HOT[task.LIVE], values[task.LIVE])


@cache
def weights(arm: str) -> pd.DataFrame:
    """The identifiable weights of an arm, as (seed, feature)."""
    found = [identified(potential(task.ONE_HOT)) for potential in potentials(arm)]
    return pd.DataFrame(found, columns=task.NAMES)


@cache
def true_weights(arm: str) -> pd.DataFrame:
    """What each seed should have found: the fit to V* on the very states that it was fitted on."""
    visits = read_arrays(arm, "visits")
    found = [least_squares(task.ONE_HOT, task.exact_values(), counts)[0] for counts in visits]
    return pd.DataFrame(found, columns=task.NAMES)


def weight_errors(arm: str) -> pd.Series:
    """For each seed, the distance from the true weights, as a share of their length."""
    truth = true_weights(arm)
    return ((weights(arm) - truth) ** 2).sum(axis=1).div((truth**2).sum(axis=1)) ** 0.5


def interactions(values: np.ndarray) -> np.ndarray:
    """The identifiable weights of pairs, as (feature, feature), in some value of each state."""
    return pair_effects(task.ONE_HOT[task.LIVE], values[task.LIVE])


def raw_couplings(pairs: np.ndarray) -> pd.Series:
    """For each two groups of features, the root mean square of their block of a raw W."""
    return pd.Series(
        {name: np.mean(pairs[one, other] ** 2) ** 0.5 for name, (one, other) in _BLOCKS.items()}
    )
