"""Exporting a model to ONNX, for any batch size."""

import builtins
import inspect
import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import is_dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from xaibook.core.errors import InputError
from xaibook.core.files import atomic
from xaibook.core.progress import progress
from xaibook.pruning.groups import output_tensors
from xaibook.pruning.layers import evaluating, is_torchs


class _Flat(nn.Module):
    """A model that returns a dataclass, as one that returns its tensors."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Tensor) -> tuple[Tensor, ...]:
        return tuple(output_tensors(self.model(batch)))


def _unwrapped(model: nn.Module) -> nn.Module:
    """Without ``DataParallel`` and ``torch.compile``, which the exporter cannot follow."""
    if isinstance(model, nn.DataParallel):
        return _unwrapped(model.module)
    inner = getattr(model, "_orig_mod", None)
    return model if inner is None else _unwrapped(inner)


@contextmanager
def _with_length(scope: dict[str, Any]) -> Iterator[None]:
    """Python's ``len`` must give an int, which fixes the batch size. So lend a module another."""
    if "len" in scope:
        yield
        return
    # This very module may be the borrower, for _Flat.
    scope["len"] = lambda own: own.shape[0] if isinstance(own, Tensor) else builtins.len(own)
    try:
        yield
    finally:
        del scope["len"]


def _program(model: nn.Module, example: Tensor) -> Any:
    methods = {inspect.unwrap(type(layer).forward) for layer in model.modules()}
    with ExitStack() as patches:
        for method in (method for method in methods if not is_torchs(method)):
            patches.enter_context(_with_length(method.__globals__))
        shapes = ({0: torch.export.Dim.AUTO},)
        program = torch.export.export(model, (example,), dynamic_shapes=shapes)
    if not program.range_constraints:
        raise InputError(
            "The model's forward method fixes the batch size, so its ONNX file would take only "
            f"{len(example)} inputs at a time. Write x.shape[0] or -1 for it."
        )
    return program


@progress("Exporting to ONNX")
def export_onnx(model: nn.Module, example: Tensor, path: str | PathLike[str]) -> None:
    """Write a model as one ONNX file, with an input named ``input`` of any batch size."""
    model, example = _unwrapped(model), example.to(next(model.parameters()))
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)  # It warns that torchvision's operators are not installed.
    try:
        with atomic(Path(path)) as draft, evaluating(model), warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            flat = _Flat(model).eval() if is_dataclass(model(example.clone())) else model
            torch.onnx.export(
                _program(flat, example),
                f=draft,
                input_names=["input"],
                external_data=False,
                verbose=False,
            )
    finally:
        logger.setLevel(level)
