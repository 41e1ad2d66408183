"""The trained sign classifiers that come with the book."""

from pathlib import Path
from typing import Any

import pandas as pd
from safetensors.torch import load_file
from torch import nn

from xaibook.core.errors import unknown
from xaibook.core.results import read_provenance, stored_file, stored_units
from xaibook.subjects.signs.network import ARCHITECTURES

STUDY = "sign-networks"
WEIGHTS = "weights.safetensors"


def weights_file(name: str) -> Path:
    """Where a stored network's weights are."""
    names = stored_units(STUDY)
    if name not in names:
        raise unknown("stored network", name, names)
    return stored_file(STUDY, name, WEIGHTS)


def describe(name: str) -> dict[str, Any]:
    """How a stored network was trained: its ``architecture``, ``source`` of data, and recipe."""
    return dict(read_provenance(weights_file(name).parent)["parameters"])


def source_of(name: str) -> str:
    """The data that a stored network was trained on: ``gtsrb`` or ``drawn``."""
    return str(describe(name)["source"])


def load_network(name: str) -> nn.Sequential:
    """A stored network, such as ``prystine-0``, in eval mode."""
    network = ARCHITECTURES[describe(name)["architecture"]]()
    network.load_state_dict(load_file(weights_file(name)))
    return network.eval()


def main_network(source: str) -> str:
    """The name of the chapter's network for ``gtsrb`` or ``drawn`` data.

    It is the PRYSTINE network with the best validation accuracy. Test images have no say.
    """
    scores = {
        name: pd.read_csv(folder / "history.csv")["validation_accuracy"].max()
        for name, folder in stored_units(STUDY).items()
        if (source_of(name), describe(name)["architecture"]) == (source, "prystine")
    }
    return max(scores, key=scores.__getitem__)
