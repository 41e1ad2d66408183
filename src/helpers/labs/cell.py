"""The widget in which a reader edits Python, and runs it."""

import inspect
import textwrap
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import traitlets

from helpers.labs import assets
from helpers.labs.lab import lab_name
from helpers.labs.running import replaceable, run_cell
from xaibook.core.errors import RunError
from xaibook.core.widget import Widget


class Cell(Widget):
    """A function's source to edit, followed by a few lines that use it.

    The code runs among the names of the function's module. If that module is a lab, and this is
    the function that it lets a reader replace, then each run is passed on to the lab.
    """

    request = traitlets.Dict().tag(sync=True)
    """The ``code`` to run, and a ``number`` that tells one run from the next."""
    answer = traitlets.Dict().tag(sync=True)
    """The ``output`` and ``error``, with the request that they answer."""
    _editor = traitlets.Unicode().tag(sync=True)

    _esm = assets.script(Path(__file__).with_name("cell.js"))
    _css = assets.style()

    def __init__(self, function: Callable[..., Any], example: str) -> None:
        self._module = function.__module__
        code = f"{inspect.getsource(function)}\n\n{textwrap.dedent(example).strip()}\n"
        opening = run_cell(code, self._module)
        if opening["error"]:
            raise RunError(f"The example of {function.__name__} fails. {opening['error']}")
        experiment = getattr(import_module(self._module), "experiment", None)
        feeds_lab = experiment is not None and function.__name__ in replaceable(experiment)
        super().__init__(
            answer={"code": code, "number": 0, **opening},
            _editor=assets.editor_script(),
            data={
                "name": function.__name__,
                "module": self._module,
                "code": code,
                "lab": lab_name(self._module) if feeds_lab else "",
            },
        )

    @traitlets.observe("request")
    def _answer(self, change: object) -> None:
        self.answer = self.request | run_cell(self.request["code"], self._module)
