"""Outputs that are written into and never replaced: pipes, devices and stdout."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, TextIO

_STDOUT, _STDERR = 1, 2
_MAX_LINKS = 40
"""As many symbolic links as Linux follows before it takes them for a loop."""

_real_stdout: ContextVar[TextIO | None] = ContextVar("real_stdout", default=None)


@contextmanager
def stdout_for_results() -> Iterator[None]:
    """Send all that is printed to stderr, but for what is written to :func:`result_stream`.

    C code and child processes print to the descriptor, so that is diverted too. It is not put
    back, because a user's code may still print from a thread, or as the process ends.
    """
    with ExitStack() as stack:
        stream = sys.stdout
        has_descriptor = stream is sys.__stdout__  # Not so in a test, or in a notebook.
        if has_descriptor and stream is not None:
            stream.flush()
            stream = stack.enter_context(
                os.fdopen(os.dup(_STDOUT), "w", encoding=stream.encoding, errors=stream.errors)
            )
            os.dup2(_STDERR, _STDOUT)
        stack.callback(_real_stdout.reset, _real_stdout.set(stream))
        with redirect_stdout(sys.stderr):
            yield


def result_stream() -> TextIO:
    """Where a command's result goes: the stdout that it was started with."""
    return _real_stdout.get() or sys.stdout


def _descriptor(path: Path) -> int | None:
    """The open file that a path such as ``/dev/stdout`` or ``/dev/fd/3`` stands for."""
    descriptors = os.path.realpath("/dev/fd")
    for _ in range(_MAX_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == descriptors:
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def is_stream(path: Path) -> bool:
    """Whether this is a pipe, a device, or a file that the process was given already open."""
    is_special = path.exists() and not path.is_file() and not path.is_dir()
    return is_special or _descriptor(path) is not None


def copy_to_stream(draft: Path, stream: Path) -> None:
    """Write a finished draft into a stream."""
    descriptor = _descriptor(stream)
    with draft.open("rb") as source, ExitStack() as stack:
        sink: BinaryIO
        if descriptor is None:
            sink = stack.enter_context(stream.open("wb"))
        elif descriptor == _STDOUT:
            result_stream().flush()
            sink = result_stream().buffer
        else:  # To open its path afresh would empty a log that the shell is appending to.
            sink = stack.enter_context(os.fdopen(os.dup(descriptor), "wb"))
        shutil.copyfileobj(source, sink)
        sink.flush()
