"""Grow a tree for each action branch of a policy, and test it on frames that it has not seen."""

from os import PathLike
from pathlib import Path

import numpy as np

from xaibook.core.colours import USUAL_CLASSES
from xaibook.core.formatting import percent
from xaibook.core.progress import progress
from xaibook.core.statistics import clustered_rate_interval
from xaibook.core.tree import classify
from xaibook.core.tree.cart import grow
from xaibook.trees.explanation import Branch
from xaibook.trees.features import FeatureTable
from xaibook.trees.intake import Request
from xaibook.trees.legend import Actions, Classes
from xaibook.trees.loader import FrameLoader
from xaibook.trees.preview import read_preview, unweighted_sweep, weighted_sweep
from xaibook.trees.report import Explanation
from xaibook.trees.rules import RuleFormatter

FOLDS = 10
_FEWEST_EPISODES = 5
_NOTABLE_UNKNOWN_SHARE = 0.001


@progress("Growing the trees")
def explain(
    model: str | PathLike[str],
    recording: str | PathLike[str],
    *,
    classes: Classes | None = None,
    actions: Actions | None = None,
    leaves: int = 8,
    method: str = "naive",
    alpha: float = 1.0,
    threshold: float = 0.0,
    colours: int = USUAL_CLASSES,
    pixels: str = "auto",
) -> Explanation:
    """Rules that say what a visual agent does, from what is where in its view.

    Args:
        model: An ML-Agents ONNX file, with a camera and at least one discrete branch.
        recording: A folder of camera frames, ``NNNNNN_i.png``, and any class masks,
            ``NNNNNN_s.png``. Without masks, the scene's colours are the classes.
        classes: Each class's RGB colour in the masks. By default the recording's own, or else
            those of Hachaj and Piekarczyk.
        actions: The names of each branch's actions, in order. By default the recording's own.
        leaves: The most rules for a branch.
        method: ``"naive"`` counts every pixel alike. ``"gradcam"`` weighs them by the paper's
            Equations 4 and 5, and ``"authors"`` as its code does. A map is made for the action
            being predicted, so it can raise fidelity by giving the answer away.
        alpha: A pixel's weight is its value in the map, raised to this power.
        threshold: A weight below this counts as 0.
        colours: Without masks, the most classes to find.
        pixels: Whether the policy takes pixels as ``"0-1"``, as ML-Agents' do, or as ``"0-255"``.

    Raises:
        InputError: The policy and the recording do not fit each other, or either is damaged.

    Example:
        >>> explanation = explain("MODEL.onnx", "RECORDING", leaves=2)
        >>> [(branch.name, len(branch.actions)) for branch in explanation.branches]
        [('move', 3), ('turn', 3), ('jump', 2)]
    """
    request = Request(
        Path(model),
        Path(recording),
        classes,
        actions,
        leaves,
        method,
        alpha,
        threshold,
        colours,
        pixels,
    )
    extractor, names = request.open()
    recorded = extractor.loader.recording
    setting = request.setting
    validation, groups, notes = _groups(recorded.episodes(), len(recorded))
    table = extractor.extract(np.arange(len(recorded)), [setting])

    class_names = list(extractor.legend.classes)
    formatter = RuleFormatter(extractor.regions, class_names, weighted=setting is not None)
    trees, branches = [], []
    for name, features, labels in zip(names, table.features[0], table.labels, strict=True):
        action_names = names[name]
        hits = _cross_validate(features, labels, groups, len(action_names), leaves)
        low, high = clustered_rate_interval(hits, groups)
        majority = float(np.bincount(labels).max() / len(labels))
        tree = grow(features, labels, len(action_names), max_leaf_nodes=leaves)
        rules = formatter.rules(tree, action_names)
        trees.append(tree)
        branches.append(Branch(name, action_names, rules, float(hits.mean()), low, high, majority))

    notes += _branch_notes(branches)
    notes += _input_notes(extractor.loader, table)
    if setting is None:
        sweep = unweighted_sweep(trees, table)
    else:
        sweep = weighted_sweep(extractor, leaves, setting)
        notes.append(
            "The map is made for the action being predicted, and can give it away. "
            "Compare with the naive method."
        )
    return Explanation(
        branches=branches,
        classes={name: list(colour) for name, colour in extractor.legend.classes.items()},
        masks=extractor.loader.palette is None,
        frames=len(recorded),
        method=method,
        alpha=alpha,
        threshold=threshold,
        validation=validation,
        notes=notes,
        _model_name=request.model.name,
        _preview=read_preview(extractor, table.labels, sweep),
    )


def _groups(episodes: np.ndarray | None, frames: int) -> tuple[str, np.ndarray, list[str]]:
    """What is held out together, each frame's group, and any note. Neighbours are near copies."""
    if episodes is None:
        lack = "does not list its episodes"
    elif episodes.max() + 1 < _FEWEST_EPISODES:
        lack = f"has under {_FEWEST_EPISODES} episodes"
    else:
        return "episodes", episodes, []
    note = f"The recording {lack}, so contiguous blocks were held out. That flatters a little."
    blocks = min(frames, 2 * FOLDS)
    return "blocks", np.arange(frames) * blocks // frames, [note]


def _cross_validate(
    features: np.ndarray, labels: np.ndarray, groups: np.ndarray, actions: int, leaves: int
) -> np.ndarray:
    """For each frame, whether a tree grown without its fold of groups gives its label."""
    group_count = groups.max() + 1
    folds = groups * min(FOLDS, group_count) // group_count
    hits = np.empty(len(labels), bool)
    for fold in np.unique(folds):
        held_out = folds == fold
        tree = grow(features[~held_out], labels[~held_out], actions, max_leaf_nodes=leaves)
        hits[held_out] = classify(tree, features[held_out]) == labels[held_out]
    return hits


def _branch_notes(branches: list[Branch]) -> list[str]:
    notes = []
    for branch in branches:
        name = branch.name
        if branch.majority == 1:
            notes.append(
                f"The network always chooses the same in {name}, so there is nothing to explain."
            )
        elif branch.low <= branch.majority:
            notes.append(f"The tree for {name} is not clearly better than the commonest action.")
    return notes


def _input_notes(loader: FrameLoader, table: FeatureTable) -> list[str]:
    """What the network sees or does that the trees leave out."""
    notes = []
    if table.unknown > _NOTABLE_UNKNOWN_SHARE:
        notes.append(
            f"{percent(table.unknown)} of the masks' pixels were left out for their "
            f"unknown colours, led by {table.unknown_colours}."
        )
    if others := [name for name in loader.policy.inputs if name != loader.camera.name]:
        notes.append(
            f"The trees see only the classes in {loader.camera.name}. "
            f"The network also reads {', '.join(others)}."
        )
    if loader.white > 1:
        notes.append("The network was given pixels from 0 to 255.")
    if loader.policy.continuous:
        notes.append("The continuous actions are not explained.")
    return notes
