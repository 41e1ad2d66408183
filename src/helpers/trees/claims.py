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
_VARIANT = "The paper's leave-one-out test and its authors' Grad-CAM, on our twelve agents."
_LOWEST_NAIVE, _LOWEST_WEIGHTED = 0.911, 0.922  # As the paper's discussion gives them.


def _by_setting(runs: pd.DataFrame, variant: str) -> pd.DataFrame:
    """Mean fidelity, with a row for each α and t and a column for each agent."""
    variant_runs = runs[runs["variant"] == variant]
    return variant_runs.pivot_table("accuracy", ["alpha", "threshold"], "unit")[list(GRID)]


def _mild(settings: pd.DataFrame) -> list[bool]:
    return [alpha == 1 and threshold <= 0.3 for alpha, threshold in settings.idxmax()]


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
    naive, paper_naive = (_by_setting(runs, "naive").iloc[0] for runs in (loo, paper))
    mapped, paper_mapped = (_by_setting(runs, "authors") for runs in (loo, paper))
    copying = loo.query("variant == 'previous frame'").groupby("unit")["accuracy"].mean()
    paper_gain = (paper_mapped.max() - paper_naive).mean()
    by_equations = 100 * (_by_setting(loo, "gradcam").max() - naive)
    hidden = 100 * (fresh["authors", "fixed action"] - fresh["naive", ""])
    lead = 100 * (fresh["naive", ""] - fresh["majority", ""])
    pixels = np.array([agent["resolution"] for agent in GRID.values()])
    fine = pixels >= 96  # The three finest of the six cameras.
    trend = rank_correlation(pixels, mapped.max(), "agents")
    span = f"{trend.value:.2f} ({trend.low:.2f} to {trend.high:.2f})".replace("-", "−")
    gap = mean_difference(mapped.max()[fine], mapped.max()[~fine], "agents")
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
                    (
                        "with the best map",
                        "0.922",
                        _LOWEST_WEIGHTED,
                        mapped.max(),
                        paper_mapped.max(),
                    ),
                )
            ],
            variant=_VARIANT,
            note="The paper gives its agents' scores as ranges, and each target is the low end: "
            "its lowest score with no map, and with the best one. Its figure above is its mean.",
            page=_EXPERIMENT,
            section="Tables 1 and 2",
        ),
        _Claim(
            "A high leave-one-out score shows that the approximation works.",
            [
                Criterion(
                    "The score of copying the previous frame, which explains nothing",
                    targets.stated("0.911", high=_LOWEST_NAIVE),
                    mean_of(copying, "agents"),
                    unit="%",
                )
            ],
            variant="The paper's leave-one-out test, on our twelve agents.",
            note="The target is the lowest score that the paper counts as a success. The trees do "
            "work, but it takes fresh episodes to show it: there they lead the commonest action "
            f"by {with_interval(lead, '.1f')} points.",
            section="A fair test: fresh episodes",
        ),
        _Claim(
            "Grad-CAM improves the approximation by about 1 to 2 points.",
            [
                Criterion(
                    "Fidelity gained by the best of 24 maps",
                    targets.stated("about 0.01 to 0.02", 0.01, 0.02),
                    mean_of(mapped.max() - naive, "agents"),
                    unit="points",
                    paper=paper_gain,
                )
            ],
            variant=_VARIANT,
            note="It misses narrowly, and the paper says “about”. By the paper's equations it "
            f"gains {with_interval(by_equations, '.1f')} points. "
            "But a map is made for the action being predicted. With that action hidden, on fresh "
            f"episodes, the authors' variant gains {with_interval(hidden, '.1f')}.",
            page=_EXPERIMENT,
            section="Tables 1 and 2",
        ),
        _Claim(
            "The best setting is usually α = 1 with a low threshold.",
            [
                Criterion(
                    "Agents whose best map has α = 1 and t of at most 0.3",
                    targets.USUALLY,
                    rate_of(_mild(mapped), "agents"),
                    unit="%",
                    decimals=0,
                    paper=float(np.mean(_mild(paper_mapped))),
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
                    paper=paper_mapped.max()[fine].mean() - paper_mapped.max()[~fine].mean(),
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
