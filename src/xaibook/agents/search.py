"""The smallest tree that earns the agent's return: DAgger, with more leaves until one passes."""

from collections.abc import Callable
from operator import attrgetter

import numpy as np

from xaibook.agents.growing import Grower
from xaibook.agents.nudging import nudge
from xaibook.agents.race import Race, Trial
from xaibook.agents.tree import Tree, count_leaves, paths
from xaibook.core.progress import track
from xaibook.trees import dagger

SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
_FIRST_STATES, _STATES_A_ROUND, _RECENT_STATES = 1500, 1000, 7000
_CLOSE = 0.8
_PATIENCE = ((0.93, 16), (_CLOSE, 9), (0.4, 5), (-np.inf, 3))
"""From each merit up, how many trees in a row may be no better."""
_LAST_TRIES = 4
"""How many times the largest size starts again, if it is close and there are steps to spare."""
_merit = attrgetter("merit")


def _size(trial: Trial) -> tuple[int, float]:
    return count_leaves(trial.tree), -trial.merit


class Search:
    """Each round refits the best tree so far. ``trials`` has every tree that was tried."""

    def __init__(self, race: Race) -> None:
        self.race, self.task, self.random = race, race.task, race.random
        self.trials: list[Trial] = []
        self._size, self._pairs, self._table = 1, True, np.empty(0)
        self._parent: Trial | None = None
        self._pupils = dagger(self._rollout, self._fit)

    def run(self, leaves: int) -> Trial:
        """The first tree to pass, or else the best. Questions on one feature are preferred."""
        sizes = [size for size in SIZES if size < leaves] + [leaves]
        for self._size in track(sizes + [leaves] * _LAST_TRIES, "Growing trees"):
            best = self._parent = self._climb(None, self._imitate)
            if not best.passed and best.merit >= _CLOSE and not self.race.is_spent:
                best = self._climb(best, lambda own: nudge(own.tree, self._table, self.random))
            if best.passed:
                return self._plainer(best)
            if self.race.is_spent and any(own.is_enough for own in self.trials):
                break
            far = max(map(_merit, self.trials)) < _CLOSE - 0.2
            if self._size == leaves and (far or self.race.is_spent):
                break
        return self._settle()

    def _settle(self) -> Trial:
        """With none that passed: the smallest that reached the target itself, or else the best."""
        finalists = sorted(self.trials, key=_merit)[-3:]
        self.trials = [own for own in self.trials if own not in finalists]
        finished = [own if own.complete else self.race.run(own.tree, True) for own in finalists]
        self.trials += finished
        enough = [own for own in self.trials if own.is_enough]
        return min(enough, key=_size, default=max(finished, key=_merit))

    def _plainer(self, passed: Trial) -> Trial:
        if all(len(s.question.terms) == 1 for path, _ in paths(passed.tree) for s, _ in path):
            return passed
        self._size, self._pairs, self._parent = count_leaves(passed.tree), False, None
        plain = self._climb(None, self._imitate)
        return plain if plain.passed else passed

    def _climb(self, best: Trial | None, propose: Callable[..., Tree]) -> Trial:
        """Try trees until one passes, or several in a row are no better. The closer, the more."""
        idle = 0
        while True:
            trial = self.race.run(propose(best))
            self.trials.append(trial)
            idle = 0 if best is None or trial.merit > best.merit + 0.01 else idle + 1
            best = trial if best is None or trial.passed else max(best, trial, key=_merit)
            patience = next(rounds for merit, rounds in _PATIENCE if best.merit >= merit)
            if self.race.is_spent or not self._pairs:
                patience = 3
            if best.passed or idle >= patience or (self._size == 1 and self.task.actions.sizes):
                return best

    def _imitate(self, best: Trial | None) -> Tree:
        """The first tree of a size grows from the best of the last size."""
        self._parent = best or self._parent
        return next(self._pupils)

    def _rollout(self, pupil: Tree | None, number: int) -> tuple[np.ndarray, np.ndarray]:
        """The pupil has just driven, in its race."""
        count = _STATES_A_ROUND if pupil else _FIRST_STATES
        return self.task.label(self.race.latest, count, self.random)

    def _fit(self, table: np.ndarray, answers: np.ndarray) -> Tree:
        """To the agent's own states and the latest ones. Small trees' blunders are forgotten."""
        rows = np.arange(len(table))
        kept = (rows < _FIRST_STATES) | (rows >= len(table) - _RECENT_STATES)
        self._table = table[kept]
        grower = Grower(self._table, answers[kept], self.task.actions, self.random, self._pairs)
        return grower.grow(self._size, self._parent.tree if self._parent else None)

    def curve(self, chosen: Trial) -> dict[int, float]:
        """By leaves, up to the chosen tree's: the best score, if it beats all smaller trees."""
        best: dict[int, Trial] = {}
        for trial in sorted(self.trials, key=_size):
            if all(trial.merit > smaller.merit for smaller in best.values()):
                best[count_leaves(trial.tree)] = trial
        size = count_leaves(chosen.tree)
        return {n: trial.score for n, trial in best.items() if n < size} | {size: chosen.score}
