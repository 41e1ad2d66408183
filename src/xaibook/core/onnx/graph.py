"""Walking an ONNX model's graph, measuring it, and cutting a part out of it."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

MAX_VALUES = 2**26
"""The most numbers that one observation may give rise to, over all the tensors of a graph."""

_STANDARD = ("", "ai.onnx")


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

    def divides_by_255(self, name: str) -> bool:
        """Whether the graph itself scales an input's pixels, before its first layer."""

        def is_layer(tensor: str) -> bool:
            return self.operator(tensor) in ("Conv", "Gemm", "MatMul")

        factors = {"Div": 255, "Mul": 1 / 255}
        for tensor, node in self.makers.items():
            if node.op_type in factors and name in self.upstream([tensor], is_layer):
                constants = (self.stored(part) for part in node.input)
                values = [value for value in constants if value is not None]
                if any(np.allclose(value, factors[node.op_type]) for value in values):
                    return True
        return False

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
