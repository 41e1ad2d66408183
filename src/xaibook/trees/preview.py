"""What a report keeps for its widget: the first frames, and the trees to lead them through."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from xaibook.core.tree import Tree, classify
from xaibook.core.tree.cart import grow
from xaibook.trees.features import FeatureExtractor, FeatureTable, Setting
from xaibook.trees.regions import ALPHAS, THRESHOLDS, Regions

SHOWN_FRAMES = 100
SWEEP_FRAMES = 2000
"""The trees that compare each α and t are grown on at most so many, spread over the recording."""
_MOST_PIXELS_ACROSS = 192


@dataclass(frozen=True, eq=False)
class BranchTree:
    """One branch's tree, for one way of weighting the pixels."""

    tree: Tree
    features: np.ndarray
    """Of the frames shown."""
    agreeing: int
    """On how many of the frames that it was grown on it gives the network's action."""


@dataclass(frozen=True, eq=False)
class Sweep:
    """Each branch's tree for the mask alone, under None, and for each pair of α and t."""

    trees: dict[Setting, list[BranchTree]]
    grown_on: int
    """The number of frames."""
    alphas: Sequence[float] = ()
    thresholds: Sequence[float] = ()


@dataclass(frozen=True, eq=False)
class Preview:
    """The first frames of a recording. Large pictures are thinned."""

    numbers: Sequence[int]
    cameras: np.ndarray
    masks: np.ndarray
    """Each pixel's place in ``colours``. An unknown colour comes after them all."""
    maps: np.ndarray | None
    """(frames, branches, H, W), if the report used maps."""
    labels: np.ndarray
    """The network's actions: (branches, frames)."""
    colours: Mapping[str, Sequence[int]]
    """Each class's colour in the recording."""
    regions: Regions
    sweep: Sweep
    true_colours: bool = False
    """Whether the classes are the scene's own colours, and so must be shown as they are."""


def unweighted_sweep(trees: Sequence[Tree], table: FeatureTable) -> Sweep:
    """The naive method has no α or t, so its sweep is only the report's own trees."""
    every_row = np.arange(table.labels.shape[1])
    branches = zip(trees, table.features[0], table.labels, strict=True)
    kept = [_branch_tree(tree, features, labels, every_row) for tree, features, labels in branches]
    return Sweep({None: kept}, len(every_row))


def weighted_sweep(extractor: FeatureExtractor, leaves: int, chosen: tuple[float, float]) -> Sweep:
    """Trees for the paper's grid of α and t, to which the ``chosen`` values are added."""
    alphas = sorted({*ALPHAS, chosen[0]})
    thresholds = sorted({*THRESHOLDS, chosen[1]})
    settings: list[Setting] = [None, *product(alphas, thresholds)]

    frames = len(extractor.loader.recording)
    spread = np.arange(0, frames, math.ceil(frames / SWEEP_FRAMES))
    rows = np.union1d(spread, np.arange(min(SHOWN_FRAMES, frames)))
    table = extractor.extract(rows, settings)
    training = np.flatnonzero(np.isin(rows, spread))

    sizes = extractor.loader.policy.branches
    trees: dict[Setting, list[BranchTree]] = {}
    for setting, branch_features in zip(settings, table.features, strict=True):
        trees[setting] = []
        for features, labels, actions in zip(branch_features, table.labels, sizes, strict=True):
            tree = grow(features[training], labels[training], actions, max_leaf_nodes=leaves)
            trees[setting].append(_branch_tree(tree, features, labels, training))
    return Sweep(trees, len(training), alphas, thresholds)


def _branch_tree(
    tree: Tree, features: np.ndarray, labels: np.ndarray, training: np.ndarray
) -> BranchTree:
    agreeing = np.count_nonzero(classify(tree, features[training]) == labels[training])
    return BranchTree(tree, features[:SHOWN_FRAMES].copy(), int(agreeing))


def read_preview(extractor: FeatureExtractor, labels: np.ndarray, sweep: Sweep) -> Preview:
    """Read the first frames. ``labels`` are the whole recording's: (branches, frames)."""
    shown_labels = labels[:, :SHOWN_FRAMES].copy()
    rows = np.arange(shown_labels.shape[1])
    stride = math.ceil(max(extractor.regions.size) / _MOST_PIXELS_ACROSS)
    cameras, masks, maps = [], [], []
    for batch in extractor.loader.batches(rows):
        cameras.append(batch.pictures[:, ::stride, ::stride].copy())
        masks.append(extractor.legend.classify(batch.masks[:, ::stride, ::stride]))
        if sweep.alphas:
            maps.append(extractor.maps(batch, extractor.labels(batch)).swapaxes(0, 1))
    return Preview(
        numbers=extractor.loader.recording.frames[:SHOWN_FRAMES],
        cameras=np.concatenate(cameras),
        masks=np.concatenate(masks),
        maps=np.concatenate(maps) if maps else None,
        labels=shown_labels,
        colours=extractor.legend.classes,
        regions=extractor.regions,
        sweep=sweep,
        true_colours=extractor.loader.palette is not None,
    )
