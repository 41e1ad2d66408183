"""Torch-Pruning's pruners, held to a MAC budget, as peers for ours. None is fine-tuned."""

import copy
from bisect import bisect_left

import torch
import torch_pruning
from torch import Tensor, nn
from torch.nn import functional

from xaibook.pruning import count_macs
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.inputs.outputs import main_output

CRITERIA = ("magnitude", "taylor")
_RATIOS = [step / 200 for step in range(190)]


def peer_prune(
    model: nn.Module, inputs: Tensor, labels: Tensor, macs: int, criterion: str
) -> dict[str, nn.Module]:
    """For each mode, a copy pruned at the smallest ratio that leaves at most ``macs``.

    In the ``uniform`` mode each layer loses the same share; ``global`` ranks across all layers.
    """
    graded = copy.deepcopy(model).eval().requires_grad_()
    if criterion == "taylor":  # Magnitudes need no gradients.
        for batch in Inputs.of(inputs, labels).batches():
            images, truth = batch.tensors
            scores, _ = main_output(graded(images))
            functional.cross_entropy(scores, truth, reduction="sum").backward()
    measures = torch_pruning.importance
    measure = {
        "magnitude": measures.GroupMagnitudeImportance,
        "taylor": measures.GroupTaylorImportance,
    }

    def pruned(ratio: float, globally: bool) -> nn.Module:
        smaller = copy.deepcopy(graded)
        for copied, original in zip(smaller.parameters(), graded.parameters(), strict=True):
            copied.grad = original.grad
        *_, classifier = (layer for layer in smaller.modules() if isinstance(layer, nn.Linear))
        torch_pruning.pruner.BasePruner(
            smaller,
            inputs[:1],
            importance=measure[criterion](),
            pruning_ratio=ratio,
            global_pruning=globally,
            output_transform=lambda output: main_output(output)[0],
            ignored_layers=[classifier],
        ).step()
        smaller.zero_grad()
        return smaller.eval()

    def smallest(globally: bool) -> nn.Module:
        def fits(ratio: float) -> bool:
            return count_macs(pruned(ratio, globally), inputs) <= macs

        return pruned(_RATIOS[bisect_left(_RATIOS, True, key=fits)], globally)

    return {"uniform": smallest(globally=False), "global": smallest(globally=True)}


def with_fresh_norms(model: nn.Module, inputs: Tensor) -> nn.Module:
    """A copy whose batch norms have measured their means and variances again.

    It is the usual remedy that needs no gradient steps, so a fair comparison includes it.
    """
    fresh = copy.deepcopy(model)
    torch.optim.swa_utils.update_bn(inputs.split(64), fresh)
    return fresh.eval()
