"""Pruning only the last convolution, as the paper does, under any ranking and any repair.

Only the classifier reads that layer. So once the pooled features are known, a trial is one
matrix product, and thousands of them take seconds.
"""

import copy
from collections.abc import Iterable

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from xaibook.core.errors import InputError, unknown
from xaibook.core.progress import progress
from xaibook.pruning.graph.groups import Group, remove
from xaibook.pruning.graph.linear import coefficients, set_coefficients
from xaibook.pruning.graph.macs import count_macs
from xaibook.pruning.graph.tracing import find_groups
from xaibook.pruning.inputs.batches import Calibration, example_inputs
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.inputs.running import forward_hooks
from xaibook.pruning.intake import checked_inputs, working_copy
from xaibook.pruning.paper.criterion import involvement
from xaibook.pruning.paper.head import Head
from xaibook.pruning.surgeon.ranking import Fit, greedy_order

RANKINGS = ("paper", "reversed", "random", "l1", "taylor", "greedy")


class LastLayer:
    """The last convolution of a classifier that ends: maps, global max-pool, linear layer.

    Args:
        model: The trained classifier. It is copied, and not changed.
        calibration: Inputs to rank and repair on, in any form that :func:`prune` takes.
        maps: The name of the layer whose output is pooled, such as ``"sigmoid4"``.
        labels: The calibration inputs' classes. Only the Taylor ranking reads them, and
            without them it takes the model's own answers.

    Attributes:
        width: The number of kernels.
        head: The classifier as numpy arrays, which does the arithmetic of every trial.

    Example:
        >>> head = nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(8, 3)
        >>> model = nn.Sequential(nn.Conv2d(1, 8, 3), nn.Sigmoid(), *head)
        >>> layer = LastLayer(model, torch.randn(32, 1, 7, 7), maps="1")
        >>> layer.cut(layer.order("paper")[:2])[0].out_channels
        6
    """

    @progress("Reading the last layer")
    def __init__(
        self,
        model: nn.Module,
        calibration: Calibration,
        maps: str,
        labels: ArrayLike | None = None,
    ) -> None:
        inputs, _ = checked_inputs(model, calibration)
        self._example = inputs[:2]
        self._model = working_copy(model, self._example).cpu()
        layers = dict(self._model.named_modules())
        if maps not in layers:
            raise unknown("layer", maps, list(layers)[1:])
        self._maps_layer = {maps: layers[maps]}
        self._maps = torch.cat([self.maps(batch) for batch in inputs.batches()])
        self.width = self._maps.shape[1]
        self._features = self._maps.amax(dim=(2, 3)).double()
        self._group, self._classifier, classifier = self._find_classifier(maps)
        self._weights, bias = classifier[:-1], classifier[-1]
        self.head = Head.calibrated(self._weights.numpy(), bias.numpy(), self._features.numpy())
        if labels is None:
            self._labels = self.logits(self._features).argmax(dim=1)
        else:
            self._labels = self._classes(labels, len(inputs))

    def _find_classifier(self, maps: str) -> tuple[Group, str, Tensor]:
        """The linear layer that turns the pooled maps into the model's output.

        Returns the group of channels that it reads, its name, and its weights with the bias last.
        """
        with torch.no_grad():
            logits = self._example.through(self._model)
        example_features = self._features[: len(self._example)]
        groups, _ = find_groups(self._model, self._example)
        for group in groups:
            name, *others = group.inputs
            weights = coefficients(self._model.get_submodule(name)).double()
            if others or not isinstance(logits, Tensor) or len(weights) != self.width + 1:
                continue
            ours = (example_features @ weights[:-1] + weights[-1]).float()
            if ours.shape == logits.shape and torch.allclose(ours, logits, rtol=1e-3, atol=1e-3):
                return group, name, weights
        raise InputError(
            f"The model's output is not one linear layer applied to the maxima of {maps}'s maps, "
            "which the paper's method needs. For other networks use xaibook.pruning.prune."
        )

    def _classes(self, labels: ArrayLike, count: int) -> Tensor:
        found = np.asarray(labels)
        classes = self._weights.shape[1]
        if found.shape != (count,) or not np.isin(found, range(classes)).all():
            raise InputError(f"Give {count} labels, one for each input, from 0 to {classes - 1}.")
        return torch.tensor(found.astype(np.int64))

    def maps(self, inputs: Tensor | Inputs) -> Tensor:
        """The layer's maps for one batch: (N, K, H, W)."""
        seen: list[Tensor] = []
        with torch.no_grad(), forward_hooks(self._maps_layer, lambda _, __, out: seen.append(out)):
            example_inputs(self._model, inputs).through(self._model)
        if len(seen) != 1 or seen[0].ndim != 4:
            raise InputError(f"{', '.join(self._maps_layer)} must run once and give (N, K, H, W).")
        return seen[0]

    def features(self, inputs: Tensor) -> Tensor:
        """Each map's maximum, which is all that the classifier sees: (N, K)."""
        batches = Inputs.of(inputs).batches()
        return torch.cat([self.maps(batch).amax(dim=(2, 3)) for batch in batches])

    def vagueness(self, hole: int = 3) -> Tensor:
        """For each kernel, the share of calibration inputs on which the mask changed nothing."""
        return involvement(self._maps, hole).double().mean(dim=0)

    def order(self, ranking: str, seed: int = 0) -> Tensor:
        """All the kernels, first to go first. Ties go by kernel number.

        ``ranking`` is one of:

        - ``"paper"``: the vaguest first; ``"reversed"``: the vaguest last.
        - ``"random"``: shuffled with ``seed``.
        - ``"l1"``: the smallest sum of absolute weights first (Li et al. 2017).
        - ``"taylor"``: the smallest mean of ``|feature x gradient of the loss|`` first
          (Molchanov et al. 2017).
        - ``"greedy"``: first the kernel that least squares can best make up for.
        """
        match ranking:
            case "paper":
                importance = -self.vagueness()
            case "reversed":
                return self.order("paper").flip(0)
            case "random":
                return torch.from_numpy(np.random.default_rng(seed).permutation(self.width))
            case "l1":
                importance = self._l1_norms()
            case "taylor":
                importance = self._taylor_importance()
            case "greedy":
                return self._greedy_order()
            case _:
                raise unknown("ranking", ranking, RANKINGS)
        return importance.argsort(stable=True)

    def _l1_norms(self) -> Tensor:
        layers = [self._model.get_submodule(name) for name in self._group.outputs]
        convolutions = [layer for layer in layers if isinstance(layer, nn.Conv2d)]
        kernels = torch.cat([layer.weight.detach().flatten(1) for layer in convolutions], dim=1)
        return kernels.abs().sum(dim=1)

    def _taylor_importance(self) -> Tensor:
        truth = functional.one_hot(self._labels, self._weights.shape[1])
        probabilities = self.logits(self._features).softmax(dim=1)
        gradients = (probabilities - truth) @ self._weights.T
        return (self._features * gradients).abs().mean(dim=0)

    def _greedy_order(self) -> Tensor:
        kernels = torch.arange(self.width)
        fit = Fit(torch.tensor(self.head.inverse), self._weights, kernels, kernels[:, None])
        order, _ = greedy_order([fit], self.width, rounds=1)
        return order

    def logits(
        self, features: Tensor, removed: Iterable[int] | Tensor = (), repair: str = "none"
    ) -> Tensor:
        """What the model would give without the ``removed`` kernels, from :meth:`features`.

        ``repair`` is ``"none"``; ``"mean"``, which moves each lost feature's mean effect into
        the bias; or ``"least squares"``, which refits the classifier to the original logits.
        """
        logits = self.head.logits(features.numpy(force=True), map(int, removed), repair)
        return torch.from_numpy(logits).to(features.device)

    def cut(self, removed: Iterable[int] | Tensor, repair: str = "none") -> nn.Module:
        """A smaller copy of the model, with the ``removed`` kernels physically taken out."""
        kept, weights, bias = self.head.repaired(map(int, removed), repair)
        gone = torch.from_numpy(np.setdiff1d(np.arange(self.width), kept))
        smaller = copy.deepcopy(remove(self._model, [(self._group, gone)]))
        classifier = smaller.get_submodule(self._classifier)
        set_coefficients(classifier, torch.from_numpy(np.vstack([weights, bias])))
        return smaller

    def macs(self, count: int = 0) -> int:
        """The model's multiply-accumulates for one input, with ``count`` kernels removed."""
        return count_macs(self.cut(range(count)), self._example)
