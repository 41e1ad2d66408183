"""Answers to "why this?" and "why not that?", which hedge where the counts cannot decide."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from xaibook.core.formatting import percent
from xaibook.core.rates import chance, compare

TEMPLATES = {
    "best": "I choose “{a}”: its chance of {goal} is {p}. The next best that I have tried, "
    "“{b}”, has {q}.",
    "level": "I choose “{a}”: its chance of {goal} is {p}. But I cannot tell it from “{b}”, "
    "at {q}.",
    "tied": "I choose “{a}”: its chance of {goal} is {p}. But “{b}” is as good, at {q}.",
    "beaten": "I choose “{a}”: its chance of {goal} is {p}. But “{b}” does better, at {q}.",
    "alone": "I choose “{a}”: its chance of {goal} is {p}. I have tried nothing else here.",
    "worse": "I do not choose “{a}”: its chance of {goal} is {p}, against {q} for “{b}”.",
    "close": "I cannot tell “{a}” from my choice, “{b}”: their chances of {goal} are {p} and {q}.",
    "equal": "“{a}” is as good as my choice, “{b}”: each has a chance of {goal} of {p}.",
    "better": "“{a}” does better than my choice, “{b}”: its chance of {goal} is {p}, against {q}.",
    "unmatched": "“{a}” has a chance of {goal} of {p}. I have never tried my choice, “{b}”, here.",
    "untried": "I have never tried “{a}” here, so I cannot give its chance.",
}
GOALS = {"task": "success", "overall": "overall success"}


class Option(NamedTuple):
    """One action in one state. The chance is NaN if it was never tried."""

    action: str
    probability: float = math.nan
    low: float = math.nan
    """NaN, like ``high``, for an estimator that gives no interval."""
    high: float = math.nan
    visits: int = 0
    usual: bool = False
    """Whether it is the agent's choice."""

    @property
    def figures(self) -> tuple[float, float, float]:
        return self.probability, self.low, self.high


def answer(option: Option, options: Sequence[Option]) -> tuple[str, Option]:
    """The template for one of a state's options, and the option that it is set against.

    "Cannot tell" speaks of sampling error. Figures with no interval have none, so they tie.
    """
    if math.isnan(option.probability):
        return "untried", option
    rivals = [other for other in options if not (other.usual or math.isnan(other.probability))]

    def lead(first: Option, second: Option) -> int:
        """Two chances that print the same are level, however many visits part them."""
        if percent(first.probability) == percent(second.probability):
            return 0
        return int(compare(first.figures, second.figures, len(rivals)))

    has_interval = not math.isnan(option.low)
    if not option.usual:
        usual = next(other for other in options if other.usual)
        if math.isnan(usual.probability):
            return "unmatched", usual
        side = lead(option, usual)
        if side > 0:
            return "better", usual
        if side < 0:
            return "worse", usual
        return "close" if has_interval else "equal", usual

    if not rivals:
        return "alone", option
    rival = max(rivals, key=lambda other: (lead(other, option), other.probability))
    side = lead(option, rival)
    if side > 0:
        return "best", rival
    if side < 0:
        return "beaten", rival
    return "level" if has_interval else "tied", rival


def sentence(option: Option, options: Sequence[Option], overall: bool = False) -> str:
    """Why the agent takes this option, or why it does not."""
    kind, other = answer(option, options)
    return TEMPLATES[kind].format(
        a=option.action,
        b=other.action,
        p=chance(*option.figures),
        q=chance(*other.figures),
        goal=GOALS["overall" if overall else "task"],
    )
