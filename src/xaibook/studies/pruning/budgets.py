"""Prune whole sign classifiers to a MAC budget, beside Torch-Pruning's pruners."""

import copy

import numpy as np
import pandas as pd
import torch
from torch import nn

from xaibook.pruning import Pruner, count_macs
from xaibook.pruning.analysis import Analysis
from xaibook.pruning.groups import remove
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.schedule import Schedule
from xaibook.pruning.short_distillation import distil_shortly
from xaibook.studies.pruning.baselines import CRITERIA, peer_prune, with_fresh_norms
from xaibook.studies.pruning.calibration import calibration_signs
from xaibook.studies.pruning.networks import evaluation_sets, network_inputs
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


def _shuffled(inputs: torch.Tensor) -> Inputs:
    order = torch.randperm(len(inputs), generator=torch.Generator().manual_seed(0))
    return Inputs.of(inputs[order])


def contenders(
    model: nn.Module, data: SignData, keep_macs: float, calibration: Signs
) -> dict[str, nn.Module]:
    """The model as each method prunes it, given the same training images.

    Each peer takes the better of its two modes on the validation set, and the labels that
    ours does without. Ours is distilled by default, so each is scored with that and without.
    """
    inputs = prepare(calibration.images)
    labels = torch.tensor(calibration.labels).long()
    pruner = Pruner(model, inputs)
    found = {"original": model}
    for name, distill in (("xaibook", None), ("xaibook, repair only", 0)):
        found[name] = pruner.prune(keep_macs=keep_macs, distill=distill).model
    budget = int(keep_macs * count_macs(model, inputs))
    validation = data.validation.sample(_CHOOSING_IMAGES)
    for criterion in CRITERIA:
        modes = list(peer_prune(model, inputs, labels, budget, criterion).values())
        refreshed = [with_fresh_norms(mode, inputs) for mode in modes]
        for name, choices in ((criterion, modes), (f"{criterion} + norms", refreshed)):
            found[name] = max(choices, key=lambda choice: accuracy(choice, validation))
        start = found[f"{criterion} + norms"]
        found[f"{criterion} + distilling"] = distil_shortly(model, start, _shuffled(inputs))
    return found


def _ablations(model: nn.Module, ours: nn.Module, inputs: torch.Tensor) -> dict[str, nn.Module]:
    """Our widths, but with the channels of least L1 norm removed: with and without our repair."""
    analysis = Analysis(copy.deepcopy(model).requires_grad_(False), _shuffled(inputs))
    analysis.measure(Schedule())
    removals = []
    for group in analysis.groups:
        weights = [model.get_parameter(f"{name}.weight").detach() for name in group.outputs]
        kernels = [weight.flatten(1) for weight in weights if weight.ndim > 1]
        sizes = torch.cat(kernels, dim=1).abs().sum(dim=1)
        width = len(ours.get_parameter(f"{next(iter(group.outputs))}.weight"))
        removals.append((group, sizes.argsort()[: group.width - width]))
    return {"l1": remove(model, removals), "l1 + repair": analysis.repaired(removals, Schedule())}


def _widths(model: nn.Module) -> str:
    return "/".join(
        str(layer.out_channels) for layer in model.modules() if isinstance(layer, nn.Conv2d)
    )


def compute(network: str, keep_macs: float, images: int, seed: int) -> Files:
    """Score each method on the test set; and ours on the other sets, and class by class."""
    model = stored.load_network(network)
    data = load_data(stored.source_of(network))
    calibration = calibration_signs(model, data.training, images, seed)
    inputs = prepare(calibration.images)
    models = contenders(model, data, keep_macs, calibration)
    models |= _ablations(model, models["xaibook, repair only"], inputs)
    test = data.test
    compared = ["original", "xaibook"]
    right = pd.DataFrame(
        {method: predict(models[method], test.images) == test.labels for method in models}
    )
    scores = pd.DataFrame(
        {
            "macs": {method: count_macs(models[method], inputs) for method in models},
            "widths": {method: _widths(models[method]) for method in models},
            "signs": right[test.labels < STOP_LIGHT].mean(),
            "lights": right[test.labels >= STOP_LIGHT].mean(),
            **{
                name: {method: accuracy(models[method], signs) for method in compared}
                for name, signs in evaluation_sets(data).items()
                if name not in ("signs", "lights")
            },
        },
        index=pd.Index(models, name="method"),
    )
    recall = right[compared].groupby(test.labels).mean().rename_axis("label")
    return {"scores.csv": as_csv(scores.reset_index()), "recall.csv": as_csv(recall.reset_index())}


_BUDGETS = {
    **dict.fromkeys(("prystine-0", "prystine-1", "drawn-0"), (40,)),
    **dict.fromkeys(("prystine-2", "residual-0"), (40, 60, 20)),
}

STUDY = Study(
    name="sign-whole-network",
    description="Prune each network to several MAC budgets, beside Torch-Pruning's pruners",
    compute=compute,
    units={
        f"{network}-keep-{percent}": {"network": network, "keep_macs": percent / 100}
        for network, budgets in _BUDGETS.items()
        for percent in budgets
    },
    settings={"images": 4000, "seed": 0},
    inputs=network_inputs,
)
