"""One pass over a recording, which keeps each frame's features and labels but no picture."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from xaibook.core.errors import InputError
from xaibook.trees.camera import map_cells
from xaibook.trees.legend import Legend, pack
from xaibook.trees.loader import Batch, FrameLoader
from xaibook.trees.regions import Regions, weigh

if TYPE_CHECKING:
    from xaibook.trees.gradcam import GradCAM

Setting = tuple[float, float] | None
"""α and t, or None for the Naive method."""
_COLOURS_KEPT = 20


@dataclass(frozen=True)
class FeatureTable:
    """Features (settings, branches, frames, columns), and labels (branches, frames)."""

    features: np.ndarray
    labels: np.ndarray
    unknown: float
    """The share of the masks' pixels whose colour is no class's."""
    unknown_colours: str
    """The commonest such colours."""


class FeatureExtractor:
    """Turns a policy's frames into the tables that trees are grown on."""

    def __init__(self, loader: FrameLoader, legend: Legend, variant: str) -> None:
        self.loader, self.legend, self.variant = loader, legend, variant
        self.cells = map_cells(loader.policy, loader.camera)
        self.regions = Regions(
            loader.camera.size, self.cells or [min(3, n) for n in loader.camera.size]
        )

    @cached_property
    def _gradcam(self) -> "GradCAM":
        policy, camera = self.loader.policy, self.loader.camera.name
        if not self.cells:
            raise InputError(
                f"A map needs a convolution, and {policy.path} has none behind {camera}. "
                "Use the naive method."
            )
        from xaibook.trees.conversion import convert
        from xaibook.trees.gradcam import GradCAM

        return GradCAM(convert(policy).model, camera, len(policy.branches))

    def labels(self, batch: Batch) -> np.ndarray:
        """Each branch's likeliest action: (branches, frames)."""
        logits = self.loader.policy.logits(batch.inputs)
        if not all(np.isfinite(part).all() for part in logits):
            raise InputError(
                f"{self.loader.policy.path} gives NaN or infinity. Use an earlier checkpoint."
            )
        return np.array([part.argmax(axis=1) for part in logits])

    def maps(self, batch: Batch, labels: np.ndarray) -> np.ndarray:
        """Each branch's map for its label: (branches, frames, H, W)."""
        return self._gradcam.maps(batch.inputs, [self.variant], labels.T)[0].swapaxes(0, 1)  # type: ignore[no-any-return]

    def extract(self, rows: np.ndarray, settings: Sequence[Setting]) -> FeatureTable:
        """Look at the frames at these places in the recording."""
        classes, branches = len(self.legend.classes), len(self.loader.policy.branches)
        columns = len(self.regions.names) * classes
        features = np.empty((len(settings), branches, len(rows), columns), np.float32)
        labels, unknown_colours = np.empty((branches, len(rows)), int), Counter[int]()
        start, known = 0, np.zeros(classes, int)
        for batch in self.loader.batches(rows):
            here = slice(start, start := start + len(batch.masks))
            places = self.legend.classify(batch.masks)
            counts, labels[:, here] = self.regions.count(places, classes), self.labels(batch)
            known += counts.sum(axis=(0, 1))
            codes, pixels = np.unique(pack(batch.masks[places == classes]), return_counts=True)
            for place in pixels.argsort()[-_COLOURS_KEPT:]:
                unknown_colours[int(codes[place])] += int(pixels[place])
            maps = self.maps(batch, labels[:, here]) if any(settings) else None
            for table, setting in zip(features, settings, strict=True):
                if setting and maps is not None:
                    table[:, here] = [
                        self.regions.features(counts, weigh(m, *setting)) for m in maps
                    ]
                else:
                    table[:, here] = self.regions.features(counts)

        unknown = 1 - known.sum() / (len(rows) * self.regions.areas.sum())
        common = ", ".join(
            str(tuple(code.to_bytes(3))) for code, _ in unknown_colours.most_common(4)
        )
        # A black background passes for the authors' sky, however foreign the other colours are.
        if unknown > 0.5 or (unknown > 0 and np.count_nonzero(known) < min(2, classes)):
            extent = "mostly" if unknown > 0.5 else "one known class, and otherwise"
            raise InputError(
                f"The masks in {self.loader.recording.folder} have {extent} unknown colours: "
                f"{unknown:.0%} of their pixels, led by {common}. The classes are "
                f"{self.legend.classes}. Name yours with --class NAME=R,G,B, or in recording.json."
            )
        return FeatureTable(features, labels, float(unknown), common)
