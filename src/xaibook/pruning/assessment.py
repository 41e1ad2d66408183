"""Gathering the report: all that is measured of a pruned model, and of its rivals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.nn import functional

from xaibook.core.widget.pictures import png_url
from xaibook.pruning.evaluate.agreement import Comparison
from xaibook.pruning.evaluate.candidates import candidate_table, converted
from xaibook.pruning.evaluate.classes import Coverage, class_losses, top_classes
from xaibook.pruning.evaluate.latency import torch_milliseconds
from xaibook.pruning.evaluate.recommendation import recommend
from xaibook.pruning.evaluate.scoring import Scorer
from xaibook.pruning.graph.layers import width
from xaibook.pruning.graph.macs import count_macs, layer_macs
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.intake import Job, delivered
from xaibook.pruning.report import Pruned
from xaibook.pruning.settings import Settings
from xaibook.pruning.storage.export import OnnxModel
from xaibook.pruning.storage.folder import Origin, onnx_files
from xaibook.pruning.storage.libraries import configs_of

_PICTURES = 24
_PICTURE_SIDE = 112
_TIMED_BATCH = 32
_EXAMPLES = 5


def curve_point(job: Job, model: nn.Module, distilled: bool = False) -> dict[str, Any]:
    """A model's shares of the MACs and of the time, and its held-out agreement."""
    example = job.held_out.inputs[:1]
    times = torch_milliseconds({"before": job.original, "after": model}, example)
    agreement = job.held_out.compare(model).agreement
    return {
        "macs": count_macs(model, example) / count_macs(job.original, example),
        "latency": times["after"] / times["before"],
        "agreement": agreement.value,
        "low": agreement.low,
        "high": agreement.high,
        "distilled": distilled,
    }


def _layers(original: nn.Module, smaller: nn.Module, example: Inputs) -> pd.DataFrame:
    columns = {}
    for when, model in (("before", original), ("after", smaller)):
        macs = layer_macs(model, example)
        columns[f"macs_{when}"] = macs
        columns[f"width_{when}"] = {name: width(model.get_submodule(name)) for name in macs}
    table = pd.DataFrame(columns).rename_axis("layer")
    return table[["width_before", "width_after", "macs_before", "macs_after"]]


def _latency(original: nn.Module, smaller: nn.Module, inputs: Inputs) -> pd.DataFrame:
    batches = inputs[:1], inputs[:_TIMED_BATCH].batches()[0]
    models = {"ms_before": original, "ms_after": smaller}
    times = [torch_milliseconds(models, batch) for batch in batches]
    return pd.DataFrame(times, pd.Index(map(len, batches), name="batch"))


def _pictures(inputs: Inputs, rows: Sequence[int]) -> tuple[str, ...]:
    """Small pictures of some inputs. Stretching each channel undoes the usual normalisation."""
    images = inputs.images
    if images is None or images.shape[1] not in (1, 3) or not len(rows):
        return ()
    low = images.amin(dim=(0, 2, 3), keepdim=True)
    high = images.amax(dim=(0, 2, 3), keepdim=True)
    shown = (images[list(rows[:_PICTURES])] - low) / (high - low + 1e-12)
    scale = min(1, _PICTURE_SIDE / max(images.shape[2:]))
    size = [max(1, round(side * scale)) for side in images.shape[2:]]
    shown = functional.interpolate(shown, size, mode="area").expand(-1, 3, -1, -1)
    return tuple(png_url(image.numpy()) for image in shown.mul(255).round().byte().movedim(1, -1))


def _by_class(job: Job, scorer: Scorer, found: Comparison, seen: set[int]) -> dict[str, Any]:
    """The report's fields that only a classifier has."""
    before, after = scorer.compare.answers, found.answers
    if before is None or after is None:
        return {"coverage": None, "classes": None, "changed": None, "_pictures": ()}
    seen = seen or set(top_classes(job.original, job.fitted))  # If no analysis was needed.
    answers = {"before": before, "after": after}
    if scorer.labels is not None:
        answers["label"] = scorer.labels
    classes = class_losses(answers.get("label", before), before, after)
    classes.insert(0, "name", [job.class_name(label) for label in classes.index])
    rows = np.flatnonzero(before != after)
    names = {column: [job.class_name(n) for n in answers[column][rows]] for column in answers}
    return {
        "coverage": Coverage(scorer.compare.class_count, len(seen), len(np.unique(before))),
        "classes": classes,
        "changed": pd.DataFrame({"input": scorer.positions[rows], **names}),
        "_pictures": _pictures(scorer.inputs, rows.tolist()),
    }


def assess(job: Job, model: nn.Module, settings: Settings, seen: set[int], **fields: Any) -> Pruned:
    """``seen`` are the original's answers in calibration, and ``fields`` the rest of the report."""
    scorer = job.test or job.held_out
    found = scorer.compare(model)
    latency = _latency(job.original, model, scorer.inputs)
    by_class = _by_class(job, scorer, found, seen)
    forms: dict[str, OnnxModel] = {}
    notes = [*fields.pop("notes"), *job.notes, *scorer.notes]
    if settings.candidates:
        sources = {("original", "int8"): job.original, ("pruned", "pruned int8"): model}
        for names, source in sources.items():
            made, failures = converted(source, names, job.fitted, settings.quantization)
            forms |= made
            notes += failures
    candidates = candidate_table(forms, scorer)
    choices = candidates
    if not {"original", "pruned"} <= forms.keys():  # Then torch's figures must decide.
        rows = [scorer.row(scorer.compare(job.original)), scorer.row(found)]
        choices = pd.DataFrame(rows, ["original", "pruned"])
        choices["milliseconds"] = latency.iloc[0].to_numpy()
    result = delivered(model, like=job.given)
    example = scorer.inputs[torch.arange(_EXAMPLES) % len(scorer.inputs)]
    return Pruned(
        model=result,
        recommendation=recommend(choices, by_class["coverage"], settings),
        candidates=candidates,
        agreement=found.agreement,
        explained_variance=found.explained_variance,
        accuracy=scorer.accuracy(found),
        latency=latency,
        layers=_layers(job.original, model, example),
        settings=settings,
        notes=tuple(notes),
        _origin=Origin(type(job.given).__name__, example, configs_of(job.given)),
        _onnx=onnx_files(result, forms),
        _on_test=job.test is not None,
        **by_class,
        **fields,
    )
