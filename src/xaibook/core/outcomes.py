"""What counts as a success, in a task that does not say."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from xaibook.core.environments import task_name
from xaibook.core.errors import InputError
from xaibook.core.formatting import decimals_for, round_to_spread
from xaibook.core.rollouts import Episode

_BAR_FIGURES = 4
_NEARLY_ALL = 0.9
_CLOSE_TO_USUAL = 0.05
"""No return is a failure if it is this near the mean, on the scale from random play to that."""
_PRIZE_RATIO = 2
"""A last reward is a prize if it is more than so many times the best of any other step."""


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
        'the environment says so, in info["is_success"]',
        lambda episode: episode.info.get("is_success", False),
    ),
    "survive": SuccessRule("it lasts until the time limit", lambda episode: not episode.terminated),
    "finish": SuccessRule("it ends before the time limit", lambda episode: episode.terminated),
    "reward": SuccessRule(
        "it ends before the time limit, on a positive reward",
        lambda episode: episode.terminated and episode.rewards[-1] > 0,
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
    return SuccessRule(
        f"its return is at least {bar:g}", lambda episode: episode.total >= bar, relative
    )


def given_rule(rule: Any) -> SuccessRule:
    """From a name in ``RULES``, a return to reach, or a function of the last step.

    >>> given_rule("200").text
    'its return is at least 200'
    """
    if callable(rule):
        return SuccessRule(
            "your function says so",
            lambda episode: rule(
                episode.final, episode.rewards[-1], episode.terminated, episode.info
            ),
        )
    try:
        bar = float(rule)
        if math.isfinite(bar):
            return _at_least(bar)
    except (TypeError, ValueError):
        if str(rule).lower() in RULES:
            return RULES[rule.lower()]
    raise InputError(
        f"The rule for success is {rule!r}. Give a return to reach, or one of: {', '.join(RULES)}."
    )


def require_reported(rule: SuccessRule, episodes: Sequence[Episode]) -> None:
    """Refuse to count ``is_success`` in an environment that never sets it."""
    if rule is RULES["is_success"] and not any("is_success" in game.info for game in episodes):
        raise InputError(
            f'The environment set info["is_success"] at the end of none of {len(episodes):,} '
            "episodes. Give another rule for success: survive, finish, reward, or a return."
        )


def default_rule(
    environment: Any, played: Sequence[Episode], at_random: Callable[[], Sequence[Episode]]
) -> SuccessRule:
    """The environment's own word, else the known rule of a Gymnasium task, else an inferred one.

    With no kind of ending to prefer, the bar is the return that three in four of ``played`` reach.
    """
    if any("is_success" in episode.info for episode in played):
        return RULES["is_success"]
    task = task_name(environment)
    if task in _OF_TASK:
        rule, text = _OF_TASK[task]
        return SuccessRule(text, RULES[rule].judge)
    random_play = at_random()
    inferred = infer_rule([*played, *random_play])
    if inferred:
        return RULES[inferred]
    return _at_least(_relative_bar(played, random_play), relative=True)


def _relative_bar(played: Sequence[Episode], random_play: Sequence[Episode]) -> float:
    """The lower quartile of the returns, rounded down, but above the mean of random play."""
    quartile = np.quantile([episode.total for episode in played], 0.25)
    baseline = _mean_return(random_play)
    usual = _mean_return(played)
    bar = min(quartile, usual - _CLOSE_TO_USUAL * (usual - baseline))
    scale = max(abs(bar), abs(baseline)) or 1
    step = 10.0 ** -decimals_for(scale, _BAR_FIGURES)
    steps = max(math.floor(bar / step), math.floor(baseline / step) + 1)
    return round_to_spread(steps * step, scale, _BAR_FIGURES)


def _mean_return(episodes: Sequence[Episode]) -> float:
    return float(np.mean([episode.total for episode in episodes])) if episodes else -math.inf


def infer_rule(episodes: Sequence[Episode]) -> str | None:
    """The kind of ending with the best mean return, if the rewards show that it is the aim.

    The best of several ways to fail is no success: a lander that hovers has not landed.
    """
    if any("is_success" in episode.info for episode in episodes):
        return "is_success"
    timed_out = [episode for episode in episodes if not episode.terminated]
    terminated = [episode for episode in episodes if episode.terminated]
    if not terminated:
        return None
    paid = [episode for episode in terminated if episode.rewards[-1] > 0]
    unpaid = [episode for episode in terminated if episode.rewards[-1] <= 0]
    step_rewards = np.concatenate([episode.rewards[:-1] for episode in episodes])
    final_rewards = np.array([episode.rewards[-1] for episode in terminated])

    sparse = not step_rewards.any()
    if sparse and (paid or not final_rewards.any()):
        always_paid_a_score = not unpaid and not timed_out and np.ptp(final_rewards) > 0
        return None if always_paid_a_score else "reward"
    if len({len(episode.rewards) for episode in episodes}) == 1:  # Its length is fixed.
        return None

    best = max(timed_out, paid, unpaid, key=_mean_return)
    best_rewards = np.concatenate([episode.rewards for episode in best])
    staying_alive_pays = np.mean(best_rewards > 0) > _NEARLY_ALL
    if staying_alive_pays and final_rewards.max() <= _PRIZE_RATIO * step_rewards.max():
        return "reward" if best is paid and unpaid and timed_out else "survive"
    if paid:
        return "reward"
    if best is timed_out or sparse:
        return "survive" if step_rewards.min() >= 0 else None
    steps_cost = np.mean(step_rewards < 0) > _NEARLY_ALL
    ending_is_punished = final_rewards.min() < step_rewards.min()
    return "finish" if steps_cost and not ending_is_punished else None
