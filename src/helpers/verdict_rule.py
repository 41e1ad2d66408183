"""The one rule by which every claim is judged."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum
from html import escape
from math import inf, isfinite

from IPython.display import HTML, display

from helpers.estimates import Estimate
from helpers.targets import Target


class Outcome(StrEnum):
    """What became of one criterion."""

    PASSES = "passes"
    FAILS = "fails"
    INCONCLUSIVE = "inconclusive"


class Verdict(StrEnum):
    """What became of a claim."""

    HOLDS = "holds"
    IN_PART = "in part"
    NOT_REPRODUCED = "not reproduced"
    INCONCLUSIVE = "inconclusive"
    NOT_TESTABLE = "not testable here"


@dataclass(frozen=True)
class Criterion:
    """One quantity, what would count as holding, and what we measured.

    The target, our estimate, the paper's figure and the baseline are all the same quantity.
    """

    quantity: str
    target: Target
    ours: Estimate
    _: KW_ONLY
    unit: str
    """``%`` for a share and ``points`` for a difference of shares, both given as fractions.
    Else a plural such as ``episodes``, ``times`` for a ratio, or nothing for a correlation."""
    decimals: int = 1
    paper: float | None = None
    baseline: tuple[str, float] | None = None

    def __post_init__(self) -> None:
        results = self.ours.extremes
        if results and not any(self.target.contains(*ends) for ends in results):
            raise ValueError(f"{self.quantity}: no result of {self.ours.over} could pass.")
        if results and not any(self.target.excludes(*ends) for ends in results):
            raise ValueError(f"{self.quantity}: no result of {self.ours.over} could fail.")

    @property
    def outcome(self) -> Outcome:
        """It passes if the whole interval meets the target, and fails if all of it misses."""
        if self.target.contains(self.ours.low, self.ours.high):
            return Outcome.PASSES
        if self.target.excludes(self.ours.low, self.ours.high):
            return Outcome.FAILS
        return Outcome.INCONCLUSIVE

    def _number(self, value: float, decimals: int, trim: bool = False) -> str:
        if self.unit in ("%", "points"):
            value *= 100
        digits = f"{value:z,.{decimals}f}"
        if trim and "." in digits:
            digits = digits.rstrip("0").rstrip(".")
        return digits.replace("-", "−") + ("%" if self.unit == "%" else "")

    def _with_unit(self, figures: str) -> str:
        unit = self.unit.removesuffix("s") if figures in ("1", "−1") else self.unit
        return figures if unit in ("", "%") else f"{figures} {unit}"

    @property
    def _decimals_needed(self) -> int:
        """Enough decimals that no figure of ours prints as a threshold which it is not."""
        bars = [end for end in (self.target.low, self.target.high) if isfinite(end)]
        ends = (self.ours.low, self.ours.high)
        pairs = [(end, bar) for end in ends for bar in bars if abs(end - bar) > 1e-9]
        for places in range(self.decimals, self.decimals + 3):
            if all(self._number(end, places) != self._number(bar, places) for end, bar in pairs):
                break
        return places

    def figure(self, value: float) -> str:
        """A value of this quantity, with its unit."""
        return self._with_unit(self._number(value, self.decimals, trim=True))

    @property
    def needed(self) -> str:
        """The target in words, such as ``at least 80%``."""
        target = self.target
        decimals = self._decimals_needed + 1
        low, high = (self._number(end, decimals, trim=True) for end in (target.low, target.high))
        if target.high == inf:
            return f"{'more than' if target.strict else 'at least'} {self._with_unit(low)}"
        if target.low == -inf:
            return f"{'less than' if target.strict else 'at most'} {self._with_unit(high)}"
        return self._with_unit(f"{low} to {high}")

    @property
    def measured(self) -> str:
        """Our estimate in words, such as ``90% (74% to 97%)``."""
        ours = self.ours
        value, low, high = (
            self._number(figure, self._decimals_needed)
            for figure in (ours.value, ours.low, ours.high)
        )
        return self._with_unit(value) + (f" ({low} to {high})" if ours.over else "")


@dataclass(frozen=True)
class Claim:
    """One claim, in our words. Its verdict follows from its criteria."""

    claim: str
    criteria: Sequence[Criterion] = ()
    _: KW_ONLY
    variant: str
    """What was tested: which agent, recipe or reading of the paper. Or why nothing could be."""
    note: str = ""
    """What the figures mean, or a caution, in a sentence or two."""
    page: str
    """The notebook with the evidence, such as ``3-pruning/4-does-it-hold``."""
    section: str
    """The heading, on that page, of the section with the evidence."""

    @property
    def verdict(self) -> Verdict:
        """Holds if all criteria pass, in part if some do, not reproduced if none does and some
        fail, and inconclusive if none is decided."""
        outcomes = {criterion.outcome for criterion in self.criteria}
        if not outcomes:
            return Verdict.NOT_TESTABLE
        if Outcome.PASSES in outcomes:
            return Verdict.HOLDS if len(outcomes) == 1 else Verdict.IN_PART
        return Verdict.NOT_REPRODUCED if Outcome.FAILS in outcomes else Verdict.INCONCLUSIVE


_SIGNS = {Outcome.PASSES: "✓", Outcome.FAILS: "✗", Outcome.INCONCLUSIVE: "?"}


def badge(verdict: Verdict) -> str:
    """A verdict, as HTML."""
    return f'<mark class="{verdict.name.lower()}">{verdict}</mark>'


def _criterion(test: Criterion) -> str:
    facts = [
        ("Would hold if", test.needed, test.target.basis),
        ("Ours", test.measured, test.ours.over or "exact"),
    ]
    if test.paper is not None:
        facts.insert(0, ("The paper", test.figure(test.paper), ""))
    if test.baseline:
        description, figure = test.baseline
        facts.append(("Baseline", test.figure(figure), description))
    cells = "".join(
        f"<div><dt>{name}</dt><dd>{escape(value)} <small>{escape(remark)}</small></dd></div>"
        for name, value, remark in facts
    )
    return (
        f'<div class="criterion {test.outcome}"><p>{escape(test.quantity)}: '
        f"<b>{_SIGNS[test.outcome]}&nbsp;{test.outcome}</b></p><dl>{cells}</dl></div>"
    )


def grounds(claim: Claim) -> str:
    """What was tested, each criterion and the note, as HTML."""
    lead = "Tested" if claim.criteria else "Why not"
    return (
        f'<p class="variant"><i>{lead}:</i> {escape(claim.variant)}</p>'
        + "".join(map(_criterion, claim.criteria))
        + (f'<p class="remark">{escape(claim.note)}</p>' if claim.note else "")
    )


def verdicts(*claims: Claim) -> None:
    """Show each claim with its verdict, and what would have counted as holding."""
    cards = "".join(
        f'<div class="claim"><p><strong>{escape(claim.claim)}</strong> {badge(claim.verdict)}</p>'
        f"{grounds(claim)}</div>"
        for claim in claims
    )
    display(HTML(f'<div class="verdicts">{cards}</div>'))
