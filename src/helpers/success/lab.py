"""Chapter 2's lab: an agent learns a room, and its counted chances meet the exact ones."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np

from helpers.labs import Drawn, Prediction, Slider, View
from xaibook.core.errors import InputError
from xaibook.core.formatting import counted, percent
from xaibook.core.mdp import greedy_policy
from xaibook.subjects.escape_room import exact
from xaibook.subjects.escape_room.room import ACTIONS, Task, make_task

TITLE = "Does the agent know its own chances?"
SIDE = 7
ROOM = (
    "S...O..",
    "......O",
    "O.#....",
    "..#.O..",
    "....#..",
    ".O....1",
    "...O...",
)
LIMIT = 60  # steps in an episode
DISCOUNT = 0.9
RATE = 0.1
CHECKPOINTS = 20  # moments of training at which the lab looks
FROZEN_TRIES = 100  # episodes that the frozen agent plays from each cell
CLOSE = 0.1  # chances that differ by less are called close


class Episode(NamedTuple):
    moves: list[tuple[int, int]]  # each a cell and an action
    won: bool
    last_cell: int


def count(memory: Sequence[Episode]) -> np.ndarray:
    """Each move's chance: of its tries, the share in an episode that won."""
    tries = [[0] * 4 for cell in range(SIDE * SIDE)]
    wins = [[0] * 4 for cell in range(SIDE * SIDE)]
    for episode in memory:
        for cell, action in episode.moves:
            tries[cell][action] += 1
            wins[cell][action] += episode.won
    never_tried = np.array(tries) == 0
    return np.where(never_tried, np.nan, wins / np.maximum(tries, 1))


def play(
    task: Task,
    q: list[list[float]],
    starts: Sequence[int],
    epsilon: float,
    rate: float,
    draws: Iterator[float],
) -> list[Episode]:
    """An episode from each start. Q-learning updates ``q``, unless the rate is 0."""
    mdp = task.mdp  # Lists are far quicker than arrays for one step at a time.
    following, reward, ends = mdp.following.tolist(), mdp.reward.tolist(), mdp.ends.tolist()
    legal = [np.flatnonzero(row).tolist() for row in mdp.legal]
    straight, or_first_slip, _ = mdp.probability[0, 0].cumsum().tolist()
    episodes = []
    for cell in starts:
        moves = []
        for _ in range(task.limit):
            if next(draws) < epsilon:
                action = legal[cell][int(next(draws) * len(legal[cell]))]
            else:
                action = max(legal[cell], key=q[cell].__getitem__)
            draw = next(draws)
            outcome = (draw >= straight) + (draw >= or_first_slip)
            after, over = following[cell][action][outcome], ends[cell][action][outcome]
            if rate:
                target = reward[cell][action][outcome]
                if not over:
                    target += DISCOUNT * max(q[after][later] for later in legal[after])
                q[cell][action] += rate * (target - q[cell][action])
            moves.append((cell, action))
            cell = after
            if over:
                break
        episodes.append(Episode(moves, cell == task.goal, cell))
    return episodes


def uniform_draws(seed: int) -> Iterator[float]:
    random = np.random.default_rng(seed)
    while True:
        yield from random.random(4096).tolist()


def read_room(room: tuple[str, ...], slip: float) -> Task:
    cells = "".join(room)
    is_square = [len(row) for row in room] == [SIDE] * SIDE
    if not is_square or set(cells) - set(".#OS1") or not cells.count("S") == cells.count("1") == 1:
        raise InputError("That is not a room that this lab can draw. Reset it.")
    try:
        return make_task(room, 0, slip, LIMIT)
    except InputError as error:
        raise InputError(
            "Walls or black holes block every way to the goal, so every chance is 0 and there is "
            "nothing to learn. Erase one."
        ) from error


@lru_cache(maxsize=1)
def train(
    room: tuple[str, ...], epsilon: float, slip: float, episodes: int, seed: int
) -> tuple[Task, list[Episode], list[np.ndarray], list[Episode]]:
    """The task, the agent's memory, its values at each checkpoint, and its frozen episodes."""
    task = read_room(room, slip)
    draws = uniform_draws(seed)
    q = [[0.0] * 4 for cell in range(SIDE * SIDE)]
    memory: list[Episode] = []
    values = []
    for _ in range(CHECKPOINTS):
        memory += play(task, q, [task.start] * (episodes // CHECKPOINTS), epsilon, RATE, draws)
        values.append(np.array(q))
    floor = np.flatnonzero(task.playable.any(axis=1)).tolist()
    frozen = play(task, q, floor * FROZEN_TRIES, epsilon=0, rate=0, draws=draws)
    return task, memory, values, frozen


def experiment(
    room: Annotated[tuple[str, ...], Drawn()] = ROOM,
    epsilon: Annotated[float, Slider("Random moves in training, ε:", 0, 1, 0.05, "%")] = 0.7,
    slip: Annotated[float, Slider("Moves that slip sideways:", 0, 0.6, 0.05, "%")] = 0.1,
    episodes: Annotated[int, Slider("Episodes of training:", 200, 6000, 200)] = 2000,
    seed: Annotated[int, Drawn()] = 0,
    count: Callable[[Sequence[Episode]], np.ndarray] = count,
) -> View:
    """Train an agent, and give the chance of its own move in each cell, in three ways."""
    task, memory, values, frozen = train(room, epsilon, slip, episodes, seed)
    cells = np.arange(SIDE * SIDE)
    floor = task.playable.any(axis=1)

    def of_own_move(chances: np.ndarray, choices: np.ndarray) -> np.ndarray:
        return np.where(floor, np.asarray(chances, float)[cells, choices], np.nan)

    history = []
    for number, q in enumerate(values, start=1):
        so_far = number * len(memory) // CHECKPOINTS
        policy = greedy_policy(q, task.mdp.legal)
        choices = policy.argmax(axis=1)
        history.append(
            {
                "episodes": so_far,
                "arrows": choices,
                "memory": of_own_move(count(memory[:so_far]), choices),
                "exact": of_own_move(exact.chances(task, policy)[-1], choices),
            }
        )

    # Only an episode's first move has all its steps before it, as the exact chance assumes.
    first_moves = [episode._replace(moves=episode.moves[:1]) for episode in frozen]
    maps = history[-1] | {"frozen": of_own_move(BOOKS_COUNT(first_moves), choices)}
    at_start = {name: maps[name][task.start] for name in ("memory", "exact", "frozen")}
    flight = next(episode for episode in frozen if episode.moves[0][0] == task.start)
    wins = sum(episode.won for episode in memory)
    return {
        "history": history,
        "frozen": maps["frozen"],
        "start": task.start,
        "at_start": at_start,
        "flight": [*(cell for cell, _ in flight.moves), flight.last_cell],
        "sentence": describe(at_start, ACTIONS[choices[task.start]], wins, len(memory)),
    }


BOOKS_COUNT = count
"""The frozen episodes are always counted by this one, whatever the reader's does to memory."""


def describe(chance: dict[str, float], move: str, wins: int, episodes: int) -> str:
    memory, truth, frozen = chance["memory"], chance["exact"], chance["frozen"]
    if np.isnan(memory):
        said = f"Memory has no figure for the agent's first move, {move}."
    else:
        said = f"Memory gives the agent's first move, {move}, a chance of {percent(memory)}."
    if not wins:
        said = f"In {counted(episodes, 'episode')}, the agent never found the goal. {said}"
    real = f"The trained agent's exact chance is {percent(truth)}"
    if np.isnan(memory):
        real += "."
    elif abs(memory - truth) < CLOSE:
        real += ", so this time memory is close."
    else:
        gap = round(100 * abs(truth - memory))
        real += (
            f", so memory is about {gap} points too {'gloomy' if memory < truth else 'hopeful'}."
        )
    again = f"Counted afresh over {FROZEN_TRIES} episodes of the frozen agent"
    return f"{said} {real} {again}, it is {percent(frozen)}."


def gap_in(view: View) -> float:
    return float(view["at_start"]["exact"] - view["at_start"]["memory"])


def change_in_gap(before: View, after: View) -> str:
    if abs(gap_in(after)) < CLOSE:
        return CLOSES
    return NARROWS if gap_in(before) - gap_in(after) > CLOSE else STAYS


GAPS = CLOSES, NARROWS, STAYS = "It closes", "It narrows, but remains", "It hardly narrows"
PREDICTIONS = (
    Prediction(
        "From S, memory and the exact chance are far apart. If the agent trains three times "
        "as long, what happens to that gap?",
        GAPS,
        {"episodes": 6000},
        change_in_gap,
    ),
    Prediction(
        "Now train for 6,000 episodes with 20% of the moves random, not 70%. What "
        "happens to the gap now?",
        GAPS,
        {"episodes": 6000, "epsilon": 0.2},
        change_in_gap,
    ),
)
