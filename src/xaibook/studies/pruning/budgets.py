"""Prune whole sign classifiers to a MAC budget, beside Torch-Pruning's pruners."""

from bisect import bisect_left

import numpy as np
import pandas as pd
import torch
from torch import nn

from xaibook.pruning import Pruned, Pruner, Settings, count_macs
from xaibook.pruning.distill.training import distilled
from xaibook.pruning.graph.groups import Group, Removal, remove
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.surgeon.analysis import Analysis
from xaibook.studies.pruning.baselines import CRITERIA, peer_prune, with_fresh_norms
from xaibook.studies.pruning.calibration import calibration_signs
from xaibook.studies.pruning.networks import network_inputs
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.subjects.signs import stored
from xaibook.subjects.signs.classes import STOP_LIGHT
from xaibook.subjects.signs.network import predict, prepare
from xaibook.subjects.signs.packs import Signs
from xaibook.subjects.signs.splits import SignData, load_data

_CHOOSING_IMAGES = 1000


def accuracy(model: nn.Module, signs: Signs) -> float:
    """The share of these images that a model classifies rightly."""
    return float(np.mean(predict(model, signs.images) == signs.labels))


def _peers(
    model: nn.Module, data: SignData, calibration: Signs, ours: Pruned
) -> dict[str, nn.Module]:
    """Each takes the better of its two modes on the validation set, and gets the labels.

    If ours was distilled, the better peer is too, by the same settings.
    """
    inputs = prepare(calibration.images)
    labels = torch.tensor(calibration.labels).long()
    settings = ours.settings
    budget = int((settings.keep_macs or 1) * ours.macs_before)
    validation = data.validation.sample(_CHOOSING_IMAGES)
    found = {}
    for criterion in CRITERIA:
        modes = peer_prune(model, inputs, labels, budget, criterion).values()
        refreshed = [with_fresh_norms(mode, inputs) for mode in modes]
        found[criterion] = max(refreshed, key=lambda peer: accuracy(peer, validation))
    if settings.distill_steps:
        start = max(found.values(), key=lambda peer: accuracy(peer, validation))
        steps = int(settings.distill_steps)
        found["best peer, distilled"] = distilled(model, start, Inputs.of(inputs), steps, settings)
    return found


def _smallest_kernels(model: nn.Module, group: Group) -> torch.Tensor:
    """A group's channels, from the least L1 norm to the greatest."""
    weights = [model.get_parameter(f"{name}.weight") for name in group.outputs]
    kernels = [weight.flatten(1) for weight in weights if weight.ndim > 1]
    return torch.cat(kernels, dim=1).abs().sum(dim=1).argsort()


def _first_steps(model: nn.Module, inputs: torch.Tensor, macs: int) -> dict[str, nn.Module]:
    """The method's steps, added one at a time. Each layer loses the same share of its channels.

    To be fair to these, they keep at least as many MACs as the whole method does.
    """
    weighted = Settings(task="classification")
    unweighted = weighted.changed(importance=False)
    order = torch.randperm(len(inputs), generator=torch.Generator().manual_seed(0))
    analysis = Analysis(model, Inputs.of(inputs[order]), weighted)
    by_size = [_smallest_kernels(model, group) for group in analysis.groups]
    by_surgeon = [ranking.order for ranking in analysis.rankings]

    def evenly(orders: list[torch.Tensor], percent: int) -> list[Removal]:
        pairs = zip(analysis.groups, orders, strict=True)
        return [(group, order[: group.width * percent // 100]) for group, order in pairs]

    def is_too_much(percent: int) -> bool:
        return count_macs(remove(model, evenly(by_size, percent)), inputs) < macs

    percent = bisect_left(range(100), True, key=is_too_much) - 1
    return {
        "even, l1": remove(model, evenly(by_size, percent)),
        "even, l1, repaired": analysis.repaired(evenly(by_size, percent), unweighted),
        "even, repaired": analysis.repaired(evenly(by_surgeon, percent), unweighted),
        "even, weighted": analysis.repaired(evenly(by_surgeon, percent), weighted),
    }


def _widths(model: nn.Module) -> str:
    return "/".join(
        str(layer.out_channels) for layer in model.modules() if isinstance(layer, nn.Conv2d)
    )


def compute(network: str, keep_macs: float, images: int, seed: int, in_full: bool) -> Files:
    """Score each method on the test set. ``in_full`` adds the other steps, and int8."""
    model = stored.load_network(network).requires_grad_(False)
    data = load_data(stored.source_of(network))
    calibration = calibration_signs(model, data.training, images, seed)
    inputs = prepare(calibration.images)
    test = prepare(data.test.images), torch.tensor(data.test.labels).long()
    pruner = Pruner(
        model,
        inputs,
        test=test if in_full else None,
        keep_macs=keep_macs,
        task="classification",
        seed=seed,
    )
    ours = pruner.prune(distill=0, candidates=False)
    models = {"original": model, "repaired": ours.model}
    files = {}
    if in_full:
        models |= _first_steps(model, inputs, ours.macs_after)
        ours = pruner.prune()
        models["distilled"] = ours.model
        files["candidates.csv"] = as_csv(ours.candidates.reset_index())
    models |= _peers(model, data, calibration, ours)
    signs = data.test[data.test.labels < STOP_LIGHT]
    rows = [
        (method, count_macs(pruned, inputs), _widths(pruned), accuracy(pruned, signs))
        for method, pruned in models.items()
    ]
    scores = pd.DataFrame(rows, columns=["method", "macs", "widths", "signs"])
    return files | {"scores.csv": as_csv(scores)}


STUDY = Study(
    name="sign-whole-network",
    description="Prune sign networks to several MAC budgets, beside Torch-Pruning and int8",
    compute=compute,
    units={
        f"{network}-keep-{percent}": {
            "network": network,
            "keep_macs": percent / 100,
            "images": 500 if network == "drawn-0" else 4000,
            "in_full": percent == 40,
        }
        for network, percent in [
            ("prystine-2", 40),
            ("residual-0", 40),
            ("drawn-0", 40),
            ("prystine-2", 20),
            ("prystine-2", 60),
        ]
    },
    settings={"seed": 0},
    inputs=network_inputs,
)
