"""The claims of Hachaj and Piekarczyk (2025)."""

from functools import partial

from scipy import stats

from helpers.stored import read_study
from helpers.trees.arena import published
from helpers.verdicts import Claim, Verdict, mean_interval, with_interval
from xaibook.studies.trees.agents import GRID

_Claim = partial(Claim, page="1-policy-trees/7-does-it-hold")


def claims() -> list[Claim]:
    """Intervals are over the twelve agents."""
    order = list(GRID)
    loo = read_study("arena-trees", "leave_one_out.csv")
    tests = read_study("arena-trees", "held_out.csv")
    by_loo = loo.pivot_table("accuracy", "unit", "variant").loc[order]
    by_test = tests.pivot_table("accuracy", "unit", "variant").loc[order]
    mapped = tests.pivot_table("accuracy", "unit", ["variant", "condition"])
    gain = 100 * mapped.sub(by_test.naive, axis=0)
    clear = gain.apply(lambda points: mean_interval(points)[0] > 0)
    scores = read_study("arena-agents", "scores.csv").query("actions == 'sampled'")
    won = (scores.collected / scores.episodes).set_axis(scores.unit)[order]
    settings = loo.query("variant == 'authors'").pivot_table(
        "accuracy", ["alpha", "threshold"], "unit"
    )
    tuned = 100 * (settings.max() - by_loo.naive)
    mild = sum(alpha == 1 and threshold <= 0.3 for alpha, threshold in settings.idxmax())
    trend = stats.spearmanr([GRID[unit]["resolution"] for unit in order], by_loo.naive)
    copying = by_loo["previous frame"].mean()
    theirs = published().query("variant == 'naive'")["accuracy"]
    return [
        _Claim(
            "All twelve agents learn to collect the coin.",
            f"{(won == 1).sum()} of ours won all 500 episodes, and the worst won "
            f"{won.min():.0%}. We shaped the reward.",
            Verdict.of(won.min() >= 0.98),
            paper="100%",
            ours=f"{won.min():.0%} to {won.max():.0%}",
            page="1-policy-trees/2-ppo",
        ),
        _Claim(
            "Trees on region features match the network 91–97% of the time.",
            f"By the paper's test ours get {by_loo.naive.min():.0%} to {by_loo.naive.max():.0%}. "
            f"On fresh episodes they get {by_test.naive.min():.0%} to {by_test.naive.max():.0%}, "
            f"where the commonest action gets {by_test.majority.mean():.0%} on average.",
            Verdict.of(by_loo.naive.mean() > 0.91, (by_test.naive > by_test.majority).all()),
            paper=f"{theirs.mean():.1%} on average",
            ours=f"{by_loo.naive.mean():.1%}; on fresh episodes {with_interval(by_test.naive)}",
            baseline=f"Commonest action: {by_test.majority.mean():.1%}",
        ),
        _Claim(
            "A high leave-one-out score shows that the approximation works.",
            f"Copying the previous frame scores {copying:.1%}, against the trees' "
            f"{by_loo.naive.mean():.1%}. The trees do work, but it takes fresh episodes to show "
            "it.",
            Verdict.of(by_loo.naive.mean() > copying, copying < 0.91),
            paper=f"{theirs.min():.1%} to {theirs.max():.1%}",
            ours=with_interval(by_loo.naive),
            baseline=f"Previous frame: {copying:.1%}",
        ),
        _Claim(
            "GradCAM improves the approximation by 1 to 2 points.",
            f"The best of 24 settings adds {tuned.mean():.1f} on the paper's test, or more by its "
            "equations. With the chosen action hidden, on fresh episodes, the two variants add "
            f"{with_interval(gain['authors', 'fixed action'], '+.1f')} and "
            f"{with_interval(gain['gradcam', 'fixed action'], '+.1f')}.",
            Verdict.of(clear[:, "paper"].any(), clear[:, "fixed action"].any()),
            paper="+1 to +2 points",
            ours=f"{with_interval(gain['gradcam', 'paper'], '+.1f')} by its equations",
            baseline=f"Action hidden: {with_interval(gain['gradcam', 'fixed action'], '+.1f')}",
        ),
        _Claim(
            "The best setting is usually α = 1 with a low threshold.",
            f"It is α = 1 and t ≤ 0.3 for {mild} of our twelve agents.",
            Verdict.of(mild > 6),
            paper="Most agents",
            ours=f"{mild} of {len(order)}",
        ),
        _Claim(
            "Fidelity does not depend on the camera's resolution.",
            f"The rank correlation is {trend.statistic:.2f} (p = {trend.pvalue:.2f}). With twelve "
            "agents, only a strong trend would show.",
            Verdict.of(trend.pvalue > 0.05),
            paper="No trend",
            ours=f"Rank correlation {trend.statistic:.2f} (p = {trend.pvalue:.2f})",
        ),
        _Claim(
            "People find the rules easy to interpret.",
            "That needs a study with people. The trees that are scored are unpruned, and much "
            "larger than those that are drawn.",
            Verdict.NOT_TESTABLE,
        ),
    ]
