"""Running a lab's function or a cell's code. JupyterLab's kernel and the browser both use this."""

import base64
import inspect
import io
import json
import math
from collections.abc import Callable, Mapping
from contextlib import redirect_stderr, redirect_stdout
from functools import lru_cache
from importlib import import_module
from typing import Any

import numpy as np

from helpers.labs.controls import checked
from xaibook.core.errors import InputError
from xaibook.course.catalogue import mark_by_name
from xaibook.course.readers_code import BoundedOutput, describe_error, execute

View = dict[str, Any]
"""All that a lab shows: its ``sentence``, and the numbers, texts and arrays for its drawing."""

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


def run_cell(code: str, module: str = "") -> dict[str, str]:
    """A cell's ``output`` and ``error``."""
    output, error = execute(code, dict(vars(import_module(module))) if module else {})
    return {"output": output, "error": error}


def replaceable(experiment: Callable[..., View]) -> list[str]:
    """The functions that a cell may replace: the parameters whose default is a function."""
    parameters = inspect.signature(experiment).parameters.values()
    return [parameter.name for parameter in parameters if inspect.isfunction(parameter.default)]


@lru_cache(maxsize=1)
def _readers_functions(module: str, code: str) -> dict[str, Any]:
    names = dict(vars(import_module(module)))
    _, error = execute(code, names)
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
        with redirect_stdout(BoundedOutput()), redirect_stderr(BoundedOutput()):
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
    if request["kind"] == "exercise":
        return json.dumps(mark_by_name(request["name"], request["code"]))
    module = request["module"]
    if request["kind"] == "cell":
        return json.dumps(run_cell(request["code"], module))
    if request["kind"] == "load":
        import_module(module)
        _loaded[module] = Data.unpacked(request["arrays"])
        return "{}"
    return json.dumps(run_lab(module, _loaded[module], request["controls"], request["code"]))
