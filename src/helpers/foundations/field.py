"""The pictures of the first page: the map of the field, and a lender's model from above."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from helpers.diagrams import Diagram, Shape
from helpers.style import BLUE, GREEN, GREY, INK, ORANGE, figure

INCOMES, DEBTS = (20, 100), (0, 40)

_FAMILIES = {
    "Attribution": "Which parts mattered?",
    "Counterfactual": "What if things were different?",
    "Surrogate": "What simple model acts like it?",
    "Error analysis": "Where does it fail?",
}
_LOCAL = [
    ("SHAP, Grad-CAM, integrated gradients", ["Ch. 1: where an agent looks"]),
    ("The smallest change that alters the answer", ["Ch. 2: this move, or that?"]),
    ("LIME", []),
    ("Reading its mistakes, one at a time", []),
]
_GLOBAL = [
    ("Feature importance", ["Ch. 3: which kernels matter", "Ch. 4: what an agent values"]),
    ("Partial dependence plots", []),
    ("Distillation into a tree", ["Ch. 1: rules for an agent"]),
    ("Subgroup discovery", ["Ch. 5: where a detector fails"]),
]
_LINES = {0: [0], 1: [-17, 24], 2: [-28, 0, 28]}
"""By a cell's number of chapters: how far below its middle the methods and each chapter stand."""


def _column(title: str, cells: list[tuple[str, list[str]]]) -> Diagram:
    rows = list(zip(_FAMILIES.items(), cells, strict=True))
    alt = " ".join(f"{name}: {'; '.join([known, *ours])}." for (name, _), (known, ours) in rows)
    panel = Diagram(384, alt=f"{title}. {alt}", title=title)
    for row, ((name, question), (known, ours)) in enumerate(rows):
        y = 46 + 97 * row
        panel.box(66, y, name, question, width=130, height=90)
        panel.frame(248, y, 222, 90)
        top, *below = _LINES[len(ours)]
        panel.label(248, y + top, known, width=200)
        for offset, paper in zip(below, ours, strict=True):
            panel.box(248, y + offset, paper, width=204, height=24, colour=ORANGE)
    return panel


def field_map() -> tuple[Diagram, Diagram]:
    """Four questions, asked locally and globally, with the five papers in their places."""
    return _column("Local: one answer", _LOCAL), _column("Global: the whole model", _GLOBAL)


def two_judges() -> Diagram:
    """An explanation is judged against the model for fidelity, and by a person for plausibility."""
    panel = Diagram(
        215,
        alt="An explanation stands between the model, the world and a person. Fidelity compares it "
        "with the model, plausibility with the person's beliefs. Accuracy compares the model with "
        "the world, and does not involve the explanation.",
    )
    explanation = panel.box(180, 20, "Explanation", colour=ORANGE)
    model = panel.box(56, 110, "The model", width=104)
    person = panel.box(304, 110, "A person", width=104, colour=GREY)
    world = panel.box(56, 196, "The world", width=104, colour=GREY)
    panel.arrow(explanation, model, colour=GREEN, weight=2.5)
    panel.arrow(explanation, person)
    panel.arrow(model, world)
    for x, y, anchor, name, question, colour in [
        (2, 44, "start", "Fidelity", "Is it true of this?", GREEN),
        (358, 44, "end", "Plausibility", "Does it convince?", None),
        (68, 145, "start", "Accuracy", "Are its answers right?", None),
    ]:
        panel.label(x, y, name, anchor=anchor, bold=True, colour=colour)
        panel.label(x, y + 16, question, anchor=anchor, size=12)
    return panel


def tree_diagram(tree: Any, names: Sequence[str]) -> Diagram:
    """A small scikit-learn tree, with its leaves spread evenly from left to right."""
    nodes = tree.tree_
    leaves = tree.get_n_leaves()
    alt = f"A decision tree with {leaves} leaves, which asks about {' and '.join(names)}."
    panel = Diagram(34 + 62 * tree.get_depth(), alt=alt)
    places = iter(360 * (np.arange(leaves) + 0.5) / leaves)

    def draw(node: int, y: float) -> Shape:
        if nodes.children_left[node] < 0:
            answer = nodes.value[node].argmax()
            colour = GREY if answer else BLUE
            return panel.box(next(places), y, tree.classes_[answer], width=66, colour=colour)
        yes = draw(nodes.children_left[node], y + 62)
        no = draw(nodes.children_right[node], y + 62)
        question = f"{names[nodes.feature[node]]} ≤ {nodes.threshold[node]:.0f}?"
        box = panel.box((yes.x + no.x) / 2, y, question, colour=ORANGE)
        for child, word, side in [(yes, "yes", -1), (no, "no", 1)]:
            panel.arrow(box.at(side / 2, 1), child.at(0, -1))
            panel.label(child.x + 17 * side, y + 35, word, size=12)
        return box

    draw(0, 16)
    return panel


def plane(score: Callable[..., Any], title: str = "", applicant: Any = None) -> Any:
    """Axes of income and debt, shaded where ``score`` approves, with the applicant if given."""
    axes = figure("half", xlabel="Income (thousands)", ylabel="Debt (thousands)", title=title)
    income, debt = np.meshgrid(np.linspace(*INCOMES, 81), np.linspace(*DEBTS, 81))
    axes.contourf(income, debt, score(income, debt), [0, np.inf], colors=[BLUE], alpha=0.2)
    axes.contour(income, debt, score(income, debt), [0], colors=[BLUE])
    axes.text(98, 2, "Approved", ha="right")
    axes.text(22, 36.5, "Refused")
    axes.set(xlim=INCOMES, ylim=DEBTS)
    axes.grid(False)
    if applicant is not None:
        axes.plot(*applicant, "o", color=INK, markersize=7, zorder=5)
        axes.annotate("Applicant", applicant, (-7, 0), textcoords="offset points", ha="right")
    return axes


def step(axes: Any, start: Any, end: Any) -> None:
    """An arrow on a plane."""
    axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": ORANGE, "lw": 2})


def border(axes: Any, margin: Callable[[np.ndarray], Any]) -> None:
    """Trace a surrogate's border. ``margin`` takes rows of income and debt, and is 0 there."""
    income, debt = np.meshgrid(np.linspace(*INCOMES, 161), np.linspace(*DEBTS, 161))
    answers = margin(np.c_[income.ravel(), debt.ravel()]).reshape(income.shape)
    axes.contour(income, debt, answers, [0], colors=[ORANGE], linestyles="dashed")
