"""One pass over a recording, which keeps each frame's features and labels but no picture."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from xaibook.core.errors import InputError
from xaibook.core.formatting import percent
from xaibook.trees.camera import map_cells
from xaibook.trees.legend import Legend, pack
from xaibook.trees.loader import Batch, FrameLoader
from xaibook.trees.regions import Regions, weigh

if TYPE_CHECKING:
    from xaibook.trees.gradcam import GradCAM

Setting = tuple[float, float] | None
"""α and t, or None for the Naive method."""
_COLOURS_KEPT = 20
"""Of each batch's unknown colours, so that a photograph's thousands do not fill the memory."""
_COLOURS_NAMED = 4
_MOST_REGIONS_ACROSS = 3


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
        thirds = [min(_MOST_REGIONS_ACROSS, pixels) for pixels in loader.camera.size]
        self.regions = Regions(loader.camera.size, self.cells or thirds)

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
        [maps] = self._gradcam.maps(batch.inputs, [self.variant], labels.T)
        return np.asarray(maps).swapaxes(0, 1)

    def extract(self, rows: np.ndarray, settings: Sequence[Setting]) -> FeatureTable:
        """Look at the frames at these places in the recording."""
        classes = len(self.legend.classes)
        branches = len(self.loader.policy.branches)
        columns = len(self.regions.names) * classes
        features = np.empty((len(settings), branches, len(rows), columns), np.float32)
        labels = np.empty((branches, len(rows)), int)
        known_pixels = np.zeros(classes, int)
        unknown_colours = Counter[int]()
        start = 0
        for batch in self.loader.batches(rows):
            here = slice(start, start + len(batch.masks))
            start = here.stop
            pixel_classes = self.legend.classify(batch.masks)
            counts = self.regions.count(pixel_classes, classes)
            known_pixels += counts.sum(axis=(0, 1))
            unknown_colours.update(_commonest_colours(batch.masks[pixel_classes == classes]))

            labels[:, here] = self.labels(batch)
            maps = list(self.maps(batch, labels[:, here])) if any(settings) else []
            for table, setting in zip(features, settings, strict=True):
                if setting is None:
                    table[:, here] = self.regions.features(counts)
                    continue
                for branch, branch_maps in enumerate(maps):
                    weights = weigh(branch_maps, *setting)
                    table[branch, here] = self.regions.features(counts, weights)

        unknown = 1 - known_pixels.sum() / (len(rows) * self.regions.areas.sum())
        codes = [code for code, _ in unknown_colours.most_common(_COLOURS_NAMED)]
        common = ", ".join(str(tuple(code.to_bytes(3))) for code in codes)
        mostly_unknown = unknown > 0.5
        # A black background passes for the authors' sky, however foreign the other colours are.
        only_background = unknown > 0 and np.count_nonzero(known_pixels) < min(2, classes)
        if mostly_unknown or only_background:
            extent = "mostly" if mostly_unknown else "one known class, and otherwise"
            raise InputError(
                f"The masks in {self.loader.recording.folder} have {extent} unknown colours: "
                f"{percent(unknown)} of their pixels, led by {common}. The classes are "
                f"{self.legend.classes}. Name yours with --class NAME=R,G,B, or in recording.json."
            )
        return FeatureTable(features, labels, float(unknown), common)


def _commonest_colours(pixels: np.ndarray) -> dict[int, int]:
    """How many of these RGB pixels have each of their commonest colours, by 0xRRGGBB."""
    codes, counts = np.unique(pack(pixels), return_counts=True)
    return {int(codes[place]): int(counts[place]) for place in counts.argsort()[-_COLOURS_KEPT:]}
