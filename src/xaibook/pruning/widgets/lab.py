"""Choose a ranking, a repair and how many kernels go; see what it costs, and whom."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import traitlets
from torch import Tensor

from xaibook.core.widget import Widget, module
from xaibook.core.widget.pictures import png_url
from xaibook.pruning.head import REPAIRS
from xaibook.pruning.last_layer import RANKINGS, LastLayer
from xaibook.pruning.sweep import sweep

_STEPS = 32


class PruningLab(Widget):
    """Accuracy, MACs and the classes that suffer, for every way of pruning a last layer.

    Args:
        layer: The layer to prune.
        inputs: Held-out inputs, and ``labels`` their classes.
        names: Each class's name.
        pictures: A small uint8 image for each class, by its number.
        random_orders: How many shuffles the grey band covers.
    """

    _esm = module(Path(__file__).with_suffix(".js"))

    ranking = traitlets.Enum(RANKINGS, "paper").tag(sync=True)
    repair = traitlets.Enum(REPAIRS, "none").tag(sync=True)
    removed = traitlets.Int().tag(sync=True)

    def __init__(
        self,
        layer: LastLayer,
        inputs: Tensor,
        labels: np.ndarray,
        names: Sequence[str],
        pictures: Mapping[int, np.ndarray],
        random_orders: int = 10,
    ) -> None:
        counts = sorted({layer.width * step // _STEPS for step in range(_STEPS)})
        hits = sweep(layer, layer.features(inputs), labels, counts, range(random_orders))
        shuffled = (hits.loc["random"].sum(axis=1) / len(labels)).groupby(["repair", "removed"])
        band = shuffled.agg(["min", "max"])
        first = hits.xs(0, level="seed").sort_index()
        whole = layer.macs()
        per_kernel = whole - layer.macs(1)  # Every kernel of a layer costs the same.
        super().__init__(
            data={
                "width": layer.width,
                "counts": counts,
                "macs": [whole - per_kernel * count for count in counts],
                "names": list(names),
                "images": np.bincount(labels, minlength=len(names)).tolist(),
                "pictures": {str(label): png_url(image) for label, image in pictures.items()},
                "hits": {
                    ranking: {
                        repair: first.loc[ranking, repair].to_numpy().tolist() for repair in REPAIRS
                    }
                    for ranking in RANKINGS
                },
                "band": {repair: band.loc[repair].to_numpy().tolist() for repair in REPAIRS},
                "orders": random_orders,
            }
        )
        self.removed = counts[len(counts) * 3 // 4]

    @traitlets.validate("removed")
    def _nearest_computed(self, proposal: Mapping[str, int]) -> int:
        return int(min(self.data["counts"], key=lambda count: abs(count - proposal["value"])))
