"""The trained sign classifiers that come with the book."""

from pathlib import Path

from safetensors.torch import load_file
from torch import nn

from xaibook.core.errors import unknown
from xaibook.core.results import read_provenance, stored_file, stored_units
from xaibook.subjects.signs.network import ARCHITECTURES

STUDY = "sign-networks"
WEIGHTS = "weights.safetensors"


def weights_file(name: str) -> Path:
    """Where a stored network's weights are."""
    if name not in (names := stored_units(STUDY)):
        raise unknown("stored network", name, names)
    return stored_file(STUDY, name, WEIGHTS)


def load_network(name: str) -> nn.Sequential:
    """A stored network, such as ``prystine-0``, in eval mode."""
    weights = weights_file(name)
    network = ARCHITECTURES[read_provenance(weights.parent)["parameters"]["architecture"]]()
    network.load_state_dict(load_file(weights))
    return network.eval()


def main_network(source: str) -> str:
    """The name of the chapter's network for ``gtsrb`` or ``drawn`` data.

    It is the PRYSTINE network with the best validation accuracy. Test images have no say.
    """
    import pandas as pd

    scores = {}
    for name, folder in stored_units(STUDY).items():
        parameters = read_provenance(folder)["parameters"]
        if (parameters["source"], parameters["architecture"]) == (source, "prystine"):
            scores[name] = pd.read_csv(folder / "history.csv")["validation_accuracy"].max()
    return max(scores, key=scores.__getitem__)
