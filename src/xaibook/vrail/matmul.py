"""A product of small float32 matrices, for the compiled DQN.

At 64 × 64, a BLAS spends much of its time getting ready, and a loop in numba writes its sums back
to memory. This tells LLVM to keep a tile of 3 × 32 sums in vector registers. They fill twelve of
AVX2's sixteen, and a larger tile spills.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, void
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 32
_FLOAT_BYTES = 4
_CACHE_LINE = 16
"""In float32s."""


@intrinsic
def _tile(typing: Any, a: Any, b: Any, out: Any, rows: Any, column: Any) -> Any:
    """``out[row] = a[row] @ b`` for each of the rows, in ``LANES`` columns from the given one."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        rows = cgutils.unpack_tuple(builder, values[3])
        start = values[4]
        arrays = [
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:3], values, strict=False)
        ]
        vector = ir.VectorType(ir.FloatType(), LANES)
        lane = ir.IntType(32)

        def address(which: int, *index: Any) -> Any:
            kind = signature.args[which]
            return cgutils.get_item_pointer(context, builder, kind, arrays[which], index)

        def lanes(which: int, row: Any) -> Any:
            return builder.bitcast(address(which, row, start), vector.as_pointer())

        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        with cgutils.for_range(builder, builder.extract_value(arrays[1].shape, 0)) as loop:
            right = builder.load(lanes(1, loop.index), align=4)
            for row, total in zip(rows, sums, strict=True):
                number = builder.load(address(0, row, loop.index))
                left = builder.insert_element(vector(None), number, lane(0))
                left = builder.shuffle_vector(left, left, ir.VectorType(lane, LANES)(None))
                term = builder.fmul(left, right, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for row, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), lanes(2, row), align=4)

    return void(a, b, out, rows, column), generate


@njit(cache=True)
def multiply(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """``out = a @ b``. The rows of ``b`` and ``out`` are contiguous, and a multiple of 32 long."""
    last = len(a) - 1
    for column in range(0, b.shape[1], LANES):
        for row in range(0, len(a), 3):
            rows = row, min(row + 1, last), min(row + 2, last)
            _tile(a, b, out, rows, column)  # type: ignore[call-arg]


@njit(cache=True)
def aligned_zeros(size: int) -> np.ndarray:
    """A float32 vector that starts on a cache line, so that no vector load straddles two."""
    room = np.zeros(size + _CACHE_LINE, np.float32)
    address = np.int64(room.ctypes.data) // _FLOAT_BYTES
    start = -address % _CACHE_LINE
    return room[start : start + size]
