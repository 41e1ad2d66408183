"""What chapter 3's lab needs of a network and its images, as small arrays."""

from typing import Any

import numpy as np
from scipy.linalg.blas import dger

from helpers.labs import Data
from helpers.pruning.lab import KERNELS, last_layer
from xaibook.pruning import LastLayer, involvement
from xaibook.pruning.paper.criterion import centre_mask
from xaibook.subjects.signs.classes import NAMES
from xaibook.subjects.signs.network import prepare
from xaibook.subjects.signs.packs import Signs
from xaibook.subjects.signs.splits import SignData

TEST_IMAGES = 1000
"""The most that the page stores. With no more, accuracies that differ also print differently."""
RANDOM_ORDERS = 20
_FAVOURITES = 3


def lab_inputs(
    layer: LastLayer, calibration: Signs, data: SignData, seed: int = 0
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The lab's arrays and its scenery, with the kernels renumbered in the paper's order."""
    order = layer.order("paper").numpy()
    test = data.test.sample(TEST_IMAGES, seed)
    peaks, strengths = _responses(layer, calibration)
    head = layer.head
    arrays = {
        "weights": head.weights[order].astype(np.float32),
        "bias": head.bias,
        "means": head.means[order],
        "covariance": head.covariance[np.ix_(order, order)].astype(np.float32),
        "input_count": np.array(head.input_count),
        "features": layer.features(prepare(test.images)).numpy()[:, order].astype(np.float16),
        "labels": test.labels.astype(np.int16),
        "peaks": peaks[order],
    }
    arrays |= _random_orders(Data(arrays), seed)

    examples = data.training.clearest()
    pictures = np.zeros((len(NAMES), *examples.images.shape[1:]), np.uint8)
    pictures[examples.labels] = examples.images
    classes = np.unique(calibration.labels)
    by_class = np.array([strengths[calibration.labels == label].mean(axis=0) for label in classes])
    favourites = classes[np.argsort(-by_class, axis=0, kind="stable")[:_FAVOURITES]].T
    return arrays, {
        "names": list(NAMES),
        "pictures": pictures,
        "favourites": favourites[order].tolist(),
        "peaks": peaks[order].reshape(KERNELS, -1),
        "random_orders": RANDOM_ORDERS,
    }


def _responses(layer: LastLayer, signs: Signs) -> tuple[np.ndarray, np.ndarray]:
    """How often each kernel peaks at each place, and its peak on each image: (image, kernel)."""
    maps = layer.maps(prepare(signs.images))
    height, width = maps.shape[2:]
    # A peak that the centre shares with the edge is the edge's, as in the paper's test.
    masked = maps * centre_mask(height, width)
    places = masked.where(involvement(maps)[..., None, None], maps).flatten(2).argmax(dim=2)
    counts = [np.bincount(of_kernel, minlength=height * width) for of_kernel in places.numpy().T]
    return np.array(counts, np.int32).reshape(-1, height, width), maps.amax(dim=(2, 3)).numpy()


def _hits(
    whole: np.ndarray, parts: np.ndarray, weights: np.ndarray, labels: np.ndarray
) -> list[int]:
    """The right answers before each cut. Cut k lowers the logits by ``parts[:, k] weights[k]``."""
    logits = whole.copy()
    hits = []
    for part, row in zip(parts.T.copy(), weights, strict=True):
        hits.append(int(np.sum(logits.argmax(axis=1) == labels)))
        logits = dger(-1.0, row, part, a=logits.T, overwrite_a=True).T  # In place, unlike np.outer.
    return hits


def _random_orders(data: Data, seed: int) -> dict[str, np.ndarray]:
    """The test images that are read rightly, as (count of cuts, order), without and with repair."""
    head, features = last_layer(data)
    whole = head.logits(features)
    unrepaired = []
    repaired = []
    for number in range(RANDOM_ORDERS):
        order = np.random.default_rng(seed + number).permutation(KERNELS)
        weights = head.weights[order]
        unrepaired.append(_hits(whole, features[:, order], weights, data["labels"]))
        # Repairing after each cut in turn is Gaussian elimination on P: one factor serves them all.
        factor = np.linalg.cholesky(head.inverse[np.ix_(order, order)])
        parts = (features - head.means)[:, order] @ factor
        repaired.append(_hits(whole, parts, np.linalg.solve(factor, weights), data["labels"]))
    return {
        "random": np.array(unrepaired, np.int16).T.copy(),
        "random_repaired": np.array(repaired, np.int16).T.copy(),
    }
