"""What a cut saves and what it costs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import traitlets

from xaibook.core.widget import Widget, module

_LISTED = 24


class PruningCost(Widget):
    """Made by :meth:`Pruned.widget`."""

    _esm = module(Path(__file__).with_suffix(".js"))

    cost = traitlets.Enum(["milliseconds", "megabytes"], "milliseconds").tag(sync=True)
    against = traitlets.Enum(["macs", "latency"], "macs").tag(sync=True)
    measure = traitlets.Enum(["width", "macs"], "width").tag(sync=True)

    @classmethod
    def of(cls, document: Mapping[str, Any], pictures: Sequence[str] = ()) -> Self:
        """From a result's document, and pictures of its first changed inputs."""
        data = {
            "candidates": document["candidates"],
            "ship": document["recommendation"]["ship"],
            "curve": document["curve"],
            "layers": document["layers"],
            "agreement": document["agreement"],
            "kept": document["macs_after"] / document["macs_before"],
            "changed": document["changed"][:_LISTED],
            "changes": len(document["changed"]),
            "pictures": list(pictures),
        }
        return cls(data=data)
