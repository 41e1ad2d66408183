"""Write a trained network as ONNX, with the inputs and outputs of an ML-Agents export."""

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper
from torch import nn

from xaibook.subjects.arena.network import HIDDEN, ActorCritic
from xaibook.subjects.arena.scene import BRANCHES

_OPSET, _IR_VERSION, _MODEL_VERSION = 9, 4, 3  # As ML-Agents 1.1 writes.
_MASKED = -1e8  # The logit of an action that is not allowed.
_LEAK = 0.01  # The slope of torch's LeakyReLU below zero.


class _Graph:
    """Nodes and weights, gathered in order."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.weights: list[TensorProto] = []

    def node(
        self, kind: str, *inputs: str | np.ndarray, name: str = "", **attributes: object
    ) -> str:
        name = name or f"{kind.lower()}_{len(self.nodes)}"
        names = []
        for index, source in enumerate(inputs):
            if isinstance(source, str):
                names.append(source)
            else:
                names.append(f"{name}_{index}")
                self.weights.append(numpy_helper.from_array(source.astype(np.float32), names[-1]))
        self.nodes.append(helper.make_node(kind, names, [name], name, **attributes))  # type: ignore[arg-type]
        return name


def _arrays(layer: nn.Module) -> list[np.ndarray]:
    return [part.detach().cpu().double().numpy() for part in layer.parameters()]


def _trunk(graph: _Graph, network: ActorCritic) -> str:
    x = "obs_0"
    for layer in list(network.convolutions)[::2]:
        kernel, bias = _arrays(layer)
        if x == "obs_0":  # Nothing is padded, so centring the pixels folds exactly into this layer.
            kernel = network.contrast * kernel
            bias = bias - network.centre * kernel.sum((1, 2, 3))
        x = graph.node("Conv", x, kernel, bias, kernel_shape=kernel.shape[2:], strides=layer.stride)
        x = graph.node("LeakyRelu", x, alpha=_LEAK)

    # The network flattens its maps cell by cell, and ONNX channel by channel.
    matrix, bias = _arrays(network.embedding)
    matrix = matrix.reshape(HIDDEN, -1, len(kernel)).transpose(0, 2, 1).reshape(HIDDEN, -1)
    x = graph.node("Gemm", graph.node("Flatten", x), matrix, bias, transB=1)
    x = graph.node("LeakyRelu", x, alpha=_LEAK)
    for layer in list(network.body)[1::2]:
        x = graph.node("Gemm", x, *_arrays(layer), transB=1)
        x = graph.node("Mul", x, graph.node("Sigmoid", x))
    return x


def to_onnx(network: ActorCritic) -> bytes:
    """The policy as a file's content. It masks and samples as ML-Agents does, and has no value."""
    graph = _Graph()
    hidden = _trunk(graph, network)
    matrix, bias = _arrays(network.heads)
    sampled, likeliest = [], []
    for size, end in zip(BRANCHES, np.cumsum(BRANCHES).tolist(), strict=True):
        start = end - size
        logits = graph.node("Gemm", hidden, matrix[start:end], bias[start:end], transB=1)
        allowed = graph.node("Slice", "action_masks", axes=[1], starts=[start], ends=[end])
        penalty = graph.node("Mul", graph.node("Sub", np.ones(1), allowed), np.full(1, _MASKED))
        logits = graph.node("Add", graph.node("Mul", logits, allowed), penalty)
        log_probs = graph.node("LogSoftmax", logits, axis=1)
        sampled.append(graph.node("Multinomial", log_probs, dtype=TensorProto.INT64))
        likeliest.append(graph.node("ArgMax", log_probs, axis=1))

    def constant(name: str, value: list[int] | list[tuple[int, ...]]) -> ValueInfoProto:
        array = np.array(value)
        return helper.make_tensor_value_info(
            graph.node("Identity", array, name=name), TensorProto.FLOAT, array.shape
        )

    def actions(name: str, parts: list[str]) -> ValueInfoProto:
        graph.node("Concat", *parts, axis=1, name=name)
        return helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", len(parts)])

    outputs = [
        constant("version_number", [_MODEL_VERSION]),
        constant("memory_size", [0]),
        actions("discrete_actions", sampled),
        constant("discrete_action_output_shape", [BRANCHES]),
        actions("deterministic_discrete_actions", likeliest),
    ]
    shapes = {"obs_0": [3, network.resolution, network.resolution], "action_masks": [sum(BRANCHES)]}
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *shape])
        for name, shape in shapes.items()
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "policy", inputs, outputs, graph.weights),
        producer_name="xaibook",
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )
    content: bytes = model.SerializeToString()
    return content
