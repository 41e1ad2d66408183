"""The paper's proxy geometry (Algorithm 1), and the features that it gives (Algorithm 2)."""

from collections.abc import Sequence
from itertools import product

import numpy as np

ALPHAS = (1, 2, 3, 5)
THRESHOLDS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)
SETTINGS = tuple(product(ALPHAS, THRESHOLDS))
"""The paper's 24 pairs of α and t."""

_ROWS = {1: ("",), 2: ("North", "South"), 3: ("North", "", "South")}
_COLUMNS = {1: ("",), 2: ("West", "East"), 3: ("West", "", "East")}


def cuts(cells: int) -> tuple[int, ...]:
    """Algorithm 1: where to cut an axis of this many map cells into at most three parts."""
    first, second = cells // 3, 2 * cells // 3
    if cells == 4:
        first, second = 1, 3
    elif cells > 4:
        first = cells - second  # The outer parts are equal.
    return tuple(cut for cut in (first, second) if cut > 0)


def weigh(maps: np.ndarray, alpha: float, threshold: float) -> np.ndarray:
    """A map's weights: m^α where that is at least t, and 0 elsewhere."""
    powered = np.asarray(maps, float) ** alpha
    return np.where(powered >= threshold, powered, 0.0)


class Regions:
    """The compass regions of frames of one ``size``, for maps of ``cells``: both (height, width).

    The lines between cells and between regions cut a frame into tiles. All the pixels of a tile
    have one weight and one region, so a mask is counted once, and then serves every α and t.

    >>> Regions(size=(48, 64), cells=(3, 3)).names[:4]
    ['NorthWest', 'North', 'NorthEast', 'West']
    """

    def __init__(self, size: Sequence[int], cells: Sequence[int]) -> None:
        self.size, self.cells = tuple(size), tuple(cells)
        self.borders = [
            [cut * pixels // count for cut in cuts(count)]
            for pixels, count in zip(size, cells, strict=True)
        ]
        """The first row of each region but the top ones, and the same for columns."""
        rows, columns = (len(borders) + 1 for borders in self.borders)
        self.shape = rows, columns
        self.names = [
            row + column or "Center" for row, column in product(_ROWS[rows], _COLUMNS[columns])
        ]

        y, x = np.indices(size)
        cell_row = y * cells[0] // size[0]  # Nearest neighbour.
        cell_column = x * cells[1] // size[1]
        cell = cell_row * cells[1] + cell_column
        region = np.digitize(y, self.borders[0]) * columns + np.digitize(x, self.borders[1])
        tiles, tile = np.unique(region * cell.size + cell, return_inverse=True)
        self._tile = tile.ravel()  # Of each pixel.
        self._cell = tiles % cell.size  # Of each tile.
        self._starts = np.searchsorted(tiles // cell.size, range(len(self.names)))
        self.areas = np.bincount(region.ravel())

    def count(self, masks: np.ndarray, classes: int) -> np.ndarray:
        """Each tile's pixels of each class, (N, tiles, classes). ``classes`` itself means none."""
        tiles = len(self._cell)
        bins = self._tile * (classes + 1)
        counts = [
            np.bincount(bins + mask.ravel(), minlength=tiles * (classes + 1)) for mask in masks
        ]
        return np.array(counts, np.int32).reshape(-1, tiles, classes + 1)[..., :classes]

    def totals(self, counts: np.ndarray) -> np.ndarray:
        """From each tile's counts to each region's, (N, regions, classes)."""
        sums: np.ndarray = np.add.reduceat(counts, self._starts, axis=1)
        return sums

    def features(self, counts: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Algorithm 2: each class's share of each region's weight, (N, regions × classes).

        ``weights`` has one for each map cell. With none, this is the paper's Naive method.
        """
        if weights is not None:
            counts = counts * weights.reshape(len(counts), -1)[:, self._cell, None]
        sums = self.totals(counts)
        totals = sums.sum(axis=2, keepdims=True)
        shares = np.divide(sums, totals, out=np.zeros(sums.shape), where=totals > 0)
        flat: np.ndarray = shares.reshape(len(counts), -1).astype(np.float32)  # As CART reads them.
        return flat
