"""Chapter 1's pictures: frames, with their regions and their Grad-CAM maps."""

from collections.abc import Mapping

import numpy as np

from helpers.diagrams import WIDTH, Diagram, Shape
from xaibook.trees.regions import Regions

_COLOUR_MAP = "viridis"


def coloured(heat: np.ndarray) -> np.ndarray:
    """A map from 0 to 1 as RGB bytes, from violet through green to yellow."""
    from matplotlib import colormaps

    return np.asarray(colormaps[_COLOUR_MAP](np.asarray(heat, float), bytes=True))[..., :3]


def overlaid(frame: np.ndarray, heat: np.ndarray) -> np.ndarray:
    """A map's colours over a grey copy of its frame."""
    height, width, _ = frame.shape
    rows = np.arange(height) * heat.shape[0] // height  # Each pixel's cell of the map.
    columns = np.arange(width) * heat.shape[1] // width
    grey = frame @ np.array([0.3, 0.6, 0.1])
    return np.asarray(0.6 * coloured(heat)[rows][:, columns] + 0.4 * grey[..., None], np.uint8)


def colour_key(panel: Diagram, y: float) -> None:
    """What the colours of a map mean."""
    panel.image(WIDTH / 2, y, coloured(np.tile(np.linspace(0, 1, 120), (10, 1))), 120)
    panel.label(WIDTH / 2 - 66, y, "Weight 0", anchor="end", size=12)
    panel.label(WIDTH / 2 + 66, y, "1", anchor="start", size=12)


def draw_borders(panel: Diagram, picture: Shape, regions: Regions) -> None:
    """The lines between regions, over a picture."""
    for axis, borders in enumerate(regions.borders):
        for border in borders:
            at = 2 * border / regions.size[axis] - 1
            if axis == 0:
                (x1, y1), (x2, y2) = picture.at(-1, at), picture.at(1, at)
            else:
                (x1, y1), (x2, y2) = picture.at(at, -1), picture.at(at, 1)
            panel.svg(f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="#fff"/>')


def pictures(
    *rows: Mapping[str, np.ndarray],
    alt: str,
    title: str = "",
    key: bool = False,
    regions: Regions | None = None,
) -> Diagram:
    """A panel of pictures of one shape, each under its name unless the first row has it.

    ``key`` adds the maps' colour key.
    """
    step = WIDTH / max(len(row) for row in rows)
    height, width = next(iter(rows[0].values())).shape[:2]
    pitch = (step - 6) * height / width + 24
    key_height = 22 if key else 0
    panel = Diagram(len(rows) * pitch + key_height, alt, title)
    for down, row in enumerate(rows):
        for across, (name, pixels) in enumerate(row.items()):
            x = step * (across + 0.5)
            panel.label(x, down * pitch + 9, "" if down and name in rows[0] else name, size=12)
            picture = panel.image(x, (down + 0.5) * pitch + 7, pixels, step - 6)
            if regions:
                draw_borders(panel, picture, regions)
    if key:
        colour_key(panel, panel.height - 9)
    return panel
