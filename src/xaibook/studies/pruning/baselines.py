"""Torch-Pruning's pruners, held to a MAC budget, as peers for ours. None is fine-tuned."""

import copy
from bisect import bisect_left
from functools import cache

import torch
import torch_pruning
from torch import Tensor, nn
from torch.nn import functional

from xaibook.pruning import count_macs

CRITERIA = ("magnitude", "taylor")
_RATIOS = [step / 200 for step in range(190)]


def peer_prune(
    model: nn.Module, inputs: Tensor, labels: Tensor, macs: int, criterion: str, globally: bool
) -> nn.Module:
    """A copy pruned at the smallest ratio that leaves at most ``macs``.

    ``globally`` ranks channels across all layers; otherwise each layer loses the same share.
    """
    graded = copy.deepcopy(model).eval()
    if criterion == "taylor":  # Magnitudes need no gradients.
        for batch, truth in zip(inputs.split(64), labels.split(64), strict=True):
            functional.cross_entropy(graded(batch), truth, reduction="sum").backward()
    measures = torch_pruning.importance
    measure = {
        "magnitude": measures.GroupMagnitudeImportance,
        "taylor": measures.GroupTaylorImportance,
    }

    @cache
    def pruned(ratio: float) -> nn.Module:
        smaller = copy.deepcopy(graded)
        for copied, original in zip(smaller.parameters(), graded.parameters(), strict=True):
            copied.grad = copy.deepcopy(original.grad)
        torch_pruning.pruner.BasePruner(
            smaller,
            inputs[:2],
            importance=measure[criterion](),
            pruning_ratio=ratio,
            global_pruning=globally,
            ignored_layers=[smaller.get_submodule("classifier")],
        ).step()
        smaller.zero_grad()
        return smaller.eval()

    step = bisect_left(_RATIOS, True, key=lambda ratio: count_macs(pruned(ratio), inputs) <= macs)
    return pruned(_RATIOS[step])


def with_fresh_norms(model: nn.Module, inputs: Tensor) -> nn.Module:
    """A copy whose batch norms have measured their means and variances again.

    It is the usual remedy that needs no gradient steps, so a fair comparison includes it.
    """
    fresh = copy.deepcopy(model)
    torch.optim.swa_utils.update_bn(inputs.split(256), fresh)
    return fresh.eval()
