"""The rules of Gymnasium's Taxi, and its table of transitions. They need only numpy."""

from functools import cache
from typing import NamedTuple

import numpy as np

from xaibook.core.mdp import MDP

SIDE = 5
STANDS = {"R": (0, 0), "G": (0, 4), "Y": (4, 0), "B": (4, 3)}
IN_TAXI = len(STANDS)
"""The passenger's place once picked up. The other places are the stands' numbers."""
SHAPE = (SIDE, SIDE, len(STANDS) + 1, len(STANDS))
"""A state's number counts through rows, columns, the passenger's places and destinations."""
STATES = int(np.prod(SHAPE))
MOVES = ("south", "north", "east", "west")
ACTIONS = (*MOVES, "pick up", "drop off")
STEP_LIMIT = 200

STEP_REWARD = -1
DELIVERY_REWARD = 20
MISTAKE_REWARD = -10
"""For picking up nobody, or dropping off nobody or away from a stand."""

_STAND_CELLS = list(STANDS.values())
_OFFSETS = {"south": (1, 0), "north": (-1, 0), "east": (0, 1), "west": (0, -1)}
_WALL_TO_THE_EAST = {(0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2)}


class State(NamedTuple):
    """Where the taxi and the passenger are, and which stand the passenger wants."""

    row: int
    column: int
    passenger: int
    destination: int


def decode(number: int) -> State:
    """The state that Gymnasium gives this number.

    >>> decode(338)
    State(row=3, column=1, passenger=4, destination=2)
    """
    return State(*map(int, np.unravel_index(number, SHAPE)))


def encode(state: State) -> int:
    """Gymnasium's number for this state."""
    return int(np.ravel_multi_index(state, SHAPE))


def step(state: State, action: str) -> tuple[State, int, bool]:
    """The next state, the reward, and whether the passenger has been delivered."""
    if action in MOVES:
        return _moved(state, action), STEP_REWARD, False
    cell = state.row, state.column
    if cell not in _STAND_CELLS:
        return state, MISTAKE_REWARD, False
    stand = _STAND_CELLS.index(cell)
    if action == "pick up" and state.passenger == stand:
        return state._replace(passenger=IN_TAXI), STEP_REWARD, False
    if action == "drop off" and state.passenger == IN_TAXI:
        delivered = stand == state.destination
        reward = DELIVERY_REWARD if delivered else STEP_REWARD
        return state._replace(passenger=stand), reward, delivered
    return state, MISTAKE_REWARD, False


def _moved(state: State, move: str) -> State:
    """One cell on, unless a wall or the edge of the map is in the way."""
    down, right = _OFFSETS[move]
    row, column = state.row + down, state.column + right
    on_the_map = 0 <= row < SIDE and 0 <= column < SIDE
    western_cell = row, min(column, state.column)
    through_a_wall = right != 0 and western_cell in _WALL_TO_THE_EAST
    if on_the_map and not through_a_wall:
        return state._replace(row=row, column=column)
    return state


@cache
def table() -> MDP:
    """All 3,000 transitions. An episode starts with the passenger waiting at a wrong stand."""
    shape = STATES, len(ACTIONS), 1  # Each action has one outcome.
    following = np.zeros(shape, np.int64)
    rewards = np.zeros(shape)
    ends = np.zeros(shape, bool)
    can_start = np.zeros(STATES)
    for number in range(STATES):
        state = decode(number)
        can_start[number] = state.passenger not in (IN_TAXI, state.destination)
        for action, name in enumerate(ACTIONS):
            next_state, reward, delivered = step(state, name)
            following[number, action] = encode(next_state)
            rewards[number, action] = reward
            ends[number, action] = delivered
    start = can_start / can_start.sum()
    return MDP(np.ones(shape), following, rewards, ends, start, legal=np.ones(shape[:2], bool))
