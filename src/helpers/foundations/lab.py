"""The Foundations' lab: paint out what a map marks, and see if the score falls as it promised."""

from collections.abc import Callable
from functools import lru_cache
from typing import Annotated

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from helpers.labs import Choice, Data, Drawn, Prediction, View
from xaibook.core.errors import InputError
from xaibook.core.formatting import counted, percent
from xaibook.core.text import listing

TITLE = "Does a map keep its promise?"
NETWORKS = {"shape": "Shape", "stripes": "Stripes", "dot": "Dot"}
REFERENCES = {
    "grey": (0.5, 0.5, 0.5),
    "black": (0.0, 0.0, 0.0),
    "white": (1.0, 1.0, 1.0),
    "blue": (0.25, 0.5, 0.75),
    "orange": (0.75, 0.5, 0.25),
}
TILES = 16
TILE = np.arange(TILES).reshape(4, 4).repeat(8, 0).repeat(8, 1)  # of each pixel
QUARTERS = {  # the tiles round each object
    "shape": (0, 1, 4, 5),
    "stripes": (2, 3, 6, 7),
    "dot": (8, 9, 12, 13),
    "triangle": (10, 11, 14, 15),
}
ORANGE, BLUE = (213, 94, 0), (0, 114, 178)  # in a map: for class A, and against
FEW = 0.05  # a smaller share of a map is called almost none

Score = Callable[[np.ndarray], np.ndarray]
"""From rows that say which parts are kept, to the model's score for each row."""
Method = Callable[[Score, int], np.ndarray]


def shapley(score: Score, parts: int) -> np.ndarray:
    """What each part adds to the score as it arrives, over some orders."""
    random = np.random.default_rng(0)
    orders = [random.permutation(parts) for _ in range(4)]
    orders += [order[::-1] for order in orders]
    credit = np.zeros(parts)
    for order in orders:
        kept = np.zeros((parts + 1, parts))  # a row for each moment
        for moment, part in enumerate(order, start=1):
            kept[moment:, part] = 1
        credit[order] += np.diff(score(kept))
    return credit / len(orders)


def convolve(maps: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """A layer of the network: a 4 by 4 convolution with a stride of 2, and a ReLU."""
    padded = np.pad(maps, [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = sliding_window_view(padded, (4, 4), axis=(1, 2))[:, ::2, ::2]
    sums = np.tensordot(windows, weights, axes=((3, 4, 5), (1, 2, 3)))
    return np.asarray(np.maximum(sums + bias, 0))


def scores(data: Data, network: str, pictures: np.ndarray) -> np.ndarray:
    """The network's log-odds of class A, for (picture, row, column, colour)."""
    maps = 4 * (pictures - 0.5)
    for layer in ("first.0", "last.0"):
        maps = convolve(maps, data[f"{network}.{layer}.weight"], data[f"{network}.{layer}.bias"])
    classes = maps.max(axis=(1, 2)) @ data[f"{network}.head.weight"].T
    classes += data[f"{network}.head.bias"]
    return np.asarray(classes[:, 0] - classes[:, 1])


def keeping(data: Data, kept: np.ndarray, reference: str) -> np.ndarray:
    """A picture for each row of ``kept``, with all other tiles in the reference colour."""
    is_kept = np.asarray(kept, bool)[:, TILE, None]
    return np.where(is_kept, data["picture"], REFERENCES[reference])


@lru_cache(maxsize=len(NETWORKS) * len(REFERENCES))
def maps_of(data: Data, network: str, reference: str, shapley: Method) -> dict[str, np.ndarray]:
    """Each method's credit for each pixel, in points of the score."""

    def score(kept: np.ndarray) -> np.ndarray:
        return scores(data, network, keeping(data, kept, reference))

    of_tiles = np.asarray(shapley(score, TILES), float)
    if of_tiles.shape != (TILES,) or not np.isfinite(of_tiles).all():
        raise InputError(f"shapley must give a finite number for each of the {TILES} tiles.")
    whole, blank = score(np.array([np.ones(TILES), np.zeros(TILES)]))

    def in_points(heat: np.ndarray) -> np.ndarray:
        """A map with no units shares out the same total as SHAP does. A blank one stays so."""
        return heat * (whole - blank) / heat.sum() if heat.any() else heat

    return {
        "SHAP": of_tiles[TILE] / np.sum(TILE == 0),
        "LIME": data[f"{network}.{reference}.lime"],
        "Integrated gradients": data[f"{network}.{reference}.gradients"],
        "Grad-CAM": in_points(data[f"{network}.grad-cam"]),
        "Edges": in_points(data["edges"]),
    }


def coloured(credit: np.ndarray) -> np.ndarray:
    """A map as a picture, scaled to its strongest point."""
    strength = np.abs(credit) / (np.abs(credit).max() or 1)
    ink = np.where(credit[..., None] > 0, ORANGE, BLUE)
    return np.asarray(255 + strength[..., None] * (ink - 255)).astype(np.uint8)


def experiment(
    data: Data,
    painted: Annotated[tuple[int, ...], Drawn()] = QUARTERS["dot"],
    network: Annotated[str, Choice("The network's reason:", NETWORKS)] = "dot",
    reference: Annotated[
        str, Choice("Paint, the reference colour:", {name: name.title() for name in REFERENCES})
    ] = "grey",
    shapley: Method = shapley,
) -> View:
    """Paint some tiles out, and set the fall in the score beside each map's credit for them."""
    if not isinstance(painted, tuple) or any(tile not in range(TILES) for tile in painted):
        raise InputError("Those are not tiles of this picture. Reset the lab.")
    kept = np.array([tile not in painted for tile in range(TILES)])
    pictures = keeping(data, np.array([np.ones(TILES), kept]), reference)
    before, after = scores(data, network, pictures).round(1)
    maps = maps_of(data, network, reference, shapley)
    gradients = np.abs(maps["Integrated gradients"])
    view = {
        "before": before,
        "after": after,
        "fall": round(before - after, 1),
        "probability": percent(1 / (1 + np.exp(-after))),
        "promises": {name: credit[~kept[TILE]].sum().round(1) for name, credit in maps.items()},
        "maps": {name: coloured(credit) for name, credit in maps.items()},
        "on_cue": gradients[data[f"{network}.pixels"]].sum() / gradients.sum(),
    }
    return view | {"sentence": describe(view, int(np.sum(~kept)), network)}


def describe(view: View, tiles: int, cue: str) -> str:
    if tiles:
        said = f"Painting out {counted(tiles, 'tile')} {change_in(view)}. {ranking(view)}"
    else:
        said = f"Nothing is painted out, and the score is {view['before']:z.1f}."
    if view["on_cue"] < FEW:
        said += (
            f" Integrated gradients puts only {percent(view['on_cue'])} of its map on the {cue}, "
            "whose colour is nearly the reference."
        )
    return said


def change_in(view: View) -> str:
    if view["fall"] == 0:
        return "leaves the score as it was"
    return f"{'lowers' if view['fall'] > 0 else 'raises'} the score by {abs(view['fall']):.1f}"


def ranking(view: View) -> str:
    in_prose = {"Integrated gradients": "integrated gradients", "Edges": "the edge map"}
    misses = {
        in_prose.get(name, name): round(abs(promise - view["fall"]), 1)
        for name, promise in view["promises"].items()
    }
    least, most = min(misses.values()), max(misses.values())
    if least == most:
        return f"Every map's promise is off by {least:.1f}."
    closest = listing([name for name, miss in misses.items() if miss == least])
    furthest = listing([name for name, miss in misses.items() if miss == most])
    return (
        f"The best promise came from {closest}, off by {least:.1f}, "
        f"and the worst from {furthest}, off by {most:.1f}."
    )


FALLS = GOES, STAYS, TURNS = "It ends near 0", "It stays high", "It ends far below 0"
SHARES = NONE, SOME, MOST = "Almost none", "Some, but under half", "Most of it"


def fall_in_score(before: View, after: View) -> str:
    left = after["after"] / after["before"]
    if abs(left) < 1 / 2:
        return GOES
    return STAYS if left > 0 else TURNS


def share_on_cue(before: View, after: View) -> str:
    if after["on_cue"] < FEW:
        return NONE
    return SOME if after["on_cue"] < 1 / 2 else MOST


PREDICTIONS = (
    Prediction(
        "The dot is painted out, and the score is near 0. What happens to it if we paint out the "
        "other three objects instead, which the edge map marks most?",
        FALLS,
        {"painted": QUARTERS["shape"] + QUARTERS["stripes"] + QUARTERS["triangle"]},
        fall_in_score,
    ),
    Prediction(
        "Paint out only the dot again, but with orange. Class A has a blue dot, and class B an "
        "orange one. What happens to the score?",
        FALLS,
        {"reference": "orange"},
        fall_in_score,
    ),
    Prediction(
        "Take the shape network, and make the reference black, as libraries often do. How much of "
        "the map from integrated gradients will be on the black ring itself?",
        SHARES,
        {"network": "shape", "reference": "black", "painted": QUARTERS["shape"]},
        share_on_cue,
    ),
)
