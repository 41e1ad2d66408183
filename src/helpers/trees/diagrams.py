"""The diagrams of chapter 1's method, and of its tests."""

import numpy as np

from helpers.diagrams import Diagram
from helpers.style import BLUE, GREEN, GREY, ORANGE, PINK, SKY
from helpers.trees.figures import coloured, draw_borders
from xaibook.trees.regions import Regions


def method(frame: np.ndarray, mask: np.ndarray, heat: np.ndarray) -> Diagram:
    """The whole method, on one frame with its painted mask and its map."""
    panel = Diagram(
        440,
        "The camera's frame goes to the network, which gives an action and a Grad-CAM map. The "
        "class mask is cut into regions. Each class's share of each region, weighted by the "
        "map, is a feature. A decision tree on those features gives an action too, and fidelity "
        "is how often the two actions are the same.",
    )
    panel.label(55, 9, "Camera", bold=True)
    panel.label(285, 9, "Class mask, in regions", bold=True, size=12)
    camera, classes = panel.image(55, 62, frame, 84), panel.image(285, 62, mask, 84)
    regions = Regions(mask.shape[:2], heat.shape)
    draw_borders(panel, classes, regions)
    network = panel.box(55, 185, "Network", "the black box", width=100, colour=GREY)
    looked = panel.image(166, 185, coloured(heat), 54)
    panel.label(166, 146, "Grad-CAM", bold=True, size=12)
    features = panel.box(
        291,
        185,
        f"{4 * len(regions.names)} features",
        "such as: platform, 30% of Center",
        width=132,
    )
    tree = panel.box(291, 280, "Decision tree", "the surrogate", width=132, colour=GREEN)
    theirs = panel.box(55, 355, "Its action", width=100, colour=GREY)
    ours = panel.box(291, 355, "Its action", width=100, colour=GREEN)
    same = panel.box(173, 415, "Fidelity", "how often they match", colour=PINK)
    for start, end in [(camera, network), (network, theirs), (features, tree), (tree, ours)]:
        panel.arrow(start, end)
    panel.arrow(classes.at(0.15, 1), features, "count")
    panel.arrow(network, looked, colour=ORANGE, dashed=True)
    panel.arrow(looked, features, colour=ORANGE, dashed=True)
    panel.label(166, 232, "weighs the\npixels", size=12, colour=ORANGE)
    panel.arrow(theirs.at(1, -0.6), tree.at(-1, 0.3), dashed=True)
    panel.label(126, 298, "labels to\nlearn from", size=12)
    panel.arrow(theirs, same, via=[(55, 415)])
    panel.arrow(ours, same, via=[(291, 415)])
    return panel


def grad_cam() -> Diagram:
    """Grad-CAM by hand, on two feature maps of four cells."""
    maps = np.array([[[4, 1], [2, 0]], [[0, 1], [1, 2]]])
    weights = np.array([0.5, -1])
    total = np.tensordot(weights, maps, 1)
    heat = np.maximum(total, 0) / total.max()
    panel = Diagram(
        250,
        "Two small feature maps are multiplied by their mean gradients, 0.5 and −1, and added. "
        "Negative cells are set to 0, and the rest is scaled to 1: only the top left cell is left.",
    )

    def cells(x: float, y: float, values: np.ndarray, name: str, colour: str) -> None:
        texts = [[f"{value:g}".replace("-", "−") for value in row] for row in values]
        shades = np.maximum(values, 0) / values.max()
        panel.grid(x, y, texts, cell=(36, 30), shades=shades, colours=colour)
        panel.label(x, y - 42, name, size=12)

    cells(45, 55, maps[0], "Map A^{1}", BLUE)
    cells(45, 195, maps[1], "Map A^{2}", PINK)
    cells(190, 125, total, "Their sum", GREY)
    cells(318, 125, heat, "Grad-CAM", ORANGE)
    panel.arrow((84, 62), (150, 108))
    panel.arrow((84, 188), (150, 142))
    panel.label(92, 45, f"× {weights[0]:g}: speaks for the action", anchor="start", size=12)
    panel.label(92, 205, f"× (−{-weights[1]:g}): speaks against it", anchor="start", size=12)
    panel.arrow((230, 125), (278, 125))
    panel.label(254, 173, "drop negatives, and scale", size=12)
    return panel


def shares() -> list[Diagram]:
    """One region of four pixels, counted plainly and weighted by a map."""
    classes = np.array([[0, 0], [0, 1]])
    panels = []
    for title, weights in (
        ("Naive", np.ones((2, 2))),
        ("Weighted", np.array([[0, 0.5], [0.5, 1]])),
    ):
        platform, total = weights[classes == 1].sum(), weights.sum()
        result = f"{platform:g} ÷ {total:g} = {platform / total:.0%}"
        alt = f"{title}: three pixels of sky and one of platform, whose share is {result}."
        panel = Diagram(92, alt, title)
        names = np.array(["sky", "platform"])[classes]
        texts = [
            [f"{name}\n{weight:g}" for name, weight in zip(*row, strict=True)]
            for row in zip(names, weights, strict=True)
        ]
        colours = np.array([SKY, BLUE])[classes]
        panel.grid(75, 46, texts, cell=(66, 42), shades=0.1 + 0.6 * weights, colours=colours)
        panel.arrow((146, 46), panel.box(268, 46, "The platform's share", result))
        panels.append(panel)
    return panels


def hold_outs() -> list[Diagram]:
    """What is held out in the paper's test, and in ours."""
    one = Diagram(
        120,
        "Nine consecutive frames, whose action changes once. The frame that is left out has the "
        "same action as its neighbours on both sides.",
        "Leave one frame out",
    )
    actions = [*"LLLLLL", *"RRR"]
    colours = [ORANGE if place == 3 else BLUE for place in range(9)]
    cells = one.grid(180, 62, [actions], cell=38, shades=0.5, colours=[colours])
    one.label(cells[0, 3].x, 10, "test", colour=ORANGE, bold=True)
    for side in (-1, 1):
        one.arrow(cells[0, 3 + side].at(0, -1), cells[0, 3].at(side / 3, -1), bend=-14 * side)
    one.label(180, 104, "Its neighbours, 0.02 s away, give the answer.", size=12)
    fresh = Diagram(
        120, "Trees learn from some episodes, and are tested on others.", "Hold out whole episodes"
    )
    fresh.grid(92, 62, [[*"LLLRR"]], cell=34, shades=0.5)
    fresh.grid(285, 62, [[*"RRLL"]], cell=34, shades=0.5, colours=ORANGE)
    fresh.label(92, 28, "learn", colour=BLUE, bold=True)
    fresh.label(285, 28, "test", colour=ORANGE, bold=True)
    fresh.label(180, 104, "No test frame has a neighbour to learn from.", size=12)
    return [one, fresh]


def leak() -> Diagram:
    """How the label gets into the features."""
    panel = Diagram(
        225,
        "The network's action chooses which Grad-CAM map is made. The map weighs the features, and "
        "the tree reads them to predict that same action.",
    )
    action = panel.box(75, 30, "The action", "to be predicted", width=130, colour=ORANGE)
    heat = panel.box(285, 30, "Grad-CAM map", "for that action", width=130, colour=ORANGE)
    features = panel.box(285, 120, "Features", width=130)
    mask = panel.box(285, 200, "Class mask", width=130, colour=GREY)
    tree = panel.box(75, 120, "Tree", width=130, colour=GREEN)
    panel.arrow(action, heat, "selects", colour=ORANGE, weight=2.5)
    panel.arrow(heat, features, "weighs", colour=ORANGE, weight=2.5)
    panel.arrow(features, tree, colour=ORANGE, weight=2.5)
    panel.arrow(tree, action, "“predicts”", dashed=True)
    panel.arrow(mask, features)
    return panel


def dagger() -> list[Diagram]:
    """Why a clone can get lost, and the loop that mends it."""
    drift = Diagram(
        200,
        "The teacher's path runs inside a band of states to the coin. The clone makes one mistake, "
        "leaves the band, and goes on into states for which it has no labels.",
        "Cloning: one mistake leads to more",
    )
    drift.line([(10, 125), (320, 125), (320, 175), (10, 175), (10, 125)], colour=BLUE, fill=True)
    drift.arrow((20, 156), drift.circle(338, 156, radius=6, colour=GREEN), colour=BLUE)
    drift.label(338, 136, "coin", size=12)
    drift.label(165, 189, "States that the teacher visits, and labels", size=12, colour=BLUE)
    turns = [(100, 144), (150, 112), (190, 72)]
    drift.arrow((20, 144), (215, 28), via=turns, colour=ORANGE, weight=2.5)
    drift.label(75, 105, "The student errs", size=12, colour=ORANGE)
    drift.label(280, 62, "No labels here,\nso it errs again", size=12, colour=ORANGE)
    loop = Diagram(
        200,
        "A loop: the student drives, the teacher labels the states that it reached, these join the "
        "data set, and a new student is fitted.",
        "DAgger: label where the student goes",
    )
    steps = [
        loop.box(75, 45, "The student drives", "into new states", width=144, colour=ORANGE),
        loop.box(285, 45, "The teacher labels", "what it would do there", width=144),
        loop.box(285, 150, "Aggregate", "with all earlier data", width=144, colour=GREY),
        loop.box(75, 150, "Fit new trees", "the next student", width=144, colour=GREEN),
    ]
    for start, end in zip(steps, [*steps[1:], steps[0]], strict=True):
        loop.arrow(start, end)
    return [drift, loop]


def splits() -> list[Diagram]:
    """A slanting boundary, met by a question about one number and by one about two."""
    panels = []
    for title, ends, question in (
        ("Axis-aligned split", [(190, 10), (190, 160)], "angle > 0?"),
        ("Oblique split", [(60, 10), (320, 160)], "angle + c × swing > 0?"),
    ):
        wrong = ends[0][0] == ends[1][0]
        panel = Diagram(
            205,
            "The agent pushes right on one side of a slanting line through the pole's angle and "
            f"swing. The question “{question}” {'cuts across' if wrong else 'follows'} that line.",
            title,
        )
        panel.line([(60, 10), (320, 10), (320, 160)], colour=BLUE, fill=True, weight=0)
        panel.line([(60, 10), (60, 160), (320, 160)], colour=PINK, fill=True, weight=0)
        panel.line(ends, weight=3)
        panel.label(268, 40, "push right")
        panel.label(112, 130, "push left")
        if wrong:
            panel.label(155, 30, "wrong", size=12, bold=True, colour=ORANGE)
            panel.label(225, 140, "wrong", size=12, bold=True, colour=ORANGE)
        panel.label(54, 85, "swing ↑", anchor="end", size=12)
        panel.label(190, 172, "angle →", size=12)
        panel.label(190, 194, question, bold=True)
        panels.append(panel)
    return panels
