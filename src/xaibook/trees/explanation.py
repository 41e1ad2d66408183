"""The explanation of one action branch: its rules, and their fidelity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xaibook.core.formatting import counted, percent
from xaibook.core.report.sections import Section, as_plain_text


@dataclass(frozen=True)
class Branch:
    """One action branch's tree.

    Attributes:
        rules: Each leaf's ``text``, ``action``, ``conditions``, ``frames`` and ``agreement``.
        fidelity: How often such a tree gives the network's likeliest action, on held-out frames.
        low: The start of a 95% interval for that, which ends at ``high``.
        majority: How often the commonest action would be right. Fidelity must beat this.
    """

    name: str
    actions: Sequence[str]
    rules: list[dict[str, Any]]
    fidelity: float
    low: float
    high: float
    majority: float

    def _section(self) -> Section:
        rules = []
        for rule in self.rules:
            frames = counted(rule["frames"], "frame")
            rules.append(f"{rule['text']} ({frames}, {percent(rule['agreement'])} agree)")
        shares = (self.fidelity, self.low, self.high, self.majority)
        fidelity, low, high, majority = map(percent, shares)
        return Section(
            f"{self.name}: fidelity {fidelity} ({low} to {high}); "
            f"the commonest action alone gets {majority}",
            items=rules,
        )

    def __str__(self) -> str:
        return as_plain_text([self._section()])
