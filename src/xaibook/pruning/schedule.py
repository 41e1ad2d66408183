"""One progress bar over all of pruning's steps, so that it can estimate the time from the start."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from xaibook.core.progress import Stage

_Item = TypeVar("_Item")
_STEPS = {
    "calibrate": ("Gathering each layer's statistics", 42),
    "invert": ("Inverting the covariances", 3),
    "rank": ("Ranking the channels", 5),
    "sensitivity": ("Measuring what each cut costs", 10),
    "repair": ("Cutting and repairing", 35),
}
"""Each step's name, and its time in tenths of a forward pass over the calibration inputs."""
_UNITS = 100


def units(analysing: bool, budgets: int) -> int:
    """The length of the bar for this many budgets, with or without the analysis."""
    costs = {step: cost for step, (_, cost) in _STEPS.items()}
    total = budgets * costs.pop("repair")
    if analysing:
        total += sum(costs.values())
    return _UNITS * total


def passes(analysing: bool, budgets: int) -> float:
    """The same, in forward passes' time."""
    return units(analysing, budgets) / _UNITS / 10


@dataclass
class Schedule:
    """Moves a stage on by each step's usual share of the time, and tells ``say`` of each step."""

    stage: Stage = field(default_factory=lambda: Stage(""))
    say: Callable[[str], object] = lambda _: None
    share: float = 1

    def split(self, parts: float) -> "Schedule":
        """For a step that is taken this many times."""
        return replace(self, share=self.share / parts)

    def track(self, items: Sequence[_Item], step: str) -> Iterator[_Item]:
        """The items of one step."""
        description, cost = _STEPS[step]
        self.say(description)
        start = self.stage.done
        for count, item in enumerate(items, start=1):
            yield item
            self.stage.done = start + int(self.share * _UNITS * cost * count / len(items))
