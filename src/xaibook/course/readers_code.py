"""Running code that a reader has typed, and saying plainly what went wrong with it."""

import io
import traceback
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from xaibook.core.errors import InputError

_FILENAME = "<your code>"
_MOST_OUTPUT = 10_000
_MOST_ERROR = 400


class BoundedOutput(io.StringIO):
    """Keeps the start of what is printed, so that a loop cannot fill the memory."""

    def write(self, text: str) -> int:
        room = _MOST_OUTPUT - self.tell()
        if room > 0:
            super().write(text[:room])
            if len(text) >= room:
                super().write("\n… and more, which is not shown.")
        return len(text)


def describe_error(error: BaseException) -> str:
    """One short sentence: the reader's line, if the error arose in one, and what went wrong."""
    if isinstance(error, KeyboardInterrupt):
        return "Stopped."
    if isinstance(error, InputError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == _FILENAME]
    reason = str(error)
    if isinstance(error, SyntaxError):
        lines.append(error.lineno)
        reason = error.msg
    if isinstance(error, ModuleNotFoundError):
        reason = f"{error.name} is not here. The page has numpy and Python's standard library."
    place = f"Line {lines[-1]}: " if lines else ""
    return f"{place}{type(error).__name__}: {reason}".removesuffix(": ")[:_MOST_ERROR]


def execute(code: str, names: dict[str, Any]) -> tuple[str, str]:
    """Run the reader's code among these names, to which it adds its own.

    Returns what it printed, and its error if it had one.
    """
    output, error = BoundedOutput(), ""
    with redirect_stdout(output), redirect_stderr(output):
        try:
            exec(compile(code, _FILENAME, "exec"), names)
        except BaseException as raised:  # Even sys.exit() ends only the reader's code.
            error = describe_error(raised)
    return output.getvalue(), error
