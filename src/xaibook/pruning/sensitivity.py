"""For each group: the order in which its channels should go, and the error as they do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from xaibook.pruning.activations import affine_layer, batches, weight_rows
from xaibook.pruning.groups import Group, kept_channels, output_tensors, remove
from xaibook.pruning.layers import coefficients, set_coefficients
from xaibook.pruning.repair import Fit, greedy_order, refit, ridge

_PROBED_SHARES = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Ranking:
    """A group's channels, first to go first."""

    order: Tensor
    damage: np.ndarray
    """The :func:`output_error` with 0, 1, 2... channels left, after repair."""


def mixup(inputs: Tensor, count: int) -> Tensor:
    """Up to ``count`` blends, each of a different pair of the inputs.

    A model is sure of its training images, even when damaged. A blend leaves it torn between
    two answers, as the inputs on which pruning changes the answer do.
    """
    shifts = range(1, min(count // len(inputs), (len(inputs) - 1) // 2) + 1)
    return torch.cat([(inputs + inputs.roll(shift, dims=0)) / 2 for shift in shifts])


@torch.no_grad()
def outputs(model: nn.Module, inputs: Tensor) -> list[Tensor]:
    """Every tensor that a model returns, for each batch of the inputs in turn."""
    return [part for batch in batches(inputs) for part in output_tensors(model(batch.clone()))]


def output_error(found: Sequence[Tensor], expected: Sequence[Tensor]) -> float:
    """The mean squared error, plus that in the lead of each row's top score over its second.

    The lead decides a classifier's answer. The mean alone would care as much for the many
    classes that had no chance. An output that is not (inputs, scores) has no lead.
    """
    errors, leads = [], []
    for new, old in zip(found, expected, strict=True):
        errors.append((new - old).flatten())
        if old.ndim == 2 and old.shape[1] > 1:
            leads.append((new - old).gather(1, old.topk(2).indices).diff().flatten())
    return sum(float(torch.cat(parts).square().mean()) for parts in (errors, leads) if parts)


def _fit(model: nn.Module, name: str, positions: Tensor, gram: Tensor) -> Fit:
    layer = affine_layer(model, name)
    weights = coefficients(layer)
    # A norm usually follows, so an output's scale means little: weigh errors by its spread.
    means = gram[-1] @ weights / gram[-1, -1]
    variances = (((gram @ weights) * weights).sum(dim=0) / gram[-1, -1] - means**2).clamp_min(0)
    scale = gram[-1, -1] * len(variances) * (variances + 0.1 * variances.mean() + 1e-30)
    return Fit(gram + ridge(gram), weights / scale.sqrt(), weight_rows(layer, positions).flatten(1))


def _probe(model: nn.Module, group: Group, gone: Tensor, grams: Mapping[str, Tensor]) -> nn.Module:
    """The model with only this group cut, and its readers repaired from the stored sums."""
    smaller = remove(model, [(group, gone)])
    kept = kept_channels(model, [(group, gone)])
    for name in group.inputs:
        whole, layer, gram = affine_layer(model, name), affine_layer(smaller, name), grams[name]
        rows = torch.cat([weight_rows(whole, kept[name]["inputs"]).flatten(), torch.tensor([-1])])
        cross = (gram[rows] @ coefficients(whole))[:, kept[name].get("outputs", slice(None))]
        set_coefficients(layer, refit(gram[rows][:, rows], cross, coefficients(layer)))
    return smaller


def rank(
    model: nn.Module,
    group: Group,
    grams: Mapping[str, Tensor],
    inputs: Tensor,
    expected: Sequence[Tensor],
) -> Ranking:
    """Order a group's channels, and measure what losing them does to the model's output.

    The greedy order gives the error in the next layers at every width, but in units that
    differ between groups. Three real trials convert it to the error at the model's output.
    """
    fits = [_fit(model, name, positions, grams[name]) for name, positions in group.inputs.items()]
    order, errors = greedy_order(fits)
    local = np.concatenate([[0], errors.numpy()]) + 1e-15 * np.arange(group.width + 1)
    counts = sorted({max(1, int(share * group.width)) for share in _PROBED_SHARES})
    trials = (outputs(_probe(model, group, order[:count], grams), inputs) for count in counts)
    measured = np.array([output_error(trial, expected) for trial in trials])
    damage = local * np.interp(local, local[counts], measured / local[counts])
    return Ranking(order, np.maximum.accumulate(damage)[::-1])
