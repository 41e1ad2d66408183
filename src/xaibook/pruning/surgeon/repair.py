"""Refitting the layers of a cut model, first to last, to give what they gave in the original.

Repair by least squares is from He, Zhang and Sun (2017) and ThiNet (Luo, Wu and Lin, 2017).
"""

import copy
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from itertools import dropwhile

import torch
from torch import Tensor, nn

from xaibook.core.progress import track
from xaibook.pruning.graph.groups import Removal, kept_channels, remove
from xaibook.pruning.graph.layers import Affine, width
from xaibook.pruning.graph.linear import (
    by_block,
    coefficients,
    predicted,
    set_coefficients,
    weight_rows,
)
from xaibook.pruning.graph.lockstep import Lockstep
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.settings import Settings
from xaibook.pruning.surgeon.calibration import Reader, Sample
from xaibook.pruning.surgeon.ranking import without

_MIN_IMPORTANCE = 0.2
"""Added to each value's importance, whose mean is 1, so that none is ignored."""
_LEAST_ITERATIONS = 2
_MOST_ITERATIONS = 8
_WORK = 2e10
"""The multiplications that one block's iterations may take."""
_PIECE = 1024
"""Rows at a time, so that they stay in cache."""


def weighted_refit(
    rows: Tensor,
    targets: Tensor,
    importance: Tensor,
    start: Tensor,
    inverse: Tensor,
    ridge: float,
    iterations: int,
) -> Tensor:
    """The coefficients that minimise ``mean(importance ∘ (X W + b − Y)²) + ridge ‖W − start‖²``.

    ``importance`` has the shape of ``targets``, and columns that average 1. So each output has a
    linear system of its own. All are close to the one whose ``inverse`` is known, and conjugate
    gradients with that as preconditioner solve them together.
    """
    mean = importance.mean(dim=1) @ rows / len(rows)
    pieces = list(
        zip(*(matrix.split(_PIECE) for matrix in (rows, targets, importance)), strict=True)
    )

    def gradient(matrix: Tensor, share_of_targets: float) -> Tensor:
        total = torch.zeros_like(matrix)
        for x, y, weight in pieces:
            x = x - mean
            errors = torch.addmm(y, x, matrix[:-1], beta=-share_of_targets).add_(matrix[-1])
            total[:-1].addmm_(x.T, errors.mul_(weight))
            total[-1] += errors.sum(dim=0)
        return total / len(rows)

    solution = torch.cat([start[:-1], start[-1:] + mean @ start[:-1]])
    residual = -gradient(solution, 1)
    direction = torch.zeros_like(start)
    last_size = torch.ones_like(start[0])
    for _ in range(iterations):
        preconditioned = torch.cat([inverse @ residual[:-1], residual[-1:]])
        size = (residual * preconditioned).sum(dim=0)
        direction = preconditioned + direction * (size / last_size).nan_to_num(0, 0, 0)
        effect = gradient(direction, 0)
        effect[:-1] += ridge * direction[:-1]
        step = (size / (direction * effect).sum(dim=0)).nan_to_num(0, 0, 0)
        solution = solution + step * direction
        residual = residual - step * effect
        last_size = size
    return torch.cat([solution[:-1], solution[-1:] - mean @ solution[:-1]])


def _surgery(
    whole: Affine, reader: Reader, kept: Mapping[str, Tensor]
) -> list[tuple[Tensor, Tensor]]:
    """For each block: ``P``, and the coefficients that are best if nothing earlier has changed."""
    matrix = coefficients(whole).cpu()[:, kept.get("outputs", slice(None))]
    stays = torch.zeros(reader.mean.numel(), dtype=torch.bool)
    kept_inputs = kept.get("inputs", torch.arange(width(whole, "inputs")))
    stays[weight_rows(whole, kept_inputs)] = True
    found = []
    for inverse, block, mean, held in zip(
        reader.inverse,
        by_block(whole, matrix),
        reader.mean,
        stays.view_as(reader.mean),
        strict=True,
    ):
        old_weights, old_bias = block[:-1], block[-1]
        gone = (~held).nonzero()[:, 0]
        inverse, weights = (part.float() for part in without(inverse, old_weights, gone))
        bias = old_bias + mean @ old_weights - mean[held] @ weights
        found.append((inverse, torch.cat([weights, bias[None]])))
    return found


def trusted_share(errors: Tensor, changes: Tensor, importance: Tensor) -> float:
    """The share of a change, from 0 to 1, that best lowers these errors, apart from their means."""
    weights = importance / importance.sum(dim=0)
    errors = errors - (weights * errors).sum(dim=0)
    changes = changes - (weights * changes).sum(dim=0)
    best = (weights * errors * changes).sum() / (weights * changes.square()).sum()
    return float(best.nan_to_num(0).clamp(0, 1))


def _solve(
    data: Sequence[Tensor], fitted: int, start: Tensor, inverse: Tensor, ridge: float
) -> Tensor:
    """One block, from the first ``fitted`` of its rows, targets and importance."""
    x, y, weight = (part[:fitted] for part in data)
    affordable = int(_WORK / (x.numel() * y.shape[1]))
    iterations = min(max(affordable, _LEAST_ITERATIONS), _MOST_ITERATIONS)
    return weighted_refit(x, y, weight, start, inverse, ridge, iterations)


def _shrunk(validation: Sequence[Tensor], fisher: Tensor, start: Tensor, fit: Tensor) -> Tensor:
    """A wide layer fits its noise too. So go only as far as helps on rows that it has not seen."""
    x, y, weight = validation
    scale = (fisher / fisher.mean()).sqrt()
    errors = scale * (y - predicted(x, start))
    changes = scale * predicted(x, fit - start)
    return start.lerp(fit, trusted_share(errors, changes, weight))


def _importance(samples: Sequence[Sample], outputs: Tensor | slice, weighted: bool) -> Tensor:
    """For each sampled value, how much its error counts. Each output's average 1."""
    odds = torch.cat([sample.odds for sample in samples])
    importance = torch.cat([sample.saliency[:, outputs] for sample in samples]).float()
    if not weighted:
        importance.fill_(1)
    importance /= odds @ importance / odds.sum() + 1e-30
    importance.add_(_MIN_IMPORTANCE).mul_(odds[:, None])
    return importance.div_(importance.mean(dim=0))


def _refitted(
    layer: Affine,
    whole: Affine,
    reader: Reader,
    kept: Mapping[str, Tensor],
    given: Iterable[tuple[int, Tensor]],
    settings: Settings,
) -> Tensor:
    """A layer's new coefficients, from what it is now ``given`` in each batch."""
    starts = _surgery(whole, reader, kept)
    outputs = kept.get("outputs", slice(None))
    count = sum(len(sample.positions) for sample in reader.samples.values())
    rows = layer.weight.new_empty(count, sum(len(inverse) for inverse, _ in starts))
    samples = []
    filled = fitted = 0
    for number, seen in given:
        sampled_rows = reader.samples[number].rows(layer, seen)
        if sampled_rows is not None:
            rows[filled : filled + len(sampled_rows)] = sampled_rows
            samples.append(reader.samples[number])
            filled += len(sampled_rows)
            if number < reader.fitted:
                fitted = filled
    if not fitted:  # Its maps change in size with the model, as detections do.
        return torch.cat([start for _, start in starts], dim=1)
    targets = torch.cat([sample.targets[:, outputs] for sample in samples]) + reader.offset[outputs]
    importance = _importance(samples, outputs, settings.importance)
    parts = rows[:filled], targets, importance, reader.fisher[None, outputs]
    blocks = zip(*(by_block(layer, part.to(rows)) for part in parts), strict=True)
    solutions = []
    for (*data, fisher), (inverse, start), ridge in zip(blocks, starts, reader.ridge, strict=True):
        fit = _solve(data, fitted, start.to(rows), inverse.to(rows), float(ridge))
        if settings.shrinkage and fitted < filled:
            fit = _shrunk([part[fitted:] for part in data], fisher, start.to(rows), fit)
        x, y, weight = data
        fit[-1] -= predicted(x, fit).sub_(y).mul_(weight).mean(dim=0)  # The bias takes the rest.
        solutions.append(fit)
    return torch.cat(solutions, dim=1)


@torch.no_grad()
def cut_and_repair(
    original: nn.Module,
    removals: Sequence[Removal],
    readers: Mapping[str, Reader],
    batches: Sequence[Inputs],
    settings: Settings,
) -> nn.Module:
    """A copy without the channels, in which each reader from the first cut onwards is refitted.

    Each is fitted on what the repaired layers before it really give, so it also makes up for their
    errors. An error counts for more where the model's result depends on the value.
    """
    smaller = copy.deepcopy(remove(original, removals))
    kept = kept_channels(original, removals)
    names = list(dropwhile(lambda name: "inputs" not in kept.get(name, ()), readers))
    for layer in map(smaller.get_submodule, names):
        set_coefficients(layer, coefficients(layer))  # Any bias must exist before it is shared.
    with closing(Lockstep(smaller, names, batches)) as steps:
        for name in track(names, "Repairing"):
            layer = smaller.get_submodule(name)
            whole = original.get_submodule(name)
            reader = readers[name]
            given = steps.inputs(name, reader.samples)
            matrix = _refitted(layer, whole, reader, kept.get(name, {}), given, settings)
            set_coefficients(layer, matrix)
    return smaller
