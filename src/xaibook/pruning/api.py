"""Pruning a whole network. :meth:`Pruner.prune` is the whole path."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pandas as pd
import torch
from torch import nn

from xaibook.core.errors import InputError
from xaibook.core.formatting import percent
from xaibook.core.progress import progress as progress_bar
from xaibook.pruning.assessment import assess, curve_point
from xaibook.pruning.distill.training import distilled, learning_rate, step_count
from xaibook.pruning.evaluate.agreement import Comparer
from xaibook.pruning.inputs.batches import Calibration
from xaibook.pruning.inputs.running import eagerly
from xaibook.pruning.intake import take_in
from xaibook.pruning.report import Pruned
from xaibook.pruning.settings import Settings
from xaibook.pruning.surgeon.analysis import Analysis

_BISECTIONS = 5
_FIXED_BY_THE_ANALYSIS = ("task", "seed")


@contextmanager
def _working() -> Iterator[None]:
    with progress_bar("Pruning"), torch.inference_mode(False), eagerly():
        yield


class Pruner:
    """Prunes one model to as many budgets as you like. The analysis is done once, at the first.

    The arguments are those of :func:`prune`.

    Example:
        >>> model = nn.Sequential(nn.Linear(4, 64), nn.ReLU(), nn.Linear(64, 2))
        >>> pruner = Pruner(model, torch.randn(64, 4), candidates=False)
        >>> [pruner.prune(keep_macs=share).model[0].out_features for share in (0.75, 0.25)]
        [48, 16]
    """

    @_working()
    def __init__(
        self,
        model: nn.Module,
        calibration: Calibration,
        settings: Settings | None = None,
        *,
        test: Calibration | None = None,
        class_names: Sequence[str] | None = None,
        progress: Callable[[str], object] | None = None,
        **choices: Any,
    ) -> None:
        self.settings = (settings or Settings()).changed(**choices)
        self._say = progress or (lambda _: None)
        self._job = job = take_in(model, calibration, test, class_names, self.settings)
        known = replace(self.settings, task=job.task)
        self._analysis = Analysis(job.original, job.fitted, known, self._say)
        self._validation = Comparer(job.original, self._analysis.validation, job.task)
        self._curve: list[dict[str, Any]] = []

    @_working()
    def prune(self, **choices: Any) -> Pruned:
        """A smaller model. Its ``curve`` also shows every budget that this pruner has tried."""
        job, analysis = self._job, self._analysis
        asked = self._checked(choices)
        notes = []

        # Rank the channels, share out the budget, cut, and repair.
        for share in asked.compare:
            if share < analysis.least_share(asked.multiple_of):
                notes.append(f"The budget {share} was not compared, since it is out of reach.")
            else:
                self._cut(share, asked)
        if asked.keep_macs:
            model, multiple_of = self._cut(asked.keep_macs, asked)
        else:
            model, multiple_of = self._bisect(asked)
        if model is job.original and asked.min_agreement:
            goal = percent(asked.min_agreement, figures=2)
            notes.append(f"No cut kept {goal} agreement, so nothing was cut.")

        # Distil, and keep the result only if it is closer to the original.
        known = replace(asked, task=job.task)
        steps = step_count(job.original, model, analysis.fitted, known)
        if steps:
            self._say(f"Distilling for {steps:,} steps")
            student = distilled(job.original, model, analysis.fitted, steps, known)
            story = f"It was distilled for {steps:,} steps, which distill_steps={steps} repeats."
            is_closer = self._validation.loss(student) < self._validation.loss(model)
            if is_closer and self._meets(student, asked.min_agreement):
                model = student
                self._curve.append(curve_point(job, model, distilled=True))
            else:
                story += " That brought it no closer to the original, so its result was dropped."
            notes.append(story)

        # Measure it beside the original and int8, and say which to ship.
        self._say("Comparing with the original")
        chosen = {"task": job.task, "multiple_of": multiple_of, "distill_steps": steps}
        chosen["quantization"] = "static" if analysis.is_convolutional else "dynamic"
        chosen["late_weight"] = analysis.late_weight(asked)
        if steps:
            chosen["learning_rate"] = learning_rate(job.original, analysis.fitted, asked)
        chosen = {name: chosen[name] for name in chosen if getattr(asked, name) == "auto"}
        curve = pd.DataFrame(self._curve).drop_duplicates(["macs", "distilled"], keep="last")
        return assess(
            job,
            model,
            asked.changed(**chosen),
            analysis.classes_seen,
            automatic=tuple(chosen),
            curve=curve.sort_values(["macs", "distilled"], ignore_index=True),
            left_whole=dict(analysis.left_whole),
            notes=[*notes, *analysis.left_whole_notes()],
        )

    def _checked(self, choices: dict[str, Any]) -> Settings:
        asked = self.settings.changed(**choices)
        if not (asked.keep_macs or asked.min_agreement):
            raise InputError("Give either keep_macs or min_agreement, such as keep_macs=0.7.")
        for name in _FIXED_BY_THE_ANALYSIS:
            if getattr(asked, name) != getattr(self.settings, name):
                raise InputError(f"The analysis depends on {name}, so give that to Pruner itself.")
        self._analysis.require_reachable(asked.keep_macs or 1, asked.multiple_of)
        return asked

    def _cut(self, keep_macs: float, settings: Settings) -> tuple[nn.Module, int]:
        """A repaired model within the budget, and the number that its widths are multiples of."""
        model, multiple_of = self._job.original, 1
        if keep_macs < 1:
            removals, multiple_of = self._analysis.removals(keep_macs, settings)
            model = self._analysis.repaired(removals, settings)
        self._curve.append(curve_point(self._job, model))
        return model, multiple_of

    def _meets(self, model: nn.Module, least: float | None) -> bool:
        """It must pass on two sets of inputs, or luck would choose it."""
        comparers = self._job.held_out.compare, self._validation
        return least is None or all(compare.reaches(model, least) for compare in comparers)

    def _bisect(self, settings: Settings) -> tuple[nn.Module, int]:
        """The smallest budget that keeps ``min_agreement``."""
        low, high = self._analysis.least_share(settings.multiple_of), 1.0
        best = self._cut(high, settings)
        for _ in range(_BISECTIONS if low < high else 0):
            share = (low + high) / 2
            model, multiple_of = self._cut(share, settings)
            if self._meets(model, settings.min_agreement):
                best = model, multiple_of
                high = share
            else:
                low = share
        return best


@progress_bar("Pruning")
def prune(
    model: nn.Module,
    calibration: Calibration,
    settings: Settings | None = None,
    *,
    test: Calibration | None = None,
    class_names: Sequence[str] | None = None,
    progress: Callable[[str], object] | None = None,
    **choices: Any,
) -> Pruned:
    """Remove whole channels and attention heads from a trained network, and say what to ship.

    Channels go in Optimal Brain Surgeon's order: first those that the rest can best stand in
    for. Each layer keeps the width at which a saved MAC changes the output least. Then the layers
    are refitted by least squares, first to last, and a small model is distilled. No label is used.
    The report sets the result beside int8, which is often the better choice.

    Args:
        model: Any module that takes tensors, batch first. It is not changed.
        calibration: Typical inputs, prepared as in training: a tensor, an array, a tuple or dict
            of them, a ``Dataset`` or a ``DataLoader``. 1,000 is good. An eighth is held out, to
            measure agreement, and accuracy too if the batches hold labels.
        settings: Every choice. By default, those of :class:`Settings`.
        test: Other inputs to score the result on, with their labels if you have them.
        class_names: What the report calls each of a classifier's outputs.
        progress: Called with a line of text at each step; ``print`` will do.
        choices: Any of the settings by name, such as ``keep_macs=0.7``.

    Raises:
        InputError: If the budget is out of reach, or the model or the data cannot be used.

    Example:
        >>> model = nn.Sequential(nn.Conv2d(3, 16, 3), nn.ReLU(), nn.Conv2d(16, 2, 1))
        >>> result = prune(model, torch.randn(64, 3, 8, 8), keep_macs=0.5)
        >>> result.model[0].out_channels, result.macs_after / result.macs_before
        (8, 0.5)
        >>> list(result.candidates.index)
        ['original', 'int8', 'pruned', 'pruned int8']
    """
    return Pruner(
        model,
        calibration,
        settings,
        test=test,
        class_names=class_names,
        progress=progress,
        **choices,
    ).prune()
