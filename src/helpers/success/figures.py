"""Chapter 2's pictures."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import LogNorm, Normalize

from helpers.stored import read_study
from helpers.style import BLUE, GREY, ORANGE, figure
from xaibook.subjects.escape_room import ACTIONS, Room

_TITLES = ("1 Black holes", "2 Shield", "3 Wormhole", "Global mean")
_COLOURS = mpl.colormaps["viridis"].with_extremes(bad="#E4E4E4")
_TRIANGLES = 0.5 * np.array(
    [
        [(0, 0), (-1, -1), (1, -1)],
        [(0, 0), (-1, 1), (1, 1)],
        [(0, 0), (-1, -1), (-1, 1)],
        [(0, 0), (1, -1), (1, 1)],
    ]
)


def draw_room(axes: Any, room: Room, size: float = 9) -> None:
    """The cells, with the map's marks on them."""
    height, width = room.shape
    axes.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5), aspect=1, xticks=[], yticks=[])
    axes.spines[:].set_visible(True)
    for cell in np.flatnonzero(room.cells != "."):
        (row, column), mark = divmod(cell, width), room.cells[cell]
        if mark in "O#":
            axes.plot(column, row, "ko" if mark == "O" else "ks", markersize=1.3 * size)
        else:
            box = {"boxstyle": "circle,pad=0.12", "fc": "white", "lw": 0.6}
            axes.text(column, row, mark, size=size, ha="center", va="center_baseline", bbox=box)


def route_map(room: Room, route: np.ndarray) -> Any:
    """The room with its cells' numbers, and a route of (task, state, action) steps."""
    axes = figure((3.9, 3.9))
    draw_room(axes, room, 12)
    for lines, count in zip((axes.axhline, axes.axvline), room.shape, strict=True):
        for edge in range(1, count):
            lines(edge - 0.5, color="#E4E4E4", linewidth=0.8, zorder=0)
    for cell in np.flatnonzero(room.cells == "."):
        row, column = divmod(cell, room.shape[1])
        axes.text(column - 0.42, row - 0.42, cell, size=6.5, color=GREY, va="top")
    for number, task in enumerate(room.tasks):
        moves = route[route[:, 0] == number]
        cells = [*moves[:, 1], task.mdp.following[moves[-1, 1], moves[-1, 2], 0]]
        axes.plot(*np.divmod(cells, room.shape[1])[::-1], linewidth=3)
    return axes


def matrix_panels(
    room: Room, values: np.ndarray, label: str, counts: bool = False
) -> tuple[Any, Any]:
    """(task, state, action) values as heat maps, and on the grid. A fourth task is the mean."""
    norm = LogNorm(1, max(np.nanmax(values), 10)) if counts else Normalize(0, 1)
    values = np.where(values == 0, np.nan, values) if counts else values
    strips, maps = figure((3.7, 4.0), rows=len(values)), figure((3.7, 4.0), 2, 2)
    centres = np.stack(np.divmod(np.arange(len(room.cells)), room.shape[1])[::-1], axis=-1)
    corners = (centres[:, None, None] + _TRIANGLES).reshape(-1, 3, 2)
    for own, title, strip, grid in zip(values, _TITLES, strips, maps.flat, strict=False):
        image = strip.imshow(own.T, _COLOURS, norm, aspect="auto")
        strip.set_yticks(range(len(ACTIONS)), ACTIONS, size=8)
        strip.tick_params(labelbottom=strip is strips[-1], length=0)
        strip.grid(False)
        grid.add_collection(
            PolyCollection(list(corners), array=own.ravel(), cmap=_COLOURS, norm=norm, lw=0)
        )
        draw_room(grid, room, 6.5)
        for axes in (strip, grid):
            axes.set_title(title, size=9, pad=3)
    strips[-1].set_xlabel("State")
    strips[0].figure.colorbar(image, ax=strips, label=label, aspect=35, pad=0.02)
    maps[1, 1].set_visible(len(values) > 3)
    return strips, maps


def draw_headline(axes: Any) -> str:
    """The chance of escape along one agent's route, told and true. Returns its alt text."""
    route = read_study("escape-estimates", "route.csv", "firm").query("seed == 0").set_index("step")
    for kind in ("greedy", "exploring"):
        [exact] = axes.plot(route[f"exact {kind}"], color="black", linewidth=1.2)
        [ours] = axes.plot(route[f"frozen {kind}"], "o", color=BLUE, markersize=3.5)
        axes.text(11, route[f"exact {kind}"][11] + 0.05, f"{kind} agent", ha="center", size=9)
    [mean] = axes.plot(route["memory"], color=ORANGE)
    axes.set(xlabel="Step of the escape", ylabel="Chance of escape", ylim=(0, 1.13))
    axes.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
    labels = "Exact", "Ours", "Paper's mean"
    style = {"ncols": 3, "fontsize": 8, "columnspacing": 1, "handlelength": 1.2}
    axes.legend([exact, ours, mean], labels, loc="lower right", borderaxespad=0.1, **style)
    return (
        f"The chance of escape at each of {len(route)} steps. For the greedy agent it is always "
        f"100%, and for the exploring agent it rises from {route['exact exploring'].iloc[0]:.0%} "
        "to 100%. Our estimates follow both. The paper's global mean follows neither, and ends "
        f"at {route['memory'].iloc[-1]:.0%}."
    )
