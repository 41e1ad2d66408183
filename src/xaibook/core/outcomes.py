"""What counts as a success, in a task that does not say."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from xaibook.core.environments import task_name
from xaibook.core.errors import InputError
from xaibook.core.rollouts import Episode


@dataclass(frozen=True)
class SuccessRule:
    """``text`` completes "An episode succeeds if ..."."""

    text: str
    judge: Callable[[Episode], Any]
    relative: bool = False
    """Whether the task has no success of its own, so that the bar is set by the agent's returns."""

    def __call__(self, episodes: Sequence[Episode]) -> np.ndarray:
        return np.array([bool(self.judge(episode)) for episode in episodes], bool)


RULES = {
    "is_success": SuccessRule(
        'the environment says so, in info["is_success"]', lambda e: e.info.get("is_success", False)
    ),
    "survive": SuccessRule("it lasts until the time limit", lambda e: not e.terminated),
    "finish": SuccessRule("it ends before the time limit", lambda e: e.terminated),
    "reward": SuccessRule(
        "it ends before the time limit, on a positive reward",
        lambda e: e.terminated and e.rewards[-1] > 0,
    ),
}
_OF_TASK = {
    "CartPoleEnv": ("survive", "the pole stays up until the time limit"),
    "MountainCarEnv": ("finish", "the car reaches the flag in time"),
    "Continuous_MountainCarEnv": ("finish", "the car reaches the flag in time"),
    "AcrobotEnv": ("finish", "the tip swings above the line in time"),
    "CliffWalkingEnv": ("finish", "the walker reaches the goal in time"),
    "TaxiEnv": ("finish", "the passenger is delivered in time"),
    "FrozenLakeEnv": ("reward", "the walker reaches the goal in time"),
    "BlackjackEnv": ("reward", "the player wins the hand"),
    "LunarLander": ("reward", "the lander comes to rest in time, without a crash"),
    "BipedalWalker": ("reward", "the walker finishes the course in time"),
}


def _at_least(bar: float, relative: bool = False) -> SuccessRule:
    return SuccessRule(f"its return is at least {bar:g}", lambda e: e.total >= bar, relative)


def given_rule(rule: Any) -> SuccessRule:
    """From a name in ``RULES``, a return to reach, or a function of the last step.

    >>> given_rule("200").text
    'its return is at least 200'
    """
    if callable(rule):
        return SuccessRule(
            "your function says so", lambda e: rule(e.final, e.rewards[-1], e.terminated, e.info)
        )
    try:
        if math.isfinite(bar := float(rule)):
            return _at_least(bar)
    except (TypeError, ValueError):
        if str(rule).lower() in RULES:
            return RULES[rule.lower()]
    raise InputError(
        f"The rule for success is {rule!r}. Give a return to reach, or one of: {', '.join(RULES)}."
    )


def default_rule(
    environment: Any, played: Sequence[Episode], at_random: Callable[[], Sequence[Episode]]
) -> SuccessRule:
    """The environment's own word, else the known rule of a Gymnasium task, else an inferred one.

    With no kind of ending to prefer, the bar is the return that three in four of ``played`` reach.
    """
    if any("is_success" in episode.info for episode in played):
        return RULES["is_success"]
    if known := _OF_TASK.get(task_name(environment)):
        return SuccessRule(known[1], RULES[known[0]].judge)
    random = at_random()
    if name := infer_rule([*played, *random]):
        return RULES[name]
    quartile, chance = np.quantile([e.total for e in played], 0.25), _mean_return(random)
    step = 10.0 ** (math.floor(math.log10(max(abs(quartile), abs(chance)) or 1)) - 3)
    steps = max(math.floor(quartile / step), math.floor(chance / step) + 1)
    return _at_least(float(f"{steps * step:g}"), relative=True)


def _mean_return(episodes: Sequence[Episode]) -> float:
    return float(np.mean([episode.total for episode in episodes])) if episodes else -math.inf


def infer_rule(episodes: Sequence[Episode]) -> str | None:
    """The kind of ending with the best mean return, if the rewards show that it is the aim.

    The best of several ways to fail is no success: a lander that hovers has not landed.
    """
    if any("is_success" in episode.info for episode in episodes):
        return "is_success"
    timed_out = [e for e in episodes if not e.terminated]
    paid = [e for e in episodes if e.terminated and e.rewards[-1] > 0]
    unpaid = [e for e in episodes if e.terminated and e.rewards[-1] <= 0]
    wages = np.concatenate([episode.rewards[:-1] for episode in episodes])
    last = np.array([episode.rewards[-1] for episode in paid + unpaid])
    if not wages.any() and (paid or not last.any()):
        return "reward" if len(last) and (unpaid or timed_out or np.ptp(last) == 0) else None
    if not len(last) or len({len(episode.rewards) for episode in episodes}) == 1:
        return None
    best = max(timed_out, paid, unpaid, key=_mean_return)
    earned = np.concatenate([episode.rewards for episode in best])
    if np.mean(earned > 0) > 0.9 and last.max() <= 2 * wages.max():  # Staying alive is what pays.
        return "reward" if best is paid and unpaid and timed_out else "survive"
    if paid:
        return "reward"
    if best is timed_out or not wages.any():
        return "survive" if wages.min() >= 0 else None
    return "finish" if np.mean(wages < 0) > 0.9 and last.min() >= wages.min() else None
