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
_LEAST_ROUNDS = 3
_MOST_ROUNDS = 30


def milliseconds(
    models: Mapping[str, nn.Module], batch: Tensor | Inputs, rounds: int | None = None
) -> dict[str, float]:
    """Each model's median time for this batch, on its device and one CPU thread.

    With no number of ``rounds``, it takes as many as fit in about half a second.
    """
    inputs = example_inputs(next(iter(models.values())), batch)

    def run(model: nn.Module) -> None:
        inputs.through(model)
        device = next(model.parameters()).device
        if device.type != "cpu":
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
                rounds = min(max(int(affordable), _LEAST_ROUNDS), _MOST_ROUNDS)
            return {name: 1000 * taken for name, taken in median_seconds(calls, rounds).items()}
    finally:
        torch.set_num_threads(threads)


def onnx_milliseconds(
    models: Mapping[str, nn.Module], batch: Tensor, rounds: int
) -> dict[str, float]:
    """The same, once each is exported, in ONNX Runtime."""
    from xaibook.core.onnx.runtime import open_session

    calls = {}
    for name, model in models.items():
        with TemporaryDirectory() as folder:
            file = Path(folder, "model.onnx")
            export_onnx(model, batch[[0, -1]], file)
            session = open_session(file)
        calls[name] = partial(session.run, None, {"input": batch.contiguous().numpy()})
    return {name: 1000 * taken for name, taken in median_seconds(calls, rounds).items()}
