"""Torch-Pruning's pruners, held to a MAC budget, as peers for ours. None is fine-tuned."""

import copy
import warnings
from bisect import bisect_left
from typing import Any

import torch
import torch_pruning
from torch import Tensor, nn
from torch.nn import functional

from xaibook.pruning import count_macs
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.layers import head_count
from xaibook.pruning.outputs import main_output

CRITERIA = ("magnitude", "taylor")
_RATIOS = [step / 200 for step in range(190)]
_PROJECTIONS = ("q_proj", "k_proj", "v_proj")


def _options(model: nn.Module, cut_heads: float | None) -> dict[str, Any]:
    """The classifier keeps its width. So does a transformer's residual stream, as in ours."""
    linear = {name: layer for name, layer in model.named_modules() if isinstance(layer, nn.Linear)}
    if cut_heads is None:
        return {"ignored_layers": list(linear.values())[-1:]}
    widest = max(layer.out_features for layer in linear.values())
    config: Any = model.config
    heads = {
        layer: config.num_attention_heads
        for name, layer in linear.items()
        if name.endswith(_PROJECTIONS)
    }
    cut = [layer for layer in linear.values() if layer.out_features == widest]
    if cut_heads:
        cut += heads
    every = [layer for layer in model.modules() if isinstance(layer, nn.Linear | nn.Conv2d)]
    return {
        "ignored_layers": [layer for layer in every if layer not in cut],
        "num_heads": heads,
        "prune_head_dims": False,
        "prune_num_heads": True,
        "head_pruning_ratio": cut_heads,
    }


def peer_prune(
    model: nn.Module, inputs: Tensor, labels: Tensor, macs: int, criterion: str
) -> dict[str, nn.Module]:
    """For each mode, a copy pruned at the smallest ratio that leaves at most ``macs``.

    In the ``uniform`` mode each layer loses the same share; ``global`` ranks across all layers.
    A transformer is cut in its MLPs alone, and also in its heads.
    """
    graded = copy.deepcopy(model).eval()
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

    def pruned(ratio: float, globally: bool, heads: bool | None) -> nn.Module:
        smaller = copy.deepcopy(graded)
        for copied, original in zip(smaller.parameters(), graded.parameters(), strict=True):
            copied.grad = original.grad
        head_ratio = None  # It has no heads.
        if heads is not None:
            head_ratio = ratio if heads else 0.0
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Unwrapped parameters")
            torch_pruning.pruner.BasePruner(
                smaller,
                inputs[:1],
                importance=measure[criterion](),
                pruning_ratio=ratio,
                global_pruning=globally,
                output_transform=lambda output: main_output(output)[0],
                **_options(smaller, head_ratio),
            ).step()
        smaller.zero_grad()
        return smaller.eval()

    def smallest(globally: bool, heads: bool | None) -> nn.Module:
        def fits(ratio: float) -> bool:
            return count_macs(pruned(ratio, globally, heads), inputs) <= macs

        step = bisect_left(_RATIOS, True, key=fits)
        return pruned(_RATIOS[step], globally, heads)

    # For each mode: whether it ranks across layers, and whether it cuts heads, if there are any.
    modes: dict[str, tuple[bool, bool | None]] = {"uniform": (False, None), "global": (True, None)}
    if any(map(head_count, model.modules())):
        modes = {"uniform": (False, False), "global": (True, False), "with heads": (False, True)}
    return {name: smallest(*mode) for name, mode in modes.items()}


def with_fresh_norms(model: nn.Module, inputs: Tensor) -> nn.Module:
    """A copy whose batch norms have measured their means and variances again.

    It is the usual remedy that needs no gradient steps, so a fair comparison includes it.
    """
    fresh = copy.deepcopy(model)
    torch.optim.swa_utils.update_bn(inputs.split(64), fresh)
    return fresh.eval()
