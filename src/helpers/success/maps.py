"""The escape room from above: a route through it, and a figure for each of its moves."""

import numpy as np

from helpers.diagrams import Diagram, Point
from helpers.style import BLUE, GREEN, GREY, ORANGE
from xaibook.subjects.escape_room import Room

TITLES = ("1. Black holes", "2. Shield", "3. Wormhole", "Global mean")
_SIDES = [((-1, -1), (1, -1)), ((-1, 1), (1, 1)), ((-1, -1), (-1, 1)), ((1, -1), (1, 1))]
"""The corners of the edge by which each action leaves a cell."""
_TOO_SMALL_TO_NUMBER = 28  # A cell's side, in pixels.
_PALE = 0.55  # Above this share, the colour scale is pale enough for black text.


def _centre(room: Room, cell: int, side: float) -> Point:
    row, column = divmod(int(cell), room.shape[1])
    return (column + 0.5) * side, (row + 0.5) * side


def _marks(panel: Diagram, room: Room, side: float) -> None:
    """In black and white on either theme, since they may lie on a heat map."""
    for cell in np.flatnonzero(room.cells != ".").tolist():
        x, y = _centre(room, cell, side)
        mark = room.cells[cell]
        half = 0.38 * side
        radius = 0 if mark == "#" else half
        solid = mark in "O#"
        panel.svg(
            f'<rect x="{x - half:.1f}" y="{y - half:.1f}" width="{2 * half:.1f}" '
            f'height="{2 * half:.1f}" rx="{radius:.1f}" '
            f'fill="{"#000" if solid else "#fff"}" stroke="{GREY}" stroke-width="1.5"/>'
        )
        if not solid:
            panel.svg(
                f'<text x="{x:.1f}" y="{y + 4.5:.1f}" text-anchor="middle" font-weight="700" '
                f'fill="#000">{mark}</text>'
            )


def route_map(room: Room, route: np.ndarray, alt: str) -> Diagram:
    """The room with its cells' numbers, and a route of (task, state, action) steps."""
    rows, columns = room.shape
    side = min(34, 340 / columns)
    panel = Diagram(rows * side, alt, width=columns * side)
    cells = panel.grid(columns * side / 2, rows * side / 2, [[""] * columns] * rows, cell=side)
    for number, (task, colour) in enumerate(zip(room.tasks, (BLUE, ORANGE, GREEN), strict=True)):
        moves = route[route[:, 0] == number]
        path = [*moves[:, 1], task.mdp.following[moves[-1, 1], moves[-1, 2], 0]]
        points = [cells[divmod(int(cell), columns)].at(0.3, 0.3) for cell in path]
        panel.line(points, colour=colour, weight=4)
    if side > _TOO_SMALL_TO_NUMBER:
        for cell in np.flatnonzero(room.cells == "."):
            x, y = cells[divmod(int(cell), columns)].at(-0.88, -0.52)
            panel.label(x, y, str(cell), anchor="start", size=12, colour=GREY)
    _marks(panel, room, side)
    return panel


def _colour(share: float) -> str:
    from matplotlib import colormaps, colors

    return colors.to_hex(colormaps["viridis"](float(share)))


def _ink(share: float) -> str:
    """A colour of text that can be read on this share's colour."""
    if np.isnan(share):
        return GREY
    return "#000" if share > _PALE else "#fff"


def _triangles(panel: Diagram, centre: Point, side: float, fills: list[str]) -> None:
    x, y = centre
    for corners, fill in zip(_SIDES, fills, strict=True):
        edge = " ".join(f"{x + dx * side / 2:g},{y + dy * side / 2:g}" for dx, dy in corners)
        if fill:
            panel.svg(f'<polygon points="{x:g},{y:g} {edge}" fill="{fill}"/>')


def move_maps(room: Room, values: np.ndarray, what: str, counts: bool = False) -> list[Diagram]:
    """A heat map for each task of (task, state, action) values. A fourth task is the mean.

    Values are chances, or with ``counts`` are drawn on a log scale. NaN is left blank.
    """
    rows, columns = room.shape
    side = 21 if len(values) == 3 else 30  # Three maps in a row, or two by two.
    ticks = ["0%", "50%", "100%"]
    if counts:
        decades = max(int(np.ceil(np.log10(np.nanmax(values)))), 1)
        values = np.log10(values) / decades
        ticks = ["1", "", f"{10**decades:,}"]
    palette = [_colour(step / 50) for step in range(51)]
    width, height = columns * side, rows * side
    panels = []
    for title, matrix in zip(TITLES, values, strict=False):
        panel = Diagram(height + 38, f"{title}: a heat map of {what}.", title, width)
        panel.svg(f'<rect width="{width}" height="{height}" fill="{GREY}" fill-opacity=".2"/>')
        for cell, shares in enumerate(matrix.tolist()):
            fills = ["" if np.isnan(share) else palette[round(50 * share)] for share in shares]
            _triangles(panel, _centre(room, cell, side), side, fills)
        edges = "".join(f"M{side * n} 0v{height}" for n in range(1, columns))
        edges += "".join(f"M0 {side * n}h{width}" for n in range(1, rows))
        panel.svg(f'<path d="{edges}" stroke="#fff" stroke-opacity=".55" stroke-width=".8"/>')
        _marks(panel, room, side)
        for step, fill in enumerate(palette):
            place = f'x="{step * width / 51:.1f}" y="{height + 8}" width="{width / 51 + 0.5:.1f}"'
            panel.svg(f'<rect {place} height="8" fill="{fill}"/>')
        for half, (tick, anchor) in enumerate(zip(ticks, ("start", "middle", "end"), strict=True)):
            panel.label(half * width / 2, height + 27, tick, anchor=anchor, size=12)
        panels.append(panel)
    return panels


def map_key(chances: np.ndarray, cell: int) -> Diagram:
    """How one row of a matrix, the four ``chances`` of ``cell``, is drawn on the map."""
    names = ["up", "down", "left", "right"]
    texts = ["–" if np.isnan(chance) else f"{chance:.0%}" for chance in chances]
    said = ", ".join(f"{name} {text}" for name, text in zip(names, texts, strict=True))
    panel = Diagram(150, f"The row for cell {cell} ({said}) as four coloured triangles.")
    panel.label(84, 30, f"Row {cell} of the matrix", bold=True)
    row = panel.grid(84, 75, [names, texts], cell=(41, 26))
    panel.arrow((row[0, 3].x + 27, 75), (212, 75))
    fills = ["" if np.isnan(chance) else _colour(chance) for chance in chances]
    _triangles(panel, (288, 75), 136, fills)
    panel.line([(220, 7), (356, 143), (356, 7), (220, 143), (220, 7)], colour=GREY, weight=1)
    for (dx, dy), text, chance in zip(
        [(0, -1), (0, 1), (-1, 0), (1, 0)], texts, chances, strict=True
    ):
        place = f'x="{288 + 43 * dx}" y="{80 + 45 * dy}"'
        panel.svg(f'<text {place} text-anchor="middle" fill="{_ink(chance)}">{text}</text>')
    return panel
