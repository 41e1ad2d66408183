"""Exporting a model to ONNX, for any batch size."""

import builtins
import copy
import inspect
import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr
from io import StringIO
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_flatten_with_path, tree_map

from xaibook.core.errors import InputError
from xaibook.core.progress import progress
from xaibook.pruning.graph.layers import is_torchs
from xaibook.pruning.inputs.batches import example_inputs, unwrapped
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.inputs.outputs import named_tensors

_BATCH_SIZES = (1, 2, 5)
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


def _input_names(example: Inputs) -> list[str]:
    """``input`` if there is one. Several take their keywords, or else their numbers."""
    leaves, _ = tree_flatten_with_path(example.layout)
    if len(leaves) == 1:
        return ["input"]
    return [str(getattr(path[-1], "key", f"input_{n}")) for n, (path, _) in enumerate(leaves)]


def _output_names(paths: Iterable[str]) -> list[str]:
    """``logits`` for the path ``.logits``, ``output_0`` for ``.0``, and ``output`` for a tensor."""
    return [
        path[1:] if path[1:2].isalpha() else f"output{path.replace('.', '_')}" for path in paths
    ]


class OnnxModel(nn.Module):
    """An ONNX file's ``content``, which is called as the torch model that it came from."""

    def __init__(self, content: bytes, output_paths: Sequence[str]) -> None:
        from xaibook.core.onnx.runtime import open_session

        super().__init__()
        self.content = content
        self.output_paths = output_paths
        self.session = open_session(content)

    def feed(self, batch: Inputs) -> dict[str, Any]:
        """A batch as ONNX Runtime takes it."""
        tensors = dict(zip(_input_names(batch), batch.tensors, strict=True))
        names = [port.name for port in self.session.get_inputs()]
        return {name: tensors[name].contiguous().numpy() for name in names}

    def forward(self, *args: Any, **kwargs: Any) -> dict[str, Tensor]:
        """The outputs, by their paths in what the torch model returns."""
        outputs = self.session.run(None, self.feed(Inputs.of(*args, **kwargs)))
        return dict(zip(self.output_paths, map(torch.tensor, outputs), strict=True))


@torch.no_grad()
def same_outputs(model: nn.Module, other: nn.Module, batch: Inputs) -> bool:
    """Whether two models give the same for a batch, but for rounding."""
    expected, found = (list(named_tensors(batch.through(m)).values()) for m in (model, other))
    if [tensor.shape for tensor in expected] != [tensor.shape for tensor in found]:
        return False
    for first, second in zip(expected, found, strict=True):
        scale = float(first.double().abs().max()) if first.numel() else 0
        tolerance = _TOLERANCE * scale + _LEAST_TOLERANCE
        if not torch.allclose(first.cpu().double(), second.cpu().double(), rtol=0, atol=tolerance):
            return False
    return True


@contextmanager
def converting(how: str) -> Iterator[None]:
    """Silence the ONNX tools' advice, and give any failure of theirs as an InputError."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(StringIO()):
            yield
    except (InputError, OSError, ImportError):
        raise
    except Exception as error:  # The exporter and the runtime have no one kind of error.
        cause = str(error).strip().partition("\n")[0][:_MOST_CAUSE_LENGTH]
        raise InputError(f"This model cannot be {how}: {cause}") from error
    finally:
        logging.disable(level)


@progress("Exporting to ONNX")
@torch.no_grad()
def to_onnx(model: nn.Module, example: Tensor | Inputs) -> OnnxModel:
    """The model in float32, for any batch size, if that agrees with torch."""
    model = copy.deepcopy(unwrapped(model)).to("cpu", torch.float32).eval()
    inputs = example_inputs(model, example)
    paths = list(named_tensors(inputs[:2].through(model)))
    with converting("exported to ONNX"):
        exported: Any = torch.onnx.export(
            _program(model, inputs[:2]),
            input_names=_input_names(inputs),
            output_names=_output_names(paths),
            verbose=False,
        )
        _strip_metadata(exported.model)
        result = OnnxModel(exported.model_proto.SerializeToString(), paths)
        for size in _BATCH_SIZES:
            if not same_outputs(model, result, inputs[torch.arange(size) % len(inputs)]):
                raise InputError(f"The ONNX file disagrees with torch on a batch of {size}.")
    return result
