"""Running a lab's function or a cell's code. JupyterLab's kernel and the browser both use this."""

import base64
import inspect
import io
import json
import math
import traceback
from collections.abc import Callable, Mapping
from contextlib import redirect_stderr, redirect_stdout
from functools import lru_cache
from importlib import import_module
from typing import Any

import numpy as np

from helpers.labs.controls import checked
from xaibook.core.errors import InputError

View = dict[str, Any]
"""All that a lab shows: its ``sentence``, and the numbers, texts and arrays for its drawing."""

_FILENAME = "<your code>"
_MOST_OUTPUT = 10_000
_MOST_ERROR = 400
_FIGURES = 6
"""A drawing needs no more significant figures than these."""


class Data:
    """The arrays that a page gives its lab, by name. A cache can take it as a key."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = dict(arrays)

    def __getitem__(self, name: str) -> np.ndarray:
        return self._arrays[name]

    def packed(self) -> str:
        """As text, for a page."""
        file = io.BytesIO()
        np.savez_compressed(file, allow_pickle=False, **self._arrays)
        return base64.b64encode(file.getvalue()).decode()

    @classmethod
    def unpacked(cls, text: str) -> "Data":
        return cls(np.load(io.BytesIO(base64.b64decode(text))))


def plain(value: Any) -> Any:
    """As JSON's values. NaN becomes None, and an array of uint8 a picture for ``drawPixels``."""
    if isinstance(value, np.ndarray) and value.dtype == np.uint8:
        return {"shape": list(value.shape), "pixels": base64.b64encode(value.tobytes()).decode()}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.{_FIGURES}g}") if math.isfinite(value) else None
    return value


class _Output(io.StringIO):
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


def execute(code: str, module: str = "") -> tuple[dict[str, Any], str, str]:
    """Run the reader's code afresh, among a copy of a module's names.

    Returns the names that it leaves, what it printed, and its error if it had one.
    """
    names = dict(vars(import_module(module))) if module else {}
    output, error = _Output(), ""
    with redirect_stdout(output), redirect_stderr(output):
        try:
            exec(compile(code, _FILENAME, "exec"), names)
        except BaseException as raised:  # Even sys.exit() ends only the reader's code.
            error = describe_error(raised)
    return names, output.getvalue(), error


def run_cell(code: str, module: str = "") -> dict[str, str]:
    """A cell's ``output`` and ``error``."""
    _, output, error = execute(code, module)
    return {"output": output, "error": error}


def replaceable(experiment: Callable[..., View]) -> list[str]:
    """The functions that a cell may replace: the parameters whose default is a function."""
    parameters = inspect.signature(experiment).parameters.values()
    return [parameter.name for parameter in parameters if inspect.isfunction(parameter.default)]


@lru_cache(maxsize=1)
def _readers_functions(module: str, code: str) -> dict[str, Any]:
    names, _, error = execute(code, module)
    if error:
        raise InputError(error)
    return {name: names.get(name) for name in replaceable(import_module(module).experiment)}


def compute(module: str, data: Data, controls: Mapping[str, Any], code: str = "") -> View:
    """Run a lab's ``experiment``, with the functions that ``code`` defines in place of its own."""
    experiment = import_module(module).experiment
    arguments = checked(experiment, controls)
    if "data" in inspect.signature(experiment).parameters:
        arguments["data"] = data
    if code:
        arguments |= _readers_functions(module, code)
    view: View = plain(experiment(**arguments))
    return view


def run_lab(module: str, data: Data, controls: Mapping[str, Any], code: str) -> dict[str, Any]:
    """A lab's ``result``, or else its ``error``."""
    try:
        with redirect_stdout(_Output()), redirect_stderr(_Output()):
            return {"result": compute(module, data, controls, code)}
    except InputError as error:
        return {"error": str(error)}
    except BaseException as error:
        whose = "your code" if code else "these settings"
        return {"error": f"The lab could not run with {whose}. {describe_error(error)}"}


_loaded: dict[str, Data] = {}


def serve(message: str) -> str:
    """Answer one request from the page, as JSON. ``python.js`` sends them."""
    request = json.loads(message)
    module = request["module"]
    if request["kind"] == "cell":
        return json.dumps(run_cell(request["code"], module))
    if request["kind"] == "load":
        import_module(module)
        _loaded[module] = Data.unpacked(request["arrays"])
        return "{}"
    return json.dumps(run_lab(module, _loaded[module], request["controls"], request["code"]))
