"""The claims of Kim, Jang and Han (2025)."""

from functools import partial

import numpy as np
import pandas as pd

from helpers.verdicts import Claim, Verdict, with_interval
from helpers.vrail.runs import (
    PUBLISHED,
    converged,
    count_converged,
    couplings,
    mean_potential,
    true_weights,
    weights,
)
from helpers.vrail.significance import comparisons, in_words
from xaibook.core.statistics import wilson_interval
from xaibook.subjects.taxi import task

_Claim = partial(Claim, page="4-vrail/4-does-it-hold")


def _rate(hits: np.ndarray) -> str:
    low, high = wilson_interval(hits.sum(), len(hits))
    return f"{hits.sum()} of {len(hits)} ({low:.0%} to {high:.0%})"


def _surer(arm: str, baseline: str) -> bool:
    test = comparisons("converged").loc[arm, baseline]
    return bool(test["gap"] > 0 and test["holm"] < 0.05)


def _speed(arm: str, baseline: str) -> pd.Series:
    return comparisons("to 5").loc[arm, baseline]


def _sooner(arm: str, baseline: str) -> bool:
    return bool(_speed(arm, baseline)["gap"] < 0 and _speed(arm, baseline)["holm"] < 0.05)


def _reliability(claim: str, arm: str, paper: str) -> Claim:
    coded = f"authors-{arm}"
    return _Claim(
        claim,
        f"As coded, {count_converged(coded)} converged, against DQN's "
        f"{count_converged('authors-dqn')}. As described, {count_converged(arm)} against "
        f"{count_converged('dqn')}. As coded, a gain of up to "
        f"{100 * comparisons('converged').loc[(coded, 'authors-dqn'), 'high']:.0f} percentage "
        "points is not ruled out.",
        Verdict.of(converged(coded).all(), _surer(coded, "authors-dqn"), _surer(arm, "dqn")),
        paper=paper,
        ours=_rate(converged(coded)),
        baseline=f"DQN: {count_converged('authors-dqn')}",
    )


def _learning() -> list[Claim]:
    plain, lead = converged("authors-dqn"), PUBLISHED["to 5"]
    low, high = wilson_interval(plain.sum(), len(plain))
    quadratic = "authors-quadratic"
    control = _speed("authors-dqn-0.98", "authors-dqn")
    return [
        _Claim(
            "A plain DQN sometimes fails to learn Taxi.",
            f"As coded, {count_converged('authors-dqn')} of our seeds converged. The paper had "
            "8 of 10.",
            Verdict.of(not plain.all(), low <= 0.8 <= high),
            paper="8 of 10 converge",
            ours=_rate(plain),
            page="4-vrail/3-experiment",
        ),
        _reliability("Telling the DQN about walls makes it converge.", "walls", "Every run"),
        _reliability(
            "Linear VRAIL converges more reliably than DQN.", "linear", "10 of 10, against 8"
        ),
        _reliability(
            "A potential learnt beforehand makes DQN converge.", "transfer", "5 of 5, against 4"
        ),
        _Claim(
            "Quadratic VRAIL learns fastest.",
            f"As coded, it is {-_speed(quadratic, 'authors-dqn')['gap']:.0f} episodes ahead of "
            f"DQN. But it has a lower discount, and with that a plain DQN is {-control['gap']:.0f} "
            f"ahead. As described, it is {_speed('quadratic', 'dqn')['gap']:.0f} behind.",
            Verdict.of(
                _speed(quadratic, "authors-dqn")["high"] < 0,
                _sooner(quadratic, "authors-dqn-0.98"),
                _sooner("quadratic", "dqn"),
            ),
            paper=f"−{lead['authors-dqn'] - lead[quadratic]:.0f} episodes to +5",
            ours=f"{in_words(_speed(quadratic, 'authors-dqn'))} episodes",
            baseline=f"DQN at its discount: {in_words(control)}",
        ),
    ]


def _explaining() -> list[Claim]:
    top = {
        arm: np.asarray(weights(arm).idxmax(axis=1) == "in taxi")
        for arm in ("linear", "authors-linear")
    }
    good = converged("linear")
    size, truth = weights("linear")["in taxi"][good], true_weights("linear")["in taxi"][good]
    ours, exact = couplings(mean_potential("authors-quadratic")), couplings(task.exact_values())
    pair = "passenger × destination"
    rank = int(ours.rank(ascending=False)[pair])
    return [
        _Claim(
            "The linear weights find the sub-goal: having the passenger aboard.",
            f"It is the largest weight in {top['linear'].sum()} of {len(good)} seeds, and in the "
            f"exact values too. Its size is {size.mean():.1f}, and the truth {truth.mean():.1f}.",
            Verdict.of(*(hits.mean() >= 0.8 for hits in top.values())),
            paper="The largest weight",
            ours=f"Largest in {_rate(top['linear'])}; size {with_interval(size, '.1f')}",
            baseline=f"Exact: largest; size {truth.mean():.1f}",
        ),
        _Claim(
            "The quadratic weights show a strong coupling of passenger and destination.",
            f"The coupling is real: {ours[pair]:.1f} points, and {exact[pair]:.1f} in the exact "
            f"values. But it is number {rank} of the {len(ours)} couplings. The strongest is "
            f"{ours.idxmax()}, at {ours.max():.1f}.",
            Verdict.of(ours[pair] > exact[pair] / 2, rank <= 2),
            paper="Strong",
            ours=f"{ours[pair]:.1f} points, number {rank} of {len(ours)}",
            baseline=f"Exact: {exact[pair]:.1f}",
        ),
    ]


def claims() -> list[Claim]:
    """A gain must survive Holm's correction. Intervals are over seeds."""
    return _explaining() + _learning()
