"""Adam in coordinates in which each layer's inputs are centred and uncorrelated.

A layer's inputs are mostly positive and much alike, so plain Adam's steps add up along a few
directions, and must be tiny. Whitening evens the directions out, as K-FAC does (Martens and
Grosse, 2015). The covariance is taken as one over channels times one over the kernel's positions,
which costs little to apply.
"""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from xaibook.pruning.inputs import Inputs
from xaibook.pruning.layers import CONVS, Affine, blocks, is_depthwise, obstacle, width
from xaibook.pruning.linear import channels_last, coefficients, patches, set_coefficients
from xaibook.pruning.running import forward_hooks

_DAMPING = 0.1
"""This share of the mean eigenvalue is added to each."""
_VARIANCE_FLOOR = 0.01
"""This share of the outputs' mean variance is added to each, so that a still one can move."""
_ROWS = 4096
_BETAS = (0.9, 0.99)
_BIAS_RATE = 0.3
_WARM_UP = 0.05


def rate_share(done: float) -> float:
    """The learning rate's schedule: a short rise, then a steady fall to 0 when all is ``done``."""
    return min(done / _WARM_UP, 1 - done)


def _inverse_root(rows: Tensor) -> Tensor:
    values, vectors = torch.linalg.eigh((rows.T @ rows / len(rows)).cpu().double())
    root: Tensor = vectors * (values + _DAMPING * values.mean() + 1e-12).rsqrt() @ vectors.T
    return root.to(rows)


class _Layer:
    """One layer's coordinates, and Adam's averages in them. Each output has one step size."""

    def __init__(self, layer: Affine, seen: Tensor, given: Tensor) -> None:
        """From (rows, channels, kernel positions) inputs and (rows, outputs) outputs."""
        set_coefficients(layer, coefficients(layer))  # Centring needs a bias.
        self._layer = layer.requires_grad_()
        self._mean = seen.mean(dim=0)
        centred = seen - self._mean
        variances = given.var(dim=0)
        self._kernel_whitener = (
            _inverse_root(centred.flatten(0, 1)) * centred.square().mean().sqrt()
        )
        self._channel_whitener = _inverse_root(centred.mT.flatten(0, 1)[: 4 * _ROWS])
        self._spread = (variances + _VARIANCE_FLOOR * variances.mean()).sqrt()[:, None]
        outputs = len(variances)
        # Adam's mean gradient and mean square: for the weights, and then for the bias.
        self._averages = [
            (seen.new_zeros(outputs, size), seen.new_zeros(outputs, 1))
            for size in (self._mean.numel(), 1)
        ]
        self._steps = 0

    def _whiten(self, weights: Tensor) -> Tensor:
        turned = weights.view(-1, *self._mean.shape).mT.flatten(0, 1) @ self._channel_whitener
        return (torch.unflatten(turned, 0, (len(weights), -1)).mT @ self._kernel_whitener).flatten(
            1
        )

    def step(self, rate: float) -> None:
        layer = self._layer
        mean = self._mean.flatten()
        if layer.weight.grad is None:
            return
        self._steps += 1
        mean_correction, square_correction = (1 - beta**self._steps for beta in _BETAS)
        bias_gradient = layer.bias.grad[:, None]
        weight_gradient = self._whiten(layer.weight.grad.flatten(1) - bias_gradient * mean)
        gradients = weight_gradient, bias_gradient
        moves = []
        for gradient, (average, square) in zip(gradients, self._averages, strict=True):
            average.lerp_(gradient, 1 - _BETAS[0])
            square.lerp_(gradient.square().sum(dim=1, keepdim=True), 1 - _BETAS[1])
            denominator = mean_correction * (square / square_correction).sqrt() + 1e-20
            moves.append(average * (rate * self._spread / denominator))
        weight_move, bias_move = moves
        change = self._whiten(weight_move)
        layer.weight -= change.view(layer.weight.shape)
        layer.bias -= _BIAS_RATE * bias_move[:, 0] - change @ mean
        layer.zero_grad()


class WhitenedAdam:
    """Tunes a model's plain convolutions and linear layers in place, and leaves the rest.

    It also leaves a layer that the batches give fewer rows than it has channels, such as a large
    classifier: that would only learn the few inputs by heart.
    """

    @torch.no_grad()
    def __init__(self, model: nn.Module, batches: Sequence[Inputs]) -> None:
        layers: dict[str, Affine] = {
            name: layer
            for name, layer in model.named_modules()
            if isinstance(layer, (*CONVS, nn.Linear)) and obstacle(layer) is None
            if blocks(layer) == 1 and not is_depthwise(layer)
        }
        samples = defaultdict(list)
        generator = torch.Generator().manual_seed(0)

        def see(name: str, seen: Tensor, given: Tensor) -> None:
            layer = layers[name]
            given = channels_last(layer, given)
            windows = patches(layer, seen)
            shape = given.shape[:-1]
            if shape.numel() and windows.shape[: len(shape)] == shape:
                positions = torch.randperm(shape.numel(), generator=generator)
                where = torch.unravel_index(
                    positions[: _ROWS // len(batches)].to(seen.device), shape
                )
                rows = windows[where].reshape(len(where[0]), width(layer, "inputs"), -1)
                samples[name].append((rows, given[where]))

        with forward_hooks(layers, see):
            for batch in batches:
                batch.through(model)
        self._layers = []
        while samples:
            name, pairs = samples.popitem()
            seen, given = map(torch.cat, zip(*pairs, strict=True))
            if len(seen) > seen.shape[1]:
                self._layers.append(_Layer(layers[name], seen, given))

    @torch.no_grad()
    def descend(self, loss: Tensor, rate: float) -> None:
        """Move each output by at most about ``rate`` of its spread, to lower the loss."""
        if loss.requires_grad and loss.isfinite():
            loss.backward()
            for layer in self._layers:
                layer.step(rate)
