"""Each ONNX operator that is covered, as a function from its step to its result."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
from onnx import TensorProto

from xaibook.trees.conversion import weighted
from xaibook.trees.conversion.backend import keras
from xaibook.trees.conversion.layout import Tensor
from xaibook.trees.conversion.step import Step, require

Rule = Callable[[Step], Tensor]
layers, ops = keras.layers, keras.ops

_LARGEST = float(np.finfo(np.float32).max)


def _each(x: Tensor, function: Callable[[Any], Any]) -> Tensor:
    """Apply a function to each number, in whatever layout they are."""
    return Tensor(function(x.data), x.shape, x.order)


def _unary(function: Callable[[Any], Any]) -> Rule:
    return lambda step: _each(step.x, function)


def _activation(name: str) -> Rule:
    return lambda step: _each(step.x, layers.Activation(name))


def _clip(step: Step) -> Tensor:
    low, high = step.option("min", -_LARGEST, place=1), step.option("max", _LARGEST, place=2)
    return _each(step.x, lambda x: ops.clip(x, low, high))


def _cast(step: Step) -> Tensor:
    """Comparisons already give ones and zeros in float32."""
    require(step.option("to") == TensorProto.FLOAT, "it does not give float32")
    return step.x


def _aligned(step: Step) -> tuple[list[Any], tuple[int, ...]]:
    """The operands with as many axes as the result, all in the first computed one's order."""
    rank = len(step.shape)
    parts: list[Tensor | np.ndarray] = []
    for operand in step.operands:
        shape = (1,) * (rank - len(operand.shape)) + operand.shape
        if isinstance(operand, Tensor):
            parts.append(operand.reshaped(shape))
        else:
            parts.append(operand.reshape(shape))
    order = next(part.order for part in parts if isinstance(part, Tensor))
    aligned = [
        part.held(order) if isinstance(part, Tensor) else part.transpose(order).astype("float32")
        for part in parts
    ]
    return aligned, order


def _broadcast(function: Callable[[Any, Any], Any]) -> Rule:
    def rule(step: Step) -> Tensor:
        parts, order = _aligned(step)
        return Tensor.of(reduce(function, parts), order)

    return rule


def _compare(function: Callable[[Any, Any], Any]) -> Rule:
    return _broadcast(lambda a, b: ops.cast(function(a, b), "float32"))


def _add(step: Step) -> Tensor:
    for place, other in (
        (0, 1),
        (1, 0),
    ):  # A product with a matrix, plus a bias, is one dense layer.
        product = step.before(place, "MatMul")
        if product and not (product.varies(1) or step.varies(other)):
            bias = step.constant(other)
            if product.shape == step.shape and bias.shape == step.shape[-1:]:
                return weighted.dense(product.x, product.constant(1), bias)
    if step.varies(0) and step.varies(1):
        return _broadcast(lambda a, b: layers.Add()([a, b]))(step)
    return _broadcast(ops.add)(step)


def _mul(step: Step) -> Tensor:
    for place, other in ((0, 1), (1, 0)):  # Swish is exported as x times sigmoid(x).
        gate = step.before(place, "Sigmoid")
        if gate and gate.node.input[0] == step.node.input[other]:
            return _each(gate.x, layers.Activation("silu"))
    return _broadcast(ops.multiply)(step)


def _concat(step: Step) -> Tensor:
    if len(step.operands) == 1:
        return step.x
    require(all(map(step.varies, range(len(step.operands)))), "it joins a constant")
    parts, order = _aligned(step)
    axis = order.index(step.option("axis") % len(order))
    return Tensor.of(layers.Concatenate(axis)(parts), order)


def _reshape(step: Step) -> Tensor:
    return step.x.reshaped(step.shape)


def _transpose(step: Step) -> Tensor:
    return step.x.transposed(step.option("perm", range(len(step.shape))[::-1]))


def _taken(x: Tensor, axis: int, places: Sequence[int]) -> Tensor:
    if list(places) == list(range(x.shape[axis])):
        return x
    held = x.order.index(axis % len(x.shape))
    return Tensor.of(ops.take(x.held(x.order), np.array(places, "int32"), held), x.order)


def _slice(step: Step) -> Tensor:
    x = step.x
    starts = step.option("starts", place=1)
    ends = step.option("ends", place=2)
    axes = step.option("axes", range(len(starts)), place=3)
    strides = step.option("steps", [1] * len(starts), place=4)
    for axis, start, end, stride in zip(axes, starts, ends, strides, strict=True):
        x = _taken(x, axis, range(x.shape[axis])[start:end:stride])
    return x


def _split(step: Step) -> Tensor:
    axis = step.option("axis", 0)
    outputs = list(step.node.output)
    even = [math.ceil(step.x.shape[axis] / len(outputs))] * len(outputs)
    start = sum(step.option("split", even, place=1)[: outputs.index(step.name)])
    return _taken(step.x, axis, range(start, start + step.shape[axis]))


def _gather(step: Step) -> Tensor:
    axis = step.option("axis", 0)
    places = step.constant(1).ravel() % step.x.shape[axis]
    return _taken(step.x, axis, places.tolist()).reshaped(step.shape)


def _reduce(function: Callable[..., Any]) -> Rule:
    def rule(step: Step) -> Tensor:
        x = step.x
        if step.traced[step.name].size < np.prod(x.shape):
            axes = step.option("axes", place=1) or range(len(x.shape))
            inner = [axis % len(x.shape) for axis in axes if x.shape[axis] > 1]
            x = Tensor.of(function(x.held(), axis=inner, keepdims=True))
        return x.reshaped(step.shape)

    return rule


def _softmax(step: Step) -> Tensor:
    # Before opset 13, it runs over its axis and all later ones together.
    x = step.x
    old = step.graph.opset < 13
    axis = step.option("axis", 1 if old else -1) % len(x.shape)
    if old:
        x = x.reshaped((1, int(np.prod(x.shape[:axis])), int(np.prod(x.shape[axis:]))))
    require(old or axis, "it runs over the batch")
    return Tensor.of(layers.Softmax(-1 if old else axis)(x.held())).reshaped(step.shape)


RULES: dict[str, Rule] = {
    "Conv": weighted.conv,
    "Gemm": weighted.gemm,
    "LSTM": weighted.lstm,
    "MatMul": weighted.matmul,
    "MaxPool": weighted.max_pool,
    "Elu": lambda step: _each(step.x, layers.ELU(step.option("alpha", 1.0))),
    "LeakyRelu": lambda step: _each(step.x, layers.LeakyReLU(step.option("alpha", 0.01))),
    "Relu": _activation("relu"),
    "Sigmoid": _activation("sigmoid"),
    "Softplus": _activation("softplus"),
    "Tanh": _activation("tanh"),
    "Softmax": _softmax,
    "Abs": _unary(ops.abs),
    "Exp": _unary(ops.exp),
    "Log": _unary(ops.log),
    "Neg": _unary(ops.negative),
    "Reciprocal": _unary(ops.reciprocal),
    "Sqrt": _unary(ops.sqrt),
    "Clip": _clip,
    "Cast": _cast,
    "Add": _add,
    "Mul": _mul,
    "Sub": _broadcast(ops.subtract),
    "Div": _broadcast(ops.divide),
    "Pow": _broadcast(ops.power),
    "Max": _broadcast(ops.maximum),
    "Min": _broadcast(ops.minimum),
    "Less": _compare(ops.less),
    "Greater": _compare(ops.greater),
    "ReduceMax": _reduce(ops.max),
    "ReduceMean": _reduce(ops.mean),
    "ReduceSum": _reduce(ops.sum),
    "Concat": _concat,
    "Gather": _gather,
    "Slice": _slice,
    "Split": _split,
    "Transpose": _transpose,
    **dict.fromkeys(("Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"), _reshape),
}
