"""Chapter 2's ideas as diagrams. A figure in one is a worked example's, or is passed in."""

from collections.abc import Sequence
from itertools import pairwise

from helpers.diagrams import Diagram, Shape
from helpers.style import BLUE, GREEN, GREY, ORANGE, PINK
from xaibook.core.statistics import wilson_interval

_TASKS = (("Black holes", BLUE), ("Shield", ORANGE), ("Wormhole", GREEN))


def method() -> tuple[Diagram, Diagram]:
    """The paper's whole method: what is done in each task, and what is done with the three."""
    each = Diagram(
        270,
        "In each task, the agent learns by trial and error, remembers every episode's moves and "
        "outcome, and counts how often each move was followed by success.",
        "In each task",
    )
    steps = [
        each.box(180, 30, "1. Learn", "Q-learning, by trial and error", width=250),
        each.box(180, 130, "2. Remember", "each episode's moves, and its outcome", width=250),
        each.box(180, 235, "3. Count", "P_{s} = successes ÷ tries, for each move", width=250),
    ]
    each.arrow(steps[0], steps[1], "right, down, down, down: won")
    each.arrow(steps[1], steps[2], "3 successes in 4 tries")

    whole = Diagram(
        270,
        "The three tasks' chances are averaged into one global matrix. A template turns either "
        "into a sentence.",
        "For the whole escape",
    )
    mean = whole.box(180, 130, "4. Merge", "the mean of the three", width=250)
    for place, (name, colour) in enumerate(_TASKS):
        task = whole.box(60 + 120 * place, 30, name, "its own P_{s}", width=106, colour=colour)
        whole.arrow(task, mean)
    words = "“Going down, I succeed 75% of the time.”"
    whole.arrow(mean, whole.box(180, 235, "5. Say it", words, width=250, colour=PINK), "a template")
    return each, whole


def hierarchy() -> Diagram:
    """The escape, its three subtasks, and the four moves that they share."""
    panel = Diagram(
        300,
        "A tree of three levels. The escape calls three subtasks in order: black holes, shield, "
        "wormhole. Each has its own policy, which chooses among up, down, left and right.",
    )
    top = panel.box(180, 28, "Escape", "high level: which subtask now?", colour=GREY)
    moves = panel.frame(180, 262, 350, 70, "Low level: one move a step")
    notes = ["from S to 1", "from 1 to 2", "from 2 to 3"]
    for place, ((name, colour), note) in enumerate(zip(_TASKS, notes, strict=True)):
        x = 58 + 122 * place
        task = panel.box(x, 138, name, f"{note}\nits own policy", width=106, colour=colour)
        panel.arrow(top, task, ("first", "then", "last")[place])
        panel.arrow(task, (x, moves.at(0, -1)[1] - 2), colour=colour)
    for place, move in enumerate(["↑ up", "↓ down", "← left", "→ right"]):
        panel.box(54 + 84 * place, 273, move, width=74, colour=GREY)
    return panel


def td_error() -> Diagram:
    """One step's guess, target and error."""
    panel = Diagram(
        175,
        "The agent values a move at 150. It pays 0, and leads to a cell whose best move is valued "
        "at 200. The target is 180, so the TD error is 30.",
    )
    before = panel.box(66, 32, "In cell 11", "Q(down) = 150", width=124)
    after = panel.box(294, 32, "In cell 21", "best Q = 200", width=124, colour=GREEN)
    panel.arrow(before, after, "down: r = 0")
    target = panel.box(284, 140, "Target", "0 + 0.9 × 200 = 180", width=144, colour=GREEN)
    error = panel.box(76, 140, "TD error", "180 − 150 = 30", width=144, colour=ORANGE)
    panel.arrow(after.at(0, 1.1), (after.x, target.at(0, -1.1)[1]), "discount", flip=True)
    panel.arrow(target, error)
    panel.arrow((before.x, error.at(0, -1.1)[1]), before, "nudge Q up", colour=ORANGE)
    return panel


def counting() -> Diagram:
    """Three episodes in the room's corner, and what each adds to the counts of one move."""
    panel = Diagram(
        245,
        "Three episodes. The first goes right from the start twice and wins, the second once and "
        "loses, the third once and wins. That is 3 successes in 4 tries.",
    )
    corner = [["S", "", "", "●"], ["", "", "", "●"], ["●", "", "●", ""], ["", "1", "", ""]]
    for place, (tries, won) in enumerate([(2, True), (1, False), (1, True)]):
        x = 57 + 123 * place
        panel.label(x, 10, "Won" if won else "Lost", bold=True)
        cells = panel.grid(x, 80, corner, cell=28)
        for offset in [-8, 8] if tries == 2 else [0]:
            y = cells[0, 0].y + offset
            panel.arrow((cells[0, 0].x + 6, y), (cells[0, 1].x, y), colour=ORANGE, weight=2)
        if tries == 2:  # The step back between them.
            panel.arrow(cells[0, 1].at(-0.1, 0), cells[0, 0].at(0.5, 0), weight=0.8)
        if won:  # Down to the goal.
            panel.arrow(cells[0, 1].at(0.2, 0), cells[3, 1].at(0.2, -0.5), colour=BLUE)
        else:  # On to a black hole.
            panel.arrow(cells[0, 1].at(0, 0), cells[0, 3].at(-0.5, 0), colour=BLUE)
        panel.label(x, 163, f"tries: {tries}\nsuccesses: {tries if won else 0}", colour=ORANGE)
    panel.box(180, 218, "Right, from S", "P_{s} = 3 successes ÷ 4 tries = 75%", colour=ORANGE)
    return panel


def farming() -> Diagram:
    """Why a goal that still pays keeps the agent from the next one."""
    panel = Diagram(
        175,
        "From the first goal, stepping off and on pays 200 every second step, which is worth "
        "947. Walking eight steps to the shield pays 200 once, which is worth 96.",
    )
    start, beside = panel.circle(130, 45, "1"), panel.circle(30, 45, "", colour=GREY)
    panel.arrow(start, beside, "step off", bend=14)
    panel.arrow(beside, start, "step on: +200", bend=14, colour=ORANGE)
    shield = panel.circle(335, 45, "2", colour=GREEN)
    panel.arrow(start, shield, "8 steps, then +200", colour=GREEN)
    panel.box(85, 135, "Stay: worth 947", "200 × (0.9 + 0.9^{3} + …)", width=160, colour=ORANGE)
    panel.box(275, 135, "Go: worth 96", "200 × 0.9^{7}", width=160, colour=GREEN)
    return panel


def policies() -> Diagram:
    """The policies that memory counts, and the two that a listener might mean."""
    panel = Diagram(
        245,
        "Memory counts the episodes of a policy that goes from clumsy to good. Training leaves "
        "one set of values, which can be played in two ways: exploring, or greedy.",
    )
    panel.frame(180, 47, 356, 90, "Memory counts all of training", ORANGE)
    stages = [
        panel.box(58 + 122 * place, 57, name, width=96, colour=ORANGE)
        for place, name in enumerate(["clumsy", "better", "final values"])
    ]
    for earlier, later in pairwise(stages):
        panel.arrow(earlier, later)
    exploring = "7 moves in 10 are random, as in training"
    for x, name, note, colour in [
        (88, "The exploring agent", exploring, BLUE),
        (272, "The greedy agent", "always its best move: the one that we deploy", GREEN),
    ]:
        agent = panel.box(x, 208, name, note, width=168, colour=colour)
        panel.arrow(stages[-1], agent, via=[(stages[-1].x, 135), (x, 135)])
    panel.label(180, 120, "stop learning, and play", size=12)
    return panel


def backup() -> Diagram:
    """One step of dynamic programming: the exploring agent, two steps from the first goal."""
    panel = Diagram(
        262,
        "Down from cell 11 leads to cell 21. There the exploring agent goes down and wins with "
        "probability 47.5%. Each other move has 17.5%, and fails.",
    )
    first = panel.box(180, 17, "Cell 11, with 2 steps left")
    second = panel.box(180, 85, "Cell 21, with 1 step left")
    panel.arrow(first, second, "down")
    ends = [("up", "too late"), ("left", "black hole"), ("right", "black hole"), ("down", "goal")]
    for place, (move, end) in enumerate(ends):
        won = end == "goal"
        note = f"{end}\n{'47.5% × 1' if won else '17.5% × 0'}"
        leaf = panel.box(44 + 91 * place, 172, move, note, width=84, colour=GREEN if won else GREY)
        panel.arrow(second, leaf.at(0, -1.08), weight=3 if won else 1.2)
    panel.label(180, 237, "P_{2}(11, down) = 0 + 0 + 0 + 47.5%", bold=True)
    return panel


def exploring_starts() -> Diagram:
    """What a greedy agent's log holds, when it starts as usual and when it is set down."""
    panel = Diagram(
        178,
        "From its start, a greedy agent logs one route. Set down in another cell and made to "
        "take one move, it plays on from there, so that move gets a chance too.",
    )
    floor = [["S", "", "", ""], ["", "", "", ""], ["", "", "", ""], ["", "", "", "G"]]
    for x, title in [(85, "From the start"), (275, "With exploring starts")]:
        panel.label(x, 10, title, bold=True)
        cells = panel.grid(x, 85, floor, cell=30)
        goal = cells[3, 3].at(-0.5, 0)
        if x < 180:
            panel.arrow(cells[0, 0].at(0, 0.5), goal, via=[cells[3, 0].at(0, 0)], colour=BLUE)
            panel.label(x, 163, "one route, every time", size=12)
            continue
        panel.circle(cells[1, 2].x, cells[1, 2].y, radius=4, colour=ORANGE)
        panel.arrow(cells[1, 2].at(0, 0), cells[1, 1].at(0, 0), colour=ORANGE, weight=2.5)
        panel.arrow(cells[1, 1].at(0, 0.2), goal, via=[cells[3, 1].at(0, 0)], colour=BLUE)
        panel.label(x, 163, "one forced move, then its own", size=12)
    return panel


def chain(rates: Sequence[float]) -> Diagram:
    """A thousand ships pass through the three tasks, at these rates."""
    left = [1000.0]
    for rate in rates:
        left.append(left[-1] * rate)
    panel = Diagram(
        200, f"Of 1,000 ships, each task lets a share through, and {left[-1]:.0f} escape."
    )
    names = [("Set out", GREY), *_TASKS]
    for place, ((name, colour), count) in enumerate(zip(names, left, strict=True)):
        y = 18 + 54 * place
        end = 90 + 0.22 * count
        panel.label(82, y, name, anchor="end", bold=True)
        bar = [(90, y - 11), (end, y - 11), (end, y + 11), (90, y + 11), (90, y - 11)]
        panel.line(bar, colour=colour, fill=True)
        panel.label(end + 6, y, f"{count:,.0f}", anchor="start")
        if place:
            panel.arrow((98, y - 41), (98, y - 13), f"× {rates[place - 1]:.1%} get through")
    return panel


def margins() -> Diagram:
    """70% against 60%, from 100 tries each and from 1,000."""
    panel = Diagram(
        215,
        "Chances of 70% and 60%. From 100 tries each, their intervals are wide, and the gap could "
        "be noise. From 1,000 each, they are narrow, and it could not.",
    )

    def across(share: float) -> float:
        return 30 + 1000 * (share - 0.5)

    for top, tries, verdict in [(10, 100, "cannot tell"), (100, 1000, "down does better")]:
        panel.label(0, top, f"{tries:,} tries each: {verdict}", anchor="start", bold=True)
        for y, move, share, colour in [
            (top + 26, "down", 0.7, BLUE),
            (top + 52, "left", 0.6, ORANGE),
        ]:
            low, high = (across(float(end)) for end in wilson_interval(share * tries, tries))
            panel.line([(low, y), (high, y)], colour=colour, weight=3)
            panel.circle(across(share), y, radius=5, colour=colour)
            panel.label(high + 7, y, move, anchor="start", size=12, colour=colour)
    panel.line([(across(0.5), 182), (across(0.8), 182)], colour=GREY)
    for share in (0.5, 0.6, 0.7, 0.8):
        panel.line([(across(share), 182), (across(share), 187)], colour=GREY)
        panel.label(across(share), 198, f"{share:.0%}", size=12)
    return panel


def detour() -> Diagram:
    """Which steps of an episode with a detour are logged."""
    panel = Diagram(
        105,
        "An episode follows the policy, takes one random action, and follows the policy again "
        "to its end. It is logged from the random action on.",
    )
    panel.frame(238, 52, 240, 100, "Logged")
    states: list[Shape] = [panel.circle(12 + 62 * n, 58, radius=9, colour=GREY) for n in range(5)]
    states.append(panel.box(326, 58, "End", colour=GREEN))
    for step, (state, following) in enumerate(pairwise(states)):
        panel.arrow(state, following, colour=ORANGE if step == 2 else BLUE, weight=2)
    for x, text, colour in [(74, "policy", BLUE), (167, "random", ORANGE), (255, "policy", BLUE)]:
        panel.label(x, 84, text, size=12, colour=colour)
    return panel


def honest_split() -> Diagram:
    """One sample draws the regions, and another counts in them."""
    panel = Diagram(
        250,
        "A first set of episodes is used to fit a tree, of which only the regions are kept. New "
        "episodes are counted in those regions, and give each its chance.",
    )
    first = panel.box(80, 20, "Some episodes", width=150)
    tree = panel.box(80, 115, "A small tree", "predicts success from the start", width=150)
    second = panel.box(280, 20, "New episodes", width=150, colour=GREEN)
    counts = panel.box(280, 218, "Chances", "with their intervals", width=150, colour=GREEN)
    regions = panel.box(80, 218, "Regions", "such as angle > 0.1", width=150)
    panel.arrow(first, tree, "fit")
    panel.arrow(tree, regions, "keep only its cuts")
    panel.arrow(second, counts, "count", colour=GREEN)
    panel.arrow(regions, counts)
    return panel
