"""The analysis of a model, which is done once and then serves any number of budgets."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from torch import nn

from xaibook.core.errors import InputError
from xaibook.core.progress import track
from xaibook.core.text import listing
from xaibook.pruning.graph.groups import Removal
from xaibook.pruning.graph.layers import CONVS, TRANSPOSED
from xaibook.pruning.graph.macs import layer_macs
from xaibook.pruning.graph.tracing import find_groups
from xaibook.pruning.graph.trials import removal_is_sound
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.inputs.outputs import class_scores
from xaibook.pruning.inputs.running import forward_hooks
from xaibook.pruning.settings import Settings
from xaibook.pruning.surgeon.calibration import Reader, calibrate
from xaibook.pruning.surgeon.repair import cut_and_repair
from xaibook.pruning.surgeon.sensitivity import Ranking, rank, with_sensitivity
from xaibook.pruning.surgeon.widths import MacCounter, allowed_widths, choose_widths

_VALIDATION_ONE_IN = 6
_MOST_VALIDATION = 500
MOST_LATE_WEIGHT = 3.0
"""On classes that calibration lacked, cuts in ResNet-18's last stage cost about so many times
their estimate."""
_VECTOR_WIDTH = 8
_LEAST_USED = 0.8
"""Widths that use under this share of the budget have cut far more than was asked."""


class Analysis:
    """The validation set, a sixth of the inputs, judges what is fitted to the rest."""

    def __init__(
        self,
        model: nn.Module,
        inputs: Inputs,
        settings: Settings,
        say: Callable[[str], object] = lambda _: None,
    ) -> None:
        self.model = model
        self._settings = settings
        self._say = say
        count = min(_MOST_VALIDATION, len(inputs) // _VALIDATION_ONE_IN)
        self.fitted, self.validation = inputs[:-count], inputs[-count:]
        self._batches = self.fitted.batches() + self.validation.batches()
        self._example = inputs[:2]
        self._macs = layer_macs(model, self._example)
        self._total = sum(self._macs.values())
        self.classes_seen: set[int] = set()
        self._class_count = 0
        say("Finding the channels that go together")
        self.groups, self.left_whole = find_groups(model, self._example)

    @property
    def is_convolutional(self) -> bool:
        """Whether convolutions do most of the MACs."""
        kinds = (*CONVS, *TRANSPOSED)
        names = [name for name in self._macs if isinstance(self.model.get_submodule(name), kinds)]
        return sum(self._macs[name] for name in names) > self._total / 2

    def left_whole_notes(self) -> list[str]:
        """A sentence for each reason why some layers could not be cut."""
        layers: dict[str, list[str]] = {}
        for name, reason in self.left_whole.items():
            layers.setdefault(reason, []).append(name)
        return [f"Left whole: {listing(names)} ({reason})." for reason, names in layers.items()]

    def _allowed(self, multiple_of: int) -> list[np.ndarray]:
        return [
            allowed_widths(group, group.blocks(self.model), multiple_of) for group in self.groups
        ]

    def least_share(self, multiple_of: int | str) -> float:
        """The smallest budget that can be met."""
        allowed = self._allowed(1 if multiple_of == "auto" else int(multiple_of))
        count = MacCounter(self.model, self.groups, self._macs)
        return float(count(np.array([widths[0] for widths in allowed]))) / self._total

    def require_reachable(self, keep_macs: float, multiple_of: int | str) -> None:
        """Refuse a budget that even the narrowest widths are over."""
        least = self.least_share(multiple_of)
        if least > keep_macs:
            mend = "Raise keep_macs"
            if self.least_share(1) <= keep_macs:
                mend += ", or lower multiple_of"
            problem = (
                f"keep_macs={keep_macs} is out of reach: this model cannot go below "
                f"{math.ceil(1000 * least) / 1000} of its MACs. {mend}."
            )
            raise InputError("\n".join([problem, *self.left_whole_notes()]))

    @cached_property
    def _measured(self) -> tuple[dict[str, Reader], list[Ranking]]:
        """Make the calibration pass, rank each group's channels, and measure its sensitivity."""

        def see_answers(_: str, __: Any, output: Any) -> None:
            scores = class_scores(output)
            if scores is not None:
                self._class_count = scores.shape[1]
                self.classes_seen.update(scores.argmax(dim=1).tolist())

        self._say("Gathering each layer's statistics")
        read = {name for group in self.groups for name in group.inputs}
        names = [name for name in self._macs if name in read]
        validation = self.validation.batches()
        with forward_hooks({"": self.model}, see_answers):
            readers = calibrate(
                self.model, names, self._batches, len(validation), self._total, self._settings
            )
        for group in list(self.groups):
            if not group.inputs.keys() <= readers.keys():
                self.groups.remove(group)
                first_layer = next(iter(group.outputs))
                self.left_whole[first_layer] = "no gradient reaches a layer that reads it"
        self._say("Ranking the channels")
        rankings = {
            group: rank(self.model, group, readers) for group in track(self.groups, "Ranking")
        }
        return readers, with_sensitivity(self.model, rankings, readers, validation, self._settings)

    @property
    def rankings(self) -> list[Ranking]:
        """For each group, the order in which its channels go, and the loss as they do."""
        _, rankings = self._measured
        return rankings

    def late_weight(self, settings: Settings) -> float:
        """The one that the settings ask for. The classes are counted in the calibration pass."""
        if settings.late_weight != "auto":
            return float(settings.late_weight)
        is_classifier = self.classes_seen and self._settings.task != "regression"
        if not (is_classifier and self.is_convolutional):
            return 1.0
        return min(round(self._class_count / len(self.classes_seen), 1), MOST_LATE_WEIGHT)

    def _losses(self, settings: Settings) -> list[np.ndarray]:
        """For each group, the loss as its channels go. Its weight is the mean of its readers'."""
        readers, rankings = self._measured
        rising = np.geomspace(1, self.late_weight(settings), len(readers))
        weights = dict(zip(readers, rising, strict=True))
        return [
            ranking.errors * np.mean([weights[name] for name in group.inputs])
            for group, ranking in zip(self.groups, rankings, strict=True)
        ]

    def removals(self, keep_macs: float, settings: Settings) -> tuple[list[Removal], int]:
        """The channels whose loss costs least within the budget, and the widths' multiple."""
        multiple_of = settings.multiple_of
        errors = self._losses(settings)
        self.require_reachable(keep_macs, multiple_of)
        count = MacCounter(self.model, self.groups, self._macs)
        budget = keep_macs * self._total
        for step in (_VECTOR_WIDTH, 1) if multiple_of == "auto" else (int(multiple_of),):
            if self.least_share(step) <= keep_macs:
                widths = choose_widths(errors, self._allowed(step), count, budget)
                if count(widths) >= _LEAST_USED * budget:
                    break
        return [
            (group, ranking.order[: group.width - width])
            for group, ranking, width in zip(self.groups, self.rankings, widths, strict=True)
        ], step

    def repaired(self, removals: list[Removal], settings: Settings) -> nn.Module:
        """A copy of the model without these channels, refitted."""
        if not removal_is_sound(self.model, removals, self._example):
            raise InputError(
                "This model's forward method depends on how its layers' widths compare. "
                "It cannot be pruned to this budget."
            )
        readers, _ = self._measured
        self._say("Cutting and repairing")
        return cut_and_repair(self.model, removals, readers, self._batches, settings)
