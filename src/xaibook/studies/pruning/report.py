"""One stored sign classifier, pruned and scored: what ``xaibook prune`` reports."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from torch import nn

from xaibook.core.errors import InputError
from xaibook.core.progress import progress
from xaibook.core.report import Report, Section, records
from xaibook.core.statistics import wilson_interval
from xaibook.core.widget import Widget
from xaibook.pruning import Pruned, class_recall, prune
from xaibook.pruning.intake import MIN_INPUTS, require_budget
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
    classes: pd.DataFrame
    """As :func:`xaibook.pruning.class_recall` gives it, with each class's ``name``."""
    notes: tuple[str, ...]

    def table(self) -> pd.DataFrame:
        """A copy of :attr:`classes`."""
        return self.classes.copy()

    def document(self) -> dict[str, Any]:
        """The report as JSON holds it. ``docs/commands.md`` lists the keys."""
        counts = self.classes["images"]
        images = int(counts.sum())
        before, after = (round(counts @ self.classes[f"recall_{w}"]) for w in ("before", "after"))
        return {
            "network": self.network,
            "data": self.source,
            "test_images": images,
            "accuracy_before": before / images,
            "accuracy_after": after / images,
            "accuracy_after_interval": [float(end) for end in wilson_interval(after, images)],
            **self.pruned.document(),
            "classes": records(self.classes.reset_index()),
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
        changes = self.classes["recall_after"] - self.classes["recall_before"]
        losers = [
            f"{row.name}: from {row.recall_before:.0%} to {row.recall_after:.0%} of {row.images}"
            for row in self.classes.loc[changes[changes < 0].nsmallest(5).index].itertuples()
        ]
        lead = "The largest losses of recall:" if losers else "No class loses recall."
        return [accuracy, *self.pruned._findings(), Section(lead, items=losers)]

    def _details(self) -> list[Section]:
        return self.pruned._details()

    def _widget_caption(self) -> str:
        return "For comparison, this prunes only the last convolution." * self._has_lab()


@progress("Pruning")
def prune_stored(network: str | None, keep_macs: float, images: int, seed: int) -> PrunedSigns:
    """Prune a stored network on training images. With no name, the chapter's own is taken."""
    require_budget(keep_macs)
    if images < MIN_INPUTS:
        raise InputError(f"--images is {images}. Give {MIN_INPUTS} or more.")
    data = load_data(stored.source_of(network) if network else "auto")
    network = network or stored.main_network(data.source)
    model, test = stored.load_network(network), data.test
    inputs = prepare(calibration_signs(model, data.training, images, seed).images)
    pruned = prune(model, inputs, keep_macs=keep_macs)
    classes = class_recall(model, pruned.model, prepare(test.images), test.labels)
    classes.insert(0, "name", [NAMES[label] for label in classes.index])
    return PrunedSigns(network, data.source, seed, pruned, classes, (*data.notes, *pruned.notes))
