"""Diagrams of whole-network pruning: its steps, and the repair."""

from itertools import pairwise

import numpy as np

from helpers.diagrams import Diagram
from helpers.style import BLUE, GREEN, ORANGE


def _steps(title: str, alt: str, steps: list[tuple[str, str]], colour: str) -> Diagram:
    panel = Diagram(72 * len(steps) - 16, alt, title)
    boxes = [
        panel.box(180, 28 + 72 * number, name, note, width=330, colour=colour)
        for number, (name, note) in enumerate(steps)
    ]
    for above, below in pairwise(boxes):
        panel.arrow(above, below)
    return panel


def whole_network_method() -> tuple[Diagram, Diagram]:
    """What is done once, and what is done for each budget."""
    analysis = [
        ("Watch every layer", "which of its inputs vary together?"),
        ("Rank each layer's channels", "first those that the others can stand in for"),
        ("Measure each sensitivity", "how far does a cut move the network's output?"),
    ]
    budget = [
        ("Choose the widths", "cut where a saved MAC costs least"),
        ("Cut, and repair", "refit each layer by least squares, first to last"),
        ("Distil", "train it briefly to imitate the original"),
    ]
    return (
        _steps("Once", "Watch, rank and measure every layer.", analysis, BLUE),
        _steps("For each budget", "Choose widths, repair, distil.", budget, GREEN),
    )


def _twins(title: str, alt: str, weight: str, result: str) -> Diagram:
    panel = Diagram(150, alt, title)
    gone = panel.box(55, 30, "a: cut", width=90, colour=ORANGE, dashed=True)
    kept = panel.box(55, 115, "b = 1.0", width=90)
    logit = panel.box(285, 72, result, "was 5.3", width=120, colour=GREEN)
    panel.arrow(gone, logit, "was 3 × 1.1", colour=ORANGE, dashed=True)
    panel.arrow(kept, logit, weight, flip=True, weight=2.5)
    return panel


def standing_in() -> tuple[Diagram, Diagram]:
    """Two features that are nearly equal, one of them cut."""
    return (
        _twins("Cut", "With a cut, the logit falls from 5.3 to 2.", "weight 2", "logit 2.0"),
        _twins(
            "Cut, and repaired", "With b's weight raised to 5, it is 5.", "weight 5", "logit 5.0"
        ),
    )


def patch_as_row() -> Diagram:
    """What a convolution sees at one place, laid out as a row of X."""
    panel = Diagram(
        190,
        "A 3 by 3 patch of each of two maps is laid out as one row of 18 numbers. Cutting the "
        "second map removes its nine columns.",
    )
    patch = np.zeros((5, 5))
    patch[1:4, 1:4] = 0.7
    for x, colour, name in ((99, BLUE, "map 1"), (261, ORANGE, "map 2")):
        panel.label(x, 10, name, size=12)
        panel.grid(x, 62, [[""] * 5] * 5, cell=16, shades=patch, colours=colour)
        panel.arrow((x, 104), (x, 136), "its patch")
    panel.grid(180, 148, [[""] * 18], cell=18, shades=0.7, colours=[[BLUE] * 9 + [ORANGE] * 9])
    panel.label(180, 177, "One row of X. Cut map 2, and nine columns go.", size=12)
    return panel


def pooled_errors() -> Diagram:
    """One window of a max-pool, and how much each of its values matters."""
    panel = Diagram(
        128,
        "A max-pool window holds 0.9, 0.2, 0.1 and 0.3. Only 0.9 goes on, so only it has a "
        "gradient.",
    )
    peak = np.diag([0.7, 0])
    panel.label(85, 12, "Values in one pool window", size=12)
    panel.grid(85, 70, [["0.9", "0.2"], ["0.1", "0.3"]], cell=42, shades=peak, colours=BLUE)
    panel.label(275, 12, "Their gradients", size=12)
    panel.grid(275, 70, [["1", "0"], ["0", "0"]], cell=42, shades=peak, colours=GREEN)
    panel.arrow((135, 70), (225, 70), "only the largest\ngoes on")
    return panel
