"""What the test of the rules shows, in a few sentences."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from xaibook.agents.loading.actions import TOLERANCE
from xaibook.agents.report.interventions import CEILING_LEAVES
from xaibook.agents.search.race import SLACK, TARGET
from xaibook.core.formatting import counted, number, percent
from xaibook.core.text import listing

if TYPE_CHECKING:
    from xaibook.agents.report.explanation import Explanation

# Rules describe the agent if they agree this often, and close this much of the gap that the best
# constant action leaves.
FAITHFUL = 0.9
FAITHFUL_KAPPA = 0.8
_NEAR = 0.85
"""A tree that scores less does not play like the agent."""
_CLEAR_LOSS = 0.01
"""A loss in success is clear if its whole 95% interval is beyond this."""
_WEAK_RULE = 0.5
_COMMON_RULE = 0.05
"""No rule that covers this share of the steps may be wrong more often than it is right."""
_MAIN_INPUT = 0.25
"""An input is a main one if the reliance on it is at least this share of the largest."""
_ALIKE = 3
"""On a main input, neither reliance may be more than so many times the other."""
_LEANS = 0.05
"""From this reliance up, an input that the rules leave out is named."""
_ROUNDING_ERROR = 1e-9
_MOST_NAMED = 6

Row = Mapping[str, Any]


class Verdict(NamedTuple):
    kind: str
    headline: str
    evidence: str

    @property
    def text(self) -> str:
        return f"{self.headline} {self.evidence}"


def kappa(agreement: float, constant: float) -> float:
    """Agreement beyond the best constant action's, as a share of what that leaves.

    >>> round(kappa(0.94, constant=0.82), 2), kappa(1.0, constant=1.0)
    (0.67, 1.0)
    """
    if constant >= 1:
        return float(agreement >= 1)
    return (agreement - constant) / (1 - constant)


def input_names(rows: Sequence[Row]) -> str:
    names = [row["feature"] for row in rows]
    if len(names) > _MOST_NAMED:
        names = [*names[:_MOST_NAMED], counted(len(names) - _MOST_NAMED, "other")]
    return listing(names)


def mismatched(reliance: Sequence[Row]) -> list[Row]:
    """The inputs on which the rules and the agent differ too much to have the same reasons."""
    largest = max(max(row["agent"], row["rules"]) for row in reliance)

    def differs(row: Row) -> bool:
        lesser, greater = sorted([row["agent"], row["rules"]])
        is_main = greater >= _MAIN_INPUT * largest
        uses_unread = row["in_rules"] and not row["read"]
        misses_rare = row["rare"] and not row["in_rules"]
        return bool((is_main and greater > _ALIKE * lesser) or uses_unread or misses_rare)

    return [row for row in reliance if differs(row)]


def verdict(found: "Explanation") -> Verdict:
    """It rests on the held-out episodes alone."""
    if found.score is None:
        return _without_a_score(found)
    mean, low, high = (f"{found.score[end]:z.2f}" for end in ("mean", "low", "high"))
    weak = [
        rule
        for rule in found.rules
        if rule["share"] >= _COMMON_RULE and rule["agreement"] < _WEAK_RULE
    ]
    agrees = round(found.agreement, 2) >= FAITHFUL and found.kappa >= FAITHFUL_KAPPA and not weak
    same_reasons = agrees and not mismatched(found.reliance)
    succeeds_less = _succeeds_less(found)

    tree = f"A tree of {found.leaves} rules" if found.leaves > 1 else "A single rule"
    if float(mean) < _NEAR:
        kind = "no small tree"
        most = counted(found.most_leaves, "rule")
        headline = f"No tree of up to {most} was found that plays like this agent."
    elif float(mean) < TARGET or succeeds_less:
        kind = "nearly"
        headline = f"{tree} comes close to this agent, but fell short of it in this test."
    elif not same_reasons:
        kind = "substitute"
        headline = f"{tree} plays about as well as this agent, but is not the agent's reasoning."
    else:
        kind = "faithful"
        headline = f"{tree} plays about as well as this agent, and mostly does what it does."

    sentences = [
        f"On a scale where random play is 0 and the agent is 1, the tree scores {mean} "
        f"({low} to {high}). It {_agreeing(found)}."
    ]
    agent, rules = found.returns["agent"], found.returns["rules"]
    if succeeds_less:
        sentences.append(
            f"It succeeds in {percent(rules['solved'])} of episodes, against the agent's "
            f"{percent(agent['solved'])}."
        )
    if weak:
        sentences.append(f"The agent mostly disagrees with {len(weak)} of its common rules.")
    sentences += _about_inputs(found.reliance)
    if kind != "faithful":
        sentences += _about_colours(found)
    if kind == "no small tree":
        sentences.append(f"It has {counted(found.leaves, 'rule')}. Do not read it as the agent's.")
    elif not same_reasons:
        sentences.append("So read it as another way to do the task, and not as the agent's own.")
    if not found.success["relative"] and agent["solved"] < 0.5:
        sentences.append(
            f"The agent itself succeeds in only {percent(agent['solved'])} of episodes."
        )
    return Verdict(kind, headline, " ".join(sentences))


def _agreeing(found: "Explanation") -> str:
    within = f", to within {percent(TOLERANCE)} of the range it uses," if found.continuous else ""
    return (
        f"takes the agent's own action{within} in {percent(found.agreement)} of steps, where one "
        f"constant action would in {percent(found.constant_agreement)}"
    )


def _without_a_score(found: "Explanation") -> Verdict:
    agent, random = found.returns["agent"], found.returns["random"]
    earnings = (
        f"Its mean return is {number(agent['mean'])}, and random actions earn "
        f"{number(random['mean'])}."
    )
    copying = f"The tree below only copies it, and {_agreeing(found)}."
    if found.too_few_episodes:
        return Verdict(
            "too few episodes",
            f"{agent['episodes']:,} episodes are too few to tell whether this agent beats random "
            "play.",
            f"{earnings} Run it again with more --episodes. {copying}",
        )
    return Verdict(
        "no better than random",
        "This agent plays no better than random.",
        f"{earnings} Check that it was trained, and in this environment, with the same wrappers "
        f"and normalisation. {copying}",
    )


def _succeeds_less(found: "Explanation") -> bool:
    gap = found.returns["rules"]["solved_gap"]
    return bool(gap["mean"] < -SLACK - _ROUNDING_ERROR or gap["high"] < -_CLEAR_LOSS)


def _about_inputs(reliance: Sequence[Row]) -> list[str]:
    differing = mismatched(reliance)
    left_out = [
        row
        for row in reliance
        if not row["in_rules"] and (row["agent"] >= _LEANS or row in differing)
    ]
    unread = [row for row in differing if not row["read"] and row["in_rules"]]
    others = [row for row in differing if row not in left_out and row not in unread]
    groups = {
        "The agent leans on {}, which the rules leave out.": left_out,
        "The rules depend on {}, which the agent does not read.": unread,
        "The agent leans on {} far more than the rules do.": [
            row for row in others if row["agent"] > row["rules"]
        ],
        "The rules lean on {} far more than the agent does.": [
            row for row in others if row["agent"] <= row["rules"]
        ],
    }
    return [sentence.format(input_names(rows)) for sentence, rows in groups.items() if rows]


def _about_colours(found: "Explanation") -> list[str]:
    ceiling = found.colour_ceiling
    if ceiling is None or kappa(ceiling, found.constant_agreement) >= FAITHFUL_KAPPA:
        return []
    if found.kappa >= FAITHFUL_KAPPA:
        return []
    return [
        "Colours and where they are cannot carry all that this agent sees: with up to "
        f"{CEILING_LEAVES} rules they still agree in only {percent(ceiling)} of steps. Try more "
        "--colours, or --features of your own."
    ]
