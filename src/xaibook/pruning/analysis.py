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
from xaibook.pruning.calibration_pass import Reader, calibrate
from xaibook.pruning.groups import Removal
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.losses import changed_answers, squared_change
from xaibook.pruning.macs import layer_macs
from xaibook.pruning.repair import cut_and_repair
from xaibook.pruning.schedule import Schedule
from xaibook.pruning.sensitivity import Ranking, rank, with_sensitivity
from xaibook.pruning.short_distillation import MOST_MACS, distil_shortly
from xaibook.pruning.tracing import find_groups
from xaibook.pruning.trials import removal_is_sound
from xaibook.pruning.validation import is_confident, validation_last

_ENOUGH_VALIDATION = 100
"""Fewer validation inputs cannot choose between widths, or judge a distillation."""
_CHEAP = 1e11
"""MACs for one pass over the inputs: a few seconds."""
_TRIAL_PART = 2
"""A trial's repair reads one batch in so many."""
_JITTERED_VIEWS = 4
_SHARE_STEPS = 2000
"""The smallest budget is shown rounded up to one of so many steps."""


class Analysis:
    """Finding the groups is quick. The slow part is :meth:`measure`."""

    def __init__(self, model: nn.Module, inputs: Inputs, multiple_of: int | None = None) -> None:
        self.model = model
        self._multiple_of = multiple_of
        self.inputs, validation_start = validation_last(model, inputs)
        self.example = self.inputs[:2]
        self.fitted = self.inputs[:validation_start]
        self.validation = self.inputs[validation_start:]
        self.macs = layer_macs(model, self.example)
        can_validate = len(self.validation) >= _ENOUGH_VALIDATION
        self._is_cheap = can_validate and self.total * len(inputs) <= _CHEAP
        self.is_small = can_validate and self.total <= MOST_MACS
        self._is_confident = is_confident(model, self.fitted)
        fitted, validation = self.fitted, self.validation
        if self._is_confident:
            fitted, validation = self._with_low_margins()
        self._fitted = fitted.batches()
        self._validation = validation.batches()
        self.groups, self.left_whole = find_groups(model, self.example)
        self.readers: dict[str, Reader] = {}
        self.rankings: list[Ranking] = []

    def _with_low_margins(self) -> tuple[Inputs, Inputs]:
        """The fitted and the validation inputs, made hard enough that an answer might change."""
        generator = torch.Generator().manual_seed(0)
        copies = 2 if self._is_cheap else 1
        rows = torch.arange(len(self.fitted)).repeat_interleave(copies).roll(1)
        fitted = mixed(self.fitted[rows], generator)
        validation = mixed(self.validation, generator)
        if self._is_cheap:
            return grainy(fitted, generator), grainy(validation, generator)
        return fitted, validation

    @property
    def _batches(self) -> list[Inputs]:
        return self._fitted + self._validation

    @property
    def _count(self) -> MacCounter:
        return MacCounter(self.model, self.groups, self.macs)

    def _allowed_widths(self, multiple_of: int) -> list[np.ndarray]:
        return [
            allowed_widths(group, group.blocks(self.model), multiple_of) for group in self.groups
        ]

    def _least(self, multiple_of: int) -> float:
        narrowest = np.array([widths[0] for widths in self._allowed_widths(multiple_of)])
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
        if self.least_share <= keep_macs:
            return
        least = math.ceil(self.least_share * _SHARE_STEPS) / _SHARE_STEPS
        mend = "Raise keep_macs"
        if self.groups and (self._multiple_of or 1) > 1:
            mend += ", or lower multiple_of"
        reasons = "".join(f"\nLeft whole: {name} ({why})" for name, why in self.left_whole.items())
        raise InputError(
            f"keep_macs={keep_macs} is out of reach: this model cannot go below "
            f"{least} of its MACs. {mend}.{reasons}"
        )

    def measure(self, schedule: Schedule) -> None:
        """Make the calibration pass, rank each group's channels, and measure its sensitivity."""
        read = {name for group in self.groups for name in group.inputs}
        names = [name for name in self.macs if name in read]
        self.readers = calibrate(
            self.model,
            names,
            self._batches,
            len(self._validation),
            self.total,
            self._is_confident,
            schedule,
        )
        for group in list(self.groups):
            if not group.inputs.keys() <= self.readers.keys():
                self.groups.remove(group)
                first_layer = next(iter(group.outputs))
                self.left_whole[first_layer] = "no gradient reaches a layer that reads it"
        rankings = {
            group: rank(self.model, group, self.readers)
            for group in schedule.track(self.groups, "rank")
        }
        self.rankings = with_sensitivity(
            self.model, rankings, self.readers, self._validation, self._is_confident, schedule
        )

    def _removals(self, widths: Iterable[int]) -> list[Removal]:
        return [
            (group, ranking.order[: group.width - width])
            for group, ranking, width in zip(self.groups, self.rankings, widths, strict=True)
        ]

    def _validation_loss(self, smaller: nn.Module) -> float:
        """On the validation set. A confident classifier's images are jittered, to be harder."""
        if not self._is_confident:
            return squared_change(self.model, smaller, self._validation)
        batches = self._validation
        if are_photographs(self.validation):
            views = self.validation[torch.arange(len(self.validation)).repeat(_JITTERED_VIEWS)]
            batches = jittered(views, torch.Generator().manual_seed(0)).batches()
        return changed_answers(self.model, smaller, batches)

    def pruned(
        self, keep_macs: float, schedule: Schedule, distilling: bool
    ) -> tuple[nn.Module, list[Removal]]:
        """A repaired model within the budget, and what it lost.

        The sensitivities are only estimates. So where a repair takes seconds, several sets of
        widths are each repaired on a part of the inputs, and the validation set chooses.
        """
        self.require_reachable(keep_macs)
        errors = [ranking.errors for ranking in self.rankings]
        budget = keep_macs * self.total
        steps = [self._multiple_of] if self._multiple_of else STEPS
        options = {
            step: self._allowed_widths(step) for step in steps if self._least(step) <= keep_macs
        }
        allowed = coarsest(options, errors, self._count, budget, distilling)
        if not self._is_cheap:
            removals = self._removals(choose_widths(errors, allowed, self._count, budget))
            return self.repaired(removals, schedule), removals
        trials = 0

        def trial_loss(widths: Iterable[int]) -> float:
            nonlocal trials
            trials += 1
            share = schedule.split(MOST_TRIALS + _TRIAL_PART)
            return self._validation_loss(self.repaired(self._removals(widths), share, _TRIAL_PART))

        removals = self._removals(tried_widths(errors, allowed, self._count, budget, trial_loss))
        share_left = 1 - trials / (MOST_TRIALS + _TRIAL_PART)
        return self.repaired(removals, schedule.split(1 / share_left)), removals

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
        """A copy after a short distillation, if that has a lower loss on the validation set."""
        schedule.say("Distilling")
        tuned = distil_shortly(self.model, smaller, self.fitted)
        return tuned if self._validation_loss(tuned) < self._validation_loss(smaller) else None
