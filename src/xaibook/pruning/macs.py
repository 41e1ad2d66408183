"""Counting multiply-accumulates (MACs), with torch's own counter."""

import warnings
from contextlib import ExitStack
from functools import partial

from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from xaibook.pruning.layers import WEIGHTED, eagerly, evaluating


def layer_macs(model: nn.Module, example: Tensor) -> dict[str, int]:
    """Each convolution's and linear layer's MACs for one input, in the order they run."""
    counter = FlopCounterMode(display=False)
    flops: dict[str, int] = {}

    def tally(name: str, sign: int, *_: object) -> None:
        flops[name] = flops.get(name, 0) + sign * counter.get_total_flops()

    with ExitStack() as hooks:
        for name, layer in model.named_modules():
            if isinstance(layer, WEIGHTED):
                hooks.enter_context(layer.register_forward_pre_hook(partial(tally, name, -1)))
                hooks.enter_context(layer.register_forward_hook(partial(tally, name, +1)))
        with evaluating(model), counter, eagerly(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Using `torch.compile")  # Of the counter's hooks.
            model(example[:1].clone())
    return {name: count // 2 for name, count in flops.items()}  # A MAC is two operations.


def count_macs(model: nn.Module, example: Tensor) -> int:
    """The multiply-accumulates (MACs) of a model's convolutions and linear layers, per input.

    ``example`` is a batch of inputs; only its first is run.

    Example:
        >>> import torch
        >>> count_macs(nn.Conv2d(3, 8, kernel_size=1), torch.zeros(1, 3, 10, 10))
        2400
    """
    return sum(layer_macs(model, example).values())
