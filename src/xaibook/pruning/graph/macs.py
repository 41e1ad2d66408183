"""Counting multiply-accumulates (MACs), with torch's own counter."""

import warnings
from collections import Counter
from contextlib import ExitStack
from functools import partial
from typing import Any

from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from xaibook.pruning.inputs.batches import example_inputs
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.inputs.running import eagerly, evaluating


def layer_macs(model: nn.Module, example: Inputs) -> dict[str, int]:
    """For one input, the MACs of each module that has any of its own, in the order they run."""
    counter = FlopCounterMode(display=False)
    flops: Counter[str] = Counter()
    running = [""]
    counted = 0

    def settle() -> None:
        nonlocal counted
        if new := counter.get_total_flops() - counted:
            flops[running[-1]] += new
            counted += new

    def enter(name: str, *_: object) -> None:
        settle()
        running.append(name)

    def leave(*_: object) -> None:
        settle()
        running.pop()

    with ExitStack() as hooks:
        for name, layer in model.named_modules():
            hooks.enter_context(layer.register_forward_pre_hook(partial(enter, name)))
            hooks.enter_context(layer.register_forward_hook(leave))
        # The counter cannot see into the CPU's fused attention.
        hooks.enter_context(sdpa_kernel(SDPBackend.MATH))
        with evaluating(model), counter, eagerly(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Using `torch.compile")  # Of the counter's hooks.
            example[:1].through(model)
    return {name: count // 2 for name, count in flops.items()}  # A MAC is two operations.


def count_macs(model: nn.Module, example: Any) -> int:
    """The multiply-accumulates (MACs) of a model's convolutions and matrix products, per input.

    Attention's own products count. ``example`` is a batch, in any form that :func:`prune` takes;
    only its first input is run.

    Example:
        >>> import torch
        >>> count_macs(nn.Conv2d(3, 8, kernel_size=1), torch.zeros(1, 3, 10, 10))
        2400
    """
    return sum(layer_macs(model, example_inputs(model, example)).values())
