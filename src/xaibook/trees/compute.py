"""Grow a tree for each action branch of a policy, and test it on frames that it has not seen."""

from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from xaibook.core.progress import progress
from xaibook.core.statistics import clustered_rate_interval
from xaibook.trees.explanation import Branch
from xaibook.trees.intake import Request
from xaibook.trees.legend import Actions, Classes
from xaibook.trees.report import Explanation
from xaibook.trees.rules import RuleFormatter
from xaibook.trees.tree import grow

FOLDS = 10
_FEWEST_EPISODES = 5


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
) -> Explanation:
    """Rules that say what a visual agent does, from what is where in its view.

    Args:
        model: An ML-Agents ONNX file, with a camera and at least one discrete branch.
        recording: A folder of camera frames, ``NNNNNN_i.png``, and class masks, ``NNNNNN_s.png``.
        classes: Each class's RGB colour in the masks. By default the recording's own, or else
            those of Hachaj and Piekarczyk.
        actions: The names of each branch's actions, in order. By default the recording's own.
        leaves: The most rules for a branch.
        method: ``"naive"`` counts every pixel alike. ``"gradcam"`` weighs them by the paper's
            Equations 4 and 5, and ``"authors"`` as its code does. A map is made for the action
            being predicted, so it can raise fidelity by giving the answer away.
        alpha: A pixel's weight is its value in the map, raised to this power.
        threshold: A weight below this counts as 0.

    Raises:
        InputError: The policy and the recording do not fit each other, or either is damaged.

    Example:
        >>> explanation = explain("MODEL.onnx", "RECORDING", leaves=2)
        >>> [(branch.name, len(branch.actions)) for branch in explanation.branches]
        [('move', 3), ('turn', 3), ('jump', 2)]
    """
    request = Request(
        Path(model), Path(recording), classes, actions, leaves, method, alpha, threshold
    )
    extractor, names = request.open()
    loader, legend, setting = extractor.loader, extractor.legend, request.setting
    policy, frames = loader.policy, loader.recording
    validation, groups, notes = _groups(frames.episodes(), len(frames))

    extracted = extractor.extract(np.arange(len(frames)), [setting])
    formatter = RuleFormatter(extractor.regions, list(legend.classes), weighted=bool(setting))
    folds = groups * min(FOLDS, groups.max() + 1) // (groups.max() + 1)
    branches = []
    for (name, words), table, labels in zip(
        names.items(), extracted.features[0], extracted.labels, strict=True
    ):
        fit = partial(grow, actions=len(words), max_leaf_nodes=leaves)
        hits = np.empty(len(labels), bool)
        for held in (folds == fold for fold in np.unique(folds)):
            hits[held] = fit(table[~held], labels[~held]).predict(table[held]) == labels[held]
        tree, majority = fit(table, labels), float(np.bincount(labels).max() / len(labels))
        low, high = clustered_rate_interval(hits, groups)
        rules = formatter.rules(tree, words)
        branches.append(Branch(name, words, rules, float(hits.mean()), low, high, majority))
        if majority == 1:
            notes.append(
                f"The network always chooses the same in {name}, so there is nothing to explain."
            )
        elif low <= majority:
            notes.append(f"The tree for {name} is not clearly better than the commonest action.")

    if extracted.unknown > 0.001:
        notes.append(
            f"{extracted.unknown:.1%} of the masks' pixels were left out for their "
            f"unknown colours, led by {extracted.unknown_colours}."
        )
    if others := [name for name in policy.inputs if name != loader.camera.name]:
        notes.append(
            f"The trees see only the masks of {loader.camera.name}. "
            f"The network also reads {', '.join(others)}."
        )
    if policy.continuous:
        notes.append("The continuous actions are not explained.")
    if setting:
        notes.append(
            "The map is made for the action being predicted, and can give it away. "
            "Compare with the naive method."
        )
    request = replace(request, model=request.model.absolute(), recording=frames.folder.absolute())
    return Explanation(branches, len(frames), method, alpha, threshold, validation, notes, request)


def _groups(episodes: np.ndarray | None, frames: int) -> tuple[str, np.ndarray, list[str]]:
    """Neighbouring frames are near copies, so they are held out together."""
    if episodes is not None and episodes.max() + 1 >= _FEWEST_EPISODES:
        return "episodes", episodes, []
    lack = (
        "does not list its episodes"
        if episodes is None
        else f"has under {_FEWEST_EPISODES} episodes"
    )
    note = f"The recording {lack}, so contiguous blocks were held out. That flatters a little."
    return "blocks", np.arange(frames) * min(frames, 2 * FOLDS) // frames, [note]
