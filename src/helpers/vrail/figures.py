"""Chapter 4's recurring pictures: weights by feature, learning curves and runs by arm."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from helpers.estimates import Estimate
from helpers.style import BLUE, GREY, INK, ORANGE
from helpers.vrail.runs import (
    PUBLISHED_GAIN,
    converged,
    identified,
    potentials,
    read_arrays,
    true_weights,
    weights,
)
from xaibook.studies.vrail.taxi_arms import BLOCK
from xaibook.subjects.taxi import rules, task
from xaibook.subjects.taxi.widget import Attribution, PotentialMap

POSITIONS = np.arange(len(task.NAMES)) + np.repeat(np.arange(len(rules.SHAPE)), rules.SHAPE)
"""Where each feature stands on an axis, with a gap between groups."""
SHORT_NAMES = ["in" if name == "in taxi" else name[-1] for name in task.NAMES]
_GOLDEN_RATIO = 0.618
"""Its multiples spread evenly between whole numbers."""
_STRIP_HEIGHT = 0.56


def label_features(axes: Any, side: str = "x", positions: np.ndarray = POSITIONS) -> None:
    """Name the 19 features along one side, and their groups beyond them."""
    axis = getattr(axes, f"{side}axis")
    axis.set_ticks(positions, SHORT_NAMES, fontsize=9)
    middles = [group.mean() for group in np.split(positions, np.cumsum(rules.SHAPE)[:-1])]
    axis.remove_overlapping_locs = False
    axis.set_ticks(middles, ["row", "column", "passenger", "dest."], minor=True, fontsize=9)
    axis.set_tick_params(which="minor", length=0, pad=16)
    if side == "y":
        axis.set_tick_params(which="minor", pad=21)  # "in" is wider than a line is tall
        for label in axis.get_ticklabels(minor=True):
            label.set(rotation=90, verticalalignment="center")
    axis.grid(False)


def draw_weights(axes: Any, truth: pd.Series, arms: Mapping[str, tuple[str, str]]) -> None:
    """The true weights as bars, and a dot for each seed that converged. Arms map to looks."""
    axes.bar(POSITIONS, truth, 0.85, color=GREY, alpha=0.4, label="Exact")
    shifts = np.linspace(-0.4, 0.4, len(arms) + 2)[1:-1] * 1.5
    for shift, (arm, (label, colour)) in zip(shifts, arms.items(), strict=True):
        found = weights(arm)[converged(arm)].to_numpy()
        axes.scatter(
            np.broadcast_to(POSITIONS + shift, found.shape), found, 7, colour, alpha=0.4, lw=0
        )
        axes.scatter([], [], 20, colour, label=label)
    aboard = POSITIONS[task.NAMES.index("in taxi")]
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
    axes.plot(episodes, np.median(curves, axis=0), color=INK, linewidth=1.5)
    axes.set(xlabel="Episode", ylabel="Return", ylim=(-400, 25), xticks=range(0, 2001, 500))


def draw_strips(
    axes: Any,
    rows: Mapping[str, np.ndarray],
    colours: list[str],
    summary: Callable[[np.ndarray], np.ndarray],
) -> None:
    """A row of dots for each arm's runs, with a bar at their summary."""
    import seaborn as sns

    runs = pd.concat(
        {name: pd.Series(values) for name, values in rows.items()}, names=["row", "run"]
    )
    frame = runs.rename("value").reset_index()
    # Spread by the run's number: seaborn's own jitter would differ from build to build.
    jitter = frame["run"] * _GOLDEN_RATIO % 1 - 0.5
    row_numbers, _ = pd.factorize(frame["row"])
    frame["y"] = row_numbers + _STRIP_HEIGHT * jitter
    look = {"palette": colours, "s": 20, "alpha": 0.7, "linewidth": 0, "legend": False}
    sns.scatterplot(frame, x="value", y="y", hue="row", ax=axes, **look)
    positions = np.arange(len(rows))
    axes.vlines(
        [summary(values) for values in rows.values()], positions - 0.38, positions + 0.38, INK
    )
    axes.set_yticks(positions, list(rows))
    axes.set(ylabel="", ylim=(len(rows) - 0.5, -0.5))
    axes.grid(False, axis="y")


def draw_gains(axes: Any, gains: Mapping[str, Estimate]) -> str:
    """Gains in a share, each with its interval. Returns the alt text."""
    for row, gain in enumerate(gains.values()):
        axes.plot([100 * gain.low, 100 * gain.high], [row, row], color=BLUE)
        axes.plot(100 * gain.value, row, "o", color=BLUE)
    axes.axvline(0, color=INK, linewidth=1)
    axes.axvline(100 * PUBLISHED_GAIN, color=ORANGE, linestyle="--", linewidth=1.2)
    axes.set_yticks(range(len(gains)), list(gains))
    axes.set(ylim=(len(gains) - 0.5, -0.5), xlim=(-20, 30), xlabel="Gain, in percentage points")
    axes.grid(False, axis="y")
    return " ".join(
        f"{' '.join(name.split())}: {100 * gain.value:+.0f} points." for name, gain in gains.items()
    )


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
    """A heat map of (feature, feature), from −``limit`` to ``limit``.

    NaN is grey. A frame marks the block of passenger and destination.
    """
    from matplotlib.patches import Rectangle

    image = axes.imshow(pairs, cmap="RdBu", vmin=-limit, vmax=limit)
    axes.set_facecolor("#B0B0B0")
    for side in "xy":
        label_features(axes, side, np.arange(len(task.NAMES)))
    for edge in np.cumsum(rules.SHAPE)[:-1] - 0.5:
        axes.axhline(edge, color="black", linewidth=0.5)
        axes.axvline(edge, color="black", linewidth=0.5)
    rows, columns, places, destinations = rules.SHAPE
    corner = rows + columns - 0.5, rows + columns + places - 0.5
    frame = Rectangle(corner, places, destinations, fill=False, edgecolor="black", linewidth=2.5)
    axes.add_patch(frame).set_clip_on(False)
    axes.figure.colorbar(image, shrink=0.7, pad=0.02)
