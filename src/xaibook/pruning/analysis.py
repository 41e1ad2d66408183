"""The analysis of a model, which is done once and then serves any number of budgets."""

import math
from collections.abc import Iterable

import numpy as np
import torch
from torch import nn

from xaibook.core.errors import InputError
from xaibook.pruning.augmentation import are_photographs, grainy, jittered, mixed
from xaibook.pruning.budget import (
    MOST_TRIALS,
    STEPS,
    MacCounter,
    allowed_widths,
    choose_widths,
    coarsest,
    tried_widths,
)
from xaibook.pruning.groups import Removal
from xaibook.pruning.harm import changed_answers, squared_change
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.macs import layer_macs
from xaibook.pruning.probes import lacks_close_calls, probes_last
from xaibook.pruning.repair import cut_and_repair
from xaibook.pruning.schedule import Schedule
from xaibook.pruning.sensitivity import Ranking, priced, rank
from xaibook.pruning.short_distillation import MOST_MACS, distil_shortly
from xaibook.pruning.survey import Reader, survey
from xaibook.pruning.tracing import find_groups
from xaibook.pruning.trials import removal_is_sound

_ENOUGH_PROBES = 100
_CHEAP = 1e11
"""MACs for one pass over the inputs: a few seconds."""
_TRIAL_PART = 2
_VIEWS = 4


class Analysis:
    """Finding the groups is quick. The slow part is :meth:`measure`."""

    def __init__(self, model: nn.Module, inputs: Inputs, multiple_of: int | None = None) -> None:
        self.inputs, first = probes_last(model, inputs)
        self.model, self.example, self._multiple_of = model, self.inputs[:2], multiple_of
        fitted, probes = self.inputs[:first], self.inputs[first:]
        self.fitted, self.probes = fitted, probes
        self.macs = layer_macs(model, self.example)
        self._is_cheap = self.total * len(inputs) <= _CHEAP and len(probes) >= _ENOUGH_PROBES
        self.is_small = self.total <= MOST_MACS and len(probes) >= _ENOUGH_PROBES
        self._close_calls = lacks_close_calls(model, fitted)
        if self._close_calls:
            generator = torch.Generator().manual_seed(0)
            rows = torch.arange(len(fitted)).repeat_interleave(1 + self._is_cheap).roll(1)
            fitted, probes = mixed(fitted[rows], generator), mixed(probes, generator)
            if self._is_cheap:
                fitted, probes = grainy(fitted, generator), grainy(probes, generator)
        self._fitted, self._probes = fitted.batches(), probes.batches()
        self.groups, self.left_whole = find_groups(model, self.example)
        self.readers: dict[str, Reader] = {}
        self.rankings: list[Ranking] = []

    @property
    def _batches(self) -> list[Inputs]:
        return self._fitted + self._probes

    @property
    def _count(self) -> MacCounter:
        return MacCounter(self.model, self.groups, self.macs)

    def _ladders(self, multiple_of: int) -> list[np.ndarray]:
        return [allowed_widths(g, g.blocks(self.model), multiple_of) for g in self.groups]

    def _least(self, multiple_of: int) -> float:
        narrowest = np.array([ladder[0] for ladder in self._ladders(multiple_of)])
        return float(self._count(narrowest)) / self.total

    @property
    def total(self) -> int:
        """The original's MACs for one input."""
        return sum(self.macs.values())

    @property
    def least_share(self) -> float:
        """The smallest budget that can be met."""
        return self._least(self._multiple_of or 1)

    def require_reachable(self, keep_macs: float) -> None:
        """Refuse a budget that even the narrowest widths are over."""
        if self.least_share > keep_macs:
            reasons = "".join(f"\nLeft whole: {n} ({why})" for n, why in self.left_whole.items())
            coarse = self.groups and (self._multiple_of or 1) > 1
            raise InputError(
                f"keep_macs={keep_macs} is out of reach: this model cannot go below "
                f"{math.ceil(self.least_share * 2000) / 2000} of its MACs. "
                f"Raise keep_macs{', or lower multiple_of' if coarse else ''}.{reasons}"
            )

    def measure(self, schedule: Schedule) -> None:
        """Survey the layers, rank each group's channels, and price their loss."""
        read = {name for group in self.groups for name in group.inputs}
        names, model = [name for name in self.macs if name in read], self.model
        self.readers = survey(
            model, names, self._batches, len(self._probes), self.total, self._close_calls, schedule
        )
        for group in [g for g in self.groups if not g.inputs.keys() <= self.readers.keys()]:
            self.groups.remove(group)
            self.left_whole[next(iter(group.outputs))] = "no gradient reaches a layer that reads it"
        ranked = {g: rank(model, g, self.readers) for g in schedule.track(self.groups, "rank")}
        self.rankings = priced(
            model, ranked, self.readers, self._probes, self._close_calls, schedule
        )

    def _removals(self, widths: Iterable[int]) -> list[Removal]:
        return [
            (group, ranking.order[: group.width - width])
            for group, ranking, width in zip(self.groups, self.rankings, widths, strict=True)
        ]

    def _harm(self, smaller: nn.Module) -> float:
        """Measured on the probes. A sure classifier's images are jittered, to be hard and new."""
        if not self._close_calls:
            return squared_change(self.model, smaller, self._probes)
        batches = self._probes
        if are_photographs(self.probes):
            views = self.probes[torch.arange(len(self.probes)).repeat(_VIEWS)]
            batches = jittered(views, torch.Generator().manual_seed(0)).batches()
        return changed_answers(self.model, smaller, batches)

    def pruned(
        self, keep_macs: float, schedule: Schedule, distilling: bool
    ) -> tuple[nn.Module, list[Removal]]:
        """A repaired model within the budget, and what it lost.

        The prices of the cuts are only estimates. So where a repair takes seconds, several sets of
        widths are each repaired on a part of the inputs, and the probes choose.
        """
        self.require_reachable(keep_macs)
        errors, budget = [ranking.errors for ranking in self.rankings], keep_macs * self.total
        steps = [self._multiple_of] if self._multiple_of else STEPS
        options = {step: self._ladders(step) for step in steps if self._least(step) <= keep_macs}
        ladders = coarsest(options, errors, self._count, budget, distilling)
        if not self._is_cheap:
            removals = self._removals(choose_widths(errors, ladders, self._count, budget))
            return self.repaired(removals, schedule), removals
        trials = 0

        def harm(widths: Iterable[int]) -> float:
            nonlocal trials
            trials += 1
            share = schedule.split(MOST_TRIALS + _TRIAL_PART)
            return self._harm(self.repaired(self._removals(widths), share, _TRIAL_PART))

        removals = self._removals(tried_widths(errors, ladders, self._count, budget, harm))
        rest = schedule.split(1 / (1 - trials / (MOST_TRIALS + _TRIAL_PART)))
        return self.repaired(removals, rest), removals

    def repaired(self, removals: list[Removal], schedule: Schedule, every: int = 1) -> nn.Module:
        """A copy of the model without these channels, refitted on ``every`` so many batches."""
        if not removal_is_sound(self.model, removals, self.example):
            raise InputError(
                "This model's forward method depends on how its layers' widths compare. "
                "It cannot be pruned to this budget."
            )
        readers = {name: reader.thinned(every) for name, reader in self.readers.items()}
        return cut_and_repair(self.model, removals, readers, self._batches, schedule)

    def distilled(self, smaller: nn.Module, schedule: Schedule) -> nn.Module | None:
        """A copy after a short distillation, if that does less harm on the probes."""
        schedule.say("Distilling")
        tuned = distil_shortly(self.model, smaller, self.fitted)
        return tuned if self._harm(tuned) < self._harm(smaller) else None
