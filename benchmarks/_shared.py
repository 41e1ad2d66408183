"""What the benchmarks share: their tiny size, their needs, and the measuring of memory."""

import resource
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from xaibook import InputError

Tiny = Annotated[
    bool, typer.Option("--tiny", help="Only see that it runs. The figures then mean nothing.")
]
SKIPPED = 77
"""The exit code of a benchmark that lacks something. Automake's tests use it alike."""
PEERS = Path(sys.prefix, "peers")


def scripts() -> list[Path]:
    """Every benchmark."""
    found = Path(__file__).parent.glob("[!_]*.py")
    return sorted(script for script in found if script.name != "everything.py")


def skip(reason: str) -> NoReturn:
    print(reason, file=sys.stderr)
    sys.exit(SKIPPED)


def require_peers(*modules: str) -> None:
    """Make the packages of ``peers.txt`` importable, and skip unless these modules then are."""
    sys.path.append(str(PEERS))
    for module in modules:
        if not find_spec(module):
            skip(f"This needs {module}: run `make peers`.")


@contextmanager
def skip_if_missing() -> Iterator[None]:
    """Put this round the look-up of data or a model, whose error says how to get it."""
    try:
        yield
    except InputError as error:
        skip(str(error))


def peak_bytes(usage: resource.struct_rusage | None = None) -> int:
    """The most memory that a process has held. By default, this process."""
    usage = usage or resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_maxrss if sys.platform == "darwin" else 1024 * usage.ru_maxrss


def in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    """Call a function in a process that has its own peak of memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()
