"""Train the sign classifiers that chapter 3 prunes."""

import hashlib
from collections.abc import Mapping
from functools import cache
from typing import Any

import pandas as pd

from xaibook.core.files import checksum
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.subjects.signs import sources
from xaibook.subjects.signs.classes import STOP_LIGHT
from xaibook.subjects.signs.packs import Signs
from xaibook.subjects.signs.splits import SignData, load_data


@cache
def data_checksums(source: str) -> dict[str, str]:
    """Checksums of the photographs that a unit trains and tests on."""
    if source == "drawn":
        return {}
    signs = sources.read(sources.GTSRB)
    return {
        "gtsrb": hashlib.sha256(signs.images.tobytes() + signs.labels.tobytes()).hexdigest(),
        "lights": sources.read(sources.LIGHTS).digest(),
    }


def evaluation_sets(data: SignData) -> dict[str, Signs]:
    """The sets that a trained network is scored on, by name."""
    lights = data.test.labels >= STOP_LIGHT
    sets = {"validation": data.validation, "signs": data.test[~lights], "lights": data.test[lights]}
    if data.lisa:
        sets["lisa"] = data.lisa
    return sets


def compute(source: str, **recipe: Any) -> Files:
    """Train one network, and count its right answers for each class of each held-out set."""
    from safetensors.torch import save

    from xaibook.subjects.signs.network import predict
    from xaibook.subjects.signs.training import Recipe, train

    plan = Recipe(**recipe)
    data = load_data(source)
    network, history = train(data.training, data.validation, plan)
    answers = pd.concat(
        pd.DataFrame(
            {
                "set": name,
                "label": signs.labels,
                "right": predict(network, signs.images) == signs.labels,
            }
        )
        for name, signs in evaluation_sets(data).items()
    )
    scores = answers.groupby(["set", "label"])["right"].agg(images="size", correct="sum")
    weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    return {
        "weights.safetensors": save(weights),
        "history.csv": as_csv(history),
        "scores.csv": as_csv(scores.reset_index()),
    }


def network_inputs(parameters: Mapping[str, Any]) -> dict[str, str]:
    """Checksums of the stored network that a later study prunes, and of its data."""
    from xaibook.subjects.signs import stored

    name = parameters["network"]
    return {"weights": checksum(stored.weights_file(name))} | data_checksums(stored.source_of(name))


def _inputs(parameters: Mapping[str, Any]) -> dict[str, str]:
    return data_checksums(parameters["source"])


STUDY = Study(
    name="sign-networks",
    description="Train three PRYSTINE networks and a residual one on GTSRB, and one on drawn signs",
    compute=compute,
    units={
        **{
            f"prystine-{seed}": {"source": "gtsrb", "architecture": "prystine", "seed": seed}
            for seed in range(3)
        },
        "residual-0": {"source": "gtsrb", "architecture": "residual", "seed": 0},
        "drawn-0": {"source": "drawn", "architecture": "prystine", "seed": 0},
    },
    settings={
        "epochs": 20,
        "batch_size": 64,
        "learning_rate": 0.01,
        "weight_decay": 0.25,
        "label_smoothing": 0.1,
        "distortion": 0.75,
    },
    inputs=_inputs,
)
