"""numba's compiler where it is installed. Elsewhere, as in a browser, the code runs as it is."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


def njit(**options: Any) -> Callable[[_Function], _Function]:
    """A decorator: ``numba.njit(**options)``, or one that leaves the function as it is."""
    if find_spec("numba") is None:
        return lambda function: function
    import numba

    compile_function: Callable[[_Function], _Function] = numba.njit(**options)
    return compile_function
