"""Reading an ONNX file within limits, walking its graph, and cutting a part out of it."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import NodeProto, TensorProto, helper, numpy_helper
from onnx.external_data_helper import load_external_data_for_model, uses_external_data

from xaibook.core.errors import InputError

MAX_BYTES = 256 * 2**20
MAX_NODES = 10_000
MAX_VALUES = 2**26
"""The most numbers that one observation may give rise to, over all the tensors of a graph."""

_STANDARD = ("", "ai.onnx")
_EXPORT = "Use the .onnx file that mlagents-learn writes under results/RUN_ID/."
_OTHER_FORMATS = {
    ".nn": "a Barracuda file",
    ".sentis": "a Sentis file",
    ".pt": "a PyTorch checkpoint",
    ".pth": "a PyTorch checkpoint",
    ".keras": "a Keras model",
}


def read_model(path: Path, advice: str = _EXPORT) -> onnx.ModelProto:
    """Parse a file, with any weights that it keeps in other files of its own folder."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, not an ONNX file. {advice}")
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"{path} is empty, so it is not an ONNX file. {advice}")
    _limit_bytes(path, size)
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError:
        model = onnx.ModelProto()
    if not (model.graph.node and model.opset_import and _names_are_text(model.graph)):
        if kind := _OTHER_FORMATS.get(path.suffix.lower()):
            raise InputError(f"{path} is not an ONNX file; by its name it is {kind}. {advice}")
        raise InputError(f"{path} is not an ONNX file, or it is truncated or damaged. {advice}")
    if len(model.graph.node) > MAX_NODES:
        raise InputError(f"{path} has {len(model.graph.node):,} nodes. The limit is {MAX_NODES:,}.")
    _load_external_weights(model, path)
    return model


def _names_are_text(graph: onnx.GraphProto) -> bool:
    """Protobuf hands over a damaged name as bytes."""
    names = [value.name for value in (*graph.input, *graph.output, *graph.initializer)]
    for node in graph.node:
        names += [node.op_type, node.domain, *node.input, *node.output]
    return all(isinstance(name, str) for name in names)


def _limit_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} takes {size:,} bytes. The limit is {MAX_BYTES // 2**20} MiB.")


def _load_external_weights(model: onnx.ModelProto, path: Path) -> None:
    folder, size = path.parent.resolve(), path.stat().st_size
    inline = [attribute.t for node in model.graph.node for attribute in node.attribute]
    try:
        for tensor in filter(uses_external_data, [*model.graph.initializer, *inline]):
            entries = {entry.key: entry.value for entry in tensor.external_data}
            file = (folder / entries.get("location", "")).resolve()
            if not file.is_relative_to(folder):
                raise InputError(f"{path} asks for weights from {file}, outside its own folder.")
            if not file.is_file():
                raise InputError(f"{path} keeps its weights in {file}, which is missing.")
            size += max(int(entries.get("length", 0)), 0) or file.stat().st_size
            _limit_bytes(path, size)
        load_external_data_for_model(model, str(folder))
    except InputError:
        raise
    except (ValueError, TypeError, onnx.checker.ValidationError) as error:
        raise InputError(f"The weights stored beside {path} cannot be read: {error}") from error


def operator_name(node: NodeProto) -> str:
    """A node's operator, with its domain unless that is ONNX's own."""
    return node.op_type if node.domain in _STANDARD else f"{node.domain}.{node.op_type}"


class Graph:
    """A model's graph, indexed by the names of its tensors."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.model = model
        self.opset = max(
            (o.version for o in model.opset_import if o.domain in _STANDARD), default=0
        )
        self.makers: dict[str, NodeProto] = {
            name: node for node in model.graph.node for name in node.output if name
        }
        self.weights = {tensor.name: tensor for tensor in model.graph.initializer}
        self.inputs = {i.name: i for i in model.graph.input if i.name not in self.weights}
        self.outputs = [output.name for output in model.graph.output]

    def upstream(
        self, names: Iterable[str], stop: Callable[[str], bool] = lambda name: False
    ) -> Iterator[str]:
        """The tensors that ``names`` are made from: each once, after its own, left to right.

        A tensor at which ``stop`` is true is included, but not what it is made from.
        """
        seen = {""}  # The name of an optional input that is left out.
        pending = [(name, False) for name in reversed(list(names))]
        while pending:
            name, finished = pending.pop()
            if finished:
                yield name
            elif name not in seen:
                seen.add(name)
                pending.append((name, True))
                if name in self.makers and not stop(name):
                    pending += [(part, False) for part in reversed(self.makers[name].input)]

    def operator(self, name: str) -> str:
        """The operator that makes a tensor. Inputs and weights have none."""
        return operator_name(self.makers[name]) if name in self.makers else ""

    def varying(self) -> set[str]:
        """The tensors whose values depend on the values of the inputs."""
        names = set(self.inputs)
        for name in self.upstream(self.makers):
            measures = self.operator(name) in ("", "Shape", "Size")
            if not measures and names.intersection(self.makers[name].input):
                names.add(name)
        return names

    def stored(self, name: str) -> np.ndarray | None:
        """A tensor's value, if it is written out in the file."""
        origin = next(self.upstream([name], lambda part: self.operator(part) != "Identity"), "")
        tensor = self.weights.get(origin)
        if self.operator(origin) == "Constant":
            tensor = next((a.t for a in self.makers[origin].attribute if a.name == "value"), None)
        return None if tensor is None else numpy_helper.to_array(tensor)

    def cut(
        self, outputs: Sequence[str], inputs: Mapping[str, Sequence[int | str]]
    ) -> onnx.ModelProto:
        """A model that computes only ``outputs``, from inputs of the given shapes."""
        needed = list(self.upstream(outputs))
        nodes = {tuple(node.output): node for n in needed if (node := self.makers.get(n))}
        graph = helper.make_graph(
            list(nodes.values()),
            "policy",
            [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in inputs.items()],
            [helper.make_empty_tensor_value_info(name) for name in outputs],
            [self.weights[name] for name in needed if name in self.weights],
        )
        opsets = [helper.make_opsetid("", self.opset)]
        # From version 4 of the format, weights need not be listed among the inputs.
        version = max(4, helper.find_min_ir_version_for(opsets, ignore_unknown=True))
        return helper.make_model(graph, opset_imports=opsets, ir_version=version)


def count_values(model: onnx.ModelProto) -> int:
    """How many numbers a run would hold, by shape inference, which computes none of them."""
    graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    return sum(
        math.prod(max(axis.dim_value, 1) for axis in tensor.type.tensor_type.shape.dim)
        for tensor in [*graph.input, *graph.value_info, *graph.output]
    )
