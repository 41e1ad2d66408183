"""Checking what a user passes, and setting some of the inputs aside."""

import copy
import hashlib
from numbers import Real

import torch
from torch import Tensor, nn

from xaibook.core.errors import InputError
from xaibook.pruning.attention import open_attention, torchs_attention
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.macs import layer_macs
from xaibook.pruning.outputs import output_tensors

MIN_INPUTS = 16
_HELD_OUT_ONE_IN = 8
_LEAST_HELD_OUT = 2
_MOST_HELD_OUT = 500
_FINGERPRINT_BYTES = 7
"""So that one fits in a signed 64-bit integer."""


def require_module(model: nn.Module) -> None:
    """Refuse anything whose layers cannot be replaced."""
    if not isinstance(model, nn.Module) or isinstance(model, torch.jit.ScriptModule):
        raise InputError(
            f"The model must be a plain torch.nn.Module, not a {type(model).__name__}."
        )


def require_enough(inputs: Inputs) -> None:
    """Refuse too few inputs to fit to and to hold out."""
    if len(inputs) < MIN_INPUTS:
        raise InputError(
            f"There are {len(inputs)} calibration inputs. Give at least {MIN_INPUTS}, "
            "and 500 or more for a good repair."
        )


def require_share(**shares: float) -> None:
    """Refuse a budget that is not a share."""
    for name, share in shares.items():
        if not (isinstance(share, Real) and 0 < float(share) <= 1):
            raise InputError(f"{name} is {share!r}. Give a share above 0 and up to 1, like 0.7.")


def working_copy(model: nn.Module, example: Inputs) -> nn.Module:
    """A float32 copy on the model's own device, in eval mode, that has been seen to run."""
    try:
        working = copy.deepcopy(model).float().eval()
    except (RuntimeError, TypeError) as error:
        raise InputError(
            f"The model cannot be copied ({str(error).splitlines()[0]}). If it has masks from "
            "torch.nn.utils.prune or the old weight_norm, remove them first."
        ) from error
    open_attention(working, list(torchs_attention(working)))
    with torch.no_grad():
        first, second = (output_tensors(example.through(working)) for _ in range(2))
    if not first or not all(tensor.isfinite().all() for tensor in first):
        raise InputError("The model must return finite floating-point tensors, such as logits.")
    if not all(map(torch.allclose, first, second)):
        raise InputError(
            "The model's output changes from run to run, even in eval mode. "
            "Pass training=self.training to any functional dropout."
        )
    if not layer_macs(working, example):
        raise InputError(
            "The model runs no convolution or linear layer, so it has no MACs to save."
        )
    return working


def fingerprints(inputs: Inputs) -> Tensor:
    """A number for each input, the same only for copies of it."""

    def digest(row: int) -> int:
        hashed = hashlib.sha1(usedforsecurity=False)
        for tensor in inputs.tensors:
            hashed.update(tensor[row : row + 1].contiguous().numpy().data)
        return int.from_bytes(hashed.digest()[:_FINGERPRINT_BYTES])

    return torch.tensor([digest(row) for row in range(len(inputs))])


def split(prints: Tensor) -> tuple[Tensor, Tensor]:
    """The positions of the inputs to fit to, shuffled, and of the eighth that is held out.

    They are sorted by fingerprint. So their given order does not matter, and no input is held
    out while a copy of it is fitted to.
    """
    order = prints.argsort(stable=True)
    firsts = order[prints[order] != prints[order].roll(1)]
    if len(firsts) < MIN_INPUTS // 2:
        raise InputError("The calibration inputs are nearly all the same. Give varied ones.")
    count = min(max(len(firsts) // _HELD_OUT_ONE_IN, _LEAST_HELD_OUT), _MOST_HELD_OUT)
    held = firsts[:count]
    return order[~torch.isin(prints[order], prints[held])], held
