"""A Sphinx extension for the API reference."""

import inspect
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

from docutils import nodes
from sphinx.ext.autodoc.mock import mock

from xaibook.book.strict import set_strict
from xaibook.core.progress import hide_progress


def _signature(app: Any, kind: str, name: str, thing: Any, *_: Any) -> tuple[str, None] | None:
    """A result with private parts is made by a function, so do not show how to construct it."""
    if kind != "class" or not is_dataclass(thing):
        return None
    has_private_parts = any(field.name.startswith("_") for field in fields(thing))
    return ("", None) if has_private_parts else None


def _load_without_tensorflow(app: Any, page: str, source: list[str]) -> None:
    """autodoc mocks nothing for the names that a package loads lazily, so load them first."""
    if "automodule:: xaibook.trees" in source[0]:
        with mock(app.config.autodoc_mock_imports):
            inspect.getmembers(import_module("xaibook.trees"))


def _dashes(app: Any, page: Any) -> None:
    """Sphinx puts two hyphens after a parameter's name, for smart quotes to make a dash of."""
    for text in [text for text in page.findall(nodes.Text) if text == " -- "]:
        text.parent.replace(text, nodes.Text(" – "))


def setup(app: Any) -> dict[str, bool]:
    """Called by Sphinx."""
    hide_progress()  # For a plain `jupyter-book build`, which runs the notebooks itself.
    set_strict(True)
    app.setup_extension("sphinx.ext.autodoc")
    app.setup_extension("sphinx.ext.napoleon")
    app.connect("autodoc-process-signature", _signature)
    app.connect("source-read", _load_without_tensorflow)
    app.connect("doctree-read", _dashes)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
