"""One stored sign classifier, pruned and scored: what ``xaibook prune`` reports."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from torch import nn

from xaibook.core.errors import InputError
from xaibook.core.statistics import wilson_interval
from xaibook.pruning import Pruned, prune
from xaibook.pruning.intake import MIN_INPUTS
from xaibook.pruning.widgets import PruningLab
from xaibook.studies.pruning.rankings import last_layer
from xaibook.subjects.signs import stored
from xaibook.subjects.signs.calibration import balanced_sample
from xaibook.subjects.signs.classes import NAMES
from xaibook.subjects.signs.network import predict, prepare
from xaibook.subjects.signs.splits import SignData, load_data

_PAPER_IMAGES = 500


def pruning_lab(network: nn.Module, data: SignData, seed: int = 0) -> PruningLab:
    """The chapter's main widget for a PRYSTINE network, ranked on training images."""
    layer = last_layer(network, data.training.sample(_PAPER_IMAGES, seed))
    examples = data.test.clearest()
    pictures = dict(zip(examples.labels.tolist(), examples.images, strict=True))
    return PruningLab(layer, prepare(data.test.images), data.test.labels, NAMES, pictures)


@dataclass(frozen=True)
class Report:
    """A pruned classifier, and its right answers on the test set."""

    network: str
    data: SignData
    pruned: Pruned
    classes: pd.DataFrame
    """By label: ``images``, and the right answers ``before`` and ``after``."""

    def document(self) -> dict[str, Any]:
        """The report as JSON holds it. ``docs/commands.md`` lists the keys."""
        images, before, after = (int(total) for total in self.classes.sum())
        return {
            "network": self.network,
            "data": self.data.source,
            "test_images": images,
            "accuracy_before": before / images,
            "accuracy_after": after / images,
            "accuracy_after_interval": [float(end) for end in wilson_interval(after, images)],
            "macs_before": self.pruned.macs_before,
            "macs_after": self.pruned.macs_after,
            "layers": self.pruned.layers.reset_index().to_dict("records"),
            "left_whole": self.pruned.left_whole,
            "classes": [
                {"label": label, "name": NAMES[label], "images": count}
                | {"recall_before": was / count, "recall_after": now / count}
                for label, count, was, now in self.classes.reset_index().to_numpy().tolist()
            ],
        }

    def __str__(self) -> str:
        facts = self.document()
        losers = [row for row in facts["classes"] if row["recall_after"] < row["recall_before"]]
        losers.sort(key=lambda row: row["recall_after"] - row["recall_before"])
        low, high = facts["accuracy_after_interval"]
        source = "GTSRB" if self.data.source == "gtsrb" else "drawn signs (a stand-in for GTSRB)"
        return "\n".join(
            [
                f"{self.network} on {source}, {facts['test_images']:,} test images",
                f"Accuracy: {facts['accuracy_before']:.2%} -> {facts['accuracy_after']:.2%} "
                f"(95% interval {low:.2%} to {high:.2%})",
                str(self.pruned),
                "Largest losses of recall:" if losers else "No class loses recall.",
                *(
                    f"  {row['name']}: {row['recall_before']:.0%} -> {row['recall_after']:.0%} "
                    f"of {row['images']}"
                    for row in losers[:5]
                ),
            ]
        )


def prune_stored(
    network: str | None, keep_macs: float, images: int, seed: int, progress: Callable[[str], object]
) -> Report:
    """Prune a stored network on training images. With no name, the chapter's own is taken."""
    data = load_data(stored.source_of(network) if network else "auto")
    network = network or stored.main_network(data.source)
    if images < MIN_INPUTS:
        raise InputError(f"--images is {images}. Give {MIN_INPUTS} or more.")
    model, test = stored.load_network(network), data.test
    inputs = prepare(balanced_sample(model, data.training, images, seed).images)
    pruned = prune(model, inputs, keep_macs=keep_macs, progress=progress)
    progress(f"Scoring on {len(test):,} test images")
    right = {
        when: predict(scored, test.images) == test.labels
        for when, scored in (("before", model), ("after", pruned.model))
    }
    classes = pd.DataFrame({"images": 1, **right}).groupby(test.labels).sum()
    return Report(network, data, pruned, classes)
