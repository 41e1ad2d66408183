"""Every paper's claims on one page."""

import re
from collections import Counter
from importlib import import_module

import pandas as pd

from helpers.diagrams import Diagram
from helpers.style import BLUE, GREY, ORANGE
from helpers.verdict_rule import Claim, Verdict, badge, grounds

CHAPTERS = {
    "trees": "Ch. 1",
    "success": "Ch. 2",
    "pruning": "Ch. 3",
    "vrail": "Ch. 4",
    "summaries": "Ch. 5",
}


def all_claims() -> dict[str, list[Claim]]:
    """Each chapter's claims, by the name of its package."""
    return {name: import_module(f"helpers.{name}.claims").claims() for name in CHAPTERS}


def counts(chapters: dict[str, list[Claim]]) -> pd.DataFrame:
    """How many claims of each chapter have each verdict."""
    columns = {}
    for name, claims in chapters.items():
        found = Counter(claim.verdict for claim in claims)
        columns[CHAPTERS[name]] = {verdict.capitalize(): found[verdict] for verdict in Verdict}
    return pd.DataFrame(columns).rename_axis("Verdict")


def tally(chapters: dict[str, list[Claim]]) -> str:
    """The scorecard's headline, which the README repeats."""
    found = Counter(claim.verdict for claims in chapters.values() for claim in claims)
    return (
        f"Of the papers' {found.total()} claims, {found[Verdict.HOLDS]} hold, "
        f"{found[Verdict.IN_PART]} hold in part, {found[Verdict.NOT_REPRODUCED]} are not "
        f"reproduced, {found[Verdict.INCONCLUSIVE]} are inconclusive, and "
        f"{found[Verdict.NOT_TESTABLE]} cannot be tested here."
    )


def _card(claim: Claim) -> str:
    anchor = re.sub(r"[^\w\- ]", "", claim.section.lower()).replace(" ", "-")  # As MyST does.
    text = re.sub(r"[*_$\[\]<]", r"\\\g<0>", claim.claim)
    link = f"[{text}](../notebooks/{claim.page}.ipynb#{anchor})"
    return f'<div class="claim">\n\n**{link}** {badge(claim.verdict)}\n\n{grounds(claim)}</div>\n'


def markdown(claims: list[Claim]) -> str:
    """A chapter's claims. It is Markdown, so that the build checks each link and its section."""
    return "\n".join(map(_card, claims))


def rule_diagram() -> Diagram:
    """Three intervals against one target."""
    panel = Diagram(
        190,
        alt="Three intervals beside a shaded range that would count as holding. One lies inside "
        "it and passes, one crosses its edge and is inconclusive, and one lies outside and fails.",
    )
    edge = 200
    panel.frame((edge + 356) / 2, 85, 356 - edge, 166, "Would hold", BLUE)
    for y, low, high, outcome, colour in [
        (58, 235, 325, "passes", BLUE),
        (102, 150, 290, "inconclusive", GREY),
        (146, 40, 165, "fails", ORANGE),
    ]:
        middle = (low + high) / 2
        panel.line([(low, y), (high, y)], colour=colour, weight=3)
        panel.circle(middle, y, radius=5, colour=colour)
        clear_of_edge = middle + 28 if low < edge < high else middle
        panel.label(clear_of_edge, y - 16, outcome, bold=True, colour=colour)
    panel.label(edge, 181, "threshold", size=12)
    return panel
