"""Checking the model and the calibration data that a user passes."""

import copy
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from xaibook.core.errors import InputError
from xaibook.pruning.groups import output_tensors
from xaibook.pruning.macs import layer_macs

MIN_INPUTS = 16
MAX_INPUTS = 100_000
MAX_BYTES = 4 * 2**30

Calibration = Tensor | np.ndarray | Dataset[Any] | Iterable[Any]
_FORMS = "a tensor or array of inputs, a Dataset, or a DataLoader of inputs or (inputs, labels)"


def _inputs(batch: Any) -> Tensor:
    if isinstance(batch, tuple | list) and batch:
        batch = batch[0]
    if isinstance(batch, np.ndarray) and batch.dtype.kind in "fiu":
        batch = torch.from_numpy(batch.copy())
    if not isinstance(batch, Tensor) or batch.ndim < 2:
        found = f"shape {tuple(batch.shape)}" if isinstance(batch, Tensor) else type(batch).__name__
        raise InputError(f"The calibration data holds a batch of {found}. It must be {_FORMS}.")
    if not batch.is_floating_point():
        raise InputError(
            f"The calibration inputs are {batch.dtype}. Give floating-point inputs, scaled and "
            "normalised as in training."
        )
    return batch.detach()


def as_tensor(calibration: Calibration) -> Tensor:
    """All the inputs, as float32 on the CPU. Labels are dropped unread."""
    if isinstance(calibration, Tensor | np.ndarray):
        calibration = [calibration]
    elif isinstance(calibration, Dataset):
        calibration = DataLoader(calibration, batch_size=64)
    elif not isinstance(calibration, Iterable):
        raise InputError(f"The calibration data must be {_FORMS}.")
    parts: list[Tensor] = []
    count = 0
    for batch in map(_inputs, calibration):
        if parts and batch.shape[1:] != parts[0].shape[1:]:
            raise InputError(
                f"The calibration batches differ in shape: {tuple(parts[0].shape)} and "
                f"{tuple(batch.shape)}. Give inputs of one size, and no labels among them."
            )
        count += len(batch)
        if count > MAX_INPUTS or 4 * count * batch.shape[1:].numel() > MAX_BYTES:
            raise InputError(
                f"The calibration data is over the limit of {MAX_INPUTS:,} inputs or "
                f"{MAX_BYTES >> 30} GiB. A random one or two thousand inputs are enough."
            )
        parts.append(batch.to("cpu", torch.float32))
    if count < MIN_INPUTS:
        raise InputError(
            f"There are {count} calibration inputs. Give at least {MIN_INPUTS}, "
            "and 500 or more for a good repair."
        )
    inputs = torch.cat(parts)
    if not inputs.isfinite().all():
        raise InputError("The calibration inputs hold NaN or infinite values. Remove those inputs.")
    return inputs


def working_copy(model: nn.Module, example: Tensor) -> nn.Module:
    """A float32 copy on the CPU, in eval mode, that has been seen to run."""
    if not isinstance(model, nn.Module) or isinstance(model, torch.jit.ScriptModule):
        raise InputError(
            f"The model must be a plain torch.nn.Module, not a {type(model).__name__}."
        )
    try:
        working = copy.deepcopy(model).to("cpu", torch.float32).eval()
    except (RuntimeError, TypeError) as error:
        raise InputError(
            f"The model cannot be copied ({str(error).splitlines()[0]}). If it has masks from "
            "torch.nn.utils.prune or the old weight_norm, remove them first."
        ) from error
    try:
        with torch.no_grad():
            first, second = (output_tensors(working(example.clone())) for _ in range(2))
    except Exception as error:
        raise InputError(
            f"The model fails on a calibration batch of shape {tuple(example.shape)}: {error}. "
            "It must take one tensor, batch first, prepared as in training."
        ) from error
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


def require_budget(keep_macs: float) -> None:
    """Refuse a budget that is not a share."""
    if not (isinstance(keep_macs, Real) and 0 < float(keep_macs) <= 1):
        raise InputError(f"keep_macs is {keep_macs!r}. Give a share above 0 and up to 1, like 0.4.")
