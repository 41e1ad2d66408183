"""Every paper's claims in one table."""

from collections import Counter
from importlib import import_module

from helpers.verdicts import Claim, Verdict

CHAPTERS = {
    "trees": "1. Decision trees for a visual agent",
    "success": "2. Chances of success in an escape room",
    "pruning": "3. Pruning a sign classifier",
    "vrail": "4. An explanation as a reward",
    "summaries": "5. Sentences about a detector",
}


def all_claims() -> dict[str, list[Claim]]:
    """Each chapter's claims, by its title."""
    return {
        title: import_module(f"helpers.{name}.claims").claims() for name, title in CHAPTERS.items()
    }


def tally(chapters: dict[str, list[Claim]]) -> str:
    """The scorecard's headline, which the README repeats."""
    counts = Counter(claim.verdict for claims in chapters.values() for claim in claims)
    return (
        f"Of the papers' {counts.total()} claims, {counts[Verdict.HOLDS]} hold, "
        f"{counts[Verdict.PARTLY]} hold in part, {counts[Verdict.NOT_REPRODUCED]} are not "
        f"reproduced, and {counts[Verdict.NOT_TESTABLE]} cannot be tested here."
    )


def _row(claim: Claim) -> list[str]:
    text, *figures = (
        cell.replace("*", r"\*").replace("|", r"\|") or "–"
        for cell in (claim.claim, claim.paper, claim.ours, claim.baseline)
    )
    mark = f'<mark class="{claim.verdict.name.lower()}">{claim.verdict}</mark>'
    return [f"[{text}](../notebooks/{claim.page}.ipynb)", *figures, mark]


def markdown(chapters: dict[str, list[Claim]]) -> str:
    """The table. It is Markdown, so that the build checks its links and JupyterLab follows them."""
    rows = [["Claim, and its evidence", "The paper", "Ours", "Baseline", "Verdict"], ["---"] * 5]
    for title, claims in chapters.items():
        rows += [[f"**{title}**", "", "", "", ""], *map(_row, claims)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
