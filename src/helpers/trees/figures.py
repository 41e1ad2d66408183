"""Chapter 1's pictures: frames with their regions and maps, and trees with their histograms."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.patches import Patch

from helpers.style import BLUE, GREEN, GREY, ORANGE, PINK, SKY, figure
from xaibook.trees.regions import Regions
from xaibook.trees.rules import RuleFormatter
from xaibook.trees.tree import Tree

_ACTION_COLOURS = (SKY, BLUE, PINK, GREEN)
_WIDTH, _INDENT, _LINE, _CHART = 3.7, 0.17, 0.24, 0.62  # Inches.


def pictures(rows: int, columns: int, width: float = 5.4, margin: float = 0.35) -> Any:
    """A grid of bare axes, for square images with titles above them."""
    size = (width, rows * width / columns + margin)
    return figure(size, rows, columns, xticks=[], yticks=[], frame_on=False)


def draw_borders(axes: Any, regions: Regions) -> None:
    """The lines between regions, over a frame."""
    for line, borders in zip((axes.axhline, axes.axvline), regions.borders, strict=True):
        for border in borders:
            line(border - 0.5, color="white", linewidth=1)


def dimmed(frame: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A frame, as dark as its map's weights are low."""
    rows, columns = (
        np.arange(n) * w // n for n, w in zip(frame.shape, weights.shape, strict=False)
    )
    return np.asarray(frame * (0.08 + 0.92 * weights[rows][:, columns, None]), np.uint8)


class _Row(NamedTuple):
    node: Tree
    depth: int
    answer: str
    frames: np.ndarray
    """Which training frames come to this node."""


def _rows(row: _Row, features: np.ndarray, frame: np.ndarray | None) -> Iterator[_Row]:
    yield row
    for above, child in enumerate(row.node.children):
        if frame is None or row.node.above(frame) == above:
            frames = row.frames & (row.node.above(features) == above)
            yield from _rows(
                _Row(child, row.depth + 1, ("no: ", "yes: ")[above], frames), features, frame
            )


def _histogram(axes: Any, node: Tree, values: np.ndarray, labels: np.ndarray, own: Any) -> None:
    top = max(values.max(), 0 if own is None else own[node.feature])
    actions = range(len(node.counts))
    parts = [values[labels == action] for action in actions]
    axes.hist(parts, 30, (0, top), stacked=True, color=_ACTION_COLOURS[: len(parts)])
    axes.axvline(node.threshold, color="black", linewidth=1.2)
    if own is not None:
        at = axes.get_xaxis_transform()
        axes.plot(
            own[node.feature], 0.9, "v", color=ORANGE, markersize=9, transform=at, clip_on=False
        )
    axes.set(
        yticks=[], xticks=[0, top], xticklabels=["0", f"{top:.0%}" if top > 0.05 else f"{top:.1%}"]
    )
    axes.tick_params(labelsize=8, length=2, pad=1)
    axes.spines["left"].set_visible(False)
    axes.grid(False)


def draw_tree(
    tree: Tree,
    features: np.ndarray,
    labels: np.ndarray,
    formatter: RuleFormatter,
    branch: tuple[str, Sequence[str]],
    frame: np.ndarray | None = None,
) -> tuple[Any, str]:
    """A panel for :func:`helpers.show`: each question above a histogram of its feature, by action.

    Given one ``frame``'s features, only its path is drawn, with its values marked.
    """
    name, actions = branch
    rows = list(_rows(_Row(tree, 0, "", np.ones(len(labels), bool)), features, frame))
    height = 0.45 + sum(_LINE + _CHART * bool(row.node.children) for row in rows)
    page = figure((_WIDTH, height), xlim=(0, _WIDTH), ylim=(height, 0))
    page.figure.set_layout_engine("none")
    page.set_position((0, 0, 1, 1))
    page.axis("off")
    page.text(0.05, 0.2, name, weight="bold", size=11, va="center")
    key = [
        Patch(color=colour, label=a) for a, colour in zip(actions, _ACTION_COLOURS, strict=False)
    ]
    page.legend(
        handles=key,
        ncols=len(key),
        loc="upper right",
        handlelength=0.9,
        columnspacing=0.9,
        handletextpad=0.4,
    )

    y, parents, lines = 0.52, {}, []
    for node, depth, answer, frames in rows:
        x = 0.05 + depth * _INDENT
        parents[depth] = y
        if depth:
            elbow = [x - _INDENT + 0.04] * 2 + [x - 0.03], [parents[depth - 1] + 0.1, y, y]
            page.plot(*elbow, color=GREY, linewidth=0.8)
        share = max(node.counts) / sum(node.counts)
        leaf = f"{actions[node.action]} ({share:.0%} of {sum(node.counts):,})"
        lines.append(answer + (formatter.question(node) if node.children else leaf))
        page.text(
            x, y, lines[-1], size=9, va="center", weight="normal" if node.children else "bold"
        )
        if node.children:
            box = (x + 0.22, y + 0.11, _WIDTH - x - 0.45, _CHART - 0.18)
            chart = page.inset_axes(box, transform=page.transData)
            _histogram(chart, node, features[frames, node.feature], labels[frames], frame)
        y += _LINE + _CHART * bool(node.children)
    return page, f"The tree for {name}, with a histogram under each question. {'; '.join(lines)}."
