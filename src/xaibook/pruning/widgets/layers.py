"""What is left of each layer."""

from pathlib import Path

import traitlets

from xaibook.core.widget import Widget, module


class LayerWidths(Widget):
    """Made by :meth:`Pruned.widget`."""

    _esm = module(Path(__file__).with_suffix(".js"))

    measure = traitlets.Enum(["width", "macs"], "width").tag(sync=True)
