"""The trees for one agent, with how well they did on frames that they had not seen."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from xaibook.core.progress import progress
from xaibook.core.report import Report, Section
from xaibook.trees.explanation import Branch
from xaibook.trees.intake import Request

if TYPE_CHECKING:
    from xaibook.trees.widgets import TreeExplorer


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Report):
    """What :func:`xaibook.trees.explain` found. Print it to read the rules.

    Attributes:
        branches: A tree for each action branch, grown on all the frames.
        validation: What was held out in turn: ``"episodes"``, or contiguous ``"blocks"``.
        notes: Whatever a reader should know before trusting the figures.
    """

    branches: Sequence[Branch]
    frames: int
    method: str
    alpha: float
    threshold: float
    validation: str
    notes: Sequence[str]
    _request: Request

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
        return facts | {"branches": list(map(asdict, self.branches)), "notes": list(self.notes)}

    def widget(self) -> "TreeExplorer":
        """Scrub through the recording, with the maps and trees for each α and t.

        It reads the policy and the recording again, so they must still be where they were.
        """
        from xaibook.trees.widgets import TreeExplorer

        with progress("Computing the maps"):
            extractor, actions = self._request.open()
            return TreeExplorer(extractor, actions, self._request.leaves, self._request.setting)

    def _title(self) -> str:
        return f"Decision trees for {self._request.model.name}"

    def _findings(self) -> list[Section]:
        weights = f"{self.method} maps (alpha {self.alpha:g}, threshold {self.threshold:g})"
        heading = (
            f"Trees for {self.frames:,} frames, from class masks "
            f"{'alone' if self.method == 'naive' else f'weighted by {weights}'}. Fidelity is "
            f"agreement with the network on held-out {self.validation}, with a 95% interval."
        )
        return [Section(heading), *(branch._section() for branch in self.branches)]
