"""How long models really take, which MACs only suggest."""

import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import Tensor, nn

from xaibook.core.timing import median_seconds
from xaibook.pruning.batches import example_inputs
from xaibook.pruning.export import export_onnx
from xaibook.pruning.inputs import Inputs

_SECONDS = 0.5
_ROUNDS = (3, 30)


def milliseconds(
    models: Mapping[str, nn.Module], batch: Tensor | Inputs, rounds: int | None = None
) -> dict[str, float]:
    """Each model's median time for this batch, on its device and one CPU thread.

    With no number of ``rounds``, it takes as many as fit in about half a second.
    """
    inputs = example_inputs(next(iter(models.values())), batch)

    def run(model: nn.Module) -> None:
        inputs.through(model)
        if (device := next(model.parameters()).device).type != "cpu":
            torch.accelerator.synchronize(device)

    calls = {name: partial(run, model) for name, model in models.items()}
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.no_grad():
            if rounds is None:
                start = time.perf_counter()
                next(iter(calls.values()))()
                affordable = _SECONDS / len(calls) / (time.perf_counter() - start)
                rounds = min(max(int(affordable), _ROUNDS[0]), _ROUNDS[1])
            return {name: 1000 * taken for name, taken in median_seconds(calls, rounds).items()}
    finally:
        torch.set_num_threads(threads)


def onnx_milliseconds(
    models: Mapping[str, nn.Module], batch: Tensor, rounds: int
) -> dict[str, float]:
    """The same, once each is exported, in ONNX Runtime."""
    import onnxruntime

    options, calls = onnxruntime.SessionOptions(), {}
    options.intra_op_num_threads = 1
    for name, model in models.items():
        with TemporaryDirectory() as folder:
            export_onnx(model, batch[[0, -1]], file := Path(folder, "model.onnx"))
            session = onnxruntime.InferenceSession(file, options)
        calls[name] = partial(session.run, None, {"input": batch.contiguous().numpy()})
    return {name: 1000 * taken for name, taken in median_seconds(calls, rounds).items()}
