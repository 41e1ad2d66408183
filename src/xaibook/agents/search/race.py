"""Scoring a tree against the agent, from the same starts, on as few episodes as will do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xaibook.agents.loading.task import returns, seeds_of, steps_of
from xaibook.agents.loading.view import View
from xaibook.agents.loading.watching import Watched
from xaibook.core.rollouts import Episode
from xaibook.core.tree import Tree

TARGET = 0.95
"""The score to reach, where a random policy has 0 and the agent has 1."""
SLACK = 0.05
"""How far the rules' share of successes may fall short of the agent's."""
_BAR = TARGET + 0.01
"""Choosing flatters the winner, so in a race a tree must do a little better."""
_RACE_SLACK = SLACK / 2
_SHORTFALL_DIVISOR = 4
"""Successes that are missing beyond that slack, divided by this, come off a tree's lower bound."""
_STAGES = (1 / 16, 1 / 6, 1 / 3, 1)
"""After each of these shares of the agent's episodes, the tree is scored again."""
_FIRST_EPISODES = 6
_SURE_ERRORS = 2.5
"""A tree passes early, from a third of the episodes on, if it is so many errors above the bar."""
_LARGEST_SPREAD = 0.5
"""The largest standard deviation that outcomes from 0 to 1 can have."""
_MOST_REPLAYS = 12
"""All the trees together may play so many times the agent's steps, up to ``_MOST_STEPS``."""
_MOST_STEPS = 600_000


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
    def lower_bound(self) -> float:
        """What trees are ranked by. To beat the agent earns nothing, and to fail more costs."""
        missing_successes = max(self.shortfall - _RACE_SLACK, 0)
        return min(self.score - self.error, 1) - missing_successes / _SHORTFALL_DIVISOR

    @property
    def passed(self) -> bool:
        return self.complete and self.score - self.error >= _BAR and self.shortfall <= _RACE_SLACK

    @property
    def is_enough(self) -> bool:
        return self.complete and self.score - self.error >= TARGET and self.shortfall <= SLACK


class Race:
    """Trees on the columns of ``view``, against the episodes of the agent that were watched.

    Attributes:
        latest: The episodes of whoever drove last.
    """

    def __init__(self, watched: Watched, view: View, seed: int) -> None:
        self.task = watched.task
        self.view = view
        self.played = played = watched.played
        self.rule = watched.rule
        self.span = returns(played).mean() - returns(watched.at_random).mean()
        self.random = np.random.default_rng(seed)
        self.latest = list(played)
        self._budget = min(_MOST_REPLAYS * steps_of(played), _MOST_STEPS)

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
            seeds = seeds_of(theirs[len(self.latest) : count])
            self.latest += self.task.play(self.view.driver(tree, self.task.actions), seeds)
            trial = self._score(tree, theirs[:count])
            if trial.passed or (not to_the_end and self._is_hopeless(trial, count)):
                break
        self._budget -= steps_of(self.latest)
        return trial

    def _is_hopeless(self, trial: Trial, count: int) -> bool:
        """After ``count`` episodes. The fewer they are, the more benefit of the doubt it gets."""
        if count == _FIRST_EPISODES:
            standard_errors = 2
        elif count < len(self.played) / 4:
            standard_errors = 1
        else:
            standard_errors = 0
        upper_bound = trial.score + standard_errors * trial.error
        allowed_shortfall = _RACE_SLACK + _LARGEST_SPREAD / count**0.5
        return upper_bound < _BAR or trial.shortfall > allowed_shortfall

    def _score(self, tree: Tree, theirs: Sequence[Episode]) -> Trial:
        """The tree's ``latest`` episodes, against the agent's from the same starts."""
        count = len(theirs)
        gaps = (returns(self.latest) - returns(theirs)) / self.span
        score = 1 + gaps.mean()
        # A few episodes may by luck be all alike, so one bad one is allowed for.
        error = np.hypot(gaps.std() / count**0.5, _LARGEST_SPREAD / count)
        shortfall = 0
        if not self.rule.relative:
            shortfall = self.rule(theirs).mean() - self.rule(self.latest).mean()
        well_above = score - _SURE_ERRORS * error >= _BAR and shortfall <= 0
        passes_early = well_above and count >= len(self.played) / 3
        complete = passes_early or count == len(self.played)
        return Trial(tree, float(score), float(error), shortfall, complete)
