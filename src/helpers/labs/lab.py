"""The widget that shows a lab, and has JupyterLab's kernel run it."""

import inspect
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import traitlets

from helpers.labs import assets
from helpers.labs.controls import Prediction, checked, controls_of
from helpers.labs.running import Data, View, compute, plain, replaceable, run_lab
from xaibook.core.widget import Widget


def lab_name(module: str) -> str:
    """The name of the module's package, such as ``success`` for ``helpers.success.lab``."""
    return module.split(".")[-2]


class Lab(Widget):
    """A lab's ``experiment``, with its controls and its drawing.

    Args:
        source: The lab's module. Its drawing is the ``.js`` file of the same name.
        arrays: What ``experiment`` gets as its ``data``.
        scenery: What only the drawing needs, and no control changes.
        opening: The controls that should not open at their defaults.
    """

    controls = traitlets.Dict().tag(sync=True)
    code = traitlets.Unicode().tag(sync=True)
    """The reader's version of the lab's central function, if a cell has given one."""
    answer = traitlets.Dict().tag(sync=True)
    """A ``result`` or an ``error``, with the ``controls`` and ``code`` that it answers."""
    _editor = traitlets.Unicode().tag(sync=True)

    def __init__(
        self,
        source: ModuleType,
        arrays: Mapping[str, np.ndarray] | None = None,
        scenery: Mapping[str, Any] | None = None,
        **opening: Any,
    ) -> None:
        self._module = source.__name__
        self._arrays = Data(arrays or {})
        path = Path(inspect.getfile(source))
        frame = [Path(__file__).with_name(name) for name in ("state.js", "controls.js", "frame.js")]
        self._esm = assets.script(*frame, path.with_suffix(".js"))
        self._css = assets.style(path.with_suffix(".css"))

        opening = plain(checked(source.experiment, opening))
        result = self.compute(opening)
        predictions = [self._with_answer(asked, opening, result) for asked in source.PREDICTIONS]
        controls = {
            name: {"kind": type(control).__name__, **asdict(control)}
            for name, (control, _) in controls_of(source.experiment).items()
        }
        super().__init__(
            controls=opening,
            answer={"controls": opening, "code": "", "result": result},
            _editor=assets.editor_script(),
            data={
                "name": lab_name(self._module),
                "title": source.TITLE,
                "module": self._module,
                "source": path.read_text(encoding="utf-8"),
                "replaceable": replaceable(source.experiment),
                "controls": controls,
                "opening": opening,
                "predictions": predictions,
                "arrays": self._arrays.packed(),
                "scenery": plain(scenery or {}),
            },
        )
        self.observe(self._answer, ["controls", "code"])

    def compute(self, controls: Mapping[str, Any]) -> View:
        """What the lab would show for these controls, with any others at their defaults."""
        return compute(self._module, self._arrays, controls)

    def _with_answer(
        self, asked: Prediction, opening: dict[str, Any], before: View
    ) -> dict[str, Any]:
        controls = opening | plain(asked.change)
        after = self.compute(controls)
        outcome = asked.outcome(before, after)
        return {
            "question": asked.question,
            "choices": list(asked.choices),
            "controls": controls,
            "right": list(asked.choices).index(outcome),
            "sentence": after["sentence"],
        }

    def _answer(self, change: object) -> None:
        request = {"controls": self.controls, "code": self.code}
        is_answered = all(self.answer.get(key) == value for key, value in request.items())
        if not is_answered:  # A message that changes both calls this twice.
            self.answer = request | run_lab(self._module, self._arrays, self.controls, self.code)
