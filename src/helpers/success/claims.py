"""The claims of Muñoz, Portugal, Ayala, Fernandes and Cruz (2022).

All are judged on the agents that the paper describes. The authors' code trains other agents, and
what those do is in the notes.
"""

from functools import partial

import pandas as pd

from helpers import targets
from helpers.estimates import mean_of, rate_of
from helpers.stored import read_study
from helpers.verdict_rule import Claim, Criterion

_VARIANT = "The agent trained as the paper describes."
_Experiment = partial(Claim, variant=_VARIANT, page="2-success/3-experiment")
_Test = partial(Claim, variant=_VARIANT, page="2-success/4-does-it-hold")
_KINDS = ("exploring", "greedy")


def right_order(tallies: pd.DataFrame) -> pd.Series:
    """Of the pairs of moves that are put in an order and truly differ, the share put rightly."""
    return 1 - tallies["reversed"] / (tallies["decided"] - tallies["equal"])


def agents_choice(kind: str) -> float:
    """How often always backing the agent's choice, with no counts, orders two moves rightly."""
    ways = read_study("escape-mean", "errors.csv").query("way == 'own choice'")
    return float(right_order(ways[ways["agent"] == kind]).mean())


def _error(quantity: str, errors: pd.Series, constant: pd.Series) -> Criterion:
    baseline = "the best single number", constant.mean()
    ours = mean_of(errors, "seeds")
    return Criterion(quantity, targets.ACCURATE, ours, unit="points", baseline=baseline)


def _order(kind: str, tallies: pd.DataFrame) -> Criterion:
    quantity = f"Pairs of moves in the right order, for the {kind} agent"
    ours = mean_of(right_order(tallies), "seeds")
    baseline = "always backing the agent's choice", agents_choice(kind)
    return Criterion(quantity, targets.RELIABLY, ours, unit="%", decimals=0, baseline=baseline)


def _escapes() -> Claim:
    ours = read_study("escape-estimates", "escapes.csv", "firm").query("agent == 'greedy'")
    theirs = read_study("escape-agents", "tasks.csv", "authors").groupby("seed")["greedy"].prod()
    rate = rate_of(ours["exact"] == 1, "seeds")
    return _Experiment(
        "Trained one task at a time, the agent learns to escape.",
        [Criterion("Greedy agents that escape", targets.RELIABLY, rate, unit="%", decimals=0)],
        note=f"Trained as the authors' code does it, {(theirs == 1).sum()} of {len(theirs)} do.",
        section="Does the agent escape?",
    )


def _matrices() -> Claim:
    copies = read_study("escape-authors", "errors.csv")
    code = 100 * copies.query("preset == 'authors'").groupby("task")["error"].mean()
    return _Experiment(
        "That training gives the published matrices.",
        [
            _error(f"Distance from the published matrix: {task}", seeds["error"], seeds["constant"])
            for task, seeds in copies.query("preset == 'paper'").groupby("task")
        ],
        note=f"Trained as the authors' code does it, all three are {code.min():.1f} to "
        f"{code.max():.1f} points away. But those are the agents that do not escape.",
        section="Do we get the authors' matrices?",
    )


def _chances() -> Claim:
    errors = read_study("escape-estimates", "errors.csv", "firm")
    errors = errors.groupby(["estimator", "agent", "seed"])[["error", "constant"]].mean()
    frozen = [100 * errors.loc[f"frozen {kind}", kind]["error"].mean() for kind in _KINDS]
    criteria = []
    for kind in _KINDS:
        seeds = errors.loc["memory", kind]
        quantity = f"Distance from the {kind} agent's exact chance"
        criteria.append(_error(quantity, seeds["error"], seeds["constant"]))
    return _Test(
        "The counts give each action's probability of success.",
        criteria,
        note="They are a true record of training, but not the trained agent's chances. Counted "
        f"after training, they are {frozen[0]:.1f} and {frozen[1]:.1f} points away.",
        section="Are the counts the true chances?",
    )


def _orders() -> Claim:
    said = read_study("escape-estimates", "sentences.csv", "firm").query("log == 'memory'")
    return _Test(
        "The counts can say why one action is better than another.",
        [_order(kind, said[said["agent"] == kind]) for kind in _KINDS],
        note="A sentence can name the better move although both of its figures are off. For the "
        "greedy agent, the counts add little to the agent's own choice.",
        section="Do they put two moves in the right order?",
    )


def _global_mean() -> Claim:
    ways = read_study("escape-mean", "errors.csv").set_index(["agent", "way"]).sort_index()
    mean = ways.loc["exploring", "mean of memory"]
    constant = ways.loc["exploring", "constant"]
    greedy = 100 * ways.loc["greedy", "mean of memory"]["error"].mean()
    return _Test(
        "The mean of the three matrices gives coherent probabilities for the whole escape.",
        [
            _error(
                "Distance from the exploring agent's exact chance of escape",
                mean["error"],
                constant["error"],
            ),
            _order("exploring", mean),
        ],
        note="The exploring agent is the kinder reading: for the greedy one, the distance is "
        f"{greedy:.0f} points. Stages multiply, so their mean is not a probability.",
        section="Is the global mean a chance of escape?",
    )


def claims() -> list[Claim]:
    """All in the paper's room. A distance is a mean absolute error."""
    people = _Test(
        "People who know no reinforcement learning can understand the explanations.",
        variant="It takes a study with people. We ran none.",
        section="Verdicts",
    )
    return [_escapes(), _matrices(), _chances(), _orders(), _global_mean(), people]
