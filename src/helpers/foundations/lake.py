"""The diagrams of reinforcement learning on a frozen lake."""

from collections.abc import Sequence

import numpy as np

from helpers.diagrams import Diagram, Shape
from helpers.style import BLUE, GREEN, GREY, ORANGE

MOVES = ("left", "down", "right", "up")
"""In the order in which Gymnasium numbers them."""
_ARROWS = "←↓→↑"
_NAMES = {"S": "Start", "F": "", "H": "Hole", "G": "Goal"}
_COLOURS = {"H": GREY, "G": GREEN}


def _grid(
    panel: Diagram, layout: Sequence[str], texts: Sequence[str], shades: np.ndarray
) -> dict[tuple[int, int], Shape]:
    """The lake, with a text and a shade for each cell that is neither a hole nor the goal."""
    kinds = "".join(layout)
    size = len(layout), len(layout[0])
    ends = [kind in _COLOURS for kind in kinds]
    words = [
        _NAMES[kind] if kind in _COLOURS else text for kind, text in zip(kinds, texts, strict=True)
    ]
    return panel.grid(
        180,
        panel.height / 2,
        np.reshape(words, size).tolist(),
        cell=(min(72, 350 / size[1]), (panel.height - 4) / size[0]),
        shades=np.where(ends, 0.8, shades).reshape(size),
        colours=np.reshape([_COLOURS.get(kind, BLUE) for kind in kinds], size),
    )


def loop() -> Diagram:
    """The agent and its environment."""
    panel = Diagram(
        184,
        alt="The agent sends an action to the environment, which sends back a reward and the "
        "next state.",
        title="The loop",
    )
    agent = panel.box(180, 26, "Agent", "chooses by its policy π", width=170)
    world = panel.box(180, 158, "Environment", "here, the lake", width=170, colour=GREEN)
    panel.arrow(agent, world, "action a", via=[(290, 26), (290, 158)])
    panel.arrow(world, agent, "reward r,\nnext state s’", via=[(70, 158), (70, 26)], colour=ORANGE)
    return panel


def lake(layout: Sequence[str]) -> Diagram:
    """The lake, with each cell's number."""
    kinds = "".join(layout)
    panel = Diagram(
        60 * len(layout) + 4,
        alt=f"A grid of numbered cells. It starts in cell {kinds.index('S')}, the goal is cell "
        f"{kinds.index('G')}, and {kinds.count('H')} cells are holes.",
        title="The lake",
    )
    cells = _grid(panel, layout, [_NAMES[kind] for kind in kinds], np.zeros(len(kinds)))
    for state, cell in enumerate(cells.values()):
        panel.label(*cell.at(-0.7, -0.66), str(state), size=12)
    return panel


def values(layout: Sequence[str], q: np.ndarray, policy: np.ndarray, title: str) -> Diagram:
    """Each cell's value under a policy, and the moves that it makes unless it makes them all."""
    worth = (policy * q).sum(1)
    moves = ["" if row.all() else " ".join(np.array([*_ARROWS])[row > 0]) for row in policy]
    texts = [f"{value:.2f}\n{move}".strip() for value, move in zip(worth, moves, strict=True)]
    start = worth["".join(layout).index("S")]
    alt = f"{title}. Values rise towards the goal, from {start:.2f} at the start."
    panel = Diagram(60 * len(layout) + 4, alt=alt, title=title)
    _grid(panel, layout, texts, worth)
    return panel


def discounting() -> Diagram:
    """A reward on the fifth step, as seen from each step before it."""
    panel = Diagram(
        124,
        alt="Five steps lead to the goal, and only the last has a reward, of 1. The returns from "
        "each state are 0.66, 0.73, 0.81, 0.9 and 1.",
    )
    places = (24 + 62 * np.arange(6)).tolist()
    states = [
        panel.circle(x, 44, name, colour=GREEN if name == "11" else BLUE)
        for x, name in zip(places, ["0", "4", "8", "9", "10", "11"], strict=True)
    ]
    for step, x in enumerate(places[:-1]):
        panel.arrow(states[step], states[step + 1])
        panel.label(x + 31, 18, "r = 1" if step == 4 else "r = 0", size=12)
        panel.label(x, 80, f"{0.9 ** (4 - step):.2f}", bold=True, colour=ORANGE)
    panel.label(4, 108, "The return from each state, with γ = 0.9", anchor="start", colour=ORANGE)
    return panel


def td_error() -> Diagram:
    """One update, on a line of values."""
    panel = Diagram(
        130,
        alt="On a line of values, the old estimate is at 0.20 and the target at 0.72. The gap "
        "between them is the TD error. The new estimate is halfway, at 0.46.",
    )
    panel.line([(10, 72), (350, 72)], colour=GREY)
    for x, name, note, colour in [
        (50, "0.20", "old Q", BLUE),
        (175, "0.46", "new Q", BLUE),
        (300, "0.72", "target:\n0 + 0.9 × 0.8", GREEN),
    ]:
        panel.circle(x, 72, radius=5, colour=colour)
        panel.label(x, 92, name, bold=True)
        panel.label(x, 109 + 8 * note.count("\n"), note, size=12)
    panel.arrow((50, 24), (300, 24), "TD error δ = 0.52", colour=ORANGE)
    panel.arrow((50, 58), (175, 58), "α δ = 0.26", colour=BLUE)
    return panel


def reinforcement() -> Diagram:
    """One update of a policy with two moves."""
    panel = Diagram(
        132,
        alt="Left and right each have a probability of 50%. After an episode in which right "
        "earned a return of 1, right has 73% and left 27%.",
    )
    for x, name, right in [(60, "Before", 0.5), (300, "After", 0.73)]:
        panel.label(x, 8, name, bold=True)
        for shift, move, share, colour in [
            (-26, "left", 1 - right, GREY),
            (26, "right", right, BLUE),
        ]:
            height = 100 * share
            panel.box(
                x + shift, 110 - height / 2, f"{share:.0%}", width=46, height=height, colour=colour
            )
            panel.label(x + shift, 122, move, size=12)
    panel.arrow((120, 80), (240, 80), "it went right, and\nthe return was 1", colour=ORANGE)
    return panel
