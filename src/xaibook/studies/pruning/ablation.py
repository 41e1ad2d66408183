"""Each refinement of pruning, on and off: does it lower the loss by more than the seed moves it?

The plain arm repairs once, at widths that are multiples of 8. An arm named ``+ x`` adds to it, and
one named ``- x`` takes away. Arms under ``distilled`` start from the plain arm's model.
"""

import copy
import io
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from xaibook.core.onnx.runtime import open_session
from xaibook.pruning import analysis, calibration_pass, distillation, export, repair, sensitivity
from xaibook.pruning import short_distillation as short
from xaibook.pruning.augmentation import in_channels_last, jittered, mixed
from xaibook.pruning.groups import kept_channels
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.losses import divergence, output_error, relative_error
from xaibook.pruning.macs import count_macs, layer_macs
from xaibook.pruning.outputs import class_scores, main_output
from xaibook.pruning.running import eagerly
from xaibook.pruning.schedule import Schedule
from xaibook.pruning.whitening import WhitenedAdam, rate_share
from xaibook.studies.pruning.ablation_models import subject
from xaibook.studies.runner import Files, Study, as_csv


@contextmanager
def _changed(module: Any, **values: Any) -> Iterator[None]:
    with ExitStack() as stack:
        for name, value in values.items():
            stack.enter_context(patch.object(module, name, value))
        yield


def _analysis(model: nn.Module, inputs: Inputs, arm: str = "") -> analysis.Analysis:
    with ExitStack() as stack:
        stack.enter_context(_changed(sensitivity, surviving_shares=np.ones))
        if arm != "+ low-margin inputs":
            stack.enter_context(_changed(analysis, is_confident=lambda *_: False))
        if arm != "+ whole classes":
            last = lambda _, given: (given, len(given) - len(given) // 6)  # noqa: E731
            stack.enter_context(_changed(analysis, validation_last=last))
        if arm == "- shortcuts":
            stack.enter_context(_changed(calibration_pass, find_shortcuts=lambda *_: {}))
        found = analysis.Analysis(model, inputs, multiple_of=8)
        found.measure(Schedule())
    found._is_cheap = False
    return found


def _repaired(plain: analysis.Analysis, arm: str, keep_macs: float) -> nn.Module:
    varied = copy.copy(plain)
    changes: dict[str, Any] = {}
    match arm:
        case "+ low-margin inputs" | "+ whole classes" | "- shortcuts":
            varied = _analysis(plain.model, plain.inputs, arm)
        case "+ trial repairs":
            varied._is_cheap = True
        case "+ coarsest step":
            varied._multiple_of = None
        case "+ depth discount":
            shares = sensitivity.surviving_shares(len(plain.readers))
            by_layer = dict(zip(plain.readers, shares, strict=True))
            varied.rankings = [
                replace(
                    ranking, errors=ranking.errors * np.mean([*map(by_layer.get, group.inputs)])
                )  # type: ignore[arg-type]
                for group, ranking in zip(plain.groups, plain.rankings, strict=True)
            ]
        case "- importance":
            changes = {"_MIN_IMPORTANCE": 1e6}
        case "- variance":
            changes = {"_MOST_RESTORED": 0}
        case "- shrinkage":
            changes = {"trusted_share": lambda *_: 1.0}
    with _changed(repair, **changes):
        return varied.pruned(keep_macs, Schedule(), distilling=False)[0]


def _distilled(
    plain: analysis.Analysis, start: nn.Module, kept: Any, arm: str, steps: int, size: int
) -> nn.Module:
    """Every arm takes as many steps, on batches of one size."""
    original, inputs = plain.model, plain.fitted
    if arm == "distilled, short":
        with _changed(short, step_count=lambda _: steps, _BATCH=size):
            return short.distil_shortly(original, start, inputs)
    if arm == "distilled, in stages":
        ticks = partial(next, iter(range(10**6)))  # A second passes at each step.
        with _changed(distillation, monotonic=ticks, _BATCH=size):
            return distillation.distil(original, start, kept, inputs, (steps + 6) / 60)
    _, optimiser, rate, *rest = arm.replace(",", "").split()
    student = copy.deepcopy(start)
    channels = kept.get(list(layer_macs(original, inputs))[-1], {}).get("inputs")
    generator = torch.Generator().manual_seed(0)
    if optimiser == "whitened":
        whitened = WhitenedAdam(student, inputs[:128].batches())
    else:
        weights = list(student.requires_grad_().parameters())
        sizes = [float(weight.detach().square().mean().sqrt()) for weight in weights]
        adam = torch.optim.Adam([{"params": [weight]} for weight in weights], fused=True)
    for step in range(steps):
        rows = torch.randint(len(inputs), (size,), generator=generator)
        batch = in_channels_last(mixed(jittered(inputs[rows], generator), generator))
        with torch.no_grad():
            expected, theirs = distillation._with_last_map(original, batch)
        found, ours = distillation._with_last_map(student, batch)
        loss = output_error(found, expected)
        if class_scores(expected) is not None:
            loss = loss + divergence(main_output(found)[0], main_output(expected)[0], 1)
        for name in theirs if rest else ():
            wanted = theirs[name]
            wanted = wanted if wanted.shape == ours[name].shape else wanted[..., channels]
            loss = loss + relative_error(ours[name], wanted)
        now = float(rate) * rate_share((step + 1) / steps)
        if optimiser == "whitened":
            whitened.descend(loss, now)
            continue
        for group, scale in zip(adam.param_groups, sizes, strict=True):
            group["lr"] = now * scale
        loss.backward()
        adam.step()
        adam.zero_grad()
    return student.requires_grad_(False)


def _milliseconds(model: nn.Module, example: Tensor, pool_first: bool | None = None) -> float:
    """The least processor time for one input, in ONNX Runtime."""
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        file = Path(folder, "model.onnx")
        if pool_first:
            export.export_onnx(model, example[:2], file)
        else:
            buffer: Any = io.BytesIO()
            torch.onnx.export(model, (example[:1],), buffer, input_names=["input"], dynamo=False)
            file.write_bytes(buffer.getvalue())
        session = open_session(file)
    feed = {"input": example[:1].contiguous().numpy()}
    times = []
    for _ in range(60):
        start = time.process_time()
        session.run(None, feed)
        times.append(time.process_time() - start)
    return 1000 * min(times)


@torch.no_grad()
def _outputs(model: nn.Module, inputs: Tensor) -> Tensor:
    return torch.cat(
        [main_output(batch.through(model))[0] for batch in Inputs.of(inputs).batches()]
    )


def compute(
    model: str,
    keep_macs: float,
    images: int,
    tested: int,
    side: int,
    steps: int,
    batch_size: int,
    arms: list[str],
    seed: int,
) -> Files:
    """A row for each arm. ``loss`` is the KL divergence, or for features the relative error."""
    chosen = subject(model, images, tested, side, seed)
    original = chosen.model.requires_grad_(False)
    expected = _outputs(original, chosen.test)
    rows = []
    with eagerly():
        plain = _analysis(original, Inputs.of(chosen.calibration))
        start, removals = plain.pruned(keep_macs, Schedule(), distilling=False)
        kept = kept_channels(original, removals)
        for arm in ["plain", *arms]:
            began = time.process_time()
            if arm in ("plain", "+ pool first"):
                pruned = start
            elif arm.startswith("distilled"):
                pruned = _distilled(plain, start, kept, arm, steps, batch_size)
            else:
                pruned = _repaired(plain, arm, keep_macs)
            row: dict[str, Any] = {"arm": arm, "cpu_seconds": time.process_time() - began}
            row["macs"] = count_macs(pruned, chosen.test) / plain.total
            found = _outputs(pruned, chosen.test)
            if chosen.labels is None:
                row["loss"] = float(relative_error(found, expected))
            else:
                row["loss"] = float(divergence(found, expected, 1))
                row["agreement"] = float((found.argmax(1) == expected.argmax(1)).float().mean())
                row["accuracy"] = float((found.argmax(1) == chosen.labels).float().mean())
            if "+ coarsest step" in arms and arm in ("plain", "+ coarsest step", "+ pool first"):
                row["milliseconds"] = _milliseconds(pruned, chosen.test, arm == "+ pool first")
            rows.append(row)
    return {"arms.csv": as_csv(pd.DataFrame(rows))}


_REPAIRS = ["+ depth discount", "- importance", "- shrinkage"]
_DEEP = ["- variance", "- shortcuts"]
_DISTILLED = ["distilled, Adam 0.003", "distilled, whitened 0.002", "distilled, in stages"]
_SMALL = [
    *_REPAIRS,
    *("+ coarsest step", "+ trial repairs", "+ low-margin inputs"),
    *_DISTILLED,
    *("distilled, Adam 0.02", "distilled, short"),
]
_SIGNS = {"keep_macs": 0.4, "images": 1200, "tested": 2000, "side": 32}
_BRIEF = {"steps": 200, "batch_size": 32}
_MODELS: dict[str, dict[str, Any]] = {
    "digits": {"keep_macs": 0.2, "images": 800, "tested": 500, "side": 8, **_BRIEF, "arms": _SMALL},
    "prystine-2": {**_SIGNS, **_BRIEF, "arms": [*_SMALL, "+ pool first"]},
    "residual-0": {**_SIGNS, **_BRIEF, "arms": [*_SMALL, *_DEEP]},
    "resnet18": {
        **{"keep_macs": 0.7, "images": 256, "tested": 200, "side": 112},
        **{"steps": 40, "batch_size": 16},
        "arms": [*_REPAIRS, *_DEEP, "+ coarsest step", "+ whole classes", *_DISTILLED],
    },
    "deit": {
        **{"keep_macs": 0.8, "images": 144, "tested": 125, "side": 144},
        **{"steps": 0, "batch_size": 0},
        "arms": ["+ depth discount", "- shrinkage", *_DEEP, "+ whole classes"],
    },
    "mobilenet": {
        **{"keep_macs": 0.8, "images": 256, "tested": 250, "side": 160},
        **{"steps": 0, "batch_size": 0},
        "arms": ["+ depth discount", "- shrinkage", *_DEEP, "+ whole classes"],
    },
    "vit": {
        **{"keep_macs": 0.8, "images": 60, "tested": 50, "side": 80},
        **{"steps": 0, "batch_size": 0},
        "arms": ["+ depth discount"],
    },
}

STUDY = Study(
    name="pruning-refinements",
    description="Turn each refinement of pruning on and off, on six models",
    compute=compute,
    units={
        f"{model}-seed-{seed}": {"model": model, **plan, "seed": seed}
        for models in (list(_MODELS)[:3], list(_MODELS)[3:6], ["vit"])
        for seed in range(2 if "vit" in models else 3)
        for model, plan in _MODELS.items()
        if model in models
    }
    | {  # ResNet-18 is slow, so its later seeds have only the arms that were still in doubt.
        f"resnet18-seed-{seed}": {
            "model": "resnet18",
            **_MODELS["resnet18"],
            "arms": ["+ depth discount", "- variance", "+ whole classes"],
            "seed": seed,
        }
        for seed in (1, 2)
    },
)
