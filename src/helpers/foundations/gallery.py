"""The pictures of the third page: planted objects, attribution maps and their scores."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import torch

from helpers.diagrams import Diagram
from helpers.estimates import mean_interval
from helpers.foundations.planted import OBJECTS, A, B, Scenes, specimen
from helpers.style import BLUE, GREEN, GREY, INK, ORANGE, PINK, SKY, figure
from xaibook.core.statistics import wilson_interval

_FOR, _AGAINST = np.array([213, 94, 0]), np.array([0, 114, 178])
_COLOURS = [BLUE, SKY, ORANGE, GREEN, PINK, GREY]


def pixels(picture: torch.Tensor) -> np.ndarray:
    """One picture, with or without a batch around it, as RGB bytes."""
    return np.asarray(np.round(255 * np.moveaxis(picture.numpy().squeeze(), 0, -1)), np.uint8)


def heat(attribution: np.ndarray) -> np.ndarray:
    """A map as RGB bytes, scaled to its own peak: orange for the answer, and blue against."""
    share = attribution[..., None] / (np.abs(attribution).max() or 1)
    colours = 255 + np.abs(share) * (np.where(share > 0, _FOR, _AGAINST) - 255)
    return np.asarray(colours.round(), np.uint8)


def _framed(panel: Diagram, x: float, y: float, rgb: np.ndarray, width: float) -> None:
    edge = panel.image(x, y, rgb, width)
    corners = [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]
    panel.line([edge.at(*corner) for corner in corners], colour=GREY, weight=1)


def plan() -> Diagram:
    """The whole page: plant a reason, explain the network, and test the explanation."""
    panel = Diagram(
        290,
        alt="A reason is planted in a network. A method makes a map of that network. The map is "
        "tested against ground truth, by deletion, and with a randomised model. Baselines that "
        "never see the network take the same tests.",
    )
    plant = panel.box(100, 26, "Plant a reason", "and check that it took", width=190)
    method = panel.box(100, 106, "Ask a method", "for a map of the reason", width=190)
    fakes = panel.box(290, 106, "Baselines", "never see the network", width=136, colour=GREY)
    tests = panel.frame(180, 228, 358, 120, "Three tests, the same for all")
    panel.arrow(plant, method)
    for source in (method, fakes):
        panel.arrow(source, (source.x, tests.at(0, -1)[1] - 2))
    for x, name, question in [
        (63, "Ground truth", "Does it point at the planted reason?"),
        (180, "Deletion", "Does erasing what it marks undo the answer?"),
        (297, "Randomising", "Does it change if the weights are random?"),
    ]:
        panel.box(x, 238, name, question, width=112, height=86, colour=GREEN)
    return panel


def looks() -> Diagram:
    """Each object's two looks."""
    panel = Diagram(
        180,
        alt="In class A the shape is a ring, the stripes lie flat and the dot is blue. In class B "
        "the shape is a cross, the stripes stand upright and the dot is orange. The triangle "
        "points up or down in either.",
        title="The four objects",
    )
    for column, name in enumerate(OBJECTS):
        x = 84 + 72 * column
        if name == "triangle":  # It is no cue, so it stands apart.
            x += 18
        panel.label(x, 8, name.capitalize())
        for look in (A, B):
            _framed(panel, x, 52 + 72 * look, pixels(specimen(name, look)), 64)
    panel.label(318, 170, "(either class)", size=12)
    for look, name in enumerate("AB"):
        panel.label(24, 52 + 72 * look, f"Class\n{name}", bold=True)
    return panel


def examples(scenes: Scenes) -> Diagram:
    """The first two pictures, which are of class A and class B."""
    alt = "Two grey pictures, each with the four objects in its four quarters, in different orders."
    panel = Diagram(180, alt=alt, title="Two pictures")
    for look, name in enumerate("AB"):
        panel.label(96 + 168 * look, 8, f"Class {name}")
        _framed(panel, 96 + 168 * look, 98, pixels(scenes.pictures[look]), 156)
    return panel


def sheet(picture: torch.Tensor, maps: Mapping[str, np.ndarray], title: str, alt: str) -> Diagram:
    """A picture and some maps of it, three to a row."""
    views = {"The picture": pixels(picture)} | {name: heat(maps[name]) for name in maps}
    panel = Diagram(132 * math.ceil(len(views) / 3), alt=alt, title=title)
    for place, (name, rgb) in enumerate(views.items()):
        row, column = divmod(place, 3)
        x, top = 60 + 120 * column, 132 * row
        panel.label(x, top + 8, name, size=12)
        _framed(panel, x, top + 71, rgb, 104)
    return panel


def two_orders() -> Diagram:
    """Shapley's values for two features, as two routes across a square."""
    panel = Diagram(
        196,
        alt="Two routes lead from neither feature, with a score of 0, to both, with 6. Adding a "
        "first gains 4, and then b gains 2. Adding b first gains 0, and then a gains 6.",
    )
    neither = panel.box(46, 98, "Neither", "score 0", width=84, colour=GREY)
    both = panel.box(314, 98, "Both", "score 6", width=84, colour=GREEN)
    first = panel.box(180, 26, "Only a", "score 4", width=84, colour=GREY)
    second = panel.box(180, 170, "Only b", "score 0", width=84, colour=GREY)
    panel.arrow(neither, first, "a adds 4", colour=ORANGE)
    panel.arrow(first, both, "b adds 2", colour=BLUE)
    panel.arrow(neither, second, "b adds 0", colour=BLUE, flip=True)
    panel.arrow(second, both, "a adds 6", colour=ORANGE, flip=True)
    return panel


def fading_in() -> Diagram:
    """Integrated gradients for two features, as the areas under their slopes."""
    panel = Diagram(
        176,
        alt="From the reference to the input, the slope along a rises from 4 to 6, with a mean of "
        "5. The slope along b rises from 0 to 2, with a mean of 1.",
    )
    floor = 134
    unit = 18
    for left, name, first, last, colour in [(26, "a", 4, 6, ORANGE), (214, "b", 0, 2, BLUE)]:
        right = left + 120
        middle = (first + last) // 2
        tops = [(left, floor - unit * first), (right, floor - unit * last)]
        panel.line([(left, floor), *tops, (right, floor), (left, floor)], colour=colour, fill=True)
        panel.line([(x, floor - unit * middle) for x in (left, right)], dashed=True, weight=1)
        panel.label(left + 60, 8, f"The slope along {name}", bold=True)
        panel.label(left + 2, floor - unit * middle - 10, f"mean {middle}", anchor="start")
        panel.label(left - 10, tops[0][1], str(first))
        panel.label(right + 10, tops[1][1], str(last))
        panel.label(left + 4, 156, "reference\n(0, 0)", size=12)
        panel.label(right, 156, "input\n(1, 1)", size=12)
    return panel


def weighing() -> Diagram:
    """Grad-CAM on two feature maps of four places each."""
    panel = Diagram(
        112,
        alt="Twice the first feature map, less the second, is the heat. Where the maps read 3 and "
        "1, the heat is 5. Where they read 1 and 4, it is cut off at 0.",
    )
    first, second = np.array([[3, 1], [2, 0]]), np.array([[1, 4], [0, 0]])
    for x, name, note, values, colour in [
        (64, "First map", "weight 2", first, BLUE),
        (188, "Second map", "weight −1", second, BLUE),
        (312, "Heat", "cut off at 0", np.maximum(2 * first - second, 0), ORANGE),
    ]:
        panel.label(x, 8, name, bold=True)
        panel.grid(x, 56, values.tolist(), cell=34, shades=values / 5, colours=colour)
        panel.label(x, 103, note, size=12)
    panel.label(14, 56, "2 ×", bold=True)
    panel.label(126, 56, "− 1 ×", bold=True)
    panel.arrow((230, 56), (270, 56))
    return panel


def erasing(name: str, pictures: torch.Tensor, probabilities: np.ndarray) -> Diagram:
    """Four stages of a deletion test, from all 17 pictures and their probabilities."""
    stages = (0, 2, 4, 8)
    told = ", ".join(f"{probabilities[count]:.0%} with {count}" for count in stages)
    alt = f"Tiles are erased in the order of {name}. The probability is {told} erased."
    panel = Diagram(122, alt=alt, title=f"In the order of {name}")
    for place, count in enumerate(stages):
        x = 45 + 90 * place
        panel.label(x, 8, f"{count} erased", size=12)
        _framed(panel, x, 60, pixels(pictures[count]), 82)
        panel.label(x, 113, f"{probabilities[count]:.0%}", bold=True)
    return panel


def share_interval(shares: Any) -> tuple[float, float]:
    """Wilson's interval for the mean of each picture's share of hits. A picture counts once."""
    low, high = wilson_interval(np.sum(shares), len(shares))
    return float(low), float(high)


def scores(
    results: Mapping[str, np.ndarray],
    interval: Callable[[Any], tuple[float, float]] = mean_interval,
    **labels: Any,
) -> Any:
    """Each method's mean and interval. A result is (network, picture), and a picture is a unit."""
    import seaborn as sns

    frame = pd.DataFrame({name: result.mean(0) for name, result in results.items()})
    axes = figure((3.7, 2.7), **labels)
    sns.pointplot(
        frame, orient="h", errorbar=interval, linestyle="none", color=INK, markersize=4, ax=axes
    )
    return axes


def curves(results: Mapping[str, np.ndarray], **labels: Any) -> Any:
    """Mean curves, from results that are (network, picture, step). The last two are dashed."""
    import seaborn as sns

    frame = pd.DataFrame({name: result.mean((0, 1)) for name, result in results.items()})
    axes = figure((3.7, 3.2), **labels)
    dashes = [""] * (len(results) - 2) + [(3, 1.5)] * 2
    sns.lineplot(frame, palette=_COLOURS[: len(results)], dashes=dashes, errorbar=None, ax=axes)
    axes.legend(loc="lower center", bbox_to_anchor=(0.42, 1), ncols=2)
    return axes
