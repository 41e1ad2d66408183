"""The trees for one agent, with how well they did on frames that they had not seen."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from xaibook.core.report import Report, Section
from xaibook.core.text import listing
from xaibook.trees.explanation import Branch
from xaibook.trees.preview import Preview

if TYPE_CHECKING:
    from xaibook.trees.widgets import TreeExplorer


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Report):
    """What :func:`xaibook.trees.explain` found. Print it to read the rules.

    Attributes:
        branches: A tree for each action branch, grown on all the frames.
        classes: Each class's RGB colour.
        masks: Whether those are the masks'. If not, they were found from the frames.
        validation: What was held out in turn: ``"episodes"``, or contiguous ``"blocks"``.
        notes: Whatever a reader should know before trusting the figures.
    """

    branches: Sequence[Branch]
    classes: Mapping[str, Sequence[int]]
    masks: bool
    frames: int
    method: str
    alpha: float
    threshold: float
    validation: str
    notes: Sequence[str]
    _model_name: str
    _preview: Preview

    def table(self) -> pd.DataFrame:
        """A row for each rule, with its ``branch`` and that branch's ``fidelity``."""
        return pd.DataFrame(
            {"branch": branch.name, **rule, "fidelity": branch.fidelity}
            for branch in self.branches
            for rule in asdict(branch)["rules"]
        )

    def document(self) -> dict[str, Any]:
        """What ``xaibook trees --json`` prints."""
        facts = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return copy.deepcopy(facts) | {
            "branches": list(map(asdict, self.branches)),
            "notes": list(self.notes),
        }

    def widget(self) -> "TreeExplorer":
        """Scrub through the first frames, each with its path through the trees.

        If the method uses a map, it also has the maps, and the trees for each α and t.
        """
        from xaibook.trees.widgets import TreeExplorer

        actions = {branch.name: branch.actions for branch in self.branches}
        return TreeExplorer(self._preview, actions, self.alpha, self.threshold)

    def _title(self) -> str:
        return f"Decision trees for {self._model_name}"

    def _findings(self) -> list[Section]:
        weighting = "alone"
        if self.method != "naive":
            shape = f"alpha {self.alpha:g}, threshold {self.threshold:g}"
            weighting = f"weighted by {self.method} maps ({shape})"
        source = "from class masks" if self.masks else "from their colours"
        heading = (
            f"Trees for {self.frames:,} frames, {source} {weighting}. Fidelity is "
            f"agreement with the network on held-out {self.validation}, with a 95% interval."
        )
        if not self.masks:
            colours = [f"{name} {tuple(colour)}" for name, colour in self.classes.items()]
            heading += f" The colours are {listing(colours)}."
        return [Section(heading), *(branch._section() for branch in self.branches)]
