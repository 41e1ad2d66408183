"""Scoring a tree against the agent, from the same starts, on as few episodes as will do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xaibook.agents.task import Task, returns
from xaibook.agents.tree import Tree
from xaibook.core.outcomes import SuccessRule
from xaibook.core.rollouts import Episode

TARGET = 0.95
"""The score to reach, where a random policy has 0 and the agent has 1."""
SLACK = 0.05
"""How far the rules' share of successes may fall short of the agent's."""
_BAR = TARGET + 0.01
"""Choosing flatters the winner, so in a race a tree must do a little better."""
_STAGES = (1 / 16, 1 / 6, 1 / 3, 1)
_FIRST_EPISODES = 6
_MOST_REPLAYS, _MOST_STEPS = 12, 600_000


@dataclass(frozen=True)
class Trial:
    """A tree's score so far, with its standard error."""

    tree: Tree
    score: float
    error: float
    shortfall: float
    """How far its share of successes is below the agent's."""
    complete: bool

    @property
    def merit(self) -> float:
        return min(self.score - self.error, 1) - max(self.shortfall - SLACK / 2, 0) / 4

    @property
    def passed(self) -> bool:
        return self.complete and self.score - self.error >= _BAR and self.shortfall <= SLACK / 2

    @property
    def is_enough(self) -> bool:
        return self.complete and self.score - self.error >= TARGET and self.shortfall <= SLACK


class Race:
    """``played`` are the agent's episodes, and ``floor`` is a random policy's mean return.

    Attributes:
        latest: The episodes of whoever drove last.
    """

    def __init__(
        self, task: Task, played: Sequence[Episode], floor: float, rule: SuccessRule, seed: int
    ) -> None:
        self.task, self.played, self.rule = task, played, rule
        self.span, self.random = returns(played).mean() - floor, np.random.default_rng(seed)
        self.latest, self._budget = list(played), min(_MOST_REPLAYS * _steps(played), _MOST_STEPS)

    @property
    def is_spent(self) -> bool:
        """Whether the trees have had their steps. With seconds, a seed would not repeat."""
        return self._budget < 0

    def run(self, tree: Tree, to_the_end: bool = False) -> Trial:
        """A tree plays more episodes only while it may yet pass, and is not yet sure to."""
        theirs = [self.played[place] for place in self.random.permutation(len(self.played))]
        self.latest = []
        counts = {max(round(len(theirs) * share), _FIRST_EPISODES) for share in _STAGES}
        for count in sorted(counts | {_FIRST_EPISODES}):
            seeds = [episode.seed or 0 for episode in theirs[len(self.latest) : count]]
            self.latest += self.task.play(self.task.driver(tree), seeds)
            trial = self._judge(tree, theirs[:count])
            doubt = 2 if count == _FIRST_EPISODES else 1 if count < len(theirs) / 4 else 0
            hope = trial.score + doubt * trial.error
            hopeless = hope < _BAR or trial.shortfall > SLACK / 2 + 0.5 / count**0.5
            if trial.passed or (not to_the_end and hopeless):
                break
        self._budget -= _steps(self.latest)
        return trial

    def _judge(self, tree: Tree, theirs: Sequence[Episode]) -> Trial:
        gaps, count = (returns(self.latest) - returns(theirs)) / self.span, len(theirs)
        # A few episodes may by luck be all alike, so one bad one is allowed for.
        score, error = 1 + gaps.mean(), np.hypot(gaps.std() / count**0.5, 0.5 / count)
        fewer = (
            0 if self.rule.relative else self.rule(theirs).mean() - self.rule(self.latest).mean()
        )
        sure = count >= len(self.played) / 3 and score - 2.5 * error >= _BAR and fewer <= 0
        return Trial(tree, float(score), float(error), fewer, sure or count == len(self.played))


def _steps(episodes: Sequence[Episode]) -> int:
    return sum(len(episode.rewards) for episode in episodes)
