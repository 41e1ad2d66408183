"""A tensor of the ONNX graph, and how Keras holds its numbers.

The graph is read as it runs on one observation, so every tensor's first axis has length 1. Keras
puts the batch there, which is why a model takes any batch size even if its file does not.
Transposing and reshaping are only noted. A layer is added when another needs a certain layout,
so a stack of convolutions stays channels-last from end to end.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xaibook.trees.conversion.backend import keras

CHANNELS_LAST = (0, 2, 3, 1)


@dataclass(frozen=True)
class Tensor:
    """``data`` lists each example's numbers as ``array.transpose(order)`` would list them.

    Here ``array`` is the ONNX tensor, whose shape is ``shape``.
    """

    data: Any
    shape: tuple[int, ...]
    order: tuple[int, ...]

    @classmethod
    def of(cls, data: Any, order: Sequence[int] = ()) -> "Tensor":
        """From a Keras tensor whose axis ``i`` is the ONNX tensor's axis ``order[i]``."""
        sizes = (1, *data.shape[1:])
        axes = tuple(order or range(len(sizes)))
        return cls(data, tuple(sizes[axes.index(axis)] for axis in range(len(sizes))), axes)

    def held(self, order: Sequence[int] = ()) -> Any:
        """The Keras tensor with its axes in this order, by default ONNX's own."""
        wanted = tuple(order or range(len(self.shape)))
        data = self.data
        if self._long(wanted) != self._long(self.order):
            moves = [self.order.index(axis) for axis in wanted[1:]]
            data = keras.layers.Permute(moves)(self._sized(data, self.order))
        return self._sized(data, wanted)

    def transposed(self, axes: Sequence[int]) -> "Tensor":
        moved = [list(axes).index(axis) for axis in self.order]
        order = (0, *(axis for axis in moved if axis))
        return Tensor(self.data, tuple(self.shape[axis] for axis in axes), order)

    def reshaped(self, shape: Sequence[int]) -> "Tensor":
        if tuple(shape) == self.shape:
            return self
        in_order = self._long(self.order) == sorted(self._long(self.order))
        return Tensor(
            self.data if in_order else self.held(), tuple(shape), tuple(range(len(shape)))
        )

    def _long(self, order: Sequence[int]) -> list[int]:
        """Axes of length 1 can move without moving any number, so leave them out."""
        return [axis for axis in order if self.shape[axis] > 1]

    def _sized(self, data: Any, order: Sequence[int]) -> Any:
        sizes = tuple(self.shape[axis] for axis in order[1:])
        return data if tuple(data.shape[1:]) == sizes else keras.layers.Reshape(sizes)(data)
