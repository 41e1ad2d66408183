"""Chapter 5's set-up, and its pictures of the drone's frames and scores."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from helpers.diagrams import Diagram
from helpers.page import aside, table
from helpers.stored import stored_note
from helpers.style import BLUE, ORANGE, SKY, figure
from xaibook.studies.summaries.drone_sweep import stored_frames
from xaibook.subjects.drone.grid import VOCABULARY
from xaibook.subjects.drone.scene import SIZE, Shot, render
from xaibook.summaries import Vocabulary

_ZOOM_MARGIN = 16  # pixels of the frame that stay round the boxes
_TILE = 172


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


def gallery(frames: pd.DataFrame, titles: Sequence[str], alt: str, zoom: bool = False) -> Diagram:
    """Render four rows' frames. With ``zoom``, close in and draw the true and the guessed box."""
    panel = Diagram(2 * (_TILE + 26), alt)
    guesses = frames[["left", "top", "right", "bottom"]].to_numpy()
    for n, (shot, title, guess) in enumerate(zip(shots_of(frames), titles, guesses, strict=True)):
        image, truth = render(shot)
        edge = 0
        outlines = []
        if zoom:
            farthest_from_centre = np.abs(np.r_[truth, guess] - SIZE / 2).max()
            edge = max(int(SIZE / 2 - farthest_from_centre) - _ZOOM_MARGIN, 0)
            outlines = [(truth, "white", "none"), (guess, BLUE, "5 3")]
        x, y = 90 + 180 * (n % 2), 22 + _TILE / 2 + (_TILE + 26) * (n // 2)
        tile = panel.image(x, y, image[edge : SIZE - edge, edge : SIZE - edge], _TILE)
        panel.label(x, y - _TILE / 2 - 10, title)
        for box, colour, dashes in outlines:
            corners = (box.reshape(2, 2) - edge) * _TILE / (SIZE - 2 * edge) + tile.at(-1, -1)
            (left, top), (right, bottom) = corners.round(1)
            panel.svg(
                f'<path d="M{left} {top}H{right}V{bottom}H{left}Z" fill="none" stroke="{colour}" '
                f'stroke-width="1.8" stroke-dasharray="{dashes}"/>'
            )
    return panel


def violin_plot(frames: pd.DataFrame, column: str, label: str) -> Any:
    """The spread of confidence at each of a column's values, and its mean."""
    import seaborn as sns

    axes = figure((3.7, 2.2))
    shape = {"cut": 0, "gridsize": 30, "inner": None, "density_norm": "width", "linewidth": 0}
    sns.violinplot(frames, x=column, y="confidence", color=SKY, alpha=0.7, ax=axes, **shape)
    means = frames.groupby(column)["confidence"].mean()
    axes.plot(means.to_numpy(), "o-", color=ORANGE)
    every = 2 if len(means) > 6 else 1
    axes.set_xticks(range(0, len(means), every), means.index[::every])
    axes.set(xlabel=label, ylabel="Confidence")
    return axes


def ranked_table(ranked: pd.DataFrame, caption: str) -> None:
    """Statements that share their opening: each one's conditions, truth and support."""
    places = ranked["text"].str.partition(" where ")[2].str.removesuffix(".")
    shown = ranked[["truth"]].assign(frames=ranked["support"].map("{:,.0f}".format))
    table(shown.set_axis(places.rename("Where")).rename(columns=str.capitalize), caption, "{:.2f}")
