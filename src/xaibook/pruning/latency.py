"""How long models really take, which MACs only suggest."""

from collections.abc import Mapping
from functools import partial

import torch
from torch import Tensor, nn

from xaibook.core.timing import median_seconds


def milliseconds(
    models: Mapping[str, nn.Module], batch: Tensor, rounds: int = 30
) -> dict[str, float]:
    """Each model's median time for this batch, on one CPU thread, without gradients."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.no_grad():
            calls = {name: partial(model, batch) for name, model in models.items()}
            return {name: 1000 * taken for name, taken in median_seconds(calls, rounds).items()}
    finally:
        torch.set_num_threads(threads)
