"""The claims of Sudars, Namatēvs and Ozols (2022)."""

from functools import partial

import numpy as np

from helpers.pruning.signs import PUBLISHED
from helpers.stored import read_study
from helpers.verdicts import Claim, Verdict, spread, with_interval
from xaibook import pruning
from xaibook.subjects.signs.network import prepare
from xaibook.subjects.signs.stored import load_network

_Claim = partial(Claim, page="3-pruning/4-does-it-hold")


def _macs_saved(kernels: int) -> float:
    """It depends neither on which kernels go, nor on the images."""
    model, inputs = load_network("prystine-0"), prepare(np.zeros((16, 32, 32, 3), np.uint8))
    layer = pruning.LastLayer(model, inputs, "sigmoid4")
    cut = layer.cut(layer.order("l1")[:kernels])
    return 1 - pruning.count_macs(cut, inputs) / pruning.count_macs(model, inputs)


def claims() -> list[Claim]:
    """Intervals are over the three networks."""
    counts = read_study("sign-networks", "scores.csv", "prystine")
    totals = counts.groupby(["set", "unit"])[["correct", "images"]].sum()
    whole = totals["correct"] / totals["images"]
    trials = read_study("sign-last-layer", "accuracy.csv", "prystine").query("repair == 'none'")
    signs, lights = (
        trials.pivot_table(kind, ["ranking", "removed"], "unit") for kind in ("signs", "lights")
    )
    paper = signs.loc["paper"]
    lost, lost_lights = (100 * (own.loc["paper", 0] - own) for own in (signs, lights))
    chance = trials.query("ranking == 'random' and removed > 0")
    band = chance.pivot_table("signs", ["removed", "seed"], "unit").groupby("removed")
    clear_of_chance = (paper.drop(0) > band.quantile(0.95)).any(axis=None)
    lead = (lost.loc["reversed", 128] - lost.loc["paper", 128]).mean()
    kernels = read_study("sign-last-layer", "kernels.csv", "prystine").groupby("unit")
    rho = kernels[["paper", "taylor", "harm"]].corr("spearman")["harm"].unstack()
    saved = _macs_saved(45)
    return [
        _Claim(
            f"The classifier reads {PUBLISHED['signs']}% of GTSRB's test signs.",
            f"Ours read {spread(whole['signs'])}%.",
            Verdict.of(100 * whole["signs"].min() >= PUBLISHED["signs"]),
            paper=f"{PUBLISHED['signs']}%",
            ours=with_interval(whole["signs"]),
            page="3-pruning/3-experiment",
        ),
        _Claim(
            "Removing about 5% of the kernels costs only 2 points, on signs and on lights.",
            f"With 14 gone, signs lose {lost.loc['paper', 14].mean():.2f} points and lights "
            f"{lost_lights.loc['paper', 14].mean():.2f}. A random 14 cost "
            f"{lost.loc['random', 14].mean():.2f} on signs.",
            Verdict.of(lost.loc["paper", 14].max() <= 2, lost_lights.loc["paper", 14].max() <= 2),
            paper="2 points",
            ours=f"{with_interval(lost.loc['paper', 14], '.2f')} on signs",
            baseline=f"Random: {lost.loc['random', 14].mean():.2f}",
        ),
        _Claim(
            "The method tells low-impact kernels from high-impact ones.",
            f"Its order beats its reverse by {lead:.1f} points at 128 kernels. But it never beats "
            "the band of random orders, and its rank correlation with true harm is "
            f"{rho['paper'].mean():.2f}.",
            Verdict.of(lead > 0, clear_of_chance, rho["paper"].min() > 0.5),
            ours=f"Rank correlation with harm {with_interval(rho['paper'], '.2f')}",
            baseline=f"Random: 0. Taylor: {rho['taylor'].mean():.2f}",
        ),
        _Claim(
            "Removing 45 kernels improves performance by 17%.",
            f"It removes {45 / 256:.1%} of one layer, which is {saved:.1%} of the MACs. Our guess "
            "at the other layers' sizes sets this share.",
            Verdict.of(saved >= 0.17),
            paper="17%",
            ours=f"{saved:.1%} of the MACs, exactly",
        ),
        _Claim(
            "Removing about half of the kernels leaves a poor classifier.",
            f"With 128 gone, ours still read {spread(paper.loc[128])}% of the signs. They "
            f"collapse later: {spread(paper.loc[192])}% at 192.",
            Verdict.of(lost.loc["paper", 128].mean() > 10),
            ours=with_interval(paper.loc[128]),
            baseline=f"Random: {signs.loc['random', 128].mean():.1%}",
        ),
        _Claim(
            f"The classifier reads {PUBLISHED['lisa']}% of LISA's traffic lights.",
            "The paper trained on LISA, and we did not. As strangers to it, ours read "
            f"{spread(whole['lisa'])}%.",
            Verdict.NOT_TESTABLE,
            paper=f"{PUBLISHED['lisa']}%",
            ours=f"{whole['lisa'].min():.0%} to {whole['lisa'].max():.0%}, not trained on it",
        ),
    ]
