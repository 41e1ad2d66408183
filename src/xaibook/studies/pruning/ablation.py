"""Each refinement of pruning, off and on: does it lower the loss by more than the seed moves it?

The arm ``plain`` has the default settings, and no distillation. One named ``+ x`` adds to it, and
one named ``- x`` takes away. ``results/pruning-refinements`` has those that were cut.
"""

from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from xaibook.pruning import Pruner
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.surgeon.analysis import MOST_LATE_WEIGHT
from xaibook.studies.pruning.ablation_models import subject
from xaibook.studies.runner import Files, Study, as_csv


@torch.no_grad()
def _log_probabilities(model: nn.Module, inputs: Tensor) -> Tensor:
    scores = torch.cat([batch.through(model).cpu() for batch in Inputs.of(inputs).batches()])
    return scores.log_softmax(dim=1)


def compute(model: str, keep_macs: float, images: int, steps: int, seed: int) -> Files:
    """A row for each arm. ``loss`` is the KL divergence from the original, on the test inputs."""
    original, calibration, test, labels = subject(model, images, seed)
    expected = _log_probabilities(original, test)
    fixed: dict[str, Any] = {"keep_macs": keep_macs, "seed": seed, "task": "classification"}
    pruner = Pruner(original, calibration, candidates=False, distill=0, **fixed)
    results = {"plain": pruner.prune()}
    if results["plain"].settings.late_weight == 1:
        results["+ late_weight"] = pruner.prune(late_weight=MOST_LATE_WEIGHT)
    else:
        results["- late_weight"] = pruner.prune(late_weight=1)
    results["- importance"] = pruner.prune(importance=False)
    results["- shrinkage"] = pruner.prune(shrinkage=False)
    if steps:
        results["+ distillation"] = pruner.prune(distill_steps=steps)
    rows = []
    for arm, result in results.items():
        found = _log_probabilities(result.model, test)
        loss = functional.kl_div(found, expected, log_target=True, reduction="batchmean")
        accuracy = (found.argmax(dim=1) == labels).float().mean()
        rows.append({"arm": arm, "loss": float(loss), "accuracy": float(accuracy)})
    return {"arms.csv": as_csv(pd.DataFrame(rows))}


_MODELS = {
    "digits": {"keep_macs": 0.2, "images": 800, "steps": 200},
    "prystine-2": {"keep_macs": 0.4, "images": 1200, "steps": 200},
    "residual-0": {"keep_macs": 0.4, "images": 1200, "steps": 200},
    "resnet18": {"keep_macs": 0.7, "images": 995, "steps": 0},
    "efficientnet": {"keep_macs": 0.8, "images": 995, "steps": 0},
    "mobilenet": {"keep_macs": 0.8, "images": 995, "steps": 0},
    "deit": {"keep_macs": 0.8, "images": 995, "steps": 0},
}

STUDY = Study(
    name="pruning-ablation",
    description="Turn each refinement of pruning off and on, on seven networks",
    compute=compute,
    units={
        f"{model}-seed-{seed}": {"model": model, **plan, "seed": seed}
        for model, plan in _MODELS.items()
        for seed in range(3)
    },
)
