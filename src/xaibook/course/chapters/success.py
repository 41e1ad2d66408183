"""Chapter 2's exercises: counting chances of success, and checking them."""

import numpy as np

from xaibook.course.exercise import Exercise, Mistake


def counted_chances(
    memory: list[tuple[list[int], bool]],
    moves: int,
) -> np.ndarray:
    """For each move, the share of its tries that were in a winning episode."""
    tries = np.zeros(moves)
    successes = np.zeros(moves)
    for made, won in memory:
        for move in made:
            tries[move] += 1
            successes[move] += won
    return successes / np.where(tries > 0, tries, np.nan)


COUNTED_CHANCES = Exercise(
    title="Count the chances",
    minutes=8,
    question="""
        Here the moves are numbered from 0 to `moves - 1`. Each episode in `memory` is a pair: the
        list of moves that it made, and whether it won.

        Return every move's probability of success, as the paper counts it: a repeat within an
        episode counts again. A move that was never tried gets `np.nan`.
    """,
    solution=counted_chances,
    starter="""
        tries = np.zeros(moves)
        successes = np.zeros(moves)
        for made, won in memory:
            ...  # add each move of this episode to the counts
        return ...
    """,
    cases=[
        ([([0, 1], True), ([0], False)], 2),
        ([([0, 1, 0], True), ([0, 2], False), ([0], True)], 3),
        ([([2, 2], False), ([0, 2], True)], 4),
    ],
    hints=[
        "Loop over `made`. Every move adds 1 to its tries, and 1 to its successes if `won`.",
        "Divide the two arrays. In numpy, 0 / 0 is `nan`, which is what an untried move needs.",
    ],
    mistakes=[
        Mistake(
            "in made:",
            "in set(made):",
            "You count a move once in each episode, and the paper counts every repeat. "
            "(`tries[made] += 1` does that too: numpy adds only once for a repeated index.)",
        ),
        Mistake(
            "np.where(tries > 0, tries, np.nan)",
            "np.maximum(tries, 1)",
            "You give an untried move 0, which says that it always fails. It needs `np.nan`.",
        ),
        Mistake(
            "np.where(tries > 0, tries, np.nan)",
            "len(memory)",
            "You divide by the number of episodes. Divide by that move's own tries.",
        ),
    ],
    moral="That is the whole estimator. It never asks when an episode was played, so the agent's "
    "first clumsy attempts count for as much as its last.",
)


def corridor_chances(cells: int, right: float, steps: int) -> np.ndarray:
    """Each cell's chance of reaching the goal, with so many steps left."""
    chances = np.zeros(cells)
    chances[-1] = 1
    for _ in range(steps):
        before = chances.copy()
        for cell in range(1, cells - 1):
            chances[cell] = right * before[cell + 1] + (1 - right) * before[cell - 1]
    return chances


CORRIDOR_CHANCES = Exercise(
    title="Work out the exact chance",
    minutes=10,
    question="""
        A corridor has a black hole in its first cell and the goal in its last, and either ends the
        episode. At each step the agent goes right with probability `right`, and otherwise left.

        Return each cell's chance of reaching the goal within `steps` steps. That is always 0 in
        the black hole, and 1 at the goal.
    """,
    solution=corridor_chances,
    starter="""
        chances = np.zeros(cells)  # with no steps left
        chances[-1] = 1
        for _ in range(steps):
            ...  # the chances with one more step left
        return chances
    """,
    cases=[(3, 0.8, 1), (4, 0.8, 2), (4, 0.5, 3), (5, 0.7, 6), (4, 0.5, 0)],
    hints=[
        "A cell's chance is its two neighbours' chances with one step fewer, each times the "
        "probability of going there.",
        "Only cells 1 to `cells - 2` change. Read the neighbours from a copy, made before the "
        "step.",
    ],
    mistakes=[
        Mistake(
            "chances.copy()",
            "chances",
            "You update the array while you read it, so some cells get an extra step. Use a copy.",
        ),
        Mistake(
            " + (1 - right) * before[cell - 1]",
            "",
            "You count only steps to the right. After a step left, the agent can still win.",
        ),
        Mistake(
            "range(1, cells - 1)",
            "range(cells - 1)",
            "You update the black hole too. The episode is over there, so its chance stays 0.",
        ),
    ],
    moral="Change `right`, and every chance changes, in the very same corridor. A chance of "
    "success belongs to a policy.",
)


def rightly_ordered(said: np.ndarray, true: np.ndarray) -> float:
    """The share of pairs that `said` puts in the true order."""
    marks = []
    for first in range(len(true)):
        for second in range(first):
            true_gap = true[first] - true[second]
            said_gap = said[first] - said[second]
            if true_gap != 0:
                marks.append(true_gap * said_gap > 0)
    return float(np.mean(marks))


RIGHTLY_ORDERED = Exercise(
    title="Mark the order",
    minutes=8,
    question="""
        `said` has the chance that an explanation gives each move in one cell, and `true` has the
        exact chances. Look at every pair of moves whose true chances differ: there is at least one.

        Return the share of those pairs in which the truly better move is also said to be better.
        If `said` ties them, it has not named the better one.
    """,
    solution=rightly_ordered,
    starter="""
        marks = []
        for first in range(len(true)):
            for second in range(first):
                ...  # if this pair counts, append whether its order is right
        return ...
    """,
    cases=[
        (np.array([0.4, 0.1]), np.array([0.7, 0.3])),
        (np.array([0.2, 0.3, 0.1]), np.array([0.9, 0.6, 0.0])),
        (np.array([0.5, 0.4, 0.1]), np.array([1.0, 1.0, 0.0])),
        (np.array([0.2, 0.2, 0.6, 0.1]), np.array([0.3, 0.5, 0.9, 0.4])),
    ],
    hints=[
        "Take the gap between the two moves in `true`, and in `said`. Skip the pair if the true "
        "gap is 0.",
        "Two gaps have the same sign if their product is above 0. `np.mean` of the marks is the "
        "share.",
    ],
    mistakes=[
        Mistake(
            "true_gap != 0",
            "True",
            "You count pairs whose true chances are equal. They have no right order: skip them.",
        ),
        Mistake(
            "said_gap > 0",
            "said_gap >= 0",
            "You mark a tie in `said` as right, so one number for every move would score 100%.",
        ),
        Mistake(
            "true_gap != 0",
            "true_gap != 0 and said_gap != 0",
            "You skip a tie in `said`. Here it counts, as a miss.",
        ),
    ],
    moral="Halve every figure in `said`, and this score stays the same. So an explanation can "
    "pass this test while all of its chances are wrong.",
)


def first_visits(moves: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """An episode's moves, in order, with each repeat left out."""
    kept = []
    for move in moves:
        if move not in kept:
            kept.append(move)
    return kept


FIRST_VISITS = Exercise(
    title="Count each move once",
    minutes=5,
    question="""
        An episode has one outcome, however often it repeats a move. So a first-visit count lets
        each move speak once. A move is a pair, such as `(0, "right")`: a cell and an action.

        Return an episode's moves without the repeats, in the order in which each was first made.
    """,
    solution=first_visits,
    starter="""
        kept = []
        for move in moves:
            ...  # keep it, if it is new
        return kept
    """,
    cases=[
        ([(0, "right"), (1, "left"), (0, "right")],),
        ([(0, "right"), (1, "left"), (0, "down"), (10, "up"), (0, "right")],),
        ([(4, "up"), (4, "up"), (4, "up")],),
        ([],),
    ],
    hints=[
        "`kept` already lists every move that you have seen.",
        "`move not in kept` is true only the first time.",
    ],
    mistakes=[
        Mistake(
            "move not in kept",
            "move[0] not in [cell for cell, _ in kept]",
            "You keep one move for each cell. Two actions in one cell are two moves.",
        ),
        Mistake(
            "move not in kept",
            "not kept or move != kept[-1]",
            "You drop a repeat only if it comes at once. It can come many steps later.",
        ),
    ],
    moral="Now each try of a move comes from its own episode, so the tries are independent, and "
    "an interval for their rate is honest.",
)


def escape_chance(
    move_chance: float,
    task: int,
    start_chances: list[float],
) -> float:
    """The chance of finishing every task, after a move in task number `task`."""
    chance = move_chance
    for later in start_chances[task + 1 :]:
        chance *= later
    return chance


ESCAPE_CHANCE = Exercise(
    title="Chain the tasks",
    minutes=5,
    question="""
        The agent is in task number `task`, counting from 0. It makes a move, whose chance of
        finishing that task is `move_chance`. `start_chances` has each task's chance from its own
        start, in order.

        Return the move's chance of leading to a whole escape.
    """,
    solution=escape_chance,
    starter="""
        chance = move_chance
        ...  # which other tasks still stand in the way?
        return chance
    """,
    cases=[
        (0.5, 0, [0.3, 0.6]),
        (0.9, 1, [0.3, 0.6, 0.5]),
        (1.0, 2, [0.3, 0.6, 0.5]),
        (0.4, 0, [0.3, 0.6, 0.5]),
    ],
    hints=[
        "The earlier tasks are done, and `move_chance` already covers this one.",
        "Multiply by each of `start_chances[task + 1 :]`.",
    ],
    mistakes=[
        Mistake(
            "[task + 1 :]",
            "[task:]",
            "You count the present task twice: `move_chance` already covers it.",
        ),
        Mistake(
            "start_chances[task + 1 :]",
            "start_chances[:task] + start_chances[task + 1 :]",
            "You multiply by the earlier tasks too. They are done, so they can no longer fail.",
        ),
        Mistake(
            "[task + 1 :]",
            "[task + 1 : task + 2]",
            "You multiply by the next task alone. Every later task must succeed.",
        ),
    ],
    moral="In the last task nothing is left to multiply by, so a sure win reads 100%. The paper's "
    "mean shows it as 33%.",
)


def clearly_safer(first: list[float], second: list[float]) -> str:
    """Which move is safer: "first", "second" or "cannot tell"."""
    worse, better = sorted([first, second])
    below = better[0] - better[1]
    above = worse[2] - worse[0]
    if better[0] - worse[0] <= np.hypot(below, above):
        return "cannot tell"
    return "first" if better == first else "second"


CLEARLY_SAFER = Exercise(
    title="Take a side, or decline",
    minutes=10,
    question="""
        Each move is a list, `[chance, low, high]`: its counted chance, and the ends of its
        interval. Either move may have the higher chance.

        Return `"first"` or `"second"` if that move beats the other by Newcombe's test, and
        otherwise `"cannot tell"`.
    """,
    solution=clearly_safer,
    starter="""
        p, p_low, p_high = first
        q, q_low, q_high = second
        ...  # does p beat q? Does q beat p?
        return "cannot tell"
    """,
    cases=[
        ([0.7, 0.67, 0.73], [0.6, 0.57, 0.63]),
        ([0.7, 0.6, 0.78], [0.6, 0.5, 0.69]),
        ([0.5, 0.42, 0.58], [0.64, 0.56, 0.71]),
        ([1.0, 0.44, 1.0], [0.8, 0.76, 0.84]),
        ([0.0, 0.0, 0.56], [0.2, 0.16, 0.24]),
    ],
    hints=[
        "The higher chance could be too high, by its distance from its `low`. The lower could be "
        "too low, by its distance from its `high`.",
        "Square those two distances, add them, and take the root. The gap must be larger.",
    ],
    mistakes=[
        Mistake(
            "np.hypot(below, above)",
            "below + above",
            "You add the margins, which asks that the intervals do not overlap. That is too "
            "strict: independent errors add as squares.",
        ),
        Mistake(
            "np.hypot(below, above)",
            "np.hypot(better[2] - better[0], worse[0] - worse[1])",
            "You use the outer ends of the intervals. Use the two that face each other.",
        ),
        Mistake(
            "np.hypot(below, above)",
            "0",
            "You name whichever chance is higher. The gap must also be larger than the noise.",
        ),
    ],
    moral="Three wins in three tries is 100%, and still cannot be told from a well-tried 80%. The "
    "intervals keep a lucky move from being called the best.",
)


def worst_region_chance(old: list[list[int]], new: list[list[int]]) -> float:
    """An honest chance of success for the region that looks worst."""
    rates = [np.mean(outcomes) for outcomes in old]
    worst = int(np.argmin(rates))
    return float(np.mean(new[worst]))


WORST_REGION_CHANCE = Exercise(
    title="Escape the winner's curse",
    minutes=6,
    question="""
        `old[i]` lists the outcomes, 1 for a success and 0 for a failure, of the episodes that drew
        region `i`. `new[i]` lists those of new episodes in the same region. No list is empty.

        Choose the region with the lowest rate of success on the old episodes (there is no tie),
        and return an honest estimate of its chance.
    """,
    solution=worst_region_chance,
    starter="""
        worst = ...  # the number of a region
        return ...
    """,
    cases=[
        ([[1, 1], [0, 0]], [[1, 1], [0, 1]]),
        ([[0, 0, 1, 0], [1, 0], [1, 1]], [[1, 1, 1, 0], [0, 0], [1, 0]]),
        ([[1], [1, 1, 0, 0, 0]], [[1, 0], [1, 0, 0, 0]]),
    ],
    hints=[
        "`np.mean` of a list of outcomes is its rate, and `np.argmin` finds the lowest.",
        "The episodes that chose the region must take no part in measuring it.",
    ],
    mistakes=[
        Mistake(
            "new[worst]",
            "old[worst]",
            "You measure the region on the episodes that chose it, so its bad luck is counted.",
        ),
        Mistake(
            "outcomes in old",
            "outcomes in new",
            "You choose on the new episodes and measure on them too, which brings the curse back.",
        ),
        Mistake(
            "new[worst]",
            "old[worst] + new[worst]",
            "You pool both samples. The old one is still biased, so use only the new.",
        ),
    ],
    moral="Whatever a search picks as the worst is partly just unlucky. Choose on one sample, and "
    "measure on another.",
)
