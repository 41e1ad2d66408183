"""A scene's colour classes, found from its frames. They stand in for class masks."""

import colorsys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

BIN_WIDTH = 8
"""Each channel's 256 levels fall in 32 bins, so that one table classifies every colour."""
PIXELS = ("auto", "0-1", "0-255")
"""The ranges in which a network may take its pixels."""
USUAL_CLASSES = 6
MAX_CLASSES = 32
_BINS = 256 // BIN_WIDTH
_HUES = {
    15: "red",
    42: "orange",
    70: "yellow",
    165: "green",
    195: "cyan",
    255: "blue",
    290: "purple",
    340: "pink",
    360: "red",
}
"""The name of the hues up to each angle, in degrees."""


@dataclass(frozen=True, eq=False)
class Palette:
    """A pixel belongs to the class with the nearest centre. The commonest class comes first.

    >>> frame = np.array([[(0, 0, 0), (0, 0, 0), (250, 10, 10)]], np.uint8)
    >>> palette = find_palette([frame], 6)
    >>> palette.names, palette.classify(frame).tolist()
    (['black', 'red'], [[0, 0, 1]])
    """

    centres: np.ndarray
    """As (class, channel), in whole levels."""
    swatches: np.ndarray
    """Each class's commonest colour."""
    names: list[str]
    _class_of_bin: np.ndarray

    def classify(self, pixels: np.ndarray) -> np.ndarray:
        """The class of each uint8 RGB pixel."""
        classes: np.ndarray = self._class_of_bin[_bin(pixels)]
        return classes


def find_palette(frames: Iterable[np.ndarray], classes: int) -> Palette:
    """At most so many classes, by k-means on the distinct colours of uint8 RGB ``frames``.

    Each colour counts once, however much of it there is, so a coin counts as much as the sky.
    """
    pixel_counts = np.zeros(_BINS**3, int)
    colour_of_bin = np.zeros((_BINS**3, 3), np.uint8)
    for frame in frames:
        bins = _bin(frame).ravel()
        pixel_counts += np.bincount(bins, minlength=_BINS**3)
        colour_of_bin[bins] = frame.reshape(-1, 3)
    middles = np.indices((_BINS,) * 3).reshape(3, -1).T * BIN_WIDTH + BIN_WIDTH // 2
    centres = middles[pixel_counts > 0]
    if len(centres) > classes:
        from sklearn.cluster import KMeans

        means = KMeans(classes, n_init=4, random_state=0).fit(centres).cluster_centers_
        centres = np.rint(means).astype(int)

    areas = np.bincount(_nearest(middles, centres), pixel_counts, len(centres))
    centres = centres[np.argsort(-areas, kind="stable")[: np.count_nonzero(areas)]]
    class_of_bin = _nearest(middles, centres)
    commonest = [(pixel_counts * (class_of_bin == kind)).argmax() for kind in range(len(centres))]
    swatches = colour_of_bin[commonest]
    return Palette(centres, swatches, _distinct_names(swatches), class_of_bin.astype(np.uint8))


def _bin(pixels: np.ndarray) -> np.ndarray:
    bins = (pixels // BIN_WIDTH).astype(np.uint16)
    numbers: np.ndarray = (bins[..., 0] * _BINS + bins[..., 1]) * _BINS + bins[..., 2]
    return numbers


def _nearest(colours: np.ndarray, centres: np.ndarray) -> np.ndarray:
    places: np.ndarray = ((colours[:, None] - centres) ** 2).sum(-1).argmin(-1)
    return places


def colour_name(colour: Sequence[int]) -> str:
    """A plain name for an RGB colour.

    >>> [colour_name(rgb) for rgb in [(0, 90, 0), (170, 220, 255), (120, 70, 20), (60, 60, 60)]]
    ['dark green', 'light blue', 'brown', 'dark grey']
    """
    hue, lightness, _ = colorsys.rgb_to_hls(*(level / 255 for level in colour))
    is_neutral = max(colour) - min(colour) < 25
    if is_neutral and lightness < 0.12:
        return "black"
    if is_neutral and lightness > 0.9:
        return "white"
    name = "grey"
    if not is_neutral:
        name = next(name for angle, name in _HUES.items() if 360 * hue <= angle)
    if name == "orange" and lightness < 0.42:
        return "brown"
    if lightness < 0.3:
        return f"dark {name}"
    return f"light {name}" if lightness > 0.7 else name


def _distinct_names(swatches: np.ndarray) -> list[str]:
    """A second grey is "deeper grey" or "paler grey", and a third like it "paler grey 2"."""
    first_of_name: dict[str, list[int]] = {}
    shades = []
    for swatch in swatches.tolist():
        name = colour_name(swatch)
        first = first_of_name.setdefault(name, swatch)
        if first is not swatch:
            name = f"{'deeper' if sum(swatch) < sum(first) else 'paler'} {name}"
        shades.append(name)
    names = []
    for place, shade in enumerate(shades):
        earlier = shades[:place].count(shade)
        names.append(f"{shade} {earlier + 1}" if earlier else shade)
    return names
