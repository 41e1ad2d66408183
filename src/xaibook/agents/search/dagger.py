"""The smallest tree that earns the agent's return: DAgger, with more leaves until one passes."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import cast

import numpy as np

from xaibook.agents.loading.view import View, sample_states
from xaibook.agents.loading.watching import Watched
from xaibook.agents.search.growing import Grower
from xaibook.agents.search.perturbation import perturb
from xaibook.agents.search.race import Race, Trial
from xaibook.agents.settings import Settings
from xaibook.core.progress import track
from xaibook.core.tree import Dataset, Tree, count_leaves, predict, splits_of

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
_PERTURBATIONS = 30
"""So many are drawn in search of one that agrees with the agent no less."""

# For an agent that is no better than random, whose tree only copies it.
_COPYING_STATES = 10_000
_COPYING_LEAVES = 4

_lower_bound = attrgetter("lower_bound")


@dataclass(frozen=True, eq=False)
class Found:
    """A tree on the columns of ``view``, and the best score at each number of leaves."""

    tree: Tree
    view: View
    curve: dict[int, float]


def find_tree(watched: Watched, view: View, settings: Settings) -> Found:
    """The smallest that earns the agent's return. With none to earn, a small one that copies it."""
    leaves = settings.leaves if view.columns else 1
    if watched.lead.is_clear:
        search = Search(Race(watched, view, settings.seed))
        chosen = search.run(leaves)
        return Found(chosen.tree, view, search.curve(chosen))
    random = np.random.default_rng(settings.seed)
    task = watched.task
    seen = sample_states(watched.played, _COPYING_STATES, random)
    answers = task.agent.rows(seen)
    grower = Grower(view.table(seen), answers, task.actions, random, kinds=view.columns)
    return Found(grower.grow(min(leaves, _COPYING_LEAVES)), view, {})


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
        self._agents_own = np.empty(0), np.empty(0)
        """Some of the agent's own states, and its actions there."""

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
        """The best of some small changes to a tree's numbers, among those that are as true."""
        least_agreement = self._agreement(start.tree)

        def propose(best: Trial | None) -> Tree | None:
            parent = (best or start).tree
            changed = (perturb(parent, self._states, self.random) for _ in range(_PERTURBATIONS))
            as_true = (tree for tree in changed if self._agreement(tree) >= least_agreement)
            return next((tree for tree in as_true if tree != parent), None)

        return self._hill_climb(size, start, propose, patient=True)

    def _agreement(self, tree: Tree) -> float:
        table, answers = self._agents_own
        actions = self.task.actions
        return float(
            1 - actions.differ(predict(tree, table), answers, actions.margin(answers)).mean()
        )

    def _dagger_round(self, size: int, parent: Trial | None, pairs: bool) -> Tree:
        """Label the states of whoever drove last, and fit a tree to the states that are kept."""
        count = _STATES_A_ROUND if self._dataset.rounds else _FIRST_STATES
        view = self.race.view
        seen = sample_states(self.race.latest, count, self.random)
        table, answers = self._dataset.add(view.table(seen), self.task.agent.rows(seen))
        if self._dataset.rounds == 1:
            self._agents_own = table, answers
        rows = np.arange(len(table))
        kept = (rows < _FIRST_STATES) | (rows >= len(table) - _RECENT_STATES)
        self._states = table[kept]
        grower = Grower(
            self._states, answers[kept], self.task.actions, self.random, pairs, view.columns
        )
        return grower.grow(size, parent.tree if parent else None)

    def _hill_climb(
        self,
        size: int,
        best: Trial | None,
        propose: Callable[[Trial | None], Tree | None],
        patient: bool,
    ) -> Trial:
        """Try trees until one passes, several in a row are no better, or none is proposed."""
        one_choice = size == 1 and bool(self.task.actions.sizes)  # It has nothing to improve.
        rounds_without_gain = 0
        while True:
            tree = propose(best)
            if tree is None:
                return cast(Trial, best)
            trial = self.race.run(tree)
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
        columns = self.race.view.columns
        asked = [split.question.terms for split in splits_of(passed.tree)]
        if all(len({columns[place].place for place, _ in terms}) == 1 for terms in asked):
            return passed
        plain = self._imitate(count_leaves(passed.tree), None, pairs=False)
        return plain if plain.passed else passed

    def _settle(self) -> Trial:
        """With none that passed: the smallest that reached the target itself, or else the best.

        Among trees that all drive badly, return says little, so the best is what agrees most.
        """
        if max(map(_lower_bound, self.trials)) < _PROMISING:
            return max(self.trials, key=lambda trial: self._agreement(trial.tree))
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
