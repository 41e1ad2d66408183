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
"""As a share of an output's largest value."""
_LEAST_TOLERANCE = 1e-6
_MOST_CAUSE_LENGTH = 300


class _Flat(nn.Module):
    """A model as one that takes tensors and returns tensors, with no structure around them."""

    def __init__(self, model: nn.Module, example: Inputs) -> None:
        super().__init__()
        self.model = model
        self._layout = example.layout

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        args, kwargs = tree_map(tensors.__getitem__, self._layout)
        return tuple(named_tensors(self.model(*args, **kwargs)).values())


def _symbolic_len(sized: Any) -> Any:
    # Not a bare len: this very module may be the borrower, for _Flat.
    return sized.shape[0] if isinstance(sized, Tensor) else builtins.len(sized)


@contextmanager
def _lending_len(module_globals: dict[str, Any]) -> Iterator[None]:
    """Python's ``len`` must give an int, which fixes the batch size. So lend a module another.

    torch's strict tracer needs no such loan, but it refuses models that the usual one takes,
    such as one whose file was run by its path and cannot be imported.
    """
    if "len" in module_globals:
        yield
        return
    module_globals["len"] = _symbolic_len
    try:
        yield
    finally:
        del module_globals["len"]


def _program(model: nn.Module, example: Inputs) -> torch.export.ExportedProgram:
    """The model's graph, with the batch size left free."""
    forwards = {inspect.unwrap(type(layer).forward) for layer in model.modules()}
    tensors = tuple(tensor.contiguous().clone() for tensor in example.tensors)
    shapes = (tuple({0: torch.export.Dim.AUTO} for _ in tensors),)
    with ExitStack() as loans:
        for forward in forwards:
            if not is_torchs(forward):
                loans.enter_context(_lending_len(forward.__globals__))
        program = torch.export.export(_Flat(model, example).eval(), tensors, dynamic_shapes=shapes)
    if not program.range_constraints:
        raise InputError(
            "The model's forward method fixes the batch size, so its ONNX file would take only "
            f"{len(example)} inputs at a time. Write x.shape[0] or -1 for it."
        )
    return program


def _strip_metadata(model: Any) -> None:
    """torch notes each node's stack trace, which holds the paths of the user's files."""
    from onnxscript.ir.passes.common import ClearMetadataAndDocStringPass

    ClearMetadataAndDocStringPass()(model)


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


def _output_names(output: Any) -> list[str]:
    """``logits`` for the path ``.logits``, ``output_0`` for ``.0``, and ``output`` for a tensor."""
    return [
        path[1:] if path[1:2].isalpha() else f"output{path.replace('.', '_')}"
        for path in named_tensors(output)
    ]


def _agrees(expected: Tensor, found: Tensor) -> bool:
    if expected.shape != found.shape:
        return False
    scale = float(expected.double().abs().max()) if expected.numel() else 0
    tolerance = _TOLERANCE * scale + _LEAST_TOLERANCE
    return torch.allclose(expected.double(), found.double(), rtol=0, atol=tolerance)


def _check(file: Path, model: nn.Module, example: Inputs) -> None:
    from xaibook.core.onnx.runtime import open_session

    session = open_session(file)
    for size in BATCH_SIZES:
        batch = example[torch.arange(size) % len(example)]
        tensors = dict(zip(_input_names(batch), batch.tensors, strict=True))
        feed = {port.name: tensors[port.name].numpy() for port in session.get_inputs()}
        from_onnx = map(torch.tensor, session.run(None, feed))
        from_torch = named_tensors(batch.through(model)).values()
        if not all(_agrees(*pair) for pair in zip(from_torch, from_onnx, strict=True)):
            raise InputError(
                f"The ONNX file disagrees with torch on a batch of {size}, so it was not kept."
            )


@progress("Exporting to ONNX")
@torch.no_grad()
def export_onnx(model: nn.Module, example: Tensor | Inputs, path: str | PathLike[str]) -> None:
    """Write a model as one float32 ONNX file for any batch size, if that agrees with torch."""
    model = copy.deepcopy(unwrapped(model)).to("cpu", torch.float32).eval()
    inputs = example_inputs(model, example)
    tensors = [
        tensor.float() if tensor.is_floating_point() else tensor for tensor in inputs.tensors
    ]
    inputs = replace(inputs, tensors=tensors)
    names = _output_names(inputs[:2].through(model))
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
            _strip_metadata(exported.model)
            exported.save(draft, external_data=False)
            _check(draft, model, inputs)
    except (InputError, OSError, ImportError):
        raise
    except Exception as error:  # The exporter and the runtime have no one kind of error.
        cause = str(error).strip().splitlines()[0][:_MOST_CAUSE_LENGTH]
        raise InputError(f"This model cannot be exported to ONNX: {cause}") from error
    finally:
        logger.setLevel(level)
