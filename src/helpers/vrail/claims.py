"""The claims of Kim, Jang and Han (2025), all judged on what the authors' code does."""

from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from helpers import targets
from helpers.estimates import Estimate, mean_of, rate_of
from helpers.verdict_rule import Claim, Criterion
from helpers.vrail.runs import (
    PUBLISHED,
    PUBLISHED_GAIN,
    converged,
    count_converged,
    potentials,
    raw_couplings,
    true_weights,
    weights,
)
from helpers.vrail.significance import in_words, reliability_gain, speed_test
from xaibook.core.formatting import percent
from xaibook.subjects.taxi import task

_Claim = partial(Claim, page="4-vrail/4-does-it-hold")
_CODED = "as the authors' code trains it, on Taxi-v4."
PAIR = "passenger × destination"


def _standing(pairs: np.ndarray) -> float:
    """In a raw W, the coupling that the paper names, less the mean of the other five."""
    sizes = raw_couplings(pairs)
    return float(sizes[PAIR] - sizes.drop(PAIR).mean())


def _exact_pairs() -> np.ndarray:
    """The smallest raw W that fits the exact values best: what a perfect run could show."""
    states = task.ONE_HOT[task.LIVE]
    products = (states[:, :, None] * states[:, None, :]).reshape(len(states), -1)
    fitted = np.linalg.lstsq(products, task.exact_values()[task.LIVE])[0]
    return np.asarray(fitted.reshape(len(task.NAMES), -1))


def _sub_goal() -> Claim:
    arm = "authors-linear"
    found = weights(arm)["in taxi"][converged(arm)].mean()
    truth = true_weights(arm)["in taxi"][converged(arm)].mean()
    return _Claim(
        "The linear weights find the sub-goal: having the passenger aboard.",
        [
            Criterion(
                "Runs in which “in taxi” has the largest weight",
                targets.RELIABLY,
                rate_of(weights(arm).idxmax(axis=1) == "in taxi", "seeds"),
                unit="%",
                decimals=0,
            )
        ],
        variant=f"Linear VRAIL, {_CODED} Each group of weights is centred on zero.",
        note="It leads in the exact values too. But VRAIL gives it only "
        f"{percent(found / truth, 0)} of its true size.",
        section="Are the weights true?",
    )


def _coupling() -> Claim:
    arm = "authors-quadratic"
    runs = [potential.weights for potential in compress(potentials(arm), converged(arm))]
    exact = raw_couplings(_exact_pairs())
    return _Claim(
        "The quadratic weights show a strong coupling of passenger and destination.",
        [
            Criterion(
                "Size of those raw weights, less the mean for the five other pairs of groups",
                replace(targets.HIGHER, basis="it stands out at all"),
                mean_of([_standing(pairs) for pairs in runs], "seeds"),
                unit="",
                decimals=2,
                baseline=("a fit to the exact values", _standing(_exact_pairs())),
            )
        ],
        variant=f"Quadratic VRAIL, {_CODED} Runs that converged.",
        note="We do not ask for twice the others' size, the book's usual bar for “strong”, since "
        f"even the exact values reach only {exact[PAIR] / exact.drop(PAIR).mean():.1f} times. "
        f"VRAIL's strongest pair is {raw_couplings(np.mean(runs, axis=0)).idxmax()}.",
        page="4-vrail/3-experiment",
        section="Which pairs of features matter?",
    )


def _plain_fails() -> Claim:
    return _Claim(
        "A plain DQN fails to learn Taxi in about one run in five.",
        [
            Criterion(
                "Runs that converge",
                targets.like_count(8, 10),
                rate_of(converged("authors-dqn"), "seeds"),
                unit="%",
                decimals=0,
                paper=0.8,
            )
        ],
        variant=f"The DQN, {_CODED}",
        note=f"Failures do occur: {count_converged('authors-dqn')} runs converged. What is tested "
        "is whether they are as common as in the paper. In the textbook version, "
        f"{count_converged('dqn')} converged.",
        section="Do fewer runs fail?",
    )


def _reliability(claim: str, arm: str, agent: str) -> Claim:
    coded = f"authors-{arm}"
    return _Claim(
        claim,
        [
            Criterion(
                "Gain over a plain DQN in the share of runs that converge",
                targets.HIGHER,
                reliability_gain(coded, "authors-dqn"),
                unit="points",
                decimals=0,
                paper=PUBLISHED_GAIN,
            )
        ],
        variant=f"{agent}, {_CODED}",
        note=f"{count_converged(coded)} converged, against the DQN's "
        f"{count_converged('authors-dqn')}. In the textbook version, {count_converged(arm)} "
        f"against {count_converged('dqn')}.",
        section="Do fewer runs fail?",
    )


def _fastest() -> Claim:
    arm = "authors-quadratic"
    times = PUBLISHED["to 5"]

    def sooner_than(rival: str, name: str) -> Criterion:
        test = speed_test(arm, rival)
        papers_gap = times[arm] - times[rival]
        return Criterion(
            f"Time to a mean return of +5, less that of {name}",
            targets.half_of(papers_gap),
            Estimate(test["gap"], test["low"], test["high"], f"{len(converged(arm))} seeds"),
            unit="episodes",
            decimals=0,
            paper=papers_gap,
        )

    return _Claim(
        "Quadratic VRAIL learns fastest.",
        [sooner_than("authors-dqn", "the DQN"), sooner_than("authors-linear", "Linear VRAIL")],
        variant=f"The three agents of the paper's table, each {_CODED}",
        note="Our own critique: this is no evidence for shaping. The quadratic agent's discount is "
        "0.98 and the others' is 0.99, and that alone changes a plain DQN's time by "
        f"{in_words(speed_test('authors-dqn-0.98', 'authors-dqn'))} episodes. Against that DQN, "
        f"the quadratic agent's gap is {in_words(speed_test(arm, 'authors-dqn-0.98'))}.",
        section="Does shaping make learning faster?",
    )


def claims() -> list[Claim]:
    """The chapter's seven claims."""
    return [
        _sub_goal(),
        _coupling(),
        _plain_fails(),
        _reliability(
            "Telling the DQN about walls makes it converge.", "walls", "The DQN with walls"
        ),
        _reliability("Linear VRAIL converges more reliably than DQN.", "linear", "Linear VRAIL"),
        _reliability(
            "A potential learnt beforehand makes DQN converge.",
            "transfer",
            "A DQN with a frozen linear potential",
        ),
        _fastest(),
    ]
