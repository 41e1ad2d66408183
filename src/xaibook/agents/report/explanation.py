"""What :func:`xaibook.agents.explain` returns."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from xaibook.agents.report import sections
from xaibook.agents.report.verdict import kappa, verdict
from xaibook.core.outputs import require_outputs, write_text
from xaibook.core.report import Report, Section

if TYPE_CHECKING:
    from xaibook.core.widget import Widget


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Explanation(Report):
    """An agent's rules, with their test. ``docs/agents.md`` describes each part."""

    agent: str
    environment: str
    returns: dict[str, Any]
    """``mean``, ``low``, ``high`` and ``solved``, for the agent, the rules and random play."""
    score: dict[str, float] | None
    """The rules' return, where random play is 0 and the agent is 1. None if those are level."""
    too_few_episodes: bool
    """Whether it is unclear if the agent beats random play."""
    agreement: float
    """The share of the agent's steps at which the rules would do the same."""
    constant_agreement: float
    continuous: bool
    rules: list[dict[str, Any]]
    reliance: list[dict[str, Any]]
    """For each input, the share of the ``agent``'s and the ``rules``' actions that depend on it."""
    colour_ceiling: float | None
    """With pictures, the agreement of a far larger tree on the same colours."""
    curve: dict[int, float]
    """The best score at each number of leaves, on the episodes that chose the tree."""
    most_leaves: int
    success: dict[str, Any]
    """The ``rule``, the agent's ``probability``, the ``regions`` of starts, and ``worst`` seeds."""
    settings: dict[str, Any]
    """What was chosen for each setting that may be ``"auto"``."""
    notes: Sequence[str]
    source: str
    """The rules as a Python module, with ``act(observation)``."""
    _files: list[Path]
    _diagram: dict[str, Any]
    _replay: dict[str, Any]

    @property
    def leaves(self) -> int:
        """The number of rules."""
        return len(self.rules)

    @property
    def kappa(self) -> float:
        """The agreement on a scale where the best constant action is 0 and the agent is 1."""
        return kappa(self.agreement, self.constant_agreement)

    @property
    def verdict(self) -> str:
        """One of faithful, substitute, nearly, no small tree, no better than random,
        too few episodes."""
        return verdict(self).kind

    def save_rules(self, path: str | PathLike[str]) -> None:
        """Write :attr:`source` to a file."""
        require_outputs([Path(path)], self._files)
        write_text(Path(path), self.source)

    def save_html(self, path: str | PathLike[str]) -> None:
        require_outputs([Path(path)], self._files)
        super().save_html(path)

    def table(self) -> pd.DataFrame:
        """A row for each rule."""
        return pd.DataFrame(self.document()["rules"])

    def document(self) -> dict[str, Any]:
        """What ``xaibook explain --json`` prints."""
        facts = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        del facts["source"], facts["too_few_episodes"]
        facts["curve"] = [{"leaves": size, "score": score} for size, score in self.curve.items()]
        facts |= {"leaves": self.leaves, "kappa": self.kappa, "notes": list(self.notes)}
        return {"verdict": self.verdict, "summary": verdict(self).text} | copy.deepcopy(facts)

    def widget(self) -> "Widget":
        """What each reads, the tree, and a replay of the agent beside its rules."""
        from xaibook.agents.report.widgets import RuleExplorer

        return RuleExplorer(self.document(), self._diagram, self._replay)

    def _title(self) -> str:
        return f"The rules of {self.agent} in {self.environment}"

    def _findings(self) -> list[Section]:
        found = verdict(self)
        return [
            Section(found.evidence, found.headline),
            sections.returns_section(self.returns, self.success["rule"]),
            sections.reliance_section(self.reliance),
        ]

    def _details(self) -> list[Section]:
        return [
            *sections.failure_sections(self.success),
            sections.rules_section(self.rules, self.continuous),
            sections.method_section(self.success["episodes"], drove=self.score is not None),
        ]
