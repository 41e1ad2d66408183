"""Reading the data in a pickle, while importing and calling nothing that it names."""

import io
import pickle
import pickletools
import re
from typing import Any

import numpy as np

MAX_BYTES = 16 * 2**20
MAX_OPCODES = 100_000


class Stub(dict[Any, Any]):
    """What stands in for every class and function. It keeps what it is given, and does nothing.

    numpy's own are replaced too, since a crafted array can point anywhere in memory.
    """

    module = name = ""
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __new__(cls, *arguments: Any, **keywords: Any) -> "Stub":
        stub = super().__new__(cls)
        stub.arguments = arguments
        return stub

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __call__(self, *arguments: Any) -> "Stub":
        return Stub()

    def extend(self, items: Any) -> None:
        """Such as a deque's. They are not needed."""


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return type("Stub", (Stub,), {"module": module, "name": name})


def read_inert(data: bytes) -> Any:
    """A pickle's plain values, with a :class:`Stub` for each object.

    >>> import collections
    >>> stub = read_inert(pickle.dumps(collections.OrderedDict(lives=9)))
    >>> stub.name, dict(stub)
    ('OrderedDict', {'lives': 9})
    """
    if len(data) > MAX_BYTES:
        raise ValueError(f"a pickle takes over {MAX_BYTES // 2**20} MiB")
    for count, (opcode, argument, _) in enumerate(pickletools.genops(data)):
        # The unpickler makes room for as many objects as the highest number that is stored.
        if count > MAX_OPCODES or ("PUT" in opcode.name and (argument or 0) > MAX_OPCODES):
            raise ValueError(f"a pickle has over {MAX_OPCODES:,} parts")
    return _Reader(io.BytesIO(data)).load()


def as_array(value: Any) -> np.ndarray:
    """The numbers in the stub of a numpy array or scalar, or in a plain number or tuple."""
    if isinstance(value, int | float):
        return np.array(value)
    if isinstance(value, tuple):
        return np.array([as_array(part).item() for part in value])
    fortran = False
    if value.name == "scalar":
        shape = ()
        kind, buffer = value.arguments
    elif value.name == "_frombuffer":
        buffer, kind, shape, order = value.arguments[:4]
        fortran = order == "F"
    else:
        _, shape, kind, fortran, buffer = value.state
    code = kind.arguments[0]
    if not re.fullmatch("[fiub][1248]", code):
        raise ValueError("an array does not hold numbers")
    numbers = np.frombuffer(buffer, np.dtype(code).newbyteorder(kind.state[1]))
    return numbers.reshape(shape, order="F" if fortran else "C")
