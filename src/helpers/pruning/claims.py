"""The claims of Sudars, Namatēvs and Ozols (2022)."""

from functools import partial

from helpers import targets
from helpers.estimates import mean_of
from helpers.pruning.published import ACCURACY
from helpers.pruning.results import (
    accuracy_lost,
    harm_correlations,
    unpruned_scores,
)
from helpers.verdict_rule import Claim, Criterion
from xaibook.core.formatting import percent

_NETWORKS = "Our guess at the paper's network, trained three times on the photographs"
_PRUNED = f"{_NETWORKS}, and ranked on 500 training images."

_Claim = partial(Claim, page="3-pruning/4-does-it-hold", variant=_PRUNED)
_Rebuilt = partial(Claim, page="3-pruning/3-experiment", section="How good is the classifier?")
_over_networks = partial(mean_of, over="networks")


def _loss(images: str, removed: int, target: targets.Target, paper: float | None) -> Criterion:
    """The accuracy that the paper's order loses, beside what a random order loses."""
    lost = accuracy_lost(images).xs(removed, level="removed")
    return Criterion(
        f"Accuracy lost on {images} when the {removed} vaguest kernels go",
        target,
        _over_networks(lost.loc["paper"]),
        unit="points",
        decimals=2,
        paper=paper,
        baseline=("random kernels", lost.loc["random"].to_numpy().mean()),
    )


def _tells_kernels_apart() -> Claim:
    lost = accuracy_lost().xs(45, level="removed")
    rho = harm_correlations()
    points = 100 * lost.mean(axis=1)
    return _Claim(
        "The method tells low-impact kernels from high-impact ones.",
        [
            Criterion(
                "How much more the 45 least vague kernels cost than the 45 vaguest",
                targets.HIGHER,
                _over_networks(lost.loc["reversed"] - lost.loc["paper"]),
                unit="points",
                decimals=2,
            ),
            Criterion(
                "Rank correlation of the paper's order with the harm of removing each kernel alone",
                targets.CORRELATED,
                _over_networks(rho["paper"]),
                unit="",
                decimals=2,
                baseline=("Taylor's order", rho["taylor"].mean()),
            ),
        ],
        note="The two ends of the order differ, but it says little about any one kernel. "
        f"The 45 vaguest cost {points['paper']:.2f} points, and a random 45 cost "
        f"{points['random']:.2f}.",
        section="Does the order beat chance?",
    )


def claims() -> list[Claim]:
    """Intervals are over the three networks."""
    accuracy = unpruned_scores()["accuracy"]
    lisa = accuracy.loc["lisa"]
    two_points = targets.stated("a loss of only 2%", high=0.02)
    return [
        _Rebuilt(
            f"A network of this kind can read {ACCURACY['signs']:.2%} of GTSRB's test signs.",
            [
                Criterion(
                    "Accuracy on the test signs",
                    targets.as_good_as(ACCURACY["signs"]),
                    _over_networks(accuracy.loc["signs"]),
                    unit="%",
                    decimals=2,
                    paper=ACCURACY["signs"],
                )
            ],
            variant=f"{_NETWORKS}.",
            note="This shows that the figure is within reach. It is no check of the authors' own "
            "network, which we do not have.",
        ),
        _Claim(
            "Removing about 5% of the last layer's kernels costs only 2 points of accuracy.",
            [_loss(images, 14, two_points, paper=0.02) for images in ("signs", "lights")],
            note="The claim is about the cost alone. Set it beside the baseline before you credit "
            "the explanation.",
            section="Does the order beat chance?",
        ),
        _tells_kernels_apart(),
        _Claim(
            "A 17% improvement, read as 17% fewer kernels in the last layer, costs only 6 points.",
            [_loss("signs", 45, targets.stated("loss of only 6%", high=0.06), paper=0.06)],
            note="The paper's “17% performance improvement” is ambiguous. It matches Table 1's 45 "
            "kernels of 256. As a speed-up it cannot be tested, since the paper gives no time "
            "after pruning, and we had to guess the sizes of the other layers.",
            section="What does “17%” mean?",
        ),
        _Claim(
            "Removing about half of the last layer's kernels would leave a poor classifier.",
            [_loss("signs", 128, targets.LARGE, paper=None)],
            note="The paper gives no figure for this. Our networks lose far less than the paper's "
            "did at 45 kernels too, so the difference may lie in the networks.",
            section="Does the order beat chance?",
        ),
        _Rebuilt(
            f"The classifier reads {ACCURACY['lisa']:.2%} of LISA's traffic lights.",
            variant="The paper trained on LISA. We did not, since its licence is non-commercial.",
            note=f"Trained on other lights, ours read {percent(lisa.min())} "
            f"to {percent(lisa.max())}.",
        ),
    ]
