"""What the test of the rules shows, in a few sentences."""

from typing import TYPE_CHECKING, NamedTuple

from xaibook.agents.evaluation import TOLERANCE
from xaibook.agents.race import SLACK, TARGET
from xaibook.success.sentences import percent

if TYPE_CHECKING:
    from xaibook.agents.report import Explanation

FAITHFUL = 0.9
"""Rules that agree this often describe the agent, and do not just replace it."""
_NEAR = 0.85


class Verdict(NamedTuple):
    kind: str
    headline: str
    evidence: str

    @property
    def text(self) -> str:
        return f"{self.headline} {self.evidence}"


def number(value: float, scale: float = 0) -> str:
    """With three figures of the larger of ``value`` and ``scale``.

    >>> number(-123.456), number(0.0456, scale=1)
    ('-123', '0.05')
    """
    size = max(abs(value), abs(scale))
    return f"{value:z,.{0 if size >= 100 else 1 if size >= 10 else 2 if size >= 0.1 else 4}f}"


def verdict(found: "Explanation") -> Verdict:
    """It rests on the held-out episodes alone."""
    agent, rules, random = (found.returns[player] for player in ("agent", "rules", "random"))
    tree = f"A tree of {found.leaves} rules" if found.leaves > 1 else "A single rule"
    within = f", to within {TOLERANCE:.0%} of its range," * found.continuous
    agreeing = f"takes the agent's own action{within} in {percent(found.agreement)} of steps"
    if found.score is None:
        return Verdict(
            "no better than random",
            "This agent plays no better than random.",
            f"Its mean return is {number(agent['mean'])}, and random actions earn "
            f"{number(random['mean'])}. Check that it was trained, and in this environment, with "
            f"the same wrappers and normalisation. The tree below only copies it, and {agreeing}.",
        )
    mean, low, high = (f"{found.score[end]:z.2f}" for end in ("mean", "low", "high"))
    evidence = (
        f"On a scale where random play is 0 and the agent is 1, the tree scores {mean} "
        f"({low} to {high}). It {agreeing}."
    )
    judged, other = not found.success["relative"], round(found.agreement, 2) < FAITHFUL
    if fewer := judged and rules["solved"] < agent["solved"] - SLACK - 1e-9:
        evidence += (
            f" It succeeds in {percent(rules['solved'])} of episodes, against the agent's "
            f"{percent(agent['solved'])}."
        )
    if float(mean) < _NEAR:
        kind = "no small tree"
        headline = (
            f"No tree of up to {found.most_leaves} rules was found that plays like this agent."
        )
        evidence = f"The best has {found.leaves}. {evidence} Do not read it as how the agent works."
    elif float(mean) < TARGET or fewer:
        kind, headline = (
            "nearly",
            f"{tree} comes close to this agent, but fell short of it in this test.",
        )
    elif other:
        kind = "substitute"
        headline = f"{tree} plays about as well as this agent, but is not the agent's reasoning."
    else:
        kind = "faithful"
        headline = f"{tree} plays about as well as this agent, and mostly does what it does."
    if other and kind != "no small tree":
        evidence += " So read it as another way to do the task, and not as the agent's own."
    if judged and agent["solved"] < 0.5:
        evidence += f" The agent itself succeeds in only {percent(agent['solved'])} of episodes."
    return Verdict(kind, headline, evidence)
