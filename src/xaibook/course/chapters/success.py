"""Chapter 2's exercises: counting chances of success, and checking them."""

from xaibook.course.exercise import Exercise, Mistake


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
