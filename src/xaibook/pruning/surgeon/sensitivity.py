"""For each group: the order in which its channels should go, and the loss as they do."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call

from xaibook.core.progress import track
from xaibook.pruning.graph.groups import Group
from xaibook.pruning.graph.layers import Affine
from xaibook.pruning.graph.linear import as_parameters, by_block, coefficients, weight_rows
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.inputs.running import sharing_weights
from xaibook.pruning.settings import Settings
from xaibook.pruning.surgeon.calibration import Reader
from xaibook.pruning.surgeon.gradients import backward_pass
from xaibook.pruning.surgeon.ranking import Fit, greedy_order
from xaibook.pruning.surgeon.ridge import correction

_TRIED_SHARES = (0.2, 0.55)
"""The two cuts of each group that are tried."""
_FISHER_FLOOR = 0.01
"""This share of the mean is added, so that no output is ignored."""
_ENOUGH_DRAWS = 128
_MOST_PASSES = 4


@dataclass(frozen=True)
class Ranking:
    """A group's channels, first to go first."""

    order: Tensor
    errors: np.ndarray
    """The error after 0, 1, 2... of them have gone, and the rest is repaired."""


def _fits(layer: Affine, reader: Reader, positions: Tensor) -> list[Fit]:
    """One for each block of the layer, with each output weighed by its Fisher information."""
    fisher = reader.fisher + _FISHER_FLOOR * reader.fisher.mean() + 1e-30
    weights = by_block(layer, coefficients(layer)[:-1].cpu() * fisher.sqrt())
    rows = weight_rows(layer, positions).flatten(1)
    size = weights.shape[1]
    held = [(rows[:, 0] // size == block).nonzero()[:, 0] for block in range(len(weights))]
    return [
        Fit(inverse, block.to(inverse), channels, rows[channels] % size)
        for inverse, block, channels in zip(reader.inverse, weights, held, strict=True)
    ]


def rank(model: nn.Module, group: Group, readers: Mapping[str, Reader]) -> Ranking:
    """Order a group's channels by the squared error that losing them leaves in its readers."""
    fits = [
        fit
        for name, positions in group.inputs.items()
        for fit in _fits(model.get_submodule(name), readers[name], positions)
    ]
    order, errors = greedy_order(fits, group.width, group.blocks(model))
    steps = 1e-12 * float(errors[-1] + 1e-30) * np.arange(group.width + 1)  # They must rise.
    return Ranking(order, np.concatenate([[0], errors.numpy()]) + steps)


def _change(layer: Affine, reader: Reader, gone: Tensor) -> dict[str, Tensor]:
    """Parameters with which the layer gives its own error, once repaired, without some inputs."""
    weights = by_block(layer, coefficients(layer)[:-1].cpu())
    rows = weight_rows(layer, gone)
    size = weights.shape[1]
    columns = []
    for block in range(len(weights)):
        block_rows = rows[rows // size == block] % size
        arrays = (part.numpy() for part in (reader.inverse[block], weights[block], block_rows))
        change = torch.from_numpy(correction(*arrays)).float()
        mean = reader.mean[block]
        columns.append(torch.cat([change, -mean[None] @ change]))
    return as_parameters(layer, torch.cat(columns, dim=1))


def with_sensitivity(
    model: nn.Module,
    rankings: Mapping[Group, Ranking],
    readers: Mapping[str, Reader],
    batches: Sequence[Inputs],
    settings: Settings,
) -> list[Ranking]:
    """The same rankings, with their errors as the mean squared change in the model's result.

    A layer's own error is a poor guide across layers. Errors at neighbouring positions add up in a
    late layer and cancel in an early one, and a repair does worse on inputs that it has not seen.
    So two cuts of each group are tried on such inputs. To first order, a cut changes the result
    by the layer's error times its gradient, and one backward pass gives that for every group.
    Each input gives one draw of a random readout, so a few inputs are passed several times.
    """
    counts = {
        group: sorted({max(1, int(share * group.width)) for share in _TRIED_SHARES})
        for group in rankings
    }
    trials = defaultdict(list)
    for group, ranking in rankings.items():
        for count in counts[group]:
            for name, positions in group.inputs.items():
                gone = positions[ranking.order[:count]].flatten()
                change = _change(model.get_submodule(name), readers[name], gone)
                trials[name].append(((group, count), change))
    layers = {name: model.get_submodule(name) for name in trials}
    unwatched = {name: sharing_weights(layer) for name, layer in layers.items()}
    losses: dict[tuple[Group, int], float] = defaultdict(float)

    def see(name: str, seen: Tensor, _: Tensor, gradient: Tensor) -> None:
        for trial, change in trials[name]:
            effect = functional_call(unwatched[name], change, seen) * gradient
            # Each input's own effect. Where the batch is not the first axis, pieces stand in.
            pieces = effect.flatten().tensor_split(len(batch))
            sums = torch.stack([piece.sum() for piece in pieces])
            effects[trial] = effects.get(trial, 0) + sums

    passes = min(math.ceil(_ENOUGH_DRAWS / sum(map(len, batches))), _MOST_PASSES)
    batches = [*batches] * passes
    draws = sum(map(len, batches))
    generator = torch.Generator().manual_seed(settings.seed)
    for batch in track(batches, "Measuring the sensitivities"):
        effects: dict[tuple[Group, int], Tensor] = {}
        backward_pass(model, layers, batch, generator, settings.task, see)
        for trial, effect in effects.items():
            losses[trial] += float(effect.square().sum()) / draws
    found = []
    for group, ranking in rankings.items():
        local = ranking.errors
        tried = ranking.errors[counts[group]]
        rates = np.array([losses[group, count] for count in counts[group]]) / tried
        errors = np.maximum.accumulate(local * np.interp(local, tried, rates))
        found.append(Ranking(ranking.order, errors))
    return found
