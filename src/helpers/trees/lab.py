"""Chapter 1's lab: a network and three rules drive from the same start, and are compared."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

import numpy as np

from helpers.labs import Choice, Data, Drawn, Prediction, Switch, View
from helpers.trees import driving
from helpers.trees.driving import HEADINGS, LIMIT, Drive, Place, Shares, Start
from helpers.trees.numpy_network import Network
from xaibook.core.errors import InputError
from xaibook.core.formatting import percent
from xaibook.subjects.arena.play import sample
from xaibook.subjects.arena.scene import ACTIONS, Outcome

TITLE = "Do rules that win explain the network?"
CLEARANCE = 1.25  # An agent any nearer to the coin could start inside the platform.


class Rule(NamedTuple):
    """A tree of one question: does the thing fill more of the region than the threshold?"""

    thing: str
    region: str
    threshold: float
    if_yes: str
    if_no: str


RULES = (
    Rule("platform", "Center", 0, "forward", "stop"),
    Rule("platform", "Center", 0, "none", "right"),
    Rule("platform", "Center", 0.8, "jump", "no jump"),
)
"""For move, turn and jump: turn until the platform is ahead, go to it, and jump when it is near."""
FITTED_RULES = (
    Rule("platform", "South", 0.01, "forward", "stop"),
    Rule("ground", "South", 0.99, "right", "none"),
    Rule("coin", "NorthEast", 0.32, "no jump", "no jump"),
)
"""What CART fits to 50 of the network's episodes, with thresholds in whole per cents."""


def decide(shares: Shares, rules: Sequence[Rule]) -> list[str]:
    """The move, the turn and the jump that the rules choose for one view."""
    actions = []
    for rule in rules:
        if shares[rule.thing, rule.region] > rule.threshold:
            actions.append(rule.if_yes)
        else:
            actions.append(rule.if_no)
    return actions


Decide = Callable[[Shares, Sequence[Rule]], list[str]]


def rules_actions(masks: np.ndarray, rules: Sequence[Rule], decide: Decide) -> np.ndarray:
    """The rules' actions by number, a row for each mask."""
    rows = []
    for shares in driving.shares_in(masks):
        chosen = decide(shares, rules)
        try:
            pairs = zip(ACTIONS.values(), chosen, strict=True)
            rows.append([names.index(action) for names, action in pairs])
        except (TypeError, ValueError) as error:
            raise InputError(
                f"decide gave {chosen!r:.60}. It must give a move, a turn and a jump, "
                "such as ['forward', 'left', 'no jump']."
            ) from error
    return np.array(rows)


@lru_cache(maxsize=8)
def drive_by_rules(start: Start, rules: tuple[Rule, ...], decide: Decide) -> list[Drive]:
    def act(frames: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return rules_actions(masks, rules, decide)

    return [driving.drive(start, heading, act) for heading in HEADINGS.values()]


@lru_cache(maxsize=8)
def drive_by_network(
    data: Data, start: Start, sampled: bool, seed: int
) -> tuple[list[Drive], np.ndarray]:
    """The network's episodes, and its likeliest actions in all their frames."""
    network = Network(data)
    random = np.random.default_rng(seed) if sampled else None
    likeliest = []

    def act(frames: np.ndarray, masks: np.ndarray) -> np.ndarray:
        logits = network.forward(frames).logits
        likeliest.append(sample(logits, None))
        return sample(logits, random)

    drives = [driving.drive(start, heading, act) for heading in HEADINGS.values()]
    return drives, np.concatenate(likeliest)


def is_between(value: Any, low: float, high: float) -> bool:
    return type(value) in (int, float) and low <= value <= high


def read_start(agent: Place, coin: Place, painted_out: str) -> Start:
    for place in (agent, coin):
        if len(place) != 2 or not all(is_between(x, -driving.REACH, driving.REACH) for x in place):
            raise InputError("That is not a place in this arena. Reset the lab.")
    if math.dist(agent, coin) < CLEARANCE:
        raise InputError("The agent has no room to stand so near the platform. Move them apart.")
    return Start(agent, coin, painted_out)


def read_rules(rows: Sequence[Any]) -> tuple[Rule, ...]:
    def fits(row: Any, actions: Sequence[str]) -> bool:
        if not isinstance(row, tuple) or len(row) != len(Rule._fields):
            return False
        rule = Rule(*row)
        asks = rule.thing in driving.THINGS and rule.region in driving.THIRDS.names
        answers = rule.if_yes in actions and rule.if_no in actions
        return asks and answers and is_between(rule.threshold, 0, 1)

    if len(rows) != len(ACTIONS) or not all(map(fits, rows, ACTIONS.values())):
        raise InputError("Those are not rules that this lab can follow. Reset it.")
    return tuple(Rule(*row) for row in rows)


def summarise(drives: Sequence[Drive], watched: int) -> View:
    """Every episode from above, and the actions of the one that is being watched."""
    names = list(ACTIONS.values())
    return {
        "paths": [drive.states[["x", "y", "z", "yaw"]].tolist() for drive in drives],
        "outcomes": [drive.outcome.name.lower() for drive in drives],
        "wins": sum(drive.outcome == Outcome.COLLECTED for drive in drives),
        "actions": [
            [names[branch][action] for branch, action in enumerate(row)]
            for row in drives[watched].actions
        ],
    }


PAINTS = {"nothing": "Nothing", "coin": "Gold coin", "platform": "Blue platform"}


def experiment(
    data: Data,
    agent: Annotated[Place, Drawn()] = (0.0, 0.0),
    coin: Annotated[Place, Drawn()] = (3.1, 3.9),
    rules: Annotated[tuple[Rule, ...], Drawn()] = RULES,
    painted_out: Annotated[str, Choice("Paint out of both views:", PAINTS)] = "nothing",
    facing: Annotated[
        str, Choice("Watch the episode that starts facing:", {way: way for way in HEADINGS})
    ] = "left",
    sampled: Annotated[bool, Switch("The network samples its actions")] = True,
    seed: Annotated[int, Drawn()] = 0,
    decide: Decide = decide,
) -> View:
    """Let both drive, and ask how often the rules name the network's likeliest action."""
    start = read_start(agent, coin, painted_out)
    rules = read_rules(rules)
    by_network, labels = drive_by_network(data, start, sampled, seed)
    by_rules = drive_by_rules(start, rules, decide)

    # Fidelity is measured on the frames that the network met, as in the paper.
    masks = np.concatenate([drive.masks for drive in by_network])
    agrees = rules_actions(masks, rules, decide) == labels
    commonest = [np.bincount(branch).argmax() for branch in labels.T]

    watched = list(HEADINGS).index(facing)
    seen = by_network[watched]
    network = Network(data)
    outputs = network.forward(seen.frames)
    heat = [network.gradcam(outputs, *pair) for pair in zip(ACTIONS, seen.actions.T, strict=True)]
    view = {
        "network": summarise(by_network, watched) | {"view": seen.frames, "heat": heat},
        "rules": summarise(by_rules, watched)
        | {"view": driving.FLAT_COLOURS[by_rules[watched].masks]},
        "watched": watched,
        "agreement": agrees.mean(),
        "agreement_by_branch": agrees.mean(axis=0),
        "baseline": np.mean(labels == commonest),
    }
    return view | {"sentence": describe(view, painted_out)}


def describe(view: View, painted_out: str) -> str:
    opening = "Within" if painted_out == "nothing" else f"Blind to the {painted_out}, and within"
    return (
        f"{opening} {LIMIT} decisions, the network wins {view['network']['wins']} of "
        f"{len(HEADINGS)} episodes, and the rules win {view['rules']['wins']}. "
        f"The rules agree with the network {percent(view['agreement'])} of the time. "
        f"Always guessing the network's commonest action would score {percent(view['baseline'])}."
    )


def change_in_rules(before: View, after: View) -> str:
    if after["agreement"] <= before["agreement"]:
        return AGREE_NO_MORE
    return WIN_LESS if after["rules"]["wins"] < before["rules"]["wins"] else WIN_AS_OFTEN


def networks_wins(before: View, after: View) -> str:
    return STILL_WINS if after["network"]["wins"] >= len(HEADINGS) / 2 else SELDOM_WINS


WIN_AS_OFTEN = "They agree more, and win as often"
WIN_LESS = "They agree more, but win less"
AGREE_NO_MORE = "They agree no more"
STILL_WINS = "Half the time, or more"
SELDOM_WINS = "Seldom or never"
PREDICTIONS = (
    Prediction(
        "The three rules below were written to win. Swap them for three that were fitted to copy "
        "the network. How do the new rules compare?",
        (WIN_AS_OFTEN, WIN_LESS, AGREE_NO_MORE),
        {"rules": FITTED_RULES},
        change_in_rules,
    ),
    Prediction(
        "The network was trained to fetch the gold coin. Paint the coin out of its camera. It is "
        "still there, but cannot be seen. How often does the network fetch it?",
        (STILL_WINS, SELDOM_WINS),
        {"painted_out": "coin"},
        networks_wins,
    ),
    Prediction(
        "Now leave the coin in plain view, and paint out the blue platform under it. How often "
        "does the network fetch the coin?",
        (STILL_WINS, SELDOM_WINS),
        {"painted_out": "platform"},
        networks_wins,
    ),
)
