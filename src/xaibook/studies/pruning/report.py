"""One stored sign classifier, pruned and scored: what ``xaibook prune`` reports."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from torch import nn

from xaibook.core.errors import InputError
from xaibook.core.progress import progress
from xaibook.core.report import Report, Section
from xaibook.core.widget import Widget
from xaibook.pruning import Pruned, prune
from xaibook.pruning.intake import MIN_INPUTS
from xaibook.pruning.pruner import require_goal
from xaibook.pruning.widgets import PruningLab
from xaibook.studies.pruning.calibration import calibration_signs
from xaibook.studies.pruning.rankings import last_layer
from xaibook.subjects.signs import stored
from xaibook.subjects.signs.classes import NAMES
from xaibook.subjects.signs.network import prepare
from xaibook.subjects.signs.splits import SignData, load_data

_PAPER_IMAGES = 500


def pruning_lab(network: nn.Module, data: SignData, seed: int = 0) -> PruningLab:
    """The chapter's main widget for a PRYSTINE network, ranked on training images."""
    layer = last_layer(network, data.training.sample(_PAPER_IMAGES, seed))
    examples = data.test.clearest()
    pictures = dict(zip(examples.labels.tolist(), examples.images, strict=True))
    return PruningLab(layer, prepare(data.test.images), data.test.labels, NAMES, pictures)


@dataclass(frozen=True, repr=False, eq=False)
class PrunedSigns(Report):
    """A pruned sign classifier, and its recall on the test set."""

    network: str
    source: str
    seed: int
    pruned: Pruned
    notes: tuple[str, ...]

    def table(self) -> pd.DataFrame:
        """Each class's recall, before and after."""
        return pd.DataFrame(self.pruned.classes, copy=True)

    def document(self) -> dict[str, Any]:
        """The report as JSON holds it. ``docs/commands.md`` lists the keys."""
        return {
            "network": self.network,
            "data": self.source,
            "test_images": self.pruned.agreement.inputs,
            **self.pruned.document(),
            "notes": list(self.notes),
        }

    def widget(self) -> Widget:
        """The chapter's widget. It needs a global max-pool, so other networks get the layers'."""
        if not self._has_lab():
            return self.pruned.widget()
        return pruning_lab(stored.load_network(self.network), load_data(self.source), self.seed)

    def _has_lab(self) -> bool:
        return bool(stored.describe(self.network)["architecture"] == "prystine")

    def _title(self) -> str:
        return "Pruning the sign classifier"

    def _findings(self) -> list[Section]:
        facts = self.document()
        low, high = facts["accuracy_after_interval"]
        source = "GTSRB" if self.source == "gtsrb" else "drawn signs (a stand-in for GTSRB)"
        accuracy = Section(
            f"On {facts['test_images']:,} test images of {source}, the accuracy of "
            f"{self.network} goes from {facts['accuracy_before']:.2%} to "
            f"{facts['accuracy_after']:.2%} (95% interval {low:.2%} to {high:.2%})."
        )
        return [accuracy, *self.pruned._findings()]

    def _details(self) -> list[Section]:
        return self.pruned._details()

    def _widget_caption(self) -> str:
        return "For comparison, this prunes only the last convolution." * self._has_lab()


@progress("Pruning")
def prune_stored(
    network: str | None, keep_macs: float | None, images: int, seed: int, **options: Any
) -> PrunedSigns:
    """Prune a stored network on training images. With no name, the chapter's own is taken."""
    require_goal(keep_macs, options.get("min_agreement"), options.get("distill"), ())
    if images < MIN_INPUTS:
        raise InputError(f"--images is {images}. Give {MIN_INPUTS} or more.")
    data = load_data(stored.source_of(network) if network else "auto")
    network = network or stored.main_network(data.source)
    model, test = stored.load_network(network), data.test
    inputs = prepare(calibration_signs(model, data.training, images, seed).images)
    scored = prepare(test.images), test.labels.astype("int64")
    pruned = prune(model, inputs, keep_macs=keep_macs, test=scored, class_names=NAMES, **options)
    return PrunedSigns(network, data.source, seed, pruned, (*data.notes, *pruned.notes))
