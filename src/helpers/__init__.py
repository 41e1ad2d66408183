"""What the notebooks share: plot style, figures, checks, tables and stored results."""

from helpers.checks import agree, holds
from helpers.page import aside, say, show, table
from helpers.stored import read_study, stored_note
from helpers.style import BLUE, GREEN, GREY, ORANGE, PINK, SKY, figure
from helpers.verdicts import Claim, Verdict, spread, verdicts

__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "ORANGE",
    "PINK",
    "SKY",
    "Claim",
    "Verdict",
    "agree",
    "aside",
    "figure",
    "holds",
    "read_study",
    "say",
    "show",
    "spread",
    "stored_note",
    "table",
    "verdicts",
]
