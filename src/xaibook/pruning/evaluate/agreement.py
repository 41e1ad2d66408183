"""How closely a pruned model's outputs follow the original's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from xaibook.core.statistics import bootstrap_interval, mean_interval, wilson_interval
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.inputs.outputs import class_maps, class_scores, main_output, output_tensors

_RESAMPLES = 1000
_MOST_VALUES = 20_000
"""About how many of one input's outputs are compared."""


@dataclass(frozen=True)
class Agreement:
    """A share from 0 to 1, with its 95% interval over the ``inputs`` that it was measured on."""

    value: float
    low: float
    high: float
    inputs: int
    measure: Literal["top class", "top class at each place", "explained variance"]


@dataclass(frozen=True, eq=False)
class Comparison:
    """What a :class:`Comparer` found of one model."""

    agreement: Agreement
    explained_variance: float
    answers: np.ndarray | None = None
    """A classifier's top class for each input."""


def _padded(rows: list[Tensor], length: int) -> Tensor:
    return torch.stack([functional.pad(row, (0, length - len(row))) for row in rows])


def _squared_distances(rows: Tensor, others: Tensor) -> np.ndarray:
    return (rows - others).square().sum(1).double().numpy()


def _explained(errors: np.ndarray, spreads: np.ndarray, axis: int = -1) -> Any:
    """R², from each input's squared error and its squared distance from the mean output.

    A model worse than the mean output scores 0.
    """
    return np.clip(1 - errors.sum(axis) / (spreads.sum(axis) + 1e-30), 0, 1)


def _flat(output: Any, size: int) -> Tensor:
    """Each input's outputs as one row, thinned evenly if they are very many."""
    parts = [tensor.reshape(size, tensor.numel() // size) for tensor in output_tensors(output)]
    rows = torch.cat(parts, dim=1)
    odd_stride = rows.shape[1] // _MOST_VALUES | 1  # An even one could keep to a few channels.
    return rows[:, ::odd_stride].float().cpu()


def _has_a_row_for_each_input(for_one: Any, for_two: Any) -> bool:
    """Outputs of varying length, such as detections, do not say which input they came from."""
    shapes_for_one = [tensor.shape for tensor in output_tensors(for_one)]
    shapes_for_two = [tensor.shape for tensor in output_tensors(for_two)]
    have_one_row = {shape[:1] for shape in shapes_for_one} == {(1,)}
    return have_one_row and shapes_for_two == [(2, *shape[1:]) for shape in shapes_for_one]


def imitation_loss(found: Any, expected: Any, task: str) -> Tensor:
    """The outputs' squared errors over their variances; for class scores, plus KL divergence."""
    loss = torch.zeros(())
    for ours, theirs in zip(output_tensors(found), output_tensors(expected), strict=False):
        if ours.shape == theirs.shape and theirs.numel() > 1:
            loss = loss + functional.mse_loss(ours, theirs) / (theirs.var() + 1e-12)
    scores, targets = (class_scores(output) for output in (found, expected))
    if task == "classification" and scores is not None and targets is not None:
        log_q, log_p = scores.log_softmax(dim=1), targets.log_softmax(dim=1)
        loss = loss + functional.kl_div(log_q, log_p, log_target=True, reduction="batchmean")
    return loss


class Comparer:
    """Compares any number of models with one original, on inputs that none was fitted to."""

    def __init__(self, original: nn.Module, inputs: Inputs, task: str) -> None:
        self.inputs = inputs
        self._task = task
        self._original = original
        with torch.no_grad():
            for_one = inputs[:1].through(original)
            for_two = inputs[:2].through(original)
        by_input = _has_a_row_for_each_input(for_one, for_two)
        self._batches = inputs.batches() if by_input else inputs.batches(1)
        has_classes = by_input and task != "regression"
        scores = class_scores(for_two) if has_classes else None
        self.class_count = 0 if scores is None else scores.shape[1]
        self._is_segmenter = has_classes and class_maps(for_two) is not None

    @torch.no_grad()
    def _run(self, model: nn.Module) -> tuple[list[Tensor], Tensor | None]:
        """Each input's outputs as a row, and its top class or classes if it has any."""
        rows: list[Tensor] = []
        answers = []
        for batch in self._batches:
            output = batch.through(model)
            if self.class_count:
                scores, _ = main_output(output)
                answers.append(scores.argmax(dim=1).cpu())
                if self._task == "classification":  # Adding the same to each changes no answer.
                    output = scores - scores.mean(dim=1, keepdim=True)
            elif self._is_segmenter and (maps := class_maps(output)) is not None:
                answers.append(maps.argmax(dim=-1).flatten(1).int().cpu())
            if output_tensors(output):
                rows += _flat(output, len(batch))
            else:
                rows.append(torch.zeros(0))
        return rows, torch.cat(answers) if answers else None

    @cached_property
    def _expected(self) -> tuple[list[Tensor], Tensor | None]:
        return self._run(self._original)

    @property
    def answers(self) -> np.ndarray | None:
        """The original's top class for each input, if it is a classifier."""
        _, answers = self._expected
        return answers.numpy() if self.class_count and answers is not None else None

    @torch.no_grad()
    def loss(self, model: nn.Module) -> float:
        """The mean of :func:`imitation_loss`, which is finer than the agreement."""
        pairs = ((batch.through(model), batch.through(self._original)) for batch in self._batches)
        return float(np.mean([float(imitation_loss(*pair, self._task)) for pair in pairs]))

    def reaches(self, model: nn.Module, least: float) -> bool:
        """Whether it has this much agreement; if the task is unknown, by both measures."""
        found = self(model)
        explains = self._task != "unknown" or found.explained_variance >= least
        return explains and found.agreement.value >= least

    def __call__(self, model: nn.Module) -> Comparison:
        """Run a model, and compare it. Outputs of different lengths are padded with zeros."""
        expected_rows, expected_answers = self._expected
        rows, answers = self._expected if model is self._original else self._run(model)
        longest = max(map(len, expected_rows + rows))
        expected = _padded(expected_rows, longest)
        errors = _squared_distances(expected, _padded(rows, longest))
        spreads = _squared_distances(expected, expected.mean(dim=0))
        explained = float(_explained(errors, spreads))
        count = len(self.inputs)
        if expected_answers is None or answers is None:
            low, high = bootstrap_interval(
                [errors, spreads], _explained, paired=True, resamples=_RESAMPLES
            )
            agreement = Agreement(explained, low, high, count, "explained variance")
            return Comparison(agreement, explained)
        same = (expected_answers == answers).double().numpy()
        if self._is_segmenter:
            share, low, high = np.clip(mean_interval(same.mean(axis=1)), 0, 1).tolist()
            agreement = Agreement(share, low, high, count, "top class at each place")
            return Comparison(agreement, explained)
        low, high = map(float, wilson_interval(same.sum(), count))
        agreement = Agreement(float(same.mean()), low, high, count, "top class")
        return Comparison(agreement, explained, answers.numpy())
