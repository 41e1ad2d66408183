"""The smallest tree that earns the agent's return: DAgger, with more leaves until one passes."""

from collections.abc import Callable
from operator import attrgetter

import numpy as np

from xaibook.agents.growing import Grower
from xaibook.agents.perturbation import perturb
from xaibook.agents.race import Race, Trial
from xaibook.core.progress import track
from xaibook.core.tree import Dataset, Tree, count_leaves, splits_of

SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)

_FIRST_STATES = 1500
"""How many of the agent's own states are labelled. Every tree is fitted to them."""
_STATES_A_ROUND = 1000
_RECENT_STATES = 7000
"""Of the trees' states only so many are kept, so that small trees' blunders are forgotten."""

# The nearer a tree's lower bound is to passing, the more work it is worth.
_VERY_CLOSE = 0.93
_CLOSE = 0.8
_WITHIN_REACH = 0.6
_PROMISING = 0.4
_PATIENCE = {_VERY_CLOSE: 16, _CLOSE: 9, _PROMISING: 5}
"""From each lower bound up, how many trees in a row may be no better."""
_LEAST_PATIENCE = 3
_LEAST_GAIN = 0.01
"""A tree is no better unless it raises the lower bound by more than this."""
_RESTARTS = 4
"""How many times the largest size starts again, if it is within reach and steps are left."""
_FINALISTS = 3
"""If no tree passes, so many of the best play all their episodes."""

_lower_bound = attrgetter("lower_bound")


def _smallest_then_best(trial: Trial) -> tuple[int, float]:
    return count_leaves(trial.tree), -trial.lower_bound


class Search:
    """Each round refits the best tree so far. ``trials`` has every tree that was tried."""

    def __init__(self, race: Race) -> None:
        self.race = race
        self.task = race.task
        self.random = race.random
        self.trials: list[Trial] = []
        self._dataset = Dataset()
        self._states = np.empty(0)
        """Those that the last tree was fitted to."""

    def run(self, leaves: int) -> Trial:
        """The first tree to pass, or else the best. Questions on one feature are preferred."""
        sizes = [size for size in SIZES if size < leaves] + [leaves] * (1 + _RESTARTS)
        parent = None
        for size in track(sizes, "Growing trees"):
            best = self._imitate(size, parent, pairs=True)
            parent = best
            if not best.passed and best.lower_bound >= _CLOSE and not self.race.is_spent:
                best = self._tune(size, best)
            if best.passed:
                return self._plainer(best)
            if self.race.is_spent and any(trial.is_enough for trial in self.trials):
                break
            out_of_reach = max(map(_lower_bound, self.trials)) < _WITHIN_REACH
            if size == leaves and (out_of_reach or self.race.is_spent):
                break
        return self._settle()

    def curve(self, chosen: Trial) -> dict[int, float]:
        """By leaves, up to the chosen tree's: the best score, if it beats all smaller trees."""
        best: dict[int, Trial] = {}
        for trial in sorted(self.trials, key=_smallest_then_best):
            if all(trial.lower_bound > smaller.lower_bound for smaller in best.values()):
                best[count_leaves(trial.tree)] = trial
        chosen_size = count_leaves(chosen.tree)
        scores = {size: trial.score for size, trial in best.items() if size < chosen_size}
        return scores | {chosen_size: chosen.score}

    def _imitate(self, size: int, parent: Trial | None, pairs: bool) -> Trial:
        """The best of some rounds of DAgger. The first tree grows from ``parent``."""

        def propose(best: Trial | None) -> Tree:
            return self._dagger_round(size, best or parent, pairs)

        return self._hill_climb(size, None, propose, patient=pairs)

    def _tune(self, size: int, start: Trial) -> Trial:
        """The best of some small changes to a tree's numbers, by their return."""

        def propose(best: Trial | None) -> Tree:
            return perturb((best or start).tree, self._states, self.random)

        return self._hill_climb(size, start, propose, patient=True)

    def _dagger_round(self, size: int, parent: Trial | None, pairs: bool) -> Tree:
        """Label the states of whoever drove last, and fit a tree to the states that are kept."""
        count = _STATES_A_ROUND if self._dataset.rounds else _FIRST_STATES
        table, answers = self._dataset.add(*self.task.label(self.race.latest, count, self.random))
        rows = np.arange(len(table))
        kept = (rows < _FIRST_STATES) | (rows >= len(table) - _RECENT_STATES)
        self._states = table[kept]
        grower = Grower(self._states, answers[kept], self.task.actions, self.random, pairs)
        return grower.grow(size, parent.tree if parent else None)

    def _hill_climb(
        self,
        size: int,
        best: Trial | None,
        propose: Callable[[Trial | None], Tree],
        patient: bool,
    ) -> Trial:
        """Try trees until one passes, or several in a row are no better."""
        one_choice = size == 1 and bool(self.task.actions.sizes)  # It has nothing to improve.
        rounds_without_gain = 0
        while True:
            trial = self.race.run(propose(best))
            self.trials.append(trial)
            if best is None or trial.lower_bound > best.lower_bound + _LEAST_GAIN:
                rounds_without_gain = 0
            else:
                rounds_without_gain += 1
            if best is None or trial.passed or trial.lower_bound > best.lower_bound:
                best = trial
            patience = _patience(best) if patient and not self.race.is_spent else _LEAST_PATIENCE
            if best.passed or one_choice or rounds_without_gain >= patience:
                return best

    def _plainer(self, passed: Trial) -> Trial:
        """A tree of the same size whose questions are each on one feature, if one passes too."""
        if all(len(split.question.terms) == 1 for split in splits_of(passed.tree)):
            return passed
        plain = self._imitate(count_leaves(passed.tree), None, pairs=False)
        return plain if plain.passed else passed

    def _settle(self) -> Trial:
        """With none that passed: the smallest that reached the target itself, or else the best."""
        finalists = sorted(self.trials, key=_lower_bound)[-_FINALISTS:]
        finished = [
            trial if trial.complete else self.race.run(trial.tree, to_the_end=True)
            for trial in finalists
        ]
        self.trials = [trial for trial in self.trials if trial not in finalists] + finished
        enough = [trial for trial in self.trials if trial.is_enough]
        if enough:
            return min(enough, key=_smallest_then_best)
        return max(finished, key=_lower_bound)


def _patience(best: Trial) -> int:
    for bound, rounds in _PATIENCE.items():
        if best.lower_bound >= bound:
            return rounds
    return _LEAST_PATIENCE
