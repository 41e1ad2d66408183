"""Refitting the layers of a cut model, first to last, to give what they gave in the original.

Repair by least squares is from He, Zhang and Sun (2017) and ThiNet (Luo, Wu and Lin, 2017).
"""

import copy
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing

import torch
from torch import Tensor, nn

from xaibook.pruning.groups import Removal, kept_channels, remove
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.layers import Affine, width
from xaibook.pruning.linear import by_block, coefficients, predicted, set_coefficients, weight_rows
from xaibook.pruning.lockstep import Lockstep
from xaibook.pruning.schedule import Schedule
from xaibook.pruning.surgeon import without
from xaibook.pruning.survey import Reader

_MIN_IMPORTANCE = 0.2
_ITERATIONS = (2, 8)
_WORK = 2e10
_MOST_RESTORED = 0.7
_SHALLOW, _DEEP = 4, 12
_PIECE = 1024


def weighted_refit(
    rows: Tensor,
    targets: Tensor,
    importance: Tensor,
    start: Tensor,
    inverse: Tensor,
    pull: float,
    iterations: int,
) -> Tensor:
    """The coefficients that minimise ``mean(importance ∘ (X W + b − Y)²) + pull ‖W − start‖²``.

    ``importance`` has the shape of ``targets``, and columns that average 1. So each output has a
    linear system of its own. All are close to the one whose ``inverse`` is known, and conjugate
    gradients with that as preconditioner solve them together.
    """
    mean = importance.mean(dim=1) @ rows / len(rows)
    pieces = list(zip(*(p.split(_PIECE) for p in (rows, targets, importance)), strict=True))

    def slope(matrix: Tensor, share_of_targets: float) -> Tensor:
        total = torch.zeros_like(matrix)
        for x, y, weight in pieces:
            x = x - mean
            errors = torch.addmm(y, x, matrix[:-1], beta=-share_of_targets).add_(matrix[-1])
            total[:-1].addmm_(x.T, errors.mul_(weight))
            total[-1] += errors.sum(dim=0)
        return total / len(rows)

    solution = torch.cat([start[:-1], start[-1:] + mean @ start[:-1]])
    residual = -slope(solution, 1)
    direction, size = torch.zeros_like(start), torch.ones_like(start[0])
    for _ in range(iterations):
        eased = torch.cat([inverse @ residual[:-1], residual[-1:]])
        size, last_size = (residual * eased).sum(dim=0), size
        direction = eased + direction * (size / last_size).nan_to_num(0, 0, 0)
        effect = slope(direction, 0)
        effect[:-1] += pull * direction[:-1]
        step = (size / (direction * effect).sum(dim=0)).nan_to_num(0, 0, 0)
        solution, residual = solution + step * direction, residual - step * effect
    return torch.cat([solution[:-1], solution[-1:] - mean @ solution[:-1]])


def _surgery(
    whole: Affine, reader: Reader, kept: Mapping[str, Tensor]
) -> list[tuple[Tensor, Tensor]]:
    """For each block: ``P``, and the coefficients that are best if nothing earlier has changed."""
    matrix = coefficients(whole).cpu()[:, kept.get("outputs", slice(None))]
    stays = torch.zeros(reader.mean.numel(), dtype=torch.bool)
    stays[weight_rows(whole, kept.get("inputs", torch.arange(width(whole, "inputs"))))] = True
    found = []
    for inverse, own, mean, held in zip(
        reader.inverse,
        by_block(whole, matrix),
        reader.mean,
        stays.view_as(reader.mean),
        strict=True,
    ):
        inverse, weights = (
            part.float() for part in without(inverse, own[:-1], (~held).nonzero()[:, 0])
        )
        bias = own[-1] + mean @ own[:-1] - mean[held] @ weights
        found.append((inverse, torch.cat([weights, bias[None]])))
    return found


def trusted_share(errors: Tensor, changes: Tensor, importance: Tensor) -> float:
    """The share of a change, from 0 to 1, that best lowers these errors, apart from their means."""
    weights = importance / importance.sum(dim=0)
    errors, changes = (own - (weights * own).sum(dim=0) for own in (errors, changes))
    best = (weights * errors * changes).sum() / (weights * changes.square()).sum()
    return float(best.nan_to_num(0).clamp(0, 1))


def restored(
    matrix: Tensor, found: Tensor, mean: Tensor, variance: Tensor, shares: Tensor
) -> Tensor:
    """The coefficients that gave ``found``, with each output given this mean and variance.

    Least squares shrinks an output towards its mean. Layer after layer, fewer values then get
    past the activations, and the signal dies (Jordan and others, 2023).
    """
    centre = shares @ found
    scale = (
        ((variance + 1e-12) / (shares @ (found - centre).square_() + 1e-12)).sqrt().clamp(0.5, 2)
    )
    matched = matrix * scale
    matched[-1] += mean - scale * centre
    return matched


def _solve(
    parts: Sequence[Tensor],
    odds: Tensor,
    fitted: int,
    start: Tensor,
    inverse: Tensor,
    pull: float,
    restoring: float,
) -> Tensor:
    """One block. The rows after ``fitted`` judge the fit.

    ``parts`` are its rows, targets and importance, and then its outputs' Fisher and variance.
    """
    *data, (fisher, variance) = parts
    x, y, weight = (part[:fitted] for part in data)
    iterations = min(max(int(_WORK / (x.numel() * y.shape[1])), _ITERATIONS[0]), _ITERATIONS[1])
    solution = weighted_refit(x, y, weight, start, inverse, pull, iterations)
    if fitted < len(odds):
        # A wide layer fits its noise too. So go only as far as helps on rows it has not seen.
        x, y, weight = (part[fitted:] for part in data)
        errors, changes = y - predicted(x, start), predicted(x, solution - start)
        scale = (fisher / fisher.mean()).sqrt()
        solution = start.lerp(solution, trusted_share(scale * errors, scale * changes, weight))
    x, y, weight = data
    found, shares = predicted(x, solution), odds / odds.sum()
    matched = restored(solution, found, shares @ y, variance, shares)
    solution[-1] -= found.sub_(y).mul_(weight).mean(dim=0)
    return solution.lerp(matched, restoring)


def _refitted(
    layer: Affine,
    whole: Affine,
    reader: Reader,
    kept: Mapping[str, Tensor],
    given: Iterable[tuple[int, Tensor, Tensor | None]],
    restoring: float,
) -> Tensor:
    """A layer's new coefficients, from what it and its shortcut are now ``given`` in each batch."""
    starts, outputs = _surgery(whole, reader, kept), kept.get("outputs", slice(None))
    count = sum(len(sample.places) for sample in reader.samples.values())
    rows = layer.weight.new_empty(count, sum(len(inverse) for inverse, _ in starts))
    targets, samples, filled, fitted = rows.new_empty(count, width(layer)), [], 0, 0
    for number, seen, carried in given:
        sample = reader.samples[number]
        if (own := sample.rows(layer, seen)) is not None:
            span = slice(filled, filled := filled + len(own))
            rows[span], targets[span] = own, (sample.targets + reader.offset)[:, outputs]
            if reader.shortcut and carried is not None:
                targets[span] -= sample.of(carried) * reader.shortcut.worth[outputs].to(rows)
            samples.append(sample)
            fitted = filled if number < reader.fitted else fitted
    if not fitted:  # Its maps change in size with the model, as detections do.
        return torch.cat([start for _, start in starts], dim=1)
    importance = torch.cat([s.saliency[:, outputs] for s in samples]).to(rows)
    odds = torch.cat([s.odds for s in samples]).to(rows)
    importance /= odds @ importance / odds.sum() + 1e-30
    importance.add_(_MIN_IMPORTANCE).mul_(odds[:, None])
    importance /= importance.mean(dim=0)
    statistics = torch.stack([reader.fisher, reader.variance])[:, outputs].to(rows)
    whole_parts = rows[:filled], targets[:filled], importance, statistics
    parts = zip(*(by_block(layer, part) for part in whole_parts), strict=True)
    solutions = [
        _solve(own, odds, fitted, start.to(rows), inverse.to(rows), float(pull), restoring)
        for own, (inverse, start), pull in zip(parts, starts, reader.pull, strict=True)
    ]
    return torch.cat(solutions, dim=1)


@torch.no_grad()
def cut_and_repair(
    original: nn.Module,
    removals: Sequence[Removal],
    readers: Mapping[str, Reader],
    batches: Sequence[Inputs],
    schedule: Schedule,
) -> nn.Module:
    """A copy without the channels, in which each reader from the first cut onwards is refitted.

    Each is fitted on what the repaired layers before it really give, so it also makes up for their
    errors. An error counts for more where the model's result depends on the value.
    """
    smaller, kept = copy.deepcopy(remove(original, removals)), kept_channels(original, removals)
    names = list(readers)
    names = names[
        next((p for p, n in enumerate(names) if "inputs" in kept.get(n, ())), len(names)) :
    ]
    for layer in map(smaller.get_submodule, names):
        set_coefficients(layer, coefficients(layer))  # Any bias must exist before it is shared.
    # Restoring the spread adds to each layer's error. It pays only where fading would compound.
    restoring = _MOST_RESTORED * min(max((len(names) - _SHALLOW) / (_DEEP - _SHALLOW), 0), 1)
    shortcuts = {name: own for name in names if (own := readers[name].shortcut)}
    with closing(Lockstep(smaller, names, batches, shortcuts)) as steps:
        for name in schedule.track(names, "repair"):
            layer, whole = smaller.get_submodule(name), original.get_submodule(name)
            given = steps.inputs(name, readers[name].samples)
            set_coefficients(
                layer, _refitted(layer, whole, readers[name], kept.get(name, {}), given, restoring)
            )
    return smaller
