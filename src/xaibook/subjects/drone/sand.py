"""Desert ground without end, from two tiles of noise: one of grain and one of drifts."""

from functools import cache

import numpy as np
from scipy.ndimage import map_coordinates

_COLOUR = np.array([0.78, 0.66, 0.49])
_TEXELS = 512
_TILES = ((3.7, 0.7, 0.075), (47.0, 1.15, 0.07))
"""Each tile's side in metres, how fast its finer detail fades, and its contrast."""


@cache
def _tile(number: int, blur: int) -> np.ndarray:
    """A tile that wraps round, less the detail that is finer than ``2 ** blur`` texels."""
    _, fading, contrast = _TILES[number]
    frequency = np.hypot(np.fft.fftfreq(_TEXELS)[:, None], np.fft.rfftfreq(_TEXELS))
    frequency[0, 0] = np.inf
    noise = np.random.default_rng(number).normal(size=(_TEXELS, _TEXELS))
    spectrum = np.fft.rfft2(noise) / frequency**fading
    blurred = np.fft.irfft2(spectrum * np.exp(-2 * (frequency * 2**blur) ** 2))
    return np.pad(contrast * blurred / np.fft.irfft2(spectrum).std(), (0, 1), mode="wrap")


def sand(points: np.ndarray, footprint: float, patch: int) -> np.ndarray:
    """Planes of R, G and B from planes of x and y, where one pixel covers ``footprint`` metres.

    ``patch`` chooses the spot in the desert that stands at the origin.
    """
    shifted = points + np.random.default_rng(patch).uniform(0, 1000, (2, 1, 1))
    shade = np.ones(points.shape[1:])
    for number, (side, _, _) in enumerate(_TILES):
        blur = round(max(np.log2(footprint * _TEXELS / side), 0))
        tiles = shifted / side
        shade += map_coordinates(_tile(number, blur), (tiles - np.floor(tiles)) * _TEXELS, order=1)
    colours: np.ndarray = np.multiply.outer(_COLOUR, shade)
    return colours
