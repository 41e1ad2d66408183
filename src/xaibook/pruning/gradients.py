"""One forward and backward pass that shows how much a model's result depends on each layer."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from xaibook.pruning.inputs import Inputs
from xaibook.pruning.outputs import class_scores, output_tensors
from xaibook.pruning.running import forward_hooks

RIVALS = 3
"""How many of the runners-up may take a classifier's answer from its top class."""
_LOW_MARGIN_LEAD = 3
"""The weight of the lead, where low margins count for more."""
_MARGIN_FLOOR = 0.25
"""This share of the mean margin is added to each, so that no tie outweighs the rest."""


def readout(
    output: Any, count: int, generator: torch.Generator, low_margins: bool = False
) -> Tensor:
    """One number that stands for the outputs of ``count`` inputs: their sum, with random signs.

    The expected square of one input's change in it is the mean squared change in its outputs. A
    classifier adds the lead of its top score over a close rival, since that decides its answer.
    With ``low_margins`` the lead counts for more, and so does an input with a small lead.
    """

    def noise(like: Tensor) -> Tensor:
        return torch.randn(like.shape, generator=generator).to(like)

    scores = class_scores(output)
    if scores is None:
        tensors = [tensor for tensor in output_tensors(output) if tensor.numel()]
        sums = [
            (tensor * noise(tensor).sign()).sum() * (count / tensor.numel()) ** 0.5
            for tensor in tensors
        ]
        return sum(sums, torch.zeros(()))
    top = scores.topk(min(RIVALS + 1, scores.shape[1])).values
    rivals = torch.randint(1, top.shape[1], (len(top), 1), generator=generator).to(top.device)
    lead = (top[:, 0] - top.gather(1, rivals)[:, 0]) / 2**0.5
    rest = scores - scores.mean(dim=1, keepdim=True)
    rest = (rest * noise(rest).sign()).sum(dim=1) / scores.shape[1] ** 0.5
    total: Tensor = (lead + rest).sum()
    if low_margins:
        margins = (top[:, 0] - top[:, 1]).detach()
        weights = 1 / (margins + margins.mean() * _MARGIN_FLOOR + 1e-12)
        total = (_LOW_MARGIN_LEAD * lead + rest) @ (weights / weights.square().mean().sqrt())
    others = [tensor.flatten() for tensor in output_tensors(output) if tensor is not scores]
    return total + readout(others, count, generator) if others else total


def backward_pass(
    model: nn.Module,
    layers: Mapping[str, nn.Module],
    batch: Inputs,
    seed: int,
    low_margins: bool,
    see: Callable[[str, Tensor, Tensor, Tensor], object],
) -> None:
    """Call ``see(name, input, output, gradient)`` for each layer. No weight's gradient is taken."""
    tapped: list[Tensor] = []

    def report(name: str, held: list[Tensor], gradient: Tensor) -> None:
        see(name, held[0], held[1], gradient.nan_to_num(0, 0, 0))
        held.clear()

    def tap(name: str, seen: Tensor, given: Tensor) -> Tensor:
        if not given.requires_grad:
            given = given.detach().requires_grad_()
            tapped.append(given)
        given.register_hook(partial(report, name, [seen.detach(), given.detach()]))
        return given.clone()  # The next layer may work in place.

    with torch.enable_grad(), forward_hooks(layers, tap):
        generator = torch.Generator().manual_seed(seed)
        result = readout(batch.through(model), len(batch), generator, low_margins)
    if result.requires_grad and tapped:
        torch.autograd.grad(result, tapped, allow_unused=True)
