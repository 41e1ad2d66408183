"""The paper's pruning of the last layer, repeated, and set against other rankings and repairs."""

import numpy as np
import pandas as pd
from torch import Tensor, nn

from xaibook.core.parameters import require_within
from xaibook.pruning import LastLayer
from xaibook.studies.pruning.networks import network_inputs
from xaibook.studies.pruning.sweep import sweep
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.subjects.signs import stored
from xaibook.subjects.signs.classes import STOP_LIGHT
from xaibook.subjects.signs.network import prepare
from xaibook.subjects.signs.packs import Signs
from xaibook.subjects.signs.splits import load_data

TABLE_1_COUNTS = (0, 8, 14, 45, 128)
"""The paper's four rows, and the "about 50%" of its conclusion."""
COUNTS = (0, 8, 14, 45, 64, 96, 128, 160, 192, 224, 240)


def last_layer(network: nn.Module, calibration: Signs) -> LastLayer:
    """The PRYSTINE network's fourth layer, ranked on these images."""
    return LastLayer(network, prepare(calibration.images), "sigmoid4", calibration.labels)


def table_1(network: nn.Module, test: Signs, images: int, seed: int) -> pd.DataFrame:
    """The paper's experiment: rank on some of the test signs, and score them and as many more."""
    drawn = test[test.labels < STOP_LIGHT].sample(2 * images, seed)
    halves = {"pruning": drawn[: len(drawn) // 2], "test": drawn[len(drawn) // 2 :]}
    layer = last_layer(network, halves["pruning"])
    order = layer.order("paper")
    rows = []
    for name, signs in halves.items():
        features = layer.features(prepare(signs.images))
        for count in TABLE_1_COUNTS:
            answers = layer.logits(features, order[:count]).argmax(dim=1).numpy()
            rows.append((seed, name, count, np.mean(answers == signs.labels)))
    return pd.DataFrame(rows, columns=["draw", "set", "removed", "accuracy"])


def kernel_table(layer: LastLayer, features: Tensor) -> pd.DataFrame:
    """Each kernel's place in each ranking, and the ground truth: what losing it alone does.

    ``harm`` is the mean KL divergence from the original's class probabilities, on ``features``.
    """
    before = layer.logits(features).double().log_softmax(dim=1)
    table = pd.DataFrame({"kernel": range(layer.width), "vagueness": layer.vagueness().numpy()})
    for ranking in ("paper", "l1", "taylor"):
        table[ranking] = layer.order(ranking).argsort().numpy()
    divergences = []
    for kernel in range(layer.width):
        after = layer.logits(features, [kernel]).double().log_softmax(dim=1)
        divergences.append(float((before.exp() * (before - after)).sum(dim=1).mean()))
    table["harm"] = divergences
    return table


def compute(network: str, images: int, table_draws: int, draws: int, orders: int) -> Files:
    """Repeat Table 1; then, for each draw of training images, score every ranking and repair."""
    require_within(1, 1000, table_draws=table_draws, draws=draws, orders=orders)
    model = stored.load_network(network)
    data = load_data(stored.source_of(network))
    layers = [last_layer(model, data.training.sample(images, draw)) for draw in range(draws)]
    features = layers[0].features(prepare(data.test.images))
    labels = data.test.labels
    hits = pd.concat(
        sweep(layer, features, labels, COUNTS, range(draw * orders, (draw + 1) * orders))
        for draw, layer in enumerate(layers)
    )
    sizes = np.bincount(labels, minlength=hits.shape[1])
    groups = {"all": slice(None), "signs": slice(STOP_LIGHT), "lights": slice(STOP_LIGHT, None)}
    accuracy = pd.DataFrame(
        {name: hits.iloc[:, part].sum(axis=1) / sizes[part].sum() for name, part in groups.items()}
    )
    recall = (hits / sizes).dropna(axis=1).groupby(["ranking", "repair", "removed"]).mean()
    repeats = [table_1(model, data.test, images, seed) for seed in range(table_draws)]
    return {
        "table1.csv": as_csv(pd.concat(repeats)),
        "accuracy.csv": as_csv(accuracy.round(5).reset_index()),
        "recall.csv": as_csv(recall.round(3).reset_index()),
        "kernels.csv": as_csv(kernel_table(layers[0], features)),
    }


STUDY = Study(
    name="sign-last-layer",
    description="Repeat the paper's Table 1, and set its ranking against five others",
    compute=compute,
    units={
        name: {"network": name} for name in ("prystine-0", "prystine-1", "prystine-2", "drawn-0")
    },
    settings={"images": 500, "table_draws": 30, "draws": 5, "orders": 10},
    inputs=network_inputs,
)
