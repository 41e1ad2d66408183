"""Pruning a whole network to a MAC budget: rank, choose widths, cut, repair."""

import math
from collections.abc import Callable, Sequence
from numbers import Integral

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from xaibook.core.errors import InputError
from xaibook.core.progress import progress as progress_bar
from xaibook.core.progress import track
from xaibook.core.text import listing
from xaibook.pruning import sensitivity
from xaibook.pruning.activations import affine_layer, grams, repair_layer
from xaibook.pruning.budget import MacCounter, allowed_widths, choose_widths
from xaibook.pruning.groups import (
    Group,
    Removal,
    find_groups,
    kept_channels,
    removal_is_sound,
    remove,
)
from xaibook.pruning.intake import Calibration, as_tensor, require_budget, working_copy
from xaibook.pruning.layers import eagerly
from xaibook.pruning.macs import layer_macs
from xaibook.pruning.report import Pruned

_PROBE_INPUTS = 500


def _check_reachable(
    groups: Sequence[Group],
    left_whole: dict[str, str],
    count: MacCounter | None,
    keep_macs: float,
    multiple_of: int,
) -> None:
    least = 1.0
    if count:
        narrowest = np.array([allowed_widths(group.width, multiple_of)[0] for group in groups])
        least = count(narrowest) / count(np.array([group.width for group in groups]))
    if least > keep_macs:
        reasons = "".join(f"\nLeft whole: {name} ({why})" for name, why in left_whole.items())
        mend = "Raise keep_macs" + (
            ", or lower multiple_of." if groups and multiple_of > 1 else "."
        )
        raise InputError(
            f"keep_macs={keep_macs} is out of reach: this model cannot go below "
            f"{math.ceil(least * 1000) / 1000} of its MACs. {mend}{reasons}"
        )


def cut_and_repair(
    original: nn.Module,
    removals: Sequence[Removal],
    inputs: Tensor,
    progress: Callable[[str], object] = lambda _: None,
) -> nn.Module:
    """A copy without the channels, with each layer from the first cut onwards refitted."""
    if not removal_is_sound(original, removals, inputs[:2]):
        raise InputError(
            "This model's layers can be narrowed one by one but not together: its forward "
            "method depends on how their widths compare. It cannot be pruned."
        )
    smaller, kept = remove(original, removals), kept_channels(original, removals)
    readers = {name for group, _ in removals for name in group.inputs}
    changed = False
    for name in track(layer_macs(original, inputs), "Repairing layers"):
        changed = changed or "inputs" in kept.get(name, {})
        if changed and name in readers:
            progress(f"Repairing {name}")
            repair_layer(smaller, original, name, kept.get(name, {}).get("outputs"), inputs)
    return smaller


def _describe(original: nn.Module, smaller: nn.Module, example: Tensor) -> pd.DataFrame:
    columns = {}
    for when, model in (("before", original), ("after", smaller)):
        columns[f"macs_{when}"] = macs = layer_macs(model, example)
        layers = {name: affine_layer(model, name) for name in macs}
        columns[f"width_{when}"] = {
            name: layer.out_features if isinstance(layer, nn.Linear) else layer.out_channels
            for name, layer in layers.items()
        }
    table = pd.DataFrame(columns).rename_axis("layer")
    return table[["width_before", "width_after", "macs_before", "macs_after"]]


@progress_bar("Pruning")
@torch.inference_mode(False)
@eagerly()
def prune(
    model: nn.Module,
    calibration: Calibration,
    *,
    keep_macs: float,
    multiple_of: int = 2,
    progress: Callable[[str], object] | None = None,
) -> Pruned:
    """Remove whole channels from a trained CNN, with no labels and no gradient steps.

    Channels go in greedy order: first those that the rest can best stand in for. Each layer
    keeps the width at which a saved MAC costs the output least. Then each layer that lost
    inputs is refitted by least squares, ``min ‖XW − Y‖²``, to its outputs in the original,
    with more weight on the values that the model's result depends on.

    Args:
        model: Any module that takes one tensor, batch first. It is not changed.
        calibration: Typical inputs, prepared as in training: an (N, C, H, W) tensor or array,
            a ``Dataset`` or a ``DataLoader``. Labels are ignored. 1,000 to 4,000 is good.
        keep_macs: The share of multiply-accumulates to keep, at most; above 0, up to 1.
        multiple_of: Narrowed layers keep a multiple of this many channels. 8 or 16 suits
            the vector units of many processors, if the layers are wide. 1 allows any width.
        progress: Called with a line of text at each step; ``print`` will do.

    Raises:
        InputError: If the budget is out of reach, or the model or the data cannot be used.

    Example:
        >>> model = nn.Sequential(nn.Conv2d(3, 16, 3), nn.ReLU(), nn.Conv2d(16, 2, 1))
        >>> result = prune(model, torch.randn(64, 3, 8, 8), keep_macs=0.5)
        >>> result.model[0].out_channels, result.macs_after / result.macs_before
        (8, 0.5)
    """
    require_budget(keep_macs)
    if not (isinstance(multiple_of, Integral) and multiple_of >= 1):
        raise InputError(f"multiple_of is {multiple_of!r}. Give a whole number, 1 or more.")
    progress = progress or (lambda _: None)
    inputs = as_tensor(calibration)
    inputs = inputs[torch.randperm(len(inputs), generator=torch.Generator().manual_seed(0))]
    example = inputs[:2].clone()
    original = smaller = working_copy(model, example)

    progress("Finding the channels that go together")
    groups, left_whole = find_groups(original, example)
    count = MacCounter(original, groups, example) if groups else None
    _check_reachable(groups, left_whole, count, keep_macs, multiple_of)
    if count and keep_macs < 1:
        # Damage is measured on inputs that the trial repairs were not fitted to. Otherwise a
        # layer with many weights and few rows would seem to need almost no channels.
        probes, others = inputs.tensor_split([min(_PROBE_INPUTS, len(inputs) // 4)])
        sums = grams(original, [name for group in groups for name in group.inputs], others)
        probes = sensitivity.mixup(probes, _PROBE_INPUTS)
        expected = sensitivity.outputs(original, probes)
        rankings = []
        for group in track(groups, "Ranking channels"):
            progress(f"Ranking the {group.width} channels of {next(iter(group.outputs))}")
            rankings.append(sensitivity.rank(original, group, sums, probes, expected))
        budget = keep_macs * count(np.array([group.width for group in groups]))
        widths = choose_widths([ranking.damage for ranking in rankings], count, budget, multiple_of)
        removals = [
            (group, ranking.order[: group.width - width])
            for group, ranking, width in zip(groups, rankings, widths, strict=True)
        ]
        smaller = cut_and_repair(original, removals, inputs, progress)
    layers = _describe(original, smaller, example)
    notes = [
        f"Left whole: {listing([n for n in left_whole if left_whole[n] == why])} ({why})."
        for why in dict.fromkeys(left_whole.values())
    ]
    if len(inputs) < _PROBE_INPUTS:
        notes.append(
            f"The repair saw only {len(inputs)} inputs. It does better with 1,000 or more."
        )
    return Pruned(smaller.to(next(model.parameters())), layers, left_whole, tuple(notes), example)
