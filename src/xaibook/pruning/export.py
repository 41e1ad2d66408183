"""Exporting a model to ONNX, for any batch size."""

import builtins
import copy
import inspect
import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_flatten_with_path, tree_map

from xaibook.core.errors import InputError
from xaibook.core.outputs import atomic
from xaibook.core.progress import progress
from xaibook.pruning.batches import example_inputs, unwrapped
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.layers import is_torchs
from xaibook.pruning.outputs import named_tensors

BATCH_SIZES = (1, 2, 5)
"""The file is run at each of these, and compared with torch."""
_TOLERANCE = 1e-3


class _Flat(nn.Module):
    """A model as one that takes tensors and returns tensors, with no structure around them."""

    def __init__(self, model: nn.Module, example: Inputs) -> None:
        super().__init__()
        self.model, self._layout = model, example.layout

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        args, kwargs = tree_map(tensors.__getitem__, self._layout)
        return tuple(named_tensors(self.model(*args, **kwargs)).values())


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


def _program(model: nn.Module, example: Inputs) -> Any:
    methods = {inspect.unwrap(type(layer).forward) for layer in model.modules()}
    tensors = tuple(tensor.contiguous().clone() for tensor in example.tensors)
    with ExitStack() as patches:
        for method in (method for method in methods if not is_torchs(method)):
            patches.enter_context(_with_length(method.__globals__))
        shapes = (tuple({0: torch.export.Dim.AUTO} for _ in tensors),)
        program = torch.export.export(_Flat(model, example).eval(), tensors, dynamic_shapes=shapes)
    if not program.range_constraints:
        raise InputError(
            "The model's forward method fixes the batch size, so its ONNX file would take only "
            f"{len(example)} inputs at a time. Write x.shape[0] or -1 for it."
        )
    return program


def _pool_first(model: Any, activation: str) -> None:
    """Max-pool before a rising activation, not after. It gives the same, from fewer values."""
    from onnxscript.rewriter import pattern, rewrite

    def found(op: Any, maps: Any) -> Any:
        return op.MaxPool(getattr(op, activation)(maps), _outputs=["pooled"])

    def swapped(op: Any, maps: Any, pooled: Any) -> Any:
        return getattr(op, activation)(op.MaxPool(maps, **pooled.producer().attributes))

    rewrite(model, [pattern.RewriteRule(found, swapped)])


def _input_names(example: Inputs) -> list[str]:
    """``input`` if there is one. Several take their keywords, or else their numbers."""
    leaves, _ = tree_flatten_with_path(example.layout)
    if len(leaves) == 1:
        return ["input"]
    return [str(getattr(path[-1], "key", f"input_{n}")) for n, (path, _) in enumerate(leaves)]


def _check(file: Path, model: nn.Module, example: Inputs) -> None:
    import onnxruntime

    session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
    for size in BATCH_SIZES:
        batch = example[torch.arange(size) % len(example)]
        feed = dict(zip(_input_names(batch), batch.tensors, strict=True))
        found = session.run(
            None, {own.name: feed[own.name].numpy() for own in session.get_inputs()}
        )
        for ours, theirs in zip(named_tensors(batch.through(model)).values(), found, strict=True):
            scale = float(ours.double().abs().max()) if ours.numel() else 0
            gap = _TOLERANCE * scale + 1e-6
            same = ours.shape == theirs.shape
            if not (same and torch.allclose(ours.double(), torch.tensor(theirs).double(), 0, gap)):
                raise InputError(
                    f"The ONNX file disagrees with torch on a batch of {size}, so it was not kept."
                )


@progress("Exporting to ONNX")
@torch.no_grad()
def export_onnx(model: nn.Module, example: Tensor | Inputs, path: str | PathLike[str]) -> None:
    """Write a model as one float32 ONNX file for any batch size, if that agrees with torch."""
    model = copy.deepcopy(unwrapped(model)).to("cpu", torch.float32).eval()
    inputs = example_inputs(model, example)
    inputs = replace(
        inputs, tensors=[t.float() if t.is_floating_point() else t for t in inputs.tensors]
    )
    paths = named_tensors(inputs[:2].through(model))
    names = [
        path[1:] if path[1:2].isalpha() else f"output{path.replace('.', '_')}" for path in paths
    ]
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)  # It warns that torchvision's operators are not installed.
    try:
        with atomic(Path(path)) as draft, warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            exported: Any = torch.onnx.export(
                _program(model, inputs[:2]),
                input_names=_input_names(inputs),
                output_names=names,
                verbose=False,
            )
            for activation in ("Sigmoid", "Tanh"):  # A ReLU costs too little to gain by it.
                _pool_first(exported.model, activation)
            exported.save(draft, external_data=False)
            _check(draft, model, inputs)
    except (InputError, OSError, ImportError):
        raise
    except Exception as error:  # The exporter and the runtime have no one kind of error.
        cause = str(error).strip().splitlines()[0][:300]
        raise InputError(f"This model cannot be exported to ONNX: {cause}") from error
    finally:
        logger.setLevel(level)
