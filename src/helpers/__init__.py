"""What the notebooks share: plot style, diagrams, checks, tables and stored results."""

from typing import TYPE_CHECKING

from xaibook.core.exports import lazy_exports

if TYPE_CHECKING:
    from helpers.checks import agree, holds
    from helpers.diagrams import Diagram
    from helpers.estimates import spread, with_interval
    from helpers.packages import require_packages
    from helpers.page import aside, say, show, table
    from helpers.recording import record
    from helpers.stored import read_study, stored_note
    from helpers.style import BLUE, GREEN, GREY, INK, ORANGE, PINK, SKY, figure
    from helpers.verdict_rule import Claim, Criterion, Verdict, verdicts

__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "INK",
    "ORANGE",
    "PINK",
    "SKY",
    "Claim",
    "Criterion",
    "Diagram",
    "Verdict",
    "agree",
    "aside",
    "figure",
    "holds",
    "read_study",
    "record",
    "require_packages",
    "say",
    "show",
    "spread",
    "stored_note",
    "table",
    "verdicts",
    "with_interval",
]

# Imported on first use, since a lab runs in a browser that has no IPython or pandas.
_HOMES = {
    "record": "recording",
    "require_packages": "packages",
    **dict.fromkeys(["agree", "holds"], "checks"),
    **dict.fromkeys(["Diagram"], "diagrams"),
    **dict.fromkeys(["spread", "with_interval"], "estimates"),
    **dict.fromkeys(["aside", "say", "show", "table"], "page"),
    **dict.fromkeys(["read_study", "stored_note"], "stored"),
    **dict.fromkeys(["BLUE", "GREEN", "GREY", "INK", "ORANGE", "PINK", "SKY", "figure"], "style"),
    **dict.fromkeys(["Claim", "Criterion", "Verdict", "verdicts"], "verdict_rule"),
}
__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
