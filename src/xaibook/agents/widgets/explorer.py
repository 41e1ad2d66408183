"""The tree as a diagram, return against leaves, and a replay with the active rule lit."""

from pathlib import Path

import traitlets

from xaibook.core.widget import Widget, module


class RuleExplorer(Widget):
    """Made by :meth:`Explanation.widget`."""

    _esm = module(Path(__file__).with_suffix(".js"))
    _css = Widget._css + Path(__file__).with_suffix(".css").read_text(encoding="utf-8")

    frame = traitlets.Int(0).tag(sync=True)
