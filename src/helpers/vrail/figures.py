"""Chapter 4's recurring pictures: weights by feature, learning curves and gaps between arms."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from helpers.style import BLUE, GREY, ORANGE
from helpers.vrail.runs import (
    LABELS,
    converged,
    identified,
    potentials,
    read_arrays,
    true_weights,
    weights,
)
from xaibook.studies.vrail.taxi_arms import BLOCK
from xaibook.subjects.taxi import task
from xaibook.subjects.taxi.widget import Attribution, PotentialMap

PLACES = np.arange(len(task.NAMES)) + np.repeat(np.arange(len(task.SHAPE)), task.SHAPE)
"""Where each feature stands on an axis, with a gap between groups."""
SHORT_NAMES = ["in" if name == "in taxi" else name[-1] for name in task.NAMES]


def label_features(axes: Any, side: str = "x", places: np.ndarray = PLACES) -> None:
    """Name the 19 features along one side, and their groups beyond them."""
    axis, across = getattr(axes, f"{side}axis"), side == "x"
    axis.set_ticks(places, SHORT_NAMES, fontsize=8)
    middles = [group.mean() for group in np.split(places, np.cumsum(task.SHAPE)[:-1])]
    axis.remove_overlapping_locs = False
    axis.set_ticks(middles, ["row", "column", "passenger", "dest."], minor=True, fontsize=8)
    axis.set_tick_params(which="minor", length=0, pad=16)
    if not across:
        for label in axis.get_ticklabels(minor=True):
            label.set(rotation=90, verticalalignment="center")
    axis.grid(False)


def draw_weights(axes: Any, truth: pd.Series, arms: Mapping[str, tuple[str, str]]) -> None:
    """The true weights as bars, and a dot for each seed that converged. Arms map to looks."""
    axes.bar(PLACES, truth, 0.85, color="#D0D0D0", label="Exact")
    shifts = np.linspace(-0.4, 0.4, len(arms) + 2)[1:-1] * 1.5
    for shift, (arm, (label, colour)) in zip(shifts, arms.items(), strict=True):
        found = weights(arm)[converged(arm)].to_numpy()
        axes.scatter(
            np.broadcast_to(PLACES + shift, found.shape), found, 7, colour, alpha=0.4, lw=0
        )
        axes.scatter([], [], 20, colour, label=label)
    aboard = PLACES[task.NAMES.index("in taxi")]
    axes.text(aboard + 0.7, truth["in taxi"], "In the\ntaxi", verticalalignment="top")
    axes.set(ylabel="Weight, in points of return", ylim=(-4, 8))
    label_features(axes)
    axes.legend(loc="upper left")


def headline(axes: Any) -> str:
    """The chapter in one picture. Returns its alt text."""
    truth = true_weights("dqn")[converged("dqn")].mean()
    draw_weights(axes, truth, {"linear": ("VRAIL", ORANGE), "dqn": ("Fit with no shaping", BLUE)})
    return (
        f"The weights of Taxi's 19 features. Having the passenger aboard is worth "
        f"{truth['in taxi']:.1f} exactly, far more than any other. VRAIL's seeds put it near "
        f"{weights('linear')['in taxi'].median():.1f}, and a fit to the plain agent near "
        f"{weights('dqn')['in taxi'].median():.1f}."
    )


def draw_curves(axes: Any, arm: str, colour: str) -> None:
    """Each seed's learning curve, and their median."""
    curves = read_arrays(arm, "curve")
    episodes = BLOCK * (1 + np.arange(curves.shape[1]))
    axes.plot(episodes, curves.T, color=colour, alpha=0.3, linewidth=0.7)
    axes.plot(episodes, np.median(curves, axis=0), color="black", linewidth=1.5)
    axes.set(xlabel="Episode", ylabel="Return", ylim=(-400, 25), xticks=range(0, 2001, 500))


def draw_gaps(axes: Any, tests: pd.DataFrame) -> None:
    """Each arm's gap to its baseline, with its interval. Colour marks a Holm's p under 0.05."""
    for row, (_, test) in enumerate(tests.iterrows()):
        clear = test["holm"] < 0.05
        colour = GREY if not clear else BLUE if test["gap"] < 0 else ORANGE
        axes.plot([test["low"], test["high"]], [row, row], color=colour)
        axes.plot(test["gap"], row, "o", color=colour, markerfacecolor=colour if clear else "white")
    axes.axvline(0, color="black", linewidth=1)
    axes.set_yticks(range(len(tests)), [LABELS[arm] for arm, _ in tests.index], fontsize=9)
    axes.set(ylim=(len(tests) - 0.5, -0.5), xlabel="← sooner     Episodes to +5     later →")


def potential_map(arms: Mapping[str, str]) -> PotentialMap:
    """The widget, for the first seed of each arm. ``arms`` gives their labels."""

    def account(values: np.ndarray) -> Attribution:
        return values, identified(values)

    runs = {
        label: [account(potential(task.ONE_HOT)) for potential in potentials(arm, cycles=True)]
        for arm, label in arms.items()
    }
    return PotentialMap(runs, account(task.exact_values()))


def draw_pairs(axes: Any, pairs: np.ndarray, limit: float) -> None:
    """A heat map of (feature, feature), from −``limit`` to ``limit``. NaN is grey."""
    image = axes.imshow(pairs, cmap="RdBu", vmin=-limit, vmax=limit)
    axes.set_facecolor("#C8C8C8")
    for side in "xy":
        label_features(axes, side, np.arange(len(task.NAMES)))
    for edge in np.cumsum(task.SHAPE)[:-1] - 0.5:
        axes.axhline(edge, color="black", linewidth=0.5)
        axes.axvline(edge, color="black", linewidth=0.5)
    axes.figure.colorbar(image, shrink=0.7, pad=0.02)
