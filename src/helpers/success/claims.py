"""The claims of Muñoz, Portugal, Ayala, Fernandes and Cruz (2022)."""

from functools import partial

from helpers.stored import read_study
from helpers.verdicts import Claim, Verdict, with_interval
from xaibook.core.statistics import wilson_interval

_Claim = partial(Claim, page="2-success/4-does-it-hold")
_KINDS = ("exploring", "greedy")


def claims() -> list[Claim]:
    """All in the paper's room. Intervals are over seeds, and errors are mean absolute errors."""
    agents = read_study("escape-agents", "tasks.csv")
    escaped = agents.groupby(["recipe", "seed"])["greedy"].prod() == 1
    ours, theirs = escaped["paper"], escaped["authors"]
    low, high = wilson_interval(ours.sum(), len(ours))

    copies = read_study("escape-authors", "errors.csv", "authors")
    by_task = copies.groupby("task")[["error", "constant"]].mean()
    errors = read_study("escape-estimates", "errors.csv", "firm")
    errors = 100 * errors.groupby(["estimator", "agent", "seed"]).mean(numeric_only=True)
    exploring, greedy = (errors.loc["memory", kind] for kind in _KINDS)
    chained = errors.loc["frozen exploring", "exploring"]["overall"].mean()
    said = read_study("escape-estimates", "sentences.csv", "firm").query("log == 'memory'")
    wrong = [own["reversed"] / own["decided"] for _, own in said.groupby("agent")]
    last = read_study("escape-estimates", "route.csv", "firm").groupby("seed").last()
    return [
        _Claim(
            "Trained one task at a time, the agent learns to escape.",
            f"By the paper's recipe, the greedy agent escapes in {ours.sum()} of {len(ours)} "
            f"seeds. With the quirks of the authors' code, it does in {theirs.sum()} of "
            f"{len(theirs)}.",
            Verdict.of(ours.all()),
            paper="It escapes",
            ours=f"{ours.sum()} of {len(ours)} seeds ({low:.0%} to {high:.0%})",
        ),
        _Claim(
            "Training gives the published matrices.",
            "With the code's quirks, ours differ from the three by "
            + ", ".join(f"{100 * error:.1f}" for error in by_task["error"])
            + " points. The best single number would differ by "
            + ", ".join(f"{100 * error:.1f}" for error in by_task["constant"])
            + ".",
            Verdict.of((by_task["error"] < by_task["constant"].clip(upper=0.08)).all()),
            paper="Three matrices",
            ours=with_interval(100 * copies.groupby("seed")["error"].mean(), ".1f") + " points off",
            baseline=f"A constant: {100 * by_task['constant'].mean():.1f}",
        ),
        _Claim(
            "The counts give each action's probability of success.",
            f"For the agent that still explores, they are {exploring['error'].mean():.0f} points "
            f"from exact, where the best single number is {exploring['constant'].mean():.0f}. For "
            f"the greedy agent they are {greedy['error'].mean():.0f} points off, and the single "
            f"number is {greedy['constant'].mean():.0f}.",
            Verdict.of(
                *(own["error"].mean() < own["constant"].mean() for own in (exploring, greedy))
            ),
            ours=with_interval(greedy["error"], ".0f") + " points off, if greedy",
            baseline=f"A constant: {greedy['constant'].mean():.0f}",
        ),
        _Claim(
            "They can say why one action is better than another.",
            f"They put two actions in the wrong order {wrong[0].mean():.0%} of the time for the "
            f"exploring agent, and {wrong[1].mean():.0%} for the greedy one. That is far better "
            "than a coin, and short of the 5% that we ask of an unhedged sentence.",
            Verdict.of(*(own.mean() < bar for own in wrong for bar in (0.5, 0.05))),
            ours=with_interval(wrong[0], ".0%") + " reversed, if exploring",
            baseline="A coin: 50%",
        ),
        _Claim(
            "The mean of the three matrices gives the probability of the whole escape.",
            f"It is {exploring['overall'].mean():.0f} points from the exploring agent's true "
            f"chance, and {greedy['overall'].mean():.0f} from the greedy agent's. The last step "
            f"cannot fail, and it shows {last['memory'].mean():.0%}.",
            Verdict.of(*(own["overall"].mean() < 5 for own in (exploring, greedy))),
            paper="“Coherent”",
            ours=with_interval(exploring["overall"], ".0f") + " points off, if exploring",
            baseline=f"Our chain: {chained:.1f}",
        ),
        _Claim(
            "People who know no reinforcement learning can understand the explanations.",
            "That takes a study with people. We ran none.",
            Verdict.NOT_TESTABLE,
        ),
    ]
