"""One analysis of a model, and any number of smaller models from it."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral

import torch
from torch import nn

from xaibook.core.errors import InputError
from xaibook.core.formatting import percent
from xaibook.core.parameters import require_within
from xaibook.core.progress import Stage
from xaibook.core.progress import progress as progress_bar
from xaibook.core.text import listing
from xaibook.pruning import distillation, schedule, short_distillation
from xaibook.pruning.agreement import Comparer, Comparison
from xaibook.pruning.analysis import Analysis
from xaibook.pruning.assessment import Assessor
from xaibook.pruning.batches import Calibration, read_inputs
from xaibook.pruning.groups import Removal, kept_channels
from xaibook.pruning.intake import (
    fingerprints,
    require_enough,
    require_module,
    require_share,
    split,
    working_copy,
)
from xaibook.pruning.report import Pruned
from xaibook.pruning.running import eagerly

_SEARCH_STEPS = 5
_FEW_INPUTS = 500


@dataclass(frozen=True, eq=False)
class _Candidate:
    model: nn.Module
    removals: list[Removal]
    held_out: Comparison
    is_shortly_distilled: bool = False


def require_goal(
    keep_macs: float | None,
    min_agreement: float | None,
    distill: float | None,
    compare: Sequence[float],
) -> None:
    """Refuse what :meth:`Pruner.prune` would, before any work."""
    goals = {"keep_macs": keep_macs, "min_agreement": min_agreement}
    given = {name: share for name, share in goals.items() if share is not None}
    if len(given) != 1:
        raise InputError("Give either keep_macs or min_agreement, such as keep_macs=0.7.")
    require_share(**given)
    for share in compare:
        require_share(compare=share)
    require_within(0, distillation.MAX_MINUTES, distill=distill or 0)


@contextmanager
def _working(description: str, total: int | None = None) -> Iterator[Stage]:
    with progress_bar(description, total) as stage, torch.inference_mode(False), eagerly():
        yield stage


class Pruner:
    """Prunes one model to as many budgets as you like. The analysis is done once, at the first.

    The arguments are those of :func:`prune`.

    Example:
        >>> model = nn.Sequential(nn.Linear(4, 64), nn.ReLU(), nn.Linear(64, 2))
        >>> pruner = Pruner(model, torch.randn(64, 4))
        >>> [pruner.prune(keep_macs=share).model[0].out_features for share in (0.75, 0.25)]
        [48, 16]
    """

    def __init__(
        self,
        model: nn.Module,
        calibration: Calibration,
        *,
        test: Calibration | None = None,
        multiple_of: int | None = None,
        class_names: Sequence[str] | None = None,
        progress: Callable[[str], object] | None = None,
    ) -> None:
        if multiple_of is not None and not (isinstance(multiple_of, Integral) and multiple_of >= 1):
            raise InputError(f"multiple_of is {multiple_of!r}. Give a whole number, 1 or more.")
        require_module(model)
        self._say = progress or (lambda _: None)
        with _working("Finding the channels that go together"):
            inputs, labels = read_inputs(model, calibration)
            require_enough(inputs)
            prints = fingerprints(inputs)
            fitted, held = split(prints)
            original = working_copy(model, inputs[fitted[:2]]).requires_grad_(False)
            self._held_out = Comparer(original, inputs[held])
            self._assessor = Assessor(model, original, self._held_out, held, labels, class_names)
            if test is not None:
                self._assessor.use_test(*read_inputs(model, test), prints)
            self._say("Finding the channels that go together")
            self._analysis = Analysis(original, inputs[fitted], multiple_of)
        self._inputs = self._analysis.inputs
        self._validation = Comparer(original, self._analysis.validation)
        self._latest: dict[tuple[float, bool], _Candidate] = {}

    def _announce(self, budgets: int, distilling: bool) -> None:
        batch = self._inputs.batches()[0]
        start = time.perf_counter()
        with torch.no_grad():
            batch.through(self._analysis.model)
        one_pass = (time.perf_counter() - start) * len(self._inputs) / len(batch)
        passes = schedule.passes(not self._analysis.rankings, budgets)
        if distilling:
            passes += budgets * short_distillation.passes(len(self._analysis.fitted))
        self._say(f"This will take about {max(1, round(one_pass * passes / 60))} min")

    def _candidate(
        self, keep_macs: float, steps: schedule.Schedule, distilling: bool
    ) -> _Candidate:
        analysis = self._analysis
        if keep_macs >= 1:
            return _Candidate(analysis.model, [], self._held_out(analysis.model))
        if not analysis.rankings:
            analysis.measure(steps)
        key = keep_macs, distilling
        if key not in self._latest:
            model, removals = analysis.pruned(keep_macs, steps, distilling)
            if not distilling:
                found = _Candidate(model, removals, self._held_out(model))
            elif (tuned := analysis.distilled(model, steps)) is not None:
                found = _Candidate(
                    tuned, removals, self._held_out(tuned), is_shortly_distilled=True
                )
            else:  # These widths counted on it, so they go too.
                found = self._candidate(keep_macs, replace(steps, share=0), distilling=False)
            self._latest = {key: found}
        return self._latest[key]

    def _search(
        self, least: float, at: Callable[[float], _Candidate]
    ) -> tuple[_Candidate, list[_Candidate]]:
        """Bisect the budgets. One must pass on two sets of inputs, or luck would choose it."""
        low, high = self._analysis.least_share, 1.0
        best = at(high)
        if low >= high:  # Nothing can be cut.
            return best, []
        tried = []
        for _ in range(_SEARCH_STEPS):
            share = (low + high) / 2
            candidate = at(share)
            tried.append(candidate)
            passes = candidate.held_out.agreement.value >= least
            if passes and self._validation(candidate.model).agreement.value >= least:
                best = candidate
                high = share
            else:
                low = share
        return best, tried

    def _distilled(self, start: _Candidate, minutes: float) -> tuple[_Candidate, str]:
        self._say(f"Distilling for {minutes:g} min")
        original = self._analysis.model
        kept = kept_channels(original, start.removals)
        model = distillation.distil(original, start.model, kept, self._inputs, minutes)
        tuned = _Candidate(model, start.removals, self._held_out(model))
        before = start.held_out.agreement
        after = tuned.held_out.agreement
        story = (
            f"Distilling for {minutes:g} min took the agreement on {after.inputs:,} held-out "
            f"inputs from {percent(before.value, figures=2)} to {percent(after.value, figures=2)}"
        )
        if after.value > before.value:
            return tuned, f"{story}."
        return start, f"{story}. That is no rise, so its result was dropped."

    def _cautions(self) -> list[str]:
        left_whole = self._analysis.left_whole
        notes = []
        for reason in dict.fromkeys(left_whole.values()):
            layers = [name for name in left_whole if left_whole[name] == reason]
            notes.append(f"Left whole: {listing(layers)} ({reason}).")
        count = len(self._inputs) + len(self._held_out.inputs)
        if count < _FEW_INPUTS:
            notes.append(f"The repair saw only {count} inputs. It does better with 1,000 or more.")
        return notes

    def prune(
        self,
        *,
        keep_macs: float | None = None,
        min_agreement: float | None = None,
        distill: float | None = None,
        compare: Sequence[float] = (),
    ) -> Pruned:
        """A smaller model. Its ``curve`` also shows every budget that this pruner has tried."""
        require_goal(keep_macs, min_agreement, distill, compare)
        self._analysis.require_reachable(keep_macs or 1)
        compare = [share for share in compare if share >= self._analysis.least_share]
        budgets = len(compare) + (_SEARCH_STEPS if min_agreement else 1)
        notes = []
        distilling = self._analysis.is_small and distill != 0
        with _working("Pruning", schedule.units(not self._analysis.rankings, budgets)) as stage:
            self._announce(budgets, distilling)
            steps = schedule.Schedule(stage, self._say)
            at = partial(self._candidate, steps=steps, distilling=distilling)
            compared = [at(share) for share in compare]
            if min_agreement:
                chosen, others = self._search(min_agreement, at)
                if not chosen.removals:
                    goal = percent(min_agreement, figures=2)
                    notes.append(f"No cut kept {goal} agreement, so nothing was cut.")
            else:
                chosen = at(keep_macs or 1)
                others = []
            if chosen.is_shortly_distilled:
                taken = short_distillation.step_count(len(self._analysis.fitted))
                notes.append(
                    f"The model is small, so it was also distilled, for {taken:,} gradient "
                    "steps. Set distill to 0 for the repair alone."
                )
            for other in [*others, *compared, chosen]:
                self._assessor.record(other.model, other.held_out)
            if distill and chosen.removals:
                untuned = chosen
                chosen, story = self._distilled(untuned, distill)
                notes.append(story)
                if chosen is not untuned:
                    self._assessor.record(chosen.model, chosen.held_out, distilled=True)
            with progress_bar("Comparing with the original"):
                notes += self._cautions()
                left_whole = self._analysis.left_whole
                return self._assessor.report(chosen.model, chosen.held_out, left_whole, notes)
