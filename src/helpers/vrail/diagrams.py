"""Chapter 4's diagrams."""

import numpy as np

from helpers.diagrams import Diagram
from helpers.style import BLUE, GREEN, GREY, ORANGE, PINK
from xaibook.subjects.taxi import rules, task


def whole_method() -> Diagram:
    """VRAIL's two stages, each feeding the other."""
    panel = Diagram(
        392,
        alt="A loop. An agent learns in Taxi, and gives its value of each state. A weighted sum of "
        "features is fitted to those values. Its weights are the explanation, and the sum is "
        "turned into a bonus that is added to the agent's rewards.",
    )
    panel.frame(180, 78, 356, 152, "Stage 1: learn", BLUE)
    world = panel.box(62, 54, "Taxi", width=90, colour=GREY)
    agent = panel.box(285, 54, "Agent (a DQN)", width=120)
    reward = panel.box(100, 122, "Reward + bonus", width=130, colour=ORANGE)
    panel.arrow(agent, world, "action")
    panel.arrow(world.at(0, 1), (62, reward.at(0, -1)[1] - 2), "reward")
    panel.arrow(reward, agent.at(-0.5, 1.1), "trains", via=[(255, 122)])

    panel.frame(180, 252, 356, 116, colour=GREEN)
    panel.label(180, 207, "Stage 2: explain", size=12, bold=True)
    values = panel.box(292, 262, "Its values", "a number for each state", width=106)
    fit = panel.box(
        100, 262, "Potential Φ", "a weighted sum of the features", width=150, colour=GREEN
    )
    panel.arrow(agent.at(0.4, 1), (309, values.at(0, -1)[1] - 2))
    panel.arrow(values, fit, "fit")
    panel.arrow(fit.at(-0.5, -1), (62, reward.at(0, 1)[1] + 2), colour=ORANGE)
    panel.label(70, 174, "a bonus for each rise in Φ", anchor="start", size=12, colour=ORANGE)
    weights = panel.box(
        150, 364, "The weights are the explanation", "“in taxi” is worth most", colour=PINK
    )
    panel.arrow(fit.at(0, 1), (100, weights.at(0, -1)[1] - 2))
    return panel


def one_hot() -> Diagram:
    """One state as 19 features."""
    panel = Diagram(
        176,
        alt="Four rows of boxes, for the row, the column, the passenger and the destination. In "
        "each row one box holds 1, and the others hold 0.",
    )
    groups = [
        ("Row", "01234", 2),
        ("Column", "01234", 1),
        ("Passenger", [*rules.STANDS, "taxi"], 0),
        ("Destination", list(rules.STANDS), 3),
    ]
    for row, (group, names, on) in enumerate(groups):
        y, bits = 28 + 44 * row, np.eye(len(names), dtype=int)[[on]]
        panel.label(100, y, group, anchor="end")
        cells = panel.grid(112 + 21 * len(names), y, bits.tolist(), cell=(42, 22), shades=bits)
        for column, name in enumerate(names):
            panel.label(cells[0, column].x, y - 19, name, size=12)
    return panel


def heights() -> Diagram:
    """A potential as a landscape: what is paid on the way up is taken back on the way down."""
    panel = Diagram(
        176,
        alt="A step in a landscape. The potential is 0 while the passenger waits, 5 with the "
        "passenger aboard, and 0 once the episode is over. Picking up earns a bonus of 5, driving "
        "earns none, and dropping off gives the 5 back.",
    )
    low, high = 136, 56
    panel.line([(4, low), (116, low)], weight=3, colour=BLUE)
    panel.line([(116, low), (116, high), (244, high), (244, low)], weight=3, colour=BLUE, fill=True)
    panel.line([(244, low), (356, low)], weight=3, colour=BLUE)
    for x, text in ((58, "Waiting\nΦ = 0"), (180, "Aboard\nΦ = 5"), (302, "Over\nΦ = 0")):
        panel.label(x, low + 22, text)
    panel.arrow((72, low - 8), (108, high - 4), bend=12, colour=GREEN)
    panel.label(42, high + 12, "pick up\nbonus +5", size=12, colour=GREEN)
    panel.arrow((130, high - 14), (230, high - 14), "drive: bonus 0")
    panel.arrow((252, high - 4), (288, low - 8), bend=12, colour=ORANGE)
    panel.label(318, high + 12, "drop off\nbonus −5", size=12, colour=ORANGE)
    return panel


def shaping_loop() -> Diagram:
    """One update of a DQN, and where the potential enters it."""
    panel = Diagram(
        388,
        alt="The Q-network acts in Taxi, and each step goes into the replay buffer. For a step "
        "drawn from it, the potential gives a shaped reward and the target network gives the next "
        "state's value. Their sum is the target. Its gap from the Q-network's value is the TD "
        "error, which trains the Q-network.",
    )
    network = panel.box(90, 26, "Q-network", "acts, and learns", width=124)
    world = panel.box(290, 26, "Taxi", width=90, colour=GREY)
    buffer = panel.box(235, 112, "Replay buffer", "past steps (s, a, r, s')", width=170)
    shaped = panel.box(112, 204, "Shaped reward", "r + γ Φ(s') − Φ(s)", width=136, colour=ORANGE)
    later = panel.box(282, 204, "Target network", "the best value in s'", width=140)
    target = panel.box(196, 286, "Target", "reward + γ × that value", width=170)
    error = panel.box(196, 362, "TD error", "target − Q(s, a)", width=170, colour=PINK)
    panel.arrow(network, world, "action")
    panel.arrow(world.at(0, 1), (290, buffer.at(0, -1)[1] - 2), "store")
    panel.arrow(buffer, shaped)
    panel.label(222, 164, "draw 64", size=12)
    panel.arrow(buffer, later)
    panel.arrow(shaped, target, colour=ORANGE)
    panel.arrow(later, target)
    panel.arrow(target, error)
    panel.arrow(error, network, via=[(8, 362), (8, 26)], colour=PINK)
    panel.label(16, 104, "a gradient\nstep", anchor="start", size=12, colour=PINK)
    return panel


def weighted_sum() -> Diagram:
    """A linear potential in one state, and the value that it is fitted to."""
    panel = Diagram(
        196,
        alt="Four features are on. Their weights are 1, 0, 5 and minus 1, so the potential is 5. "
        "The agent's value is 7, so the fit raises these four weights.",
    )
    total = panel.box(280, 60, "Φ(s) = 5", width=110, colour=GREEN)
    features = {"row 2": "+1", "column 1": "0", "in taxi": "+5", "destination B": "−1"}
    panel.label(60, 8, "Feature that is on", size=12, bold=True)
    panel.label(148, 8, "Weight", size=12, bold=True)
    for row, (name, weight) in enumerate(features.items()):
        panel.box(60, 40 + 42 * row, name, width=112, colour=GREY)
        panel.arrow(panel.circle(148, 40 + 42 * row, weight, colour=GREEN), total)
    value = panel.box(288, 160, "max Q = 7", "the agent's value", width=120)
    panel.arrow(value.at(0, -1), (288, total.at(0, 1)[1] + 2), "Φ is 2\ntoo low", dashed=True)
    return panel


def swaps() -> Diagram:
    """Every way to swap three pairs of results."""
    gaps = np.array([-45, -30, -15])
    signs = 1 - 2 * (np.arange(8)[:, None] >> np.arange(3) & 1)
    swapped, means = signs * gaps, (signs * gaps).mean(axis=1, dtype=int)
    panel = Diagram(
        222,
        alt="The eight ways to flip the signs of three gaps, minus 45, minus 30 and minus 15. Two "
        "of the eight means are as far from 0 as the real one, minus 30.",
    )

    def written(numbers: np.ndarray) -> list[list[str]]:
        return [[f"{x:+}".replace("-", "−") if x else "0" for x in row] for row in numbers]

    cells = panel.grid(88, 122, written(swapped), cell=(54, 24), shades=0.5 * (signs < 0))
    far = np.abs(means[:, None]) >= abs(means[0])
    panel.grid(212, 122, written(means[:, None]), cell=(54, 24), shades=far, colours=ORANGE)
    for seed in range(3):
        panel.label(cells[0, seed].x, 12, f"Seed {seed + 1}", size=12, bold=True)
    panel.label(212, 12, "Mean", size=12, bold=True)
    for row, text in ((0, "← what we saw"), (7, "← as far from 0")):
        panel.label(246, cells[row, 0].y, text, anchor="start", size=12, colour=ORANGE)
    return panel


def _stack(panel: Diagram, y: float, potential: int, learnt: int, unit: float) -> None:
    """A bar from x = 80: the potential, and then what the network holds."""
    left = 80.0
    for size, colour in ((potential, GREEN), (learnt, BLUE)):
        if size:
            panel.box(
                left + size * unit / 2, y, str(size), width=size * unit, height=26, colour=colour
            )
        left += size * unit


def _stacks(alt: str, rows: dict[str, tuple[int, int]], unit: float) -> Diagram:
    """Ways to split a state's value of 10 between the potential and the network."""
    panel = Diagram(50 + 42 * len(rows), alt=alt)
    for row, (name, parts) in enumerate(rows.items()):
        panel.label(72, 42 + 42 * row, name, anchor="end", size=12)
        _stack(panel, 42 + 42 * row, *parts, unit)
    true, bottom = 80 + 10 * unit, panel.height - 26
    panel.line([(true, 20), (true, bottom)], dashed=True)
    panel.label(true, 8, "true value: 10", size=12)
    panel.label(80, bottom + 16, "Potential Φ", anchor="start", size=12, bold=True, colour=GREEN)
    panel.label(
        170, bottom + 16, "The network's value", anchor="start", size=12, bold=True, colour=BLUE
    )
    return panel


def meeting_halfway() -> Diagram:
    """Why a fit to shaped values stops at half."""
    return _stacks(
        "A value of 10, split four ways between the potential and the network: 0 and 10, 2 and 8, "
        "4 and 6, 5 and 5. When the two are equal, the fit stops.",
        {"At first": (0, 10), "Later": (2, 8), "Later still": (4, 6), "At rest": (5, 5)},
        unit=23,
    )


def handover() -> Diagram:
    """What a change of potential does to the network's values."""
    return _stacks(
        "Before, the potential is 2 and the network holds 8, which makes 10. When the potential "
        "jumps to 5, the sum is 13, which is 3 too high. The correction takes 3 from the network's "
        "value, and the sum is 10 again.",
        {"Before": (2, 8), "Φ jumps\nto 5": (5, 8), "Corrected": (5, 5)},
        unit=21,
    )


def handing_on() -> Diagram:
    """The design of the transfer study."""
    panel = Diagram(
        322,
        alt="A source agent learns Taxi. It hands a new learner either its explanation, or all its "
        "values, as a potential, or its network's weights as a starting point. We count the steps "
        "until the learner has learnt.",
    )
    source = panel.box(180, 26, "Source agent", "a plain DQN, trained on Taxi", width=220)
    learner = panel.box(180, 226, "New learner", "a DQN with another seed", width=300)
    gifts = [
        (58, "Explanation", "linear or quadratic", GREEN, "as Φ"),
        (180, "Values", "one for each of 500 states", ORANGE, "as Φ"),
        (302, "Network", "a copy of every weight", PINK, "as a\nstart"),
    ]
    for x, name, note, colour, use in gifts:
        gift = panel.box(x, 118, name, note, width=108, height=62, colour=colour)
        panel.arrow(source, gift.at(0, -1.05))
        panel.arrow(gift, (x, learner.at(0, -1)[1] - 2), use)
    panel.arrow(learner, panel.box(180, 302, "Count the steps until it has learnt", colour=GREY))
    return panel


def _advice_map(panel: Diagram, x: float, potential: np.ndarray, destination: str) -> int:
    """Draw the best-paid action in each square, and count those that are best actions."""
    aboard = len(rules.STANDS), list(rules.STANDS).index(destination)
    states = np.flatnonzero((task.PARTS[:, 2:] == aboard).all(axis=1))
    best, right = (each[states].reshape(5, 5) for each in task.advice(potential))
    marks = np.array([*"↓↑→←●⚑"])[best]
    blank = np.full(marks.shape, "").tolist()
    cells = panel.grid(x, 102, blank, shades=0.7 * ~right, colours=ORANGE)
    for ((row, column), cell), state in zip(cells.items(), states.tolist(), strict=True):
        panel.label(cell.x, cell.y, marks[row, column], size=19)
        if column < 4 and task.blocked(state)[rules.MOVES.index("east")]:
            panel.line([cell.at(1, -1), cell.at(1, 1)], weight=3.5)
    panel.circle(*cells[rules.STANDS[destination]].at(0, 0), radius=13)
    panel.label(x, 9, f"To {destination}: {right.sum()} of 25 right", size=12)
    return int(right.sum())


def advice_maps(potential: np.ndarray, title: str) -> Diagram:
    """With the passenger aboard, what a potential advises on the way to R and on the way to G."""
    panel = Diagram(186, "", title, width=340)
    west, east = _advice_map(panel, 82, potential, "R"), _advice_map(panel, 258, potential, "G")
    panel.alt = (
        f"{title}: two maps of arrows. The advice is a best action in {west} of 25 squares on the "
        f"way to R, and in {east} on the way to G."
    )
    return panel
