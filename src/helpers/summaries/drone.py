"""Chapter 5's set-up, its pictures, and the paper's published figures."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from helpers.page import aside, table
from helpers.stored import stored_note
from helpers.style import BLUE, ORANGE, SKY, figure
from xaibook.studies.summaries.drone_sweep import stored_frames
from xaibook.subjects.drone.grid import VOCABULARY
from xaibook.subjects.drone.scene import SIZE, Shot, render
from xaibook.summaries import Vocabulary
from xaibook.summaries.fuzzy.membership import Numeric

PUBLISHED_A = pd.DataFrame(
    {
        "value": 1.0,
        "truth": 1.0,
        "focus": [0.002, 0.002, 0.002, 0.014, 0.004, 0.005, 0.005, 0.005, 0.004, 0.002],
        "simplicity": [0.2, 0, 0, 0.2, 0, 0, 0, 0, 0, 0],
    }
)
PUBLISHED_B = pd.DataFrame(
    {
        "value": [0.34, 0.334, 0.312, 0.311, 0.307, 0.299, 0.294, 0.292, 0.291, 0.289],
        "truth": [0.782, 0.732, 0.756, 0.576, 0.952, 0.522, 0.701, 0.674, 0.67, 0.514],
        "focus": [0.08, 0.131, 0.029, 0.128, 0.018, 0.203, 0.047, 0.078, 0.079, 0.178],
        "simplicity": [0.6, 0.6, 0.6, 0.8, 0.4, 0.8, 0.6, 0.6, 0.6, 0.8],
    }
)
"""The measures in Tables 3 and 4 of Alvey, Anderson, Keller and Buck (2023)."""


def load_frames() -> tuple[pd.DataFrame, Vocabulary]:
    """The detector's score on each frame of the grid, and the chapter's words, with a note."""
    aside(
        "Stand-in scene",
        "The frames are from our own renderer, not from Unreal Engine. The detector is a public "
        "one, DETR, since the paper's is not published.",
    )
    stored_note("drone-sweep")
    return stored_frames(), Vocabulary.load(VOCABULARY)


def shots_of(frames: pd.DataFrame) -> list[Shot]:
    """The settings from which these rows were rendered."""
    return [Shot(**row) for row in frames[[f.name for f in fields(Shot)]].to_dict("records")]


def gallery(frames: pd.DataFrame, titles: Sequence[str], zoom: bool = False) -> Any:
    """Render four rows' frames. With ``zoom``, close in and draw the true and the guessed box."""
    grid = figure((3.7, 4.1), 2, 2)
    guesses = frames[["left", "top", "right", "bottom"]].to_numpy()
    for axes, shot, title, guess in zip(grid.flat, shots_of(frames), titles, guesses, strict=True):
        image, truth = render(shot)
        axes.imshow(image, extent=(0, SIZE, SIZE, 0))
        axes.set_title(title, fontsize=9)
        axes.axis("off")
        if zoom:
            for box, colour, line in [(truth, "white", "-"), (guess, BLUE, "--")]:
                axes.plot(box[[0, 2, 2, 0, 0]], box[[1, 1, 3, 3, 1]], line, color=colour, lw=1.3)
            reach = min(np.abs(np.r_[truth, guess] - SIZE / 2).max() + 16, SIZE / 2)
            axes.set(xlim=SIZE / 2 + np.r_[-reach, reach], ylim=SIZE / 2 + np.r_[reach, -reach])
    return grid


def _label(attribute: Numeric) -> str:
    return attribute.name.capitalize() + (f" ({attribute.unit})" if attribute.unit else "")


def word_plot(attribute: Numeric, low: float, high: float) -> Any:
    """Each word's membership, with its name above its plateau."""
    axes = figure((3.7, 1.8), xlabel=_label(attribute), ylabel="Membership")
    values = np.linspace(low, high, 721)
    for word, degrees in zip(attribute.words, attribute.memberships(values), strict=True):
        [line] = axes.plot(
            values, np.where(np.convolve(degrees, [1, 1, 1], "same"), degrees, np.nan)
        )
        top = np.flatnonzero(degrees == 1)
        first_run = top[top - top[0] == np.arange(len(top))]
        name = word.replace(" ", "\n") if attribute.period else word
        style = {"ha": "center", "va": "bottom", "size": 8.5, "color": line.get_color()}
        axes.text(values[first_run].mean(), 1.03, name, **style)
    axes.set(ylim=(0, 1.4), yticks=[0, 0.5, 1])
    return axes


def violin_plot(frames: pd.DataFrame, column: str, attribute: Numeric) -> Any:
    """The spread of confidence at each of a column's values, and its mean."""
    axes = figure((3.7, 2.2), xlabel=_label(attribute), ylabel="Confidence")
    groups = frames.groupby(column)["confidence"]
    places = range(groups.ngroups)
    violins = axes.violinplot(
        [own for _, own in groups], places, widths=0.85, showextrema=False, points=40
    )
    for body in violins["bodies"]:
        body.set(facecolor=SKY, alpha=0.8)
    axes.plot(places, groups.mean(), "o-", color=ORANGE)
    every = 2 if groups.ngroups > 10 else 1
    axes.set_xticks(places[::every], list(groups.groups)[::every], size=8.5)
    axes.grid(False, axis="x")
    return axes


def ranked_table(ranked: pd.DataFrame, caption: str) -> None:
    """Statements that share their opening, by their conditions and measures."""
    places = ranked["text"].str.partition(" where ")[2].str.removesuffix(".")
    shown = ranked[["value", "truth", "focus"]].assign(
        frames=ranked["support"].map("{:,.0f}".format)
    )
    table(shown.set_axis(places.rename("where")).rename(columns=str.capitalize), caption, "{:.2f}")
