"""What the test of the rules shows, in a few sentences."""

from typing import TYPE_CHECKING, NamedTuple

from xaibook.agents.evaluation import TOLERANCE
from xaibook.agents.race import SLACK, TARGET
from xaibook.core.formatting import number, percent

if TYPE_CHECKING:
    from xaibook.agents.report import Explanation

FAITHFUL = 0.9
"""Rules that agree this often describe the agent, and do not just replace it."""
_NEAR = 0.85
"""A tree that scores less does not play like the agent."""
_ROUNDING_ERROR = 1e-9


class Verdict(NamedTuple):
    kind: str
    headline: str
    evidence: str

    @property
    def text(self) -> str:
        return f"{self.headline} {self.evidence}"


def verdict(found: "Explanation") -> Verdict:
    """It rests on the held-out episodes alone."""
    agent, rules, random = (found.returns[player] for player in ("agent", "rules", "random"))
    tree = f"A tree of {found.leaves} rules" if found.leaves > 1 else "A single rule"
    within = f", to within {percent(TOLERANCE)} of its range," if found.continuous else ""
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
    has_success = not found.success["relative"]
    acts_differently = round(found.agreement, 2) < FAITHFUL
    succeeds_less = has_success and rules["solved"] < agent["solved"] - SLACK - _ROUNDING_ERROR
    if succeeds_less:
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
    elif float(mean) < TARGET or succeeds_less:
        kind = "nearly"
        headline = f"{tree} comes close to this agent, but fell short of it in this test."
    elif acts_differently:
        kind = "substitute"
        headline = f"{tree} plays about as well as this agent, but is not the agent's reasoning."
    else:
        kind = "faithful"
        headline = f"{tree} plays about as well as this agent, and mostly does what it does."
    if acts_differently and kind != "no small tree":
        evidence += " So read it as another way to do the task, and not as the agent's own."
    if has_success and agent["solved"] < 0.5:
        evidence += f" The agent itself succeeds in only {percent(agent['solved'])} of episodes."
    return Verdict(kind, headline, evidence)
