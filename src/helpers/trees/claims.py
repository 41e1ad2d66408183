"""The claims of Hachaj and Piekarczyk (2025)."""

from functools import partial

import numpy as np
import pandas as pd

from helpers import targets
from helpers.estimates import mean_difference, mean_of, rank_correlation, rate_of, with_interval
from helpers.stored import read_study
from helpers.trees.arena import published
from helpers.verdict_rule import Claim, Criterion
from xaibook.studies.trees.agents import GRID

_Claim = partial(Claim, page="1-policy-trees/7-does-it-hold")
_EXPERIMENT = "1-policy-trees/6-experiment"
_VARIANT = (
    "The paper's leave-one-out test and its authors' Grad-CAM, on three recordings of each of our "
    "twelve agents. As in the paper, each recording has its own best map."
)
_LOWEST_NAIVE, _LOWEST_WEIGHTED = 0.911, 0.922  # As the paper's discussion gives them.


def _best_settings(runs: pd.DataFrame, variant: str) -> pd.DataFrame:
    """The row of each recording's best α and t. The paper has one recording of each agent."""
    recording = [column for column in ("unit", "recording") if column in runs]
    of_variant = runs[runs["variant"] == variant]
    return of_variant.loc[of_variant.groupby(recording)["accuracy"].idxmax()]


def best_scores(runs: pd.DataFrame, variant: str) -> pd.Series:
    """Each agent's fidelity: the best on a recording, as in the paper, and then the mean."""
    return _best_settings(runs, variant).groupby("unit")["accuracy"].mean()[list(GRID)]


def mild_wins(runs: pd.DataFrame) -> pd.Series:
    """The share of each agent's recordings whose best map has α = 1 and t of at most 0.3."""
    best = _best_settings(runs, "authors")
    is_mild = (best["alpha"] == 1) & (best["threshold"] <= 0.3)
    return is_mild.groupby(best["unit"]).mean()[list(GRID)]


def _learning() -> Claim:
    scores = read_study("arena-agents", "scores.csv").query("actions == 'sampled'")
    worst = scores.set_index("unit").loc[list(GRID)].sort_values("collected").iloc[0]
    won = rate_of(np.arange(worst.episodes) < worst.collected, "episodes")
    what = "Episodes won by the worst of the twelve"
    return _Claim(
        "All twelve agents learn to collect the coin.",
        [Criterion(what, targets.as_good_as(1), won, unit="%", paper=1)],
        variant="Our simulator and our own PPO, with a shaped reward and sampled actions.",
        page="1-policy-trees/2-ppo",
        section="The paper's twelve agents",
    )


def claims() -> list[Claim]:
    """But for the first claim's, intervals are over the twelve agents."""
    loo = read_study("arena-trees", "leave_one_out.csv")
    paper = published()
    tests = read_study("arena-trees", "held_out.csv").fillna({"condition": ""})
    fresh = tests.pivot_table("accuracy", "unit", ["variant", "condition"]).loc[list(GRID)]
    naive, paper_naive = (best_scores(runs, "naive") for runs in (loo, paper))
    mapped, paper_mapped = (best_scores(runs, "authors") for runs in (loo, paper))
    copying = loo.query("variant == 'previous frame'").groupby("unit")["accuracy"].mean()
    paper_gain = (paper_mapped - paper_naive).mean()
    by_equations = 100 * (best_scores(loo, "gradcam") - naive)
    hidden = 100 * (fresh["authors", "fixed action"] - fresh["naive", ""])
    lead = 100 * (fresh["naive", ""] - fresh["majority", ""])
    pixels = np.array([agent["resolution"] for agent in GRID.values()])
    fine = pixels >= 96  # The three finest of the six cameras.
    trend = rank_correlation(pixels, mapped, "agents")
    span = f"{trend.value:.2f} ({trend.low:.2f} to {trend.high:.2f})".replace("-", "−")
    gap = mean_difference(mapped[fine], mapped[~fine], "agents")
    return [
        _learning(),
        _Claim(
            "Trees on region features match the network more than 91% of the time.",
            [
                Criterion(
                    f"Mean fidelity {how}",
                    targets.stated(words, low=lowest),
                    mean_of(ours, "agents"),
                    unit="%",
                    paper=theirs.mean(),
                )
                for how, words, lowest, ours, theirs in (
                    ("with no map", "0.911", _LOWEST_NAIVE, naive, paper_naive),
                    ("with the best map", "0.922", _LOWEST_WEIGHTED, mapped, paper_mapped),
                )
            ],
            variant=_VARIANT,
            note="We ask for at least the score of the paper's worst agent. The paper's figure "
            "shown here is the mean of its twelve. "
            "Our own critique: this test says little, since copying the previous frame scores "
            f"{with_interval(copying)}. On fresh episodes the trees do lead the commonest action, "
            f"by {with_interval(lead, '.1f')} points.",
            section="A fair test: fresh episodes",
        ),
        _Claim(
            "Grad-CAM improves the approximation by about 1 to 2 points.",
            [
                Criterion(
                    "Fidelity gained by the best of 24 maps",
                    targets.stated("about 0.01 to 0.02", 0.01, 0.02),
                    mean_of(mapped - naive, "agents"),
                    unit="points",
                    paper=paper_gain,
                )
            ],
            variant=_VARIANT,
            note=f"With standard Grad-CAM the gain is {with_interval(by_equations, '.1f')} points. "
            "Our own critique: a map is made for the action being predicted. For one fixed "
            "action, on fresh episodes, the authors' variant gains "
            f"{with_interval(hidden, '.1f')}.",
            page=_EXPERIMENT,
            section="Tables 1 and 2",
        ),
        _Claim(
            "The best setting is usually α = 1 with a low threshold.",
            [
                Criterion(
                    "Recordings whose best map has α = 1 and t of at most 0.3",
                    targets.USUALLY,
                    mean_of(mild_wins(loo), "agents"),
                    unit="%",
                    decimals=0,
                    paper=mild_wins(paper).mean(),
                )
            ],
            variant=_VARIANT,
            page=_EXPERIMENT,
            section="Which α and t work best?",
        ),
        _Claim(
            "The camera's resolution makes no difference to fidelity.",
            [
                Criterion(
                    "Fidelity with the three finest cameras, less that with the three coarsest",
                    targets.NO_DIFFERENCE,
                    gap,
                    unit="points",
                    paper=paper_mapped[fine].mean() - paper_mapped[~fine].mean(),
                )
            ],
            variant=_VARIANT,
            note="This rules out a large effect only. Twelve agents are too few to rule out a "
            f"slight trend. The rank correlation with resolution is {span}, where 0 is no trend "
            "and 1 is a score that always rises with it.",
            page=_EXPERIMENT,
            section="Tables 1 and 2",
        ),
        _Claim(
            "People find the rules easy to interpret.",
            variant="It takes a study with people.",
            note="The trees that are scored are grown in full, and are larger than those drawn.",
            page=_EXPERIMENT,
            section="The Grad-CAM trees",
        ),
    ]
