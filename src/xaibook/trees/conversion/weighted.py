"""The operators that become layers with weights, and pooling, which shares their windows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from xaibook.trees.conversion.backend import keras
from xaibook.trees.conversion.layout import CHANNELS_LAST, Tensor
from xaibook.trees.conversion.step import Step, require

MEMORY = "recurrent_out"

_LAST = {"data_format": "channels_last"}  # Whatever the user's keras.json says.

# The places of the inputs of ONNX's LSTM, and of the one output that is not the hidden state.
_KERNEL, _RECURRENT_KERNEL, _BIAS = 1, 2, 3
_HIDDEN_STATE, _CELL_STATE, _PEEPHOLES = 5, 6, 7
_CELL_OUTPUT = 2


def dense(x: Tensor, kernel: np.ndarray, bias: np.ndarray | None = None) -> Tensor:
    layer = keras.layers.Dense(kernel.shape[1], use_bias=bias is not None)
    y = layer(x.held())
    layer.set_weights([kernel] if bias is None else [kernel, np.resize(bias, kernel.shape[1])])
    return Tensor.of(y)


def gemm(step: Step) -> Tensor:
    require(not step.option("transA"), "it transposes the batch")
    kernel = step.constant(1).T if step.option("transB") else step.constant(1)
    bias = step.constant(2, np.zeros(1))
    return dense(step.x, step.option("alpha", 1) * kernel, step.option("beta", 1) * bias)


def matmul(step: Step) -> Tensor:
    left, right = step.x, step.operands[1]
    if isinstance(right, np.ndarray):
        require(right.ndim == 2, "its weights are not a matrix")
        return dense(left, right)
    # Attention and hypernetworks multiply two computed tensors.
    require(len(left.shape) == len(right.shape) > 2, "its inputs are not stacks of matrices")
    return Tensor.of(keras.ops.matmul(left.held(), right.held()))


def conv(step: Step) -> Tensor:
    kernel = step.constant(1)
    strides = step.option("strides", (1, 1))
    require(step.option("group", 1) == 1, "it is a grouped convolution")
    x, padding = _padded(step, kernel.shape[2:], 0)
    layer = keras.layers.Conv2D(
        len(kernel),
        kernel.shape[2:],
        strides,
        padding,
        dilation_rate=step.option("dilations", (1, 1)),
        **_LAST,
    )
    y = layer(x)
    layer.set_weights([kernel.transpose(2, 3, 1, 0), step.constant(2, np.zeros(len(kernel)))])
    return Tensor.of(y, CHANNELS_LAST)


def max_pool(step: Step) -> Tensor:
    require(step.name == step.node.output[0], "the places of its maxima are used")
    require(max(step.option("dilations", [1])) == 1, "it is dilated")
    window = step.option("kernel_shape")
    strides = step.option("strides", (1, 1))
    x, padding = _padded(step, window, float(np.finfo(np.float32).min))
    return Tensor.of(keras.layers.MaxPooling2D(window, strides, padding, **_LAST)(x), CHANNELS_LAST)


def _padded(step: Step, window: Sequence[int], fill: float) -> tuple[Any, str]:
    """The input of a sliding window, padded unless Keras's ``padding`` can do it, and that mode."""
    require(len(window) == 2, "it is not two-dimensional")
    x = step.x.held(CHANNELS_LAST)
    input_size = step.x.shape[2:]
    output_size = np.array(step.shape[2:])
    strides = np.array(step.option("strides", (1, 1)))
    reach = (np.array(window) - 1) * step.option("dilations", (1, 1)) + 1
    # The output's size says how far the windows overhang, whatever pads and ceil_mode are.
    total = np.maximum((output_size - 1) * strides + reach - input_size, 0)
    automatic = {b"SAME_UPPER": total // 2, b"SAME_LOWER": total - total // 2}
    before = automatic.get(step.option("auto_pad"), np.array(step.option("pads", (0, 0))[:2]))
    if not (before.any() or total.any()):
        return x, "valid"
    if (before == total // 2).all() and (output_size == np.ceil(input_size / strides)).all():
        return x, "same"
    pads = np.transpose([before, np.maximum(total - before, 0)]).tolist()
    if fill:
        return keras.ops.pad(x, [[0, 0], *pads, [0, 0]], constant_values=fill), "valid"
    return keras.layers.ZeroPadding2D(pads, **_LAST)(x), "valid"


def lstm(step: Step) -> Tensor:
    """One step of memory. The hidden and cell states pass through a layer named ``MEMORY``."""
    _require_plain_lstm(step)
    units = step.constant(_RECURRENT_KERNEL).shape[-1]
    memory = _remember(step, units)
    first = units if list(step.node.output).index(step.name) == _CELL_OUTPUT else 0
    return Tensor.of(memory[:, :, first : first + units]).reshaped(step.shape)


def _require_plain_lstm(step: Step) -> None:
    usual = [b"Sigmoid", b"Tanh", b"Tanh"]
    require(step.option("activations", usual) == usual, "it has other activations")
    require(step.x.shape[:2] == (1, 1) and len(step.constant(_KERNEL)) == 1, "it reads a sequence")
    has_peepholes = np.any(step.constant(_PEEPHOLES, 0))
    extras = step.option("clip") or step.option("input_forget") or has_peepholes
    require(not extras, "it has clipping, coupled gates or peepholes")
    require(step.varies(_HIDDEN_STATE) and step.varies(_CELL_STATE), "its state is not an input")
    require(not any(name in step.built for name in step.node.output), "several outputs are used")


def _remember(step: Step, units: int) -> Any:
    def gates(weights: np.ndarray) -> np.ndarray:
        """From ONNX's input, output, forget, cell to Keras's input, forget, cell, output."""
        return np.concatenate([np.split(weights, 4)[gate] for gate in (0, 2, 3, 1)]).T

    state_names = step.node.input[_HIDDEN_STATE], step.node.input[_CELL_STATE]
    state = [step.built[name].reshaped((1, units)).held() for name in state_names]
    layer = keras.layers.LSTM(units, return_state=True)
    _, hidden, cell = layer(step.x.held(), initial_state=state)
    bias = step.constant(_BIAS, np.zeros(8 * units)).reshape(2, -1).sum(axis=0)
    [kernel] = step.constant(_KERNEL)  # There is one for each direction.
    [recurrent_kernel] = step.constant(_RECURRENT_KERNEL)
    layer.set_weights([gates(kernel), gates(recurrent_kernel), gates(bias)])
    both = keras.layers.Concatenate()([hidden, cell])
    return keras.layers.Reshape((1, 2 * units), name=MEMORY)(both)
