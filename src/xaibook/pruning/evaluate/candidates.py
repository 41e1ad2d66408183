"""The four models that could be shipped, measured alike in ONNX Runtime."""

from collections.abc import Mapping
from functools import partial

import pandas as pd
from torch import nn

from xaibook.core.errors import InputError
from xaibook.core.progress import track
from xaibook.pruning.evaluate.int8 import quantized
from xaibook.pruning.evaluate.latency import milliseconds
from xaibook.pruning.evaluate.scoring import Scorer
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.storage.export import OnnxModel, to_onnx

_ROUNDS = 15


def converted(
    model: nn.Module, names: tuple[str, str], calibration: Inputs, quantization: str
) -> tuple[dict[str, OnnxModel], list[str]]:
    """A model's ONNX and int8 forms by these two names, and a note if either cannot be made."""
    float_name, int8_name = names
    forms = {}
    try:
        forms[float_name] = to_onnx(model, calibration)
        forms[int8_name] = quantized(forms[float_name], calibration, quantization)
    except InputError as error:
        missing = " or ".join(f'"{name}"' for name in names if name not in forms)
        return forms, [f"There is no candidate {missing}. {error}"]
    return forms, []


def candidate_table(models: Mapping[str, OnnxModel], scorer: Scorer) -> pd.DataFrame:
    """A row for each: its scores, its time for one input on one thread, and its file's size."""
    example = scorer.inputs[:1]
    calls = {
        name: partial(model.session.run, None, model.feed(example))
        for name, model in models.items()
    }
    times = milliseconds(calls, _ROUNDS)
    rows = {
        name: scorer.row(scorer.compare(model))
        | {"milliseconds": times[name], "megabytes": len(model.content) / 1e6}
        for name, model in track(models.items(), "Scoring the candidates")
    }
    return pd.DataFrame.from_dict(rows, "index").rename_axis("name")
