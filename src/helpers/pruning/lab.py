"""Chapter 3's lab: the reader cuts kernels out, against the paper's order and random ones."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Annotated

import numpy as np

from helpers.labs import Data, Drawn, Prediction, Switch, View
from xaibook.core.errors import InputError
from xaibook.core.formatting import counted
from xaibook.pruning.paper.head import Head

TITLE = "Can you choose kernels better than chance?"
KERNELS = 256  # They are numbered in the paper's order, so kernel 0 is the vaguest.
CHARTED = (0, 64, 96, *range(128, KERNELS, 16), KERNELS - 1)  # counts of cuts on the chart
HARDEST_HIT = 5  # classes that the lab shows

STRIPES = (*range(0, KERNELS, 4), *range(2, KERNELS, 4), *range(1, KERNELS, 4))
"""Three kernels in every four, with no regard to what they do."""
LEAST_VAGUE_FIRST = tuple(reversed(range(KERNELS)))


def vagueness(peaks: np.ndarray) -> np.ndarray:
    """For each kernel, the share of images on which it peaks at the edge.

    peaks[kernel, row, column] counts the images on which it peaks there.
    """
    edge = np.ones((5, 5))
    edge[1:4, 1:4] = 0
    at_edge = (peaks * edge).sum(axis=(1, 2))
    return np.asarray(at_edge / peaks.sum(axis=(1, 2)))


@lru_cache(maxsize=1)
def last_layer(data: Data) -> tuple[Head, np.ndarray]:
    """The classifier, and what each kernel gives it for each test image."""
    weights, bias, means, covariance, features = (
        data[name].astype(float) for name in ("weights", "bias", "means", "covariance", "features")
    )
    return Head(weights, bias, means, covariance, int(data["input_count"])), features


def is_right(data: Data, cut: Sequence[int], repair: bool) -> np.ndarray:
    """For each test image, whether the network names it rightly without these kernels."""
    head, features = last_layer(data)
    logits = head.logits(features, cut, "least squares" if repair else "none")
    return np.asarray(logits.argmax(axis=1) == data["labels"])


remembered = lru_cache(maxsize=256)(is_right)  # One more cut leaves most of the chart as it was.


def curve(data: Data, order: Sequence[int], counts: Sequence[int], repair: bool) -> list[float]:
    """The accuracy after each count of cuts, taken from the start of the order."""
    return [remembered(data, tuple(sorted(order[:count])), repair).mean() for count in counts]


def hardest_hit(labels: np.ndarray, before: np.ndarray, after: np.ndarray) -> list[dict[str, int]]:
    """The classes that lose the most images, with how many were read rightly before and after."""
    images = np.bincount(labels)
    was = np.bincount(labels[before], minlength=len(images))
    now = np.bincount(labels[after], minlength=len(images))
    worst = np.argsort(now - was, kind="stable")[:HARDEST_HIT]
    return [
        {"label": label, "images": images[label], "was": was[label], "now": now[label]}
        for label in worst
        if now[label] < was[label]
    ]


def check(cut: tuple[int, ...]) -> None:
    are_kernels = isinstance(cut, tuple) and all(
        type(kernel) is int and 0 <= kernel < KERNELS for kernel in cut
    )
    if not are_kernels or len(set(cut)) < len(cut):
        raise InputError("That is not a list of this layer's kernels. Reset the lab.")
    if len(cut) == KERNELS:
        raise InputError(
            "With every kernel cut, nothing of the image reaches the classifier. It gives one "
            "answer to all, and no repair can help. Put a kernel back."
        )


def experiment(
    data: Data,
    cut: Annotated[tuple[int, ...], Drawn()] = STRIPES,
    repair: Annotated[bool, Switch("Repair the classifier after the cut")] = False,
    vagueness: Callable[[np.ndarray], np.ndarray] = vagueness,
) -> View:
    """Cut these kernels in this order, and as many in the paper's order and in random ones."""
    check(cut)
    scores = np.asarray(vagueness(data["peaks"].copy()), float)
    if scores.shape != (KERNELS,) or not np.isfinite(scores).all():
        raise InputError(f"vagueness must return {KERNELS} finite numbers, one for each kernel.")
    vaguest_first = np.argsort(-scores, kind="stable").tolist()

    counts = sorted({*CHARTED, len(cut)})
    here = counts.index(len(cut))
    yours = curve(data, cut, counts[: here + 1], repair)
    paper = curve(data, vaguest_first, counts, repair)
    # The random orders never change, so the page has worked them out: (count, order).
    random = data["random_repaired" if repair else "random"][counts] / len(data["labels"])
    before = remembered(data, (), False)
    after = remembered(data, tuple(sorted(cut)), repair)
    [unrepaired] = curve(data, vaguest_first, [len(cut)], repair=False)
    sentence = describe(len(cut), repair, yours[0], yours[-1], paper[here], random[here])
    if repair and cut:
        sentence += f" With no repair, cutting the vaguest gets {unrepaired:.1%}."
    return {
        "vagueness": scores,
        "vaguest_first": vaguest_first,
        "counts": counts,
        "yours": yours,
        "paper": paper,
        "lowest": random.min(axis=1),
        "highest": random.max(axis=1),
        "paper_unrepaired": unrepaired,
        "hardest_hit": hardest_hit(data["labels"], before, after),
        "sentence": sentence,
    }


def describe(
    count: int, repair: bool, whole: float, yours: float, paper: float, random: np.ndarray
) -> str:
    if not count:
        return f"With all its kernels, the network gets {whole:.1%} of the test images right."
    state = "cut and the rest repaired" if repair else "cut"
    low, high = random.min(), random.max()
    band = f"all get {low:.1%}" if low == high else f"get {low:.1%} to {high:.1%}"
    beaten, tied = int(np.sum(yours > random)), int(np.sum(yours == random))
    ties = f", and ties with {tied}" if tied else ""
    return (
        f"With {counted(count, 'kernel')} {state}, your network gets {yours:.1%} of the test "
        f"images right. Uncut, it got {whole:.1%}. Cutting the vaguest gets {paper:.1%}, and "
        f"{len(random)} random choices {band}. Yours beats {beaten or 'none'} of them{ties}."
    )


def points_lost(view: View) -> float:
    return float(100 * (view["yours"][0] - view["yours"][-1]))


def cost(before: View, after: View) -> str:
    if points_lost(after) < 2:
        return LITTLE
    return SOME if points_lost(after) <= 20 else MUCH


def against_the_paper(before: View, after: View) -> str:
    return REPAIR if after["yours"][-1] > after["paper_unrepaired"] else CHOICE


COSTS = LITTLE, SOME, MUCH = "Under 2 points", "2 to 20 points", "Over 20 points"
RIVALS = CHOICE, REPAIR = "The paper's choice, unrepaired", "The opposite choice, repaired"
PREDICTIONS = (
    Prediction(
        "The paper cuts the 45 vaguest kernels, and calls that cheap. Put all the kernels back, "
        "and cut the 45 least vague, which it values most. How much accuracy is lost?",
        COSTS,
        {"cut": LEAST_VAGUE_FIRST[:45]},
        cost,
    ),
    Prediction(
        "Now only 32 kernels may stay. The paper keeps the 32 least vague. We keep the 32 vaguest, "
        "but repair the classifier. Which network gets more right?",
        RIVALS,
        {"cut": LEAST_VAGUE_FIRST[:-32], "repair": True},
        against_the_paper,
    ),
)
