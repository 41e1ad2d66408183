"""Scrub through a recording, and watch the maps, the features and the trees follow α and t."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import traitlets

from xaibook.core.formatting import percent
from xaibook.core.tree import Leaf, Tree, classify, reach
from xaibook.core.widget import Widget, module, style
from xaibook.core.widget.pictures import PALETTE, paint, png_url
from xaibook.trees.preview import BranchTree, Preview
from xaibook.trees.rules import RuleFormatter

_UNKNOWN_COLOUR = (255, 255, 255)


class TreeExplorer(Widget):
    """Made by :meth:`Explanation.widget`."""

    _esm = module(Path(__file__).with_suffix(".js"), "tree")
    _css = style(Path(__file__).with_suffix(".css"), "tree")

    frame = traitlets.Int().tag(sync=True)
    weighted = traitlets.Bool().tag(sync=True)
    alpha = traitlets.Float().tag(sync=True)
    threshold = traitlets.Float().tag(sync=True)

    def __init__(
        self, preview: Preview, actions: Mapping[str, Sequence[str]], alpha: float, threshold: float
    ) -> None:
        regions, sweep = preview.regions, preview.sweep
        classes = list(preview.colours)
        fits_palette = len(classes) <= len(PALETTE) and not preview.true_colours
        colours = list(PALETTE[: len(classes)] if fits_palette else preview.colours.values())

        settings = []
        for setting, trees in sweep.trees.items():
            formatter = RuleFormatter(regions, classes, weighted=setting is not None)
            branches = zip(trees, actions.values(), strict=True)
            settings.append([_view(tree, formatter, names) for tree, names in branches])

        data = {
            "branches": list(actions.items()),
            "classes": classes,
            "colours": colours,
            "regions": {"names": regions.names, "borders": regions.borders, "size": regions.size},
            "alphas": sweep.alphas,
            "thresholds": sweep.thresholds,
            "numbers": preview.numbers,
            "learnt_from": sweep.grown_on,
            "labels": preview.labels.tolist(),
            "settings": settings,
            "tallies": [_tally(trees, sweep.grown_on) for trees in sweep.trees.values()],
            "cameras": [png_url(picture) for picture in preview.cameras],
            "masks": [png_url(mask) for mask in paint(preview.masks, [*colours, _UNKNOWN_COLOUR])],
        }
        if preview.maps is not None:
            data["maps"] = [_as_bytes(maps) for maps in preview.maps]
            data["cells"] = preview.maps.shape[2:]
        weighted = preview.maps is not None
        super().__init__(data=data, weighted=weighted, alpha=alpha, threshold=threshold)
        self._preview = preview

    def agreed(self) -> np.ndarray:
        """For each frame shown, whether all the trees that use no map agree with the network."""
        unweighted = self._preview.sweep.trees[None]
        guesses = [classify(branch.tree, branch.features) for branch in unweighted]
        return np.asarray(np.equal(guesses, self._preview.labels).all(axis=0))


def _as_bytes(shares: np.ndarray) -> str:
    """Shares from 0 to 1 as a byte each, in base 64."""
    return base64.b64encode(np.rint(255 * shares).astype(np.uint8).tobytes()).decode()


def _view(branch: BranchTree, formatter: RuleFormatter, actions: Sequence[str]) -> dict[str, Any]:
    return {
        "tree": _outline(branch.tree, formatter, actions),
        "leaves": reach(branch.tree, branch.features).tolist(),
        "shares": _as_bytes(branch.features),
        "agreeing": branch.agreeing,
    }


def _outline(tree: Tree, formatter: RuleFormatter, actions: Sequence[str]) -> dict[str, Any]:
    """As ``drawTree`` takes it, with each split's ``region`` and each leaf's ``label``."""
    if isinstance(tree, Leaf):
        return {"action": actions[tree.action], "label": tree.action}
    return {
        "question": formatter.question(tree),
        "region": tree.question.feature // len(formatter.classes),
        "yes": _outline(tree.yes, formatter, actions),
        "no": _outline(tree.no, formatter, actions),
    }


def _tally(trees: Sequence[BranchTree], frames: int) -> dict[str, str]:
    agreeing = sum(branch.agreeing for branch in trees)
    answers = frames * len(trees)
    return {
        "share": percent(agreeing / answers, figures=2),
        "count": f"{agreeing:,} of {answers:,} answers",
    }
