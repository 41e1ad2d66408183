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
    many = found.leaves > 1
    subject, s = (f"{found.leaves} rules", "") if many else ("One rule", "s")
    within = f", to within {TOLERANCE:.0%} of its range," * found.continuous
    agreeing = f"the agent's own action{within} in {percent(found.agreement)} of its steps"
    if found.score is None:
        return Verdict(
            "no better than random",
            "This agent plays no better than random.",
            f"Its mean return is {number(agent['mean'])}, and random actions earn "
            f"{number(random['mean'])}. Check that it was trained, and in this environment, with "
            "the same wrappers and normalisation. The rules below only copy it: they take "
            f"{agreeing}.",
        )
    mean, low, high = (f"{found.score[end]:z.2f}" for end in ("mean", "low", "high"))
    they = "they" if many else "it"
    evidence = (
        f"On a scale where random play is 0 and the agent is 1, {they} score{s} {mean} "
        f"({low} to {high}), and take{s} {agreeing}."
    )
    fewer = not found.success["relative"] and rules["solved"] < agent["solved"] - SLACK - 1e-9
    if fewer:
        evidence += (
            f" {they.capitalize()} succeed{s} in {percent(rules['solved'])} of episodes, against "
            f"the agent's {percent(agent['solved'])}."
        )
    if not found.success["relative"] and agent["solved"] < 0.5:
        evidence += f" The agent itself succeeds in only {percent(agent['solved'])} of episodes."
    if float(mean) < _NEAR:
        headline = f"No small tree was found that plays like this agent, with up to {found.most_leaves} rules."
        best = f"The best has {subject.lower()}."
        return Verdict(
            "no small tree",
            headline,
            f"{best} {evidence} Do not read {'them' if many else 'it'} as how the agent works.",
        )
    other = found.agreement < FAITHFUL
    caution = f" So read {'them' if many else 'it'} as another way to do the task." * other
    if float(mean) < TARGET or fewer:
        but = f", and {'are' if many else 'is'} not its reasoning" * other
        return Verdict(
            "nearly", f"{subject} play{s} nearly as well as this agent{but}.", evidence + caution
        )
    if other:
        headline = f"{subject} play{s} as well as this agent, but {'are' if many else 'is'} not its reasoning."
        return Verdict("substitute", headline, evidence + caution)
    return Verdict(
        "faithful",
        f"{subject} play{s} as well as this agent, and mostly do{'es' * (not many)} what it does.",
        evidence,
    )
