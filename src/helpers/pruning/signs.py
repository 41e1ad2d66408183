"""Chapter 3's set-up and pictures."""

import dataclasses
import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.patches import Rectangle
from torch import nn

from helpers.page import aside
from helpers.style import BLUE, GREEN, GREY, ORANGE, PINK, SKY, figure
from xaibook.core.errors import InputError
from xaibook.subjects.signs import stored
from xaibook.subjects.signs.splits import SignData, load_data

PUBLISHED = {"signs": 94.73, "lisa": 96.55}
"""The accuracies, in per cent, that Sudars, Namatēvs and Ozols (2022) report."""
PUBLISHED_TABLE_1 = pd.DataFrame(
    {"pruning": [0.944, 0.944, 0.934, 0.892], "test": [0.944, 0.930, 0.922, 0.880]},
    index=[0, 8, 14, 45],
)
"""Their accuracy on each set of 500 images, by the number of kernels removed."""

RANKING_STYLES: dict[str, dict[str, str]] = {
    "paper": {"label": "The paper's", "color": ORANGE, "marker": "o"},
    "reversed": {"label": "Reversed", "color": PINK, "marker": "v"},
    "random": {"label": "Random", "color": GREY, "marker": "x"},
    "l1": {"label": "L1", "color": SKY, "marker": "s"},
    "taylor": {"label": "Taylor", "color": GREEN, "marker": "^"},
    "greedy": {"label": "Greedy", "color": BLUE, "marker": "D"},
}


def load_signs(source: str, network: str, test_images: int = 0) -> tuple[SignData, nn.Sequential]:
    """The data and a trained PRYSTINE network, with a note on the page that says which.

    Args:
        source: ``gtsrb``, ``drawn``, or ``auto`` for GTSRB if it has been fetched.
        network: A stored network's name, or ``best`` for the best on validation.
        test_images: Keep only this many test images; 0 keeps all.
    """
    if test_images < 0:
        raise InputError(f"test_images is {test_images}. Give a count, or 0 for all.")
    data = load_data(source if source != "auto" or network == "best" else stored.source_of(network))
    name = stored.main_network(data.source) if network == "best" else network
    if (stored.source_of(name), stored.describe(name)["architecture"]) != (data.source, "prystine"):
        raise InputError(f"{name} is not a PRYSTINE network trained on the {data.source} signs.")
    if test_images:
        data = dataclasses.replace(data, test=data.test.sample(test_images))
    if data.source == "gtsrb":
        ran = f"This page ran on the GTSRB photographs, with our stored network `{name}`."
        aside("Data", " ".join([ran, *data.notes]))
    else:
        aside(
            "Stand-in data",
            f"This page ran on drawn signs, with our stored network `{name}`. Only the results "
            "marked as stored are from photographs. To use the photographs throughout, run "
            "`xaibook data fetch gtsrb` and `xaibook data fetch lights`, then build again.",
        )
    return data, stored.load_network(name)


def gallery(
    images: np.ndarray, titles: Sequence[str] = (), columns: int = 9, width: float = 5.4
) -> Any:
    """Images in a grid, with a title under each if you give some."""
    rows = math.ceil(len(images) / columns)
    height = rows * (width / columns + (0.5 if len(titles) else 0))
    grid = figure((width, height), rows, columns, xticks=[], yticks=[], frame_on=False)
    for axes, image in zip(np.ravel(grid), images, strict=False):
        axes.imshow(image)
    for axes, title in zip(np.ravel(grid), titles, strict=False):
        axes.set_xlabel("\n".join(textwrap.fill(line, 16) for line in title.splitlines()))
    return grid


def draw_map(axes: Any, values: Any, title: str) -> None:
    """One feature map, with its values written in and its maximum framed."""
    values = np.asarray(values)
    axes.imshow(values, cmap="gray", vmin=0, vmax=1)
    axes.set(title=title, xticks=[], yticks=[], frame_on=False)
    for (row, column), value in np.ndenumerate(values):
        ink = "black" if value > 0.5 else "white"
        axes.text(column, row, f"{value:.2f}".lstrip("0"), ha="center", va="center", color=ink)
    row, column = np.argwhere(values == values.max())[0]
    corner = (column - 0.5, row - 0.5)
    axes.add_patch(Rectangle(corner, 1, 1, fill=False, color=ORANGE, linewidth=3, clip_on=False))
