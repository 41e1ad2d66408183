"""A decision tree as boxes and branches, in panels that fit a phone."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from helpers.diagrams import WIDTH, Diagram, Shape
from helpers.style import BLUE, GREEN, GREY, ORANGE, PINK, SKY
from xaibook.core.formatting import percent
from xaibook.core.tree import Leaf, Split, Tree, count_leaves
from xaibook.trees.rules import RuleFormatter

_ACTION_COLOURS = (SKY, PINK, GREEN, BLUE)
_OPEN_QUESTIONS = 2
"""How many questions a row has room for. Any others go on in panels of their own."""
# In pixels: a box's width, the heights of its question and its histogram, and the gap between rows.
_WIDEST = 136
_TEXT = 52
_CHART = 32
_GAP = 34
_BINS = 16
_TOP = Shape(WIDTH / 2, 0)


@dataclass
class _Node:
    tree: Tree
    frames: np.ndarray
    """Which training frames come here."""
    on_path: bool
    parent: "_Node | None" = None
    answer: str = ""
    letter: str = ""
    """The panel in which it goes on, if it has no room here."""
    shape: Shape = _TOP

    @property
    def asks(self) -> bool:
        """Whether it is drawn here with its question and its children."""
        return isinstance(self.tree, Split) and not self.letter


def _spread_out(wanted: Sequence[float], width: float) -> list[float]:
    """Centres near those wanted, in the same order, with no overlap and inside the panel."""
    offsets = width * np.arange(len(wanted))
    slack = np.array(wanted) - offsets
    even = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return list(even.clip(width / 2, WIDTH - width / 2 - offsets[-1]) + offsets)


@dataclass
class _Drawing:
    formatter: RuleFormatter
    actions: Sequence[str]
    features: np.ndarray | None
    labels: np.ndarray
    frame: np.ndarray | None

    def children(self, node: _Node) -> list[_Node]:
        tree = node.tree
        if isinstance(tree, Leaf) or node.letter:
            return []
        children = []
        for answer, child, yes in (("no", tree.no, False), ("yes", tree.yes, True)):
            frames = node.frames
            if self.features is not None:
                frames = frames & (tree.above(self.features) == yes)
            taken = self.frame is not None and bool(tree.above(self.frame)) == yes
            children.append(_Node(child, frames, node.on_path and taken, node, answer))
        return children

    def rows(self, root: _Node, later: list[_Node]) -> list[list[_Node]]:
        """One panel's nodes, by depth. Those with no room are added to ``later``."""
        rows = [[root]]
        while questions := [node for node in rows[-1] if node.asks]:
            largest_first = sorted(questions, key=lambda node: -count_leaves(node.tree))
            for node in largest_first[_OPEN_QUESTIONS:]:
                node.letter = ascii_uppercase[(len(later) - 1) % len(ascii_uppercase)]
                later.append(node)
            rows.append([child for node in questions for child in self.children(node)])
        return rows

    def words(self, node: _Node) -> tuple[str, str]:
        tree = node.tree
        if node.letter:
            return f"Go to {node.letter}", ""
        if isinstance(tree, Split):
            return self.formatter.question(tree), ""
        total = sum(tree.counts)
        return self.actions[tree.action], f"{percent(max(tree.counts) / total)} of {total:,}"

    def histogram(self, panel: Diagram, node: _Node, split: Split, features: np.ndarray) -> None:
        feature = split.question.feature
        values = features[node.frames, feature]
        labels = self.labels[node.frames]
        box_left, box_bottom = node.shape.at(-1, 1)
        left, floor = box_left + 6, box_bottom - 7
        width = node.shape.width - 12
        top = float(values.max())
        counts = np.zeros((_BINS, len(self.actions)))
        np.add.at(counts, (np.minimum(_BINS * values / top, _BINS - 1).astype(int), labels), 1)
        totals = counts.sum(axis=1, keepdims=True)
        heights = (_CHART - 8) * counts / np.sqrt(totals.max() * totals.clip(1))
        for place, action in np.argwhere(counts):
            panel.svg(
                f'<rect x="{left + place * width / _BINS:.1f}" width="{width / _BINS:.1f}" '
                f'y="{floor - heights[place, : action + 1].sum():.1f}" '
                f'height="{heights[place, action]:.1f}" fill="{_ACTION_COLOURS[action]}"/>'
            )
        cut = left + width * split.threshold / top
        panel.line([(cut, floor + 3), (cut, floor - _CHART + 6)])
        if node.on_path and self.frame is not None:
            marker = left + width * min(1, self.frame[feature] / top)
            panel.circle(marker, floor, radius=3, colour=ORANGE)

    def box(self, panel: Diagram, node: _Node) -> None:
        text, note = self.words(node)
        tree, at = node.tree, node.shape
        if isinstance(tree, Leaf):
            colour = _ACTION_COLOURS[tree.action]
        else:
            colour = ORANGE if node.on_path else GREY
        if isinstance(tree, Split) and node.asks:
            panel.box(at.x, at.y, width=at.width, height=at.height, colour=colour)
            panel.label(at.x, at.at(0, -1)[1] + _TEXT / 2, text, width=at.width - 6, size=12)
            if self.features is not None:
                self.histogram(panel, node, tree, self.features)
        else:
            goes_on = bool(node.letter)
            panel.box(at.x, at.y, width=at.width, height=at.height, colour=colour, dashed=goes_on)
            panel.label(at.x, at.y - 8 if note else at.y, text, bold=True)
            panel.label(at.x, at.y + 9, note, size=12)
        if node.parent:
            side = 1 if node.answer == "yes" else -1
            start, end = node.parent.shape.at(side / 3, 1), at.at(0, -1)
            ink = ORANGE if node.on_path else None
            panel.line([start, end], colour=ink, weight=3.5 if node.on_path else 1.2)
            # Just past the line's end, where neither it nor its neighbour runs through the word.
            lean = np.sign(end[0] - start[0]) or side
            panel.label(end[0] + 15 * lean, end[1] - 9, node.answer, size=12, colour=ink)

    def panel(self, rows: list[list[_Node]], title: str) -> Diagram:
        question = _TEXT if self.features is None else _TEXT + _CHART
        top = 28 if self.features is not None else 4
        height = top + (len(rows) - 1) * (question + _GAP) + 44
        said = [
            f"{node.answer} {' '.join(self.words(node))}".strip() for row in rows for node in row
        ]
        panel = Diagram(height, f"A decision tree, {title}. Row by row: {'; '.join(said)}.", title)
        if self.features is not None:
            for place, action in enumerate(self.actions):
                x = WIDTH / 2 + 84 * (place - len(self.actions) / 2) + 14
                panel.circle(x, 9, radius=5, colour=_ACTION_COLOURS[place])
                panel.label(x + 10, 9, action, anchor="start", size=12)
        for depth, row in enumerate(rows):
            width = min(_WIDEST, WIDTH / len(row))
            sides = {"no": -width / 2, "yes": width / 2, "": 0}
            wanted = [(node.parent or node).shape.x + sides[node.answer] for node in row]
            for node, x in zip(row, _spread_out(wanted, width), strict=True):
                size = (width - 6, question) if node.asks else (min(width - 6, 96), 40)
                node.shape = Shape(x, top + depth * (question + _GAP) + size[1] / 2, *size)
                self.box(panel, node)
        return panel


def draw_tree(
    tree: Tree,
    formatter: RuleFormatter,
    branch: tuple[str, Sequence[str]],
    features: np.ndarray | None = None,
    labels: Sequence[int] | np.ndarray = (),
    frame: np.ndarray | None = None,
) -> list[Diagram]:
    """Panels for :func:`helpers.show`: the whole tree of one ``branch``, a name and its actions.

    Given the training ``features`` and ``labels``, each question has a histogram of its feature,
    by action, whose bars are as high as the square root of their counts. Given one ``frame``'s
    features, its path is marked.
    """
    name, actions = branch
    drawing = _Drawing(formatter, actions, features, np.asarray(labels), frame)
    roots = [_Node(tree, np.ones(len(labels), bool), frame is not None)]
    panels = []
    for root in roots:  # The list grows as it is read.
        rows = drawing.rows(_Node(root.tree, root.frames, root.on_path), roots)
        panels.append(drawing.panel(rows, f"{name}, from {root.letter}" if root.letter else name))
    return panels
