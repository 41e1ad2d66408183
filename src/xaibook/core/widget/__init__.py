"""Widgets that work in JupyterLab and, with no kernel and no network, in a plain page.

A widget is an ES module whose default export has ``render({model, el})``. JupyterLab runs it
through anywidget. Everywhere else, the HTML made here runs the same module against a stand-in
model. The functions in ``controls.js`` are in scope in every module.
"""

import base64
import json
import uuid
from pathlib import Path
from string import Template
from typing import Any

import anywidget
import traitlets


def _source(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def module(path: Path, *shared: str) -> str:
    """A widget's code, for its ``_esm``: the controls, any ``shared`` parts, then its own file.

    A shared part, such as ``"tree"``, is a script and a style sheet in this folder.
    """
    scripts = [_source(f"{name}.js") for name in ("controls", *shared)]
    return "".join(scripts) + path.read_text(encoding="utf-8")


def style(path: Path, *shared: str) -> str:
    """A widget's style sheet, for its ``_css``, put together as :func:`module` does its code."""
    sheets = [_source(f"{name}.css") for name in ("widget", *shared)]
    return "".join(sheets) + path.read_text(encoding="utf-8")


def _script_json(value: Any) -> str:
    """JSON that cannot end the script element it stands in."""
    return json.dumps(value, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")


class Widget(anywidget.AnyWidget):
    """Subclasses set ``_esm`` with :func:`module`, and add a synced trait for each control."""

    _css = _source("widget.css")

    data = traitlets.Dict().tag(sync=True)
    """Everything the widget can show, computed beforehand."""

    def html(self) -> str:
        """The widget as it now stands, as a self-contained piece of a page."""
        added = self.traits(sync=True).keys() - anywidget.AnyWidget.class_traits().keys()
        state = {name: getattr(self, name) for name in sorted(added) if not name.startswith("_")}
        return Template(_source("embed.html")).substitute(
            id=f"xw-{uuid.uuid4().hex}",
            style=self._css,
            code=base64.b64encode(self._esm.encode()).decode(),
            state=_script_json(state),
        )

    def _repr_mimebundle_(self, **options: Any) -> Any:
        bundle, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return bundle | {"text/html": self.html()}, metadata

    def __repr__(self) -> str:
        return f"<{type(self).__name__} widget>"
