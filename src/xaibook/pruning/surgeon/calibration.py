"""The one pass over the calibration inputs that gathers what ranking and repair need."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from xaibook.core.progress import track
from xaibook.pruning.graph.layers import Affine, blocks, width
from xaibook.pruning.graph.linear import by_block, channels_last, patches, weights_per_output
from xaibook.pruning.graph.lockstep import affordable_shares
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.settings import Settings
from xaibook.pruning.surgeon.gradients import backward_pass
from xaibook.pruning.surgeon.ranking import precision
from xaibook.pruning.surgeon.ridge import ridge_for

_ROWS_PER_WEIGHT = 12
_MOST_ROWS = 200_000
_STORED_VALUES = 2**26
"""The sampled outputs that all the layers together may keep."""
_LEAST_WORK = 8e11
_WORK_PASSES = 3
"""The layers share the MACs of so many passes over the inputs, each at least ``_LEAST_WORK``."""
_WORK_PER_OUTPUT = 8
"""About how often a refit multiplies a row by each output's weights."""
_LEAST_ABSORBED = 384
"""Rows are multiplied so many at a time, since thin products are slow."""
_PANEL = 768
"""The columns of a covariance that are updated at a time."""
_MIN_CHANCE = 0.1
"""Added to each position's gradient, whose mean is 1, so that any may be drawn."""


@dataclass(frozen=True)
class Sample:
    """Some positions in one batch's maps, with what the original layer gave there."""

    shape: torch.Size
    positions: Tensor
    """Into ``shape``, flattened."""
    odds: Tensor
    """How many positions each stands for."""
    targets: Tensor
    """(positions, outputs), less the layer's ``offset``."""
    saliency: Tensor
    """(positions, outputs): the size of the gradient."""

    def rows(self, layer: Affine, inputs: Tensor) -> Tensor | None:
        """``x`` at each position. None if the maps are no longer of this shape."""
        windows = patches(layer, inputs)
        if windows.shape[: len(self.shape)] != self.shape:
            return None
        where = torch.unravel_index(self.positions.to(windows.device), self.shape)
        return windows[where].flatten(1)


class Moments:
    """The weighted mean and covariance of rows that arrive a few at a time, block by block."""

    def __init__(self) -> None:
        self._waiting: list[tuple[Tensor, Tensor]] = []
        self._sums: list[Tensor] = []
        self._weight = self._squared_weight = 0.0

    def add(self, rows: Tensor, weights: Tensor) -> None:
        """``rows`` is (blocks, rows, d)."""
        self._waiting.append((rows, weights))
        if sum(len(row_weights) for _, row_weights in self._waiting) >= _LEAST_ABSORBED:
            self._absorb()

    def _absorb(self) -> None:
        parts, shares = zip(*self._waiting, strict=True)
        rows = torch.cat(parts, dim=1)
        weights = torch.cat(shares)
        self._waiting = []
        count, _, size = rows.shape
        if not self._sums:  # Centring first keeps float32 accurate.
            centre = rows.mean(dim=1, keepdim=True)
            self._sums = [centre, rows.new_zeros(count, size), rows.new_zeros(count, size, size)]
        centre, first, second = self._sums
        first += weights @ rows.sub_(centre)
        rows *= weights.sqrt()[:, None]
        for products, block in zip(second, rows, strict=True):
            for start in range(0, size, _PANEL):  # It is symmetric, so half will do.
                end = start + _PANEL
                products[start:end, start:].addmm_(block[:, start:end].T, block[:, start:])
        self._weight += float(weights.sum())
        self._squared_weight += float(weights.square().sum())

    def result(self) -> tuple[Tensor, Tensor, float]:
        """On the CPU: the mean, the covariance, and the effective number of rows."""
        if self._waiting:
            self._absorb()
        centre, first, second = (part.cpu() for part in self._sums)
        shift = first / self._weight
        upper = second.div_(self._weight).triu_()
        products = upper.add_(upper.triu(1).mT)
        covariance = products.baddbmm_(shift[..., None], shift[:, None], alpha=-1)
        return centre[:, 0] + shift, covariance, self._weight**2 / self._squared_weight


@dataclass
class Reader:
    """What is known of one layer that reads channels that may go."""

    samples: dict[int, Sample] = field(default_factory=dict)
    """By batch. Layers with large maps need, and keep, only some."""
    offset: Tensor = field(default_factory=lambda: torch.zeros(()))
    fitted: int = 0
    """The batches before this one are fitted to. The rest judge the fit."""
    mean: Tensor = field(init=False)
    """(blocks, d): of ``x``."""
    inverse: Tensor = field(init=False)
    """(blocks, d, d): ``P``."""
    ridge: Tensor = field(init=False)
    """(blocks,)."""
    fisher: Tensor = field(init=False)
    """(outputs,): the mean squared gradient."""


def _wanted_rows(layer: Affine, work: float, values: float) -> float:
    """As many as this layer's share of the work and the memory allows, if that is enough."""
    size = weights_per_output(layer)
    outputs = width(layer)
    work_per_row = size * (size * blocks(layer) + _WORK_PER_OUTPUT * outputs)
    affordable = min(work / work_per_row, values / outputs)
    return max(_ROWS_PER_WEIGHT * size, min(affordable, _MOST_ROWS))


def calibrate(
    model: nn.Module,
    names: Sequence[str],
    batches: Sequence[Inputs],
    validation_batches: int,
    macs: int,
    settings: Settings,
) -> dict[str, Reader]:
    """Sample each named layer's positions, the more often the more the result depends on them.

    The last ``validation_batches`` batches are sampled too, but left out of the covariances.
    """
    layers = {name: model.get_submodule(name) for name in names}
    fitted = max(1, len(batches) - validation_batches)
    readers = {name: Reader(fitted=fitted) for name in names}
    moments = {name: Moments() for name in names}
    work = _WORK_PASSES * max(macs * sum(map(len, batches)), _LEAST_WORK) / len(names)
    values = _STORED_VALUES / len(names)
    wanted = {name: _wanted_rows(layer, work, values) for name, layer in layers.items()}
    parts = range(fitted), range(len(batches) - validation_batches, len(batches))
    used = {
        name: {number for part in parts for number in part[: math.ceil(share * len(part))]}
        for name, share in affordable_shares(model, names, batches).items()
    }
    squared_gradients: dict[str, Tensor] = {}
    generator = torch.Generator().manual_seed(settings.seed)

    def see(name: str, seen: Tensor, given: Tensor, gradient: Tensor) -> None:
        layer = layers[name]
        reader = readers[name]
        if number not in used[name] or not given.numel():
            return
        given, gradient = channels_last(layer, given), channels_last(layer, gradient)
        energy = gradient.square()
        squared_gradients[name] = squared_gradients.get(name, 0) + energy.flatten(0, -2).sum(dim=0)
        sizes = energy.sum(dim=-1).flatten().sqrt().cpu()
        weights = sizes / (sizes.mean() + 1e-30) + _MIN_CHANCE
        chances = (weights * (wanted[name] / len(used[name]) / weights.sum())).clamp_max(1)
        positions = (torch.rand(len(chances), generator=generator) < chances).nonzero()[:, 0]
        if not len(positions):
            return
        where = torch.unravel_index(positions.to(given.device), given.shape[:-1])
        targets = given[where].cpu()
        odds = 1 / chances[positions]
        if not reader.samples:
            reader.offset = targets.mean(dim=0)
        reader.samples[number] = Sample(
            given.shape[:-1],
            positions,
            odds,
            targets=(targets - reader.offset).bfloat16(),
            saliency=gradient[where].abs().cpu().bfloat16(),
        )
        if number < reader.fitted:
            rows = patches(layer, seen)[where].flatten(1)
            moments[name].add(by_block(layer, rows), (weights[positions] * odds).to(rows))

    for number in track(range(len(batches)), "Calibrating"):
        backward_pass(model, layers, batches[number], generator, settings.task, see)
    found = {}
    for name in track(names, "Inverting"):
        reader = readers[name]
        if reader.samples and min(reader.samples) < reader.fitted:
            reader.mean, covariance, rows = moments.pop(name).result()
            reader.ridge = ridge_for(covariance.diagonal(dim1=1, dim2=2), rows)
            reader.inverse = precision(covariance, reader.ridge)
            reader.fisher = squared_gradients[name].cpu() / len(reader.samples)
            found[name] = reader
    return found
