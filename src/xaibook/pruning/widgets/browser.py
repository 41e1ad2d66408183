"""Look at one image's maps, kernel by kernel, with and without the mask."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import traitlets
from torch import Tensor

from xaibook.core.widget import Widget, module
from xaibook.core.widget.pictures import png_url
from xaibook.pruning.paper.criterion import centre_mask
from xaibook.pruning.paper.last_layer import LastLayer


class KernelBrowser(Widget):
    """Every kernel's map for a few images, laid out from the vaguest kernel to the least vague.

    Args:
        layer: The layer whose maps, with values from 0 to 1, are shown.
        inputs: The images as the model takes them, and ``pictures`` as uint8 for the eye.
        captions: A few words on each.
    """

    _esm = module(Path(__file__).with_suffix(".js"))

    image = traitlets.Int().tag(sync=True)
    rank = traitlets.Int().tag(sync=True)
    """The chosen kernel's place in the paper's order, from 0."""
    masked = traitlets.Bool().tag(sync=True)

    def __init__(
        self, layer: LastLayer, inputs: Tensor, pictures: np.ndarray, captions: Sequence[str]
    ) -> None:
        order = layer.order("paper")
        maps = layer.maps(inputs)[:, order]
        super().__init__(
            data={
                "pictures": [png_url(picture) for picture in pictures],
                "captions": list(captions),
                "kernels": order.tolist(),
                "vagueness": layer.vagueness()[order].tolist(),
                "columns": maps.shape[3],
                "mask": centre_mask(maps.shape[2], maps.shape[3]).flatten().tolist(),
                # Unrounded, or two values that differ could seem to tie for the maximum.
                "maps": base64.b64encode(maps.numpy().astype("<f4").tobytes()).decode(),
            }
        )

    @traitlets.validate("image", "rank")
    def _within_range(self, proposal: Mapping[str, traitlets.Int[int, int]]) -> int:
        items = self.data["pictures" if proposal["trait"].name == "image" else "kernels"]
        return int(np.clip(proposal["value"], 0, len(items) - 1))  # type: ignore[call-overload]
