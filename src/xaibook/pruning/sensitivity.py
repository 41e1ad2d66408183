"""For each group: the order in which its channels should go, and the harm as they do."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call

from xaibook.pruning.gradients import backward_pass
from xaibook.pruning.groups import Group
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.layers import Affine
from xaibook.pruning.linear import as_parameters, by_block, coefficients, weight_rows
from xaibook.pruning.running import sharing_weights
from xaibook.pruning.schedule import Schedule
from xaibook.pruning.surgeon import Fit, correction, greedy_order
from xaibook.pruning.survey import Reader

PROBED_SHARES = (0.2, 0.55)
_LEFT_BY_A_LAYER = 0.94
_LEAST_LEFT = 0.33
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
    fisher = reader.fisher + 0.01 * reader.fisher.mean() + 1e-30
    weights = by_block(layer, coefficients(layer)[:-1].cpu() * fisher.sqrt())
    rows, size = weight_rows(layer, positions).flatten(1), weights.shape[1]
    held = [(rows[:, 0] // size == block).nonzero()[:, 0] for block in range(len(weights))]
    return [
        Fit(inverse, own.to(inverse), channels, rows[channels] % size)
        for inverse, own, channels in zip(reader.inverse, weights, held, strict=True)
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
    weights, rows = by_block(layer, coefficients(layer)[:-1].cpu()), weight_rows(layer, gone)
    size, columns = weights.shape[1], []
    for block, (inverse, own, mean) in enumerate(
        zip(reader.inverse, weights, reader.mean, strict=True)
    ):
        change = correction(inverse, own, rows[rows // size == block] % size).float()
        columns.append(torch.cat([change, -mean[None] @ change]))
    return as_parameters(layer, torch.cat(columns, dim=1))


def surviving_shares(depth: int) -> np.ndarray:
    """For each of so many layers, how much of its error, as priced, reaches the result.

    Each later refit makes up for a little of it, and a large error moves the result less than the
    gradient says: a ResNet-18 paid about a third of its first layers' price.
    """
    return np.geomspace(max(_LEFT_BY_A_LAYER ** (depth - 1), _LEAST_LEFT), 1, depth)


def priced(
    model: nn.Module,
    rankings: Mapping[Group, Ranking],
    readers: Mapping[str, Reader],
    batches: Sequence[Inputs],
    close_calls: bool,
    schedule: Schedule,
) -> list[Ranking]:
    """The same rankings, with their errors as the mean squared change in the model's result.

    A layer's own error is a poor guide across layers. Errors at neighbouring places add up in a
    late layer and cancel in an early one, and a repair does worse on inputs that it has not seen.
    So two cuts of each group are tried on such inputs. To first order, a cut changes the result
    by the layer's error times its gradient, and one backward pass gives that for every group.
    Each input gives one draw of a random readout, so a few inputs are passed several times.
    """
    counts = {
        group: sorted({max(1, int(share * group.width)) for share in PROBED_SHARES})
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
    harm: dict[tuple[Group, int], float] = defaultdict(float)

    def see(name: str, seen: Tensor, _: Tensor, gradient: Tensor) -> None:
        for trial, change in trials[name]:
            effect = functional_call(unwatched[name], change, seen) * gradient
            # Each input's own effect. Where the batch is not the first axis, pieces stand in.
            pieces = effect.flatten().tensor_split(len(batch))
            effects[trial] = effects.get(trial, 0) + torch.stack([own.sum() for own in pieces])

    batches = [*batches] * min(math.ceil(_ENOUGH_DRAWS / sum(map(len, batches))), _MOST_PASSES)
    for number, batch in enumerate(schedule.track(batches, "probe")):
        effects: dict[tuple[Group, int], Tensor] = {}
        backward_pass(model, layers, batch, -1 - number, close_calls, see)
        for trial, effect in effects.items():
            harm[trial] += float(effect.square().sum()) / sum(map(len, batches))
    found, surviving = [], dict(zip(readers, surviving_shares(len(readers)), strict=True))
    for group, ranking in rankings.items():
        local, tried = ranking.errors, ranking.errors[counts[group]]
        rates = np.array([harm[group, count] for count in counts[group]]) / tried
        rates *= np.mean([surviving[name] for name in group.inputs])
        errors = np.maximum.accumulate(local * np.interp(local, tried, rates))
        found.append(Ranking(ranking.order, errors))
    return found
