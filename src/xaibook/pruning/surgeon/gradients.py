"""One forward and backward pass that shows how much a model's result depends on each layer."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.inputs.outputs import class_scores, output_tensors
from xaibook.pruning.inputs.running import forward_hooks

_RIVALS = 3
"""How many of the runners-up may take a classifier's answer from its top class."""


def readout(output: Any, count: int, generator: torch.Generator, task: str) -> Tensor:
    """One number that stands for the outputs of ``count`` inputs: their sum, with random signs.

    The expected square of one input's change in it is the mean squared change in its outputs.
    Class scores add the lead of the top one over a close rival, since that decides the answer.
    """
    total = torch.zeros(())
    scores = None if task == "regression" else class_scores(output)
    for tensor in output_tensors(output):
        if tensor is scores and task == "classification":  # A shift of them all changes nothing.
            tensor = tensor - tensor.mean(dim=1, keepdim=True)
        if tensor.numel():
            signs = torch.randn(tensor.shape, generator=generator).sign().to(tensor)
            total = total + (tensor * signs).sum() * (count / tensor.numel()) ** 0.5
    if scores is not None:
        top = scores.topk(min(_RIVALS + 1, scores.shape[1])).values
        rivals = torch.randint(1, top.shape[1], (len(top), 1), generator=generator).to(top.device)
        total = total + (top[:, :1] - top.gather(1, rivals)).sum() / 2**0.5
    return total


def backward_pass(
    model: nn.Module,
    layers: Mapping[str, nn.Module],
    batch: Inputs,
    generator: torch.Generator,
    task: str,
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
        result = readout(batch.through(model), len(batch), generator, task)
    if result.requires_grad and tapped:
        torch.autograd.grad(result, tapped, allow_unused=True)
