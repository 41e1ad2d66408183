"""The claims of Kim, Jang and Han (2025), all judged on what the authors' code does."""

from functools import partial
from itertools import compress

import numpy as np
import pandas as pd

from helpers import targets
from helpers.estimates import Estimate, mean_of, rate_of
from helpers.verdict_rule import Claim, Criterion
from helpers.vrail.runs import (
    PUBLISHED,
    PUBLISHED_GAIN,
    converged,
    count_converged,
    couplings,
    potentials,
    raw_couplings,
    true_weights,
    weights,
)
from helpers.vrail.significance import in_words, reliability_gain, speed_test
from xaibook.subjects.taxi import task

_Claim = partial(Claim, page="4-vrail/4-does-it-hold")
_CODED = "as the authors' code trains it, on Taxi-v4."
PAIR = "passenger × destination"


def _standing(sizes: pd.Series) -> float:
    """The coupling that the paper names, over the mean of the other five."""
    return float(sizes[PAIR] / sizes.drop(PAIR).mean())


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
        note=f"It leads in the exact values too. But VRAIL puts it at {found:.1f}, and it is worth "
        f"{truth:.1f} on the states that these agents visit.",
        section="Are the weights true?",
    )


def _coupling() -> Claim:
    arm = "authors-quadratic"
    good = list(compress(potentials(arm), converged(arm)))
    exact = couplings(task.exact_values())
    raw = [_standing(raw_couplings(potential.weights)) for potential in good]
    added = couplings(np.array([potential(task.ONE_HOT) for potential in good]))
    criterion = partial(Criterion, target=targets.STRONG, unit="times", decimals=2)
    return _Claim(
        "The quadratic weights show a strong coupling of passenger and destination.",
        [
            criterion(
                "Size of those raw weights, over the mean for the five other pairs of groups",
                ours=mean_of(raw, "seeds"),
            ),
            criterion(
                "The same, for what the pairs add beyond single features",
                ours=mean_of(added.apply(_standing, axis=1), "seeds"),
                baseline=("the exact values", _standing(exact.iloc[0])),
            ),
        ],
        variant=f"Quadratic VRAIL, {_CODED} Runs that converged.",
        note="The coupling is real, though even the exact values only come close to this target. "
        "In VRAIL's weights it is weaker than the other pairs' mean, and the strongest is "
        f"{added.mean().idxmax()}.",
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
        f"is whether they are as common as in the paper. As described, {count_converged('dqn')} "
        "converged.",
        section="Do fewer runs fail?",
    )


def _reliability(claim: str, arm: str, agent: str) -> Claim:
    coded = f"authors-{arm}"
    return _Claim(
        claim,
        [
            Criterion(
                "Gain over a plain DQN in the share of runs that converge",
                targets.half_of(PUBLISHED_GAIN),
                reliability_gain(coded, "authors-dqn"),
                unit="points",
                decimals=0,
                paper=PUBLISHED_GAIN,
            )
        ],
        variant=f"{agent}, {_CODED}",
        note=f"{count_converged(coded)} converged, against the DQN's "
        f"{count_converged('authors-dqn')}. As described, {count_converged(arm)} against "
        f"{count_converged('dqn')}.",
        section="Do fewer runs fail?",
    )


def _fastest() -> Claim:
    arm = "authors-quadratic"
    times = PUBLISHED["to 5"]
    lead = times[arm] - times["authors-dqn"]
    fair = speed_test(arm, "authors-dqn-0.98")
    return _Claim(
        "Quadratic VRAIL learns fastest.",
        [
            Criterion(
                "Change in the time to a mean return of +5, against a DQN with the same discount",
                targets.half_of(lead),
                Estimate(fair["gap"], fair["low"], fair["high"], f"{len(converged(arm))} seeds"),
                unit="episodes",
                decimals=0,
            )
        ],
        variant=f"Quadratic VRAIL, {_CODED} Its discount is 0.98, and the paper's DQN's is 0.99.",
        note=f"The paper's lead of {-lead:.0f} episodes over its own DQN does reproduce: our "
        f"change is {in_words(speed_test(arm, 'authors-dqn'))}. But that is no evidence for "
        "shaping, since the lower discount alone changes a plain DQN's time by "
        f"{in_words(speed_test('authors-dqn-0.98', 'authors-dqn'))}.",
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
