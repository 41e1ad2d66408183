"""The smallest tree that earns the agent's return: DAgger, with more leaves until one passes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from xaibook.agents.growing import Grower
from xaibook.agents.task import Task, returns
from xaibook.agents.tree import Tree, count_leaves, paths
from xaibook.core.outcomes import SuccessRule
from xaibook.core.progress import track
from xaibook.core.rollouts import Episode
from xaibook.trees import dagger

TARGET = 0.95
"""The score to reach, where a random policy has 0 and the agent has 1."""
SLACK = 0.05
"""How far the rules' share of successes may fall short of the agent's."""
SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
_BAR = TARGET + 0.01
"""Choosing flatters the winner, so in the search a tree must do a little better."""
_ROUNDS, _STATES_A_ROUND = 8, 1000
_MOST_REPLAYS = 12
"""Once the trees have played this many times the agent's steps, only the best get more."""


@dataclass(frozen=True)
class Trial:
    """A tree's score on some of the episodes that choose, with its standard error."""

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


class Search:
    """Each tree starts from some of the seeds that the agent has ``played``, and is set against it.

    ``floor`` is a random policy's mean return.
    """

    def __init__(
        self, task: Task, played: Sequence[Episode], floor: float, rule: SuccessRule, seed: int
    ) -> None:
        self.task, self.played, self.rule = task, played, rule
        self.span, self.random = returns(played).mean() - floor, np.random.default_rng(seed)
        self.trials: list[Trial] = []
        self._latest, self._size, self._pairs = played, 1, True
        self._parent: Trial | None = None
        self._budget = _MOST_REPLAYS * sum(len(episode.rewards) for episode in played)
        self._pupils = dagger(self._rollout, self._fit)

    def run(self, leaves: int) -> Tree:
        """The first tree to pass, or else the best. Questions on one feature are preferred."""
        sizes = [size for size in SIZES if size < leaves] + [leaves]
        for self._size in track(sizes, "Growing trees"):
            if passed := self._rounds():
                if any(len(s.question.terms) > 1 for path, _ in paths(passed) for s, _ in path):
                    self._pairs, self._parent = False, None
                    return self._rounds() or passed
                return passed
        finalists = sorted(self.trials, key=lambda trial: trial.merit)[-3:]
        finished = [own if own.complete else self._try(own.tree, True) for own in finalists]
        return max(finished, key=lambda trial: trial.merit).tree

    def _rounds(self) -> Tree | None:
        """A size that is far off gets half the rounds, and one that is close gets twice as many."""
        for number in range(1, 2 * _ROUNDS + 1):
            trial = self._try(next(self._pupils))
            if trial.passed:
                return trial.tree
            if not self._parent or trial.merit > self._parent.merit:
                self._parent = trial
            best = self._parent.merit
            if number >= _ROUNDS * (0.5 if best < 0.7 else 1 if best < 0.9 else 2):
                break
            if self._size == 1 and self.task.actions.sizes:
                break
        return None

    def _rollout(self, pupil: Tree | None, number: int) -> tuple[np.ndarray, np.ndarray]:
        """The pupil has just driven, in its trial."""
        return self.task.label(self._latest, _STATES_A_ROUND * (1 if pupil else 3), self.random)

    def _fit(self, table: np.ndarray, answers: np.ndarray) -> Tree:
        grower = Grower(table, answers, self.task.actions, self.random, self._pairs)
        return grower.grow(self._size, self._parent.tree if self._parent else None)

    def _try(self, tree: Tree, to_the_end: bool = False) -> Trial:
        """A race: a tree plays more episodes only while it may yet pass, and is not sure to."""
        for stage, trial in enumerate(self._stages(tree)):
            lead = self._parent.merit if self._parent and self._budget < 0 else -np.inf
            hope = trial.score + trial.error if self._budget > 0 else trial.merit
            if not to_the_end and (hope < max(_BAR, lead) or trial.shortfall > 0.3 / 2**stage):
                break
            if trial.passed:
                break
        self.trials = [own for own in self.trials if own.tree is not tree] + [trial]
        return trial

    def _stages(self, tree: Tree) -> Iterator[Trial]:
        theirs = [self.played[place] for place in self.random.permutation(len(self.played))]
        ours: list[Episode] = []
        for count in (-(-len(theirs) // share) for share in (16, 6, 3, 1)):
            seeds = [episode.seed or 0 for episode in theirs[len(ours) : count]]
            more = self.task.play(self.task.driver(tree), seeds)
            self._budget -= sum(len(episode.rewards) for episode in more)
            self._latest = ours = ours + more
            gaps = (returns(ours) - returns(theirs[:count])) / self.span
            # A few episodes may by luck be all alike, so one bad one is allowed for.
            score, error = 1 + gaps.mean(), np.hypot(gaps.std(), count**-0.5) / count**0.5
            fewer = self.rule(theirs[:count]).mean() - self.rule(ours).mean()
            sure = count >= len(theirs) / 3 and score - 3 * error >= _BAR and fewer <= 0
            shortfall = 0 if self.rule.relative else fewer
            yield Trial(tree, score, error, shortfall, count == len(theirs) or sure)

    def curve(self) -> dict[int, float]:
        """The score of the best tree of each number of leaves, where it beats all smaller ones."""
        best: dict[int, Trial] = {}
        for trial in sorted(self.trials, key=lambda own: (count_leaves(own.tree), -own.merit)):
            if all(trial.merit > smaller.merit for smaller in best.values()):
                best[count_leaves(trial.tree)] = trial
        return {leaves: trial.score for leaves, trial in best.items()}
