"""One look for every figure. The colours are Okabe and Ito's, chosen for colour-blind readers."""

from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

BLUE, ORANGE, GREEN, PINK, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9"
GREY = "#767676"

_SIZES = {"half": (3.7, 3.0), "full": (5.4, 3.3)}
_STYLE: Any = {
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, PINK, SKY, GREY]),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "grid.color": "#E8E8E8",
    "font.size": 10,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "lines.linewidth": 2,
    "lines.markersize": 5,
    "image.interpolation": "nearest",
}


def figure(
    size: str | tuple[float, float] = "full",
    rows: int = 1,
    columns: int = 1,
    percent: str = "",
    **labels: Any,
) -> Any:
    """Axes in the book's style. Pass them to :func:`helpers.show` when they are drawn.

    Args:
        size: ``"full"``, ``"half"`` or inches. Two halves stand side by side on a wide page,
            and one above the other on a phone.
        percent: ``"x"`` or ``"y"``, to write that axis's shares as percentages.
        labels: Such as ``xlabel``, ``ylabel`` and ``title``.
    """
    mpl.rcParams.update(_STYLE)
    canvas = Figure(figsize=_SIZES[size] if isinstance(size, str) else size, layout="constrained")
    grid = canvas.subplots(rows, columns)
    for axes in canvas.axes:
        axes.set(**labels)
        for name in percent:
            getattr(axes, f"{name}axis").set_major_formatter(lambda share, _: f"{100 * share:g}%")
    return grid
