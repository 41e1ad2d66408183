"""Chapter 4's lab: one reward for a pick-up, paid as a plain bonus and as a potential."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np

from helpers.labs import Drawn, Prediction, Slider, View
from xaibook.core.errors import InputError
from xaibook.core.formatting import counted
from xaibook.core.mdp import value_iteration
from xaibook.subjects.taxi import rules
from xaibook.subjects.taxi.task import PARTS, blocked
from xaibook.vrail.shaping import shaping_bonus

TITLE = "Can a taxi milk its bonus?"
DISCOUNT = 0.99
LARGEST, STEP = 10, 0.5  # of the bonus
SIZES = np.arange(0, LARGEST + STEP, STEP).tolist()
HORIZON = 600  # steps to look ahead; looking further changes no action
TIE = 1e-6  # actions whose values differ by less are equally good
STEPS_SHOWN = 24  # enough for the longest delivery, which takes 18

TAXI = rules.table()
FOLLOWING, REWARD, ENDS = TAXI.following[..., 0], TAXI.reward[..., 0], TAXI.ends[..., 0]
ABOARD = PARTS[:, 2] == rules.IN_TAXI
PICK_UP, DROP_OFF = rules.ACTIONS.index("pick up"), rules.ACTIONS.index("drop off")

Pay = dict[str, np.ndarray]
PayRule = Callable[[float, np.ndarray, np.ndarray], Pay]


def extra_pay(size: float, before: np.ndarray, after: np.ndarray) -> Pay:
    """What a step earns, on top of the task's reward.

    `before` and `after` are 1 with the passenger aboard, and 0 without.
    """
    picked_up = after > before
    phi, next_phi = size * before, size * after
    return {
        "bonus": size * picked_up,
        "potential": shaping_bonus(phi, next_phi, DISCOUNT),  # γ Φ' − Φ
    }


class Driver(NamedTuple):
    pay: np.ndarray  # for each state and action: the task's reward and the extra
    policy: np.ndarray  # for each state: the action that earns most in the long run


@lru_cache(maxsize=2 * len(SIZES))
def best_drivers(size: float, extra_pay: PayRule) -> dict[str, Driver]:
    """Solve the task exactly, for each way to pay. Nothing is learnt, so nothing is luck."""
    before = np.broadcast_to(ABOARD[:, None], FOLLOWING.shape)
    extras = extra_pay(size, before.astype(float), ABOARD[FOLLOWING].astype(float))
    drivers = {}
    for way in ("bonus", "potential"):
        pay = REWARD + extras[way]
        if not np.isfinite(pay).all():
            raise InputError(f"The {way} is not a finite number for every step.")
        q = value_iteration(replace(TAXI, reward=pay[..., None]), DISCOUNT, HORIZON)
        is_best = q > q.max(axis=1, keepdims=True) - TIE
        drivers[way] = Driver(pay, is_best.argmax(axis=1))
    return drivers


def drive(policy: np.ndarray, state: int) -> tuple[np.ndarray, np.ndarray]:
    """An episode's states and actions, up to the delivery or the step limit."""
    states = []
    for _ in range(rules.STEP_LIMIT):
        states.append(state)
        if ENDS[state, policy[state]]:
            break
        state = FOLLOWING[state, policy[state]]
    return np.array(states), policy[states]


@lru_cache(maxsize=1)
def real_returns(start: int, extra_pay: PayRule) -> dict[str, list[float]]:
    """What each taxi earns from the task alone, at each size of the bonus."""
    returns: dict[str, list[float]] = {"bonus": [], "potential": []}
    for size in SIZES:
        for way, driver in best_drivers(size, extra_pay).items():
            returns[way].append(REWARD[drive(driver.policy, start)].sum())
    return returns


def trip_of(driver: Driver, start: int) -> View:
    states, actions = drive(driver.policy, start)
    visited = np.append(states, FOLLOWING[states[-1], actions[-1]])
    return {
        "places": PARTS[visited[: STEPS_SHOWN + 1], :3],  # row, column and passenger
        "last_place": PARTS[visited[-1], :3],
        "actions": [rules.ACTIONS[action] for action in actions[:STEPS_SHOWN]],
        "pay": driver.pay[states, actions][:STEPS_SHOWN],
        "steps": len(states),
        "pick_ups": int(np.sum(ABOARD[visited[1:]] & ~ABOARD[states])),
        "delivered": bool(ENDS[states[-1], actions[-1]]),
        "paid": driver.pay[states, actions].sum().round(2),
        "real": REWARD[states, actions].sum(),
    }


def loop_pay(driver: Driver, passenger: int, destination: int) -> float:
    """The pay for picking the passenger up and setting them down again."""
    row, column = list(rules.STANDS.values())[passenger]
    waiting = rules.encode(rules.State(row, column, passenger, destination))
    aboard = FOLLOWING[waiting, PICK_UP]
    return float(driver.pay[waiting, PICK_UP] + driver.pay[aboard, DROP_OFF])


def read_start(cell: int, passenger: int, destination: int) -> int:
    stands = range(len(rules.STANDS))
    are_whole = all(type(place) is int for place in (cell, passenger, destination))
    if not (are_whole and 0 <= cell < rules.SIDE**2 and {passenger, destination} <= set(stands)):
        raise InputError("That is not a trip that this lab can draw. Reset it.")
    if passenger == destination:
        raise InputError("The passenger is already at the flag. Move one of them.")
    row, column = divmod(cell, rules.SIDE)
    return rules.encode(rules.State(row, column, passenger, destination))


def experiment(
    size: Annotated[float, Slider("Pay for a pick-up:", 0, LARGEST, STEP)] = 5.0,
    cell: Annotated[int, Drawn()] = 11,
    passenger: Annotated[int, Drawn()] = 0,
    destination: Annotated[int, Drawn()] = 3,
    extra_pay: PayRule = extra_pay,
) -> View:
    """Let the best driver for each way of paying make the same trip."""
    start = read_start(cell, passenger, destination)
    trips = {
        way: trip_of(driver, start) | {"loop_pay": loop_pay(driver, passenger, destination)}
        for way, driver in best_drivers(size, extra_pay).items()
    }
    return {
        "trips": trips,
        "sizes": SIZES,
        "returns": real_returns(start, extra_pay),
        "sentence": " ".join(describe(way, trip) for way, trip in trips.items()),
    }


def describe(way: str, trip: View) -> str:
    profit = round(trip["loop_pay"], 2)
    if profit == 0:
        loop = "breaks even"
    elif profit > 0:
        loop = f"gains {profit:g}"
    else:
        loop = f"loses {-profit:g}"
    if trip["delivered"]:
        deed = f"delivers in {counted(trip['steps'], 'step')}"
    elif trip["pick_ups"] > 1:
        deed = f"picks up {trip['pick_ups']} times without ever delivering"
    elif trip["pick_ups"] == 1:
        deed = "picks up once but never delivers"
    else:
        deed = "never picks up"
    return f"As a {way}, picking up and setting down again {loop}, and the taxi {deed}."


def town() -> View:
    """What the drawing needs. ``walls`` has the cells with a wall to their east."""
    east = rules.MOVES.index("east")
    inner_cells = np.ndindex(rules.SIDE, rules.SIDE - 1)
    walls = [
        (row, column)
        for row, column in inner_cells
        if blocked(rules.encode(rules.State(row, column, 0, 1)))[east]
    ]
    return {"side": rules.SIDE, "stands": rules.STANDS, "walls": walls, "limit": rules.STEP_LIMIT}


DEEDS = DELIVERS, DAWDLES, LOOPS = (
    "It delivers at once",
    "It loops a while, then delivers",
    "It never delivers",
)


def deed_under(way: str) -> Callable[[View, View], str]:
    def outcome(before: View, after: View) -> str:
        trip = after["trips"][way]
        if not trip["delivered"]:
            return LOOPS
        return DELIVERS if trip["pick_ups"] == 1 else DAWDLES

    return outcome


PREDICTIONS = (
    Prediction(
        "With a bonus of 5, the left taxi picks up and sets down for ever. Each of those two "
        "steps costs 1. What will it do if the bonus is 1.5?",
        DEEDS,
        {"size": 1.5},
        deed_under("bonus"),
    ),
    Prediction(
        "Now try a bonus of 3, which is still small beside the 20 for a delivery. What will the "
        "left taxi do?",
        DEEDS,
        {"size": 3.0},
        deed_under("bonus"),
    ),
    Prediction(
        "The right taxi is paid by a potential. Tempt it with 10 for a pick-up. What will it do?",
        DEEDS,
        {"size": 10.0},
        deed_under("potential"),
    ),
)
