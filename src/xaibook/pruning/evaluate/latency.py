"""How long models really take, which MACs only suggest."""

import statistics
import time
from collections.abc import Callable, Mapping
from functools import partial

import torch
from torch import Tensor, nn

from xaibook.pruning.inputs.batches import example_inputs
from xaibook.pruning.inputs.calls import Inputs

_ROUND_SECONDS = 0.003
"""A quick call is repeated for this long, so that reading the clock costs little of it."""
_ROUNDS = 5


def milliseconds(
    calls: Mapping[str, Callable[[], object]],
    rounds: int = _ROUNDS,
    clock: Callable[[], float] = time.thread_time,
) -> dict[str, float]:
    """Each call's median time. They take turns, after one round to warm up.

    The default clock counts only this thread's work, so other programs hardly disturb it.
    """
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(1 + rounds):
        for name, call in calls.items():
            start = clock()
            count = 0
            while not count or clock() - start < _ROUND_SECONDS:
                call()
                count += 1
            times[name].append((clock() - start) / count)
    return {name: 1000 * statistics.median(taken[1:]) for name, taken in times.items()}


@torch.no_grad()
def torch_milliseconds(
    models: Mapping[str, nn.Module], batch: Tensor | Inputs, rounds: int = _ROUNDS
) -> dict[str, float]:
    """Each model's time for this batch, on its device and one CPU thread."""
    first = next(iter(models.values()))
    inputs = example_inputs(first, batch)
    device = next(first.parameters()).device

    def run(model: nn.Module) -> None:
        inputs.through(model)
        if device.type != "cpu":
            torch.accelerator.synchronize(device)

    clock = time.thread_time if device.type == "cpu" else time.perf_counter
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        return milliseconds({name: partial(run, models[name]) for name in models}, rounds, clock)
    finally:
        torch.set_num_threads(threads)
