"""Chapter 5's lab: perfectly true sentences, and tested ones, on real scores and on noise."""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import combinations, pairwise
from typing import Annotated

import numpy as np

from helpers.labs import Choice, Data, Drawn, Prediction, Slider, Switch, View
from xaibook.core.errors import InputError
from xaibook.core.formatting import counted, percent
from xaibook.summaries.fuzzy.measures import QUANTIFIERS, ratio, value
from xaibook.summaries.fuzzy.membership import trapezoid

TITLE = "Can a perfectly true sentence be nothing but luck?"
MOST_FRAMES = 3000
MOST_CONDITIONS = 3
LEAST_FRAMES = 20  # A smaller slice is not tested.
CELLS = 30  # of the map: 3 elevations of the camera, by 10 distances
WEIGHT = 3  # that the paper's User B gives to focus, and to simplicity
SAME_PLACE = 0.5  # the IoU at which a sentence has found a planted weak spot
DISTANCE_WORDS = ("close", "medium", "far", "very far")
CORNERS = (25, 45, 60, 80, 100, 120)  # in metres: one word gives way to the next between each pair
SCORES = {"shuffled": "Shuffled", "real": "Real"}


def passes(p_values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Which sentences are beyond chance, given how many were tried.

    A sentence's length is its number of conditions.
    """
    level = 0.05  # the risk that we accept of any finding by chance
    equally_long = np.bincount(lengths)[lengths]
    share = 0.5**lengths / equally_long  # of that risk, for each sentence
    return np.asarray(p_values <= level * share)


@lru_cache(maxsize=1)
def all_sentences(data: Data) -> list[tuple[int, ...]]:
    """Every choice of a few words, each for a different column. The shortest come first."""
    columns = data["columns"].tolist()
    return [
        words
        for length in range(1, MOST_CONDITIONS + 1)
        for words in combinations(range(len(columns)), length)
        if len({columns[word] for word in words}) == length
    ]


def wording(data: Data, words: tuple[int, ...]) -> str:
    return " and ".join(data["conditions"][list(words)])


@lru_cache(maxsize=1)
def memberships(data: Data, corners: tuple[int, ...], frames: int) -> np.ndarray:
    """How well each sentence's conditions fit each frame: as well as the worst of them."""
    edges = (-math.inf, -math.inf, *corners, math.inf, math.inf)
    shapes = zip(edges[::2], edges[1::2], edges[2::2], edges[3::2], strict=False)
    of_distance = [trapezoid(data["distance"][:frames], shape) for shape in shapes]
    of_words = np.vstack([*of_distance, data["other_words"][:, :frames]], dtype=np.float32)
    sentences = all_sentences(data)
    fits = np.empty((len(sentences), frames), np.float32)
    so_far: dict[tuple[int, ...], np.ndarray] = {(): np.ones(frames, np.float32)}
    for words, of_sentence in zip(sentences, fits, strict=True):
        np.minimum(so_far[words[:-1]], of_words[words[-1]], out=of_sentence)
        so_far[words] = of_sentence
    return fits


def failures(data: Data, scores: str, planted: np.ndarray, rate: float, seed: int) -> np.ndarray:
    """Whether each frame fails. In the planted weak spot that is drawn afresh, at its rate."""
    random = np.random.default_rng(seed)
    shuffled = random.permutation(data["failed"])
    in_weak_spot = random.random(MOST_FRAMES) < rate
    return np.where(planted, in_weak_spot, shuffled if scores == "shuffled" else data["failed"])


def z_scores(size: np.ndarray, fails: np.ndarray, all_frames: int, all_fails: int) -> np.ndarray:
    """The root of each slice's G statistic, or 0 if it fails no more often than the rest."""
    rate = all_fails / all_frames
    fails = fails - 0.5  # Counts are whole numbers, so hold back half a failure.
    tested = (fails > rate * size) & (size >= LEAST_FRAMES)
    size, fails = size[tested], fails[tested]
    rest, other_fails = all_frames - size, all_fails - fails
    observed = np.array([fails, size - fails, other_fails, rest - other_fails])
    expected = np.array([size * rate, size * (1 - rate), rest * rate, rest * (1 - rate)])
    z = np.zeros(len(tested))
    z[tested] = np.sqrt(2 * np.sum(observed * np.log(observed / expected), axis=0).clip(min=0))
    return z


def check(corners: tuple[int, ...], spot: tuple[int, ...], seed: int) -> None:
    def are_whole(numbers: tuple[int, ...], under: int) -> bool:
        return isinstance(numbers, tuple) and all(
            type(number) is int and 0 <= number < under for number in numbers
        )

    if not are_whole(spot, CELLS) or not are_whole((seed,), 2**31):
        raise InputError("That is not a weak spot or a shuffle that this lab can make. Reset it.")
    are_corners = are_whole(corners, 1000) and len(corners) == len(CORNERS)
    if not are_corners or any(left >= right for left, right in pairwise(corners)):
        raise InputError("The words' corners must be six distances, in rising order. Reset them.")


def experiment(
    data: Data,
    scores: Annotated[str, Choice("The detector's scores:", SCORES)] = "shuffled",
    frames: Annotated[int, Slider("Frames in the sample:", 50, MOST_FRAMES, 50)] = 250,
    rate: Annotated[float, Slider("Failures in the weak spot:", 0.6, 1, 0.05, "%")] = 0.9,
    weighted: Annotated[bool, Switch("Also weigh focus and simplicity")] = False,
    spot: Annotated[tuple[int, ...], Drawn()] = (),
    corners: Annotated[tuple[int, ...], Drawn()] = CORNERS,
    seed: Annotated[int, Drawn()] = 0,
    passes: Callable[[np.ndarray, np.ndarray], np.ndarray] = passes,
) -> View:
    """Try every sentence on one sample, by the paper's truth and by a corrected test."""
    check(corners, spot, seed)
    planted = np.isin(data["cell"], spot)
    failed = failures(data, scores, planted, rate, seed)[:frames]
    sentences = all_sentences(data)
    lengths = np.array([len(words) for words in sentences])
    fits = memberships(data, corners, frames)

    # The paper's method: the sentence of most value comes first, and ties go to more support.
    support = fits.sum(axis=1, dtype=float).round(6)
    shares = ratio(fits[:, failed].sum(axis=1, dtype=float).round(6), support)
    truth = trapezoid(shares, QUANTIFIERS["many"])
    focus = truth * support / frames
    simplicity = 1 - lengths / len(set(data["columns"]))
    weight = WEIGHT if weighted else 0
    values = value(1, truth, focus, simplicity, weight, weight)
    first = np.lexsort((-support, -values))[0]

    # The tested search: a sentence's slice is the frames that it fits at least by half.
    slices = fits >= 0.5
    sizes = slices.sum(axis=1)
    z = z_scores(sizes, slices[:, failed].sum(axis=1), frames, int(failed.sum()))
    p_values = np.array([math.erfc(score / math.sqrt(2)) / 2 for score in z])
    passed = np.asarray(passes(p_values, lengths.copy()))
    if passed.shape != z.shape or passed.dtype != bool:
        raise InputError("passes must return True or False for each sentence.")
    passed = passed & (z > 0)

    weak = planted[:frames]
    in_both = slices[:, weak].sum(axis=1)
    ious = in_both / np.maximum(sizes + weak.sum() - in_both, 1)

    def report(sentence: int, quantifier: str, basis: str) -> View:
        return {
            "number": sentence,
            "text": f"{quantifier} frames fail where {wording(data, sentences[sentence])}.",
            "basis": basis,
            "frames": np.flatnonzero(slices[sentence]),
            "iou": ious[sentence],
        }

    paper = tested = None
    if truth[first] > 0:
        shown = 1 if truth[first] == 1 else min(truth[first], 0.99)  # Only 1 may read 1.00.
        basis = f"Truth {shown:.2f}, on a support of {support[first]:,.1f} frames."
        paper = report(int(first), "Many", basis)
    if passed.any():
        best = int(np.argmax(z * passed))
        there, elsewhere = failed[slices[best]], failed[~slices[best]]
        basis = f"{percent(there.mean())} of {len(there):,} frames fail there, and "
        tested = report(best, "More", f"{basis}{percent(elsewhere.mean())} of the rest.")
    view: View = {
        "failed": failed,
        "overall": failed.mean(),
        "support": support,
        "shares": shares,
        "perfect": np.flatnonzero(truth == 1),
        "passed": np.flatnonzero(passed),
        "paper": paper,
        "tested": tested,
        "can_be_found": bool(ious.max() >= SAME_PLACE),
    }
    return view | {"sentence": describe(view, scores, len(set(spot)), weighted)}


def finders(view: View) -> tuple[bool, bool]:
    """Whether the paper's first sentence is the planted weak spot, and whether the test's is."""
    paper, tested = view["paper"], view["tested"]
    return bool(paper and paper["iou"] >= SAME_PLACE), bool(tested and tested["iou"] >= SAME_PLACE)


def describe(view: View, scores: str, planted_cells: int, weighted: bool) -> str:
    perfect, passed = len(view["perfect"]), len(view["passed"])
    tried = counted(len(view["support"]), "sentence")
    true = f"{perfect or 'none'} {'are' if perfect > 1 else 'is'} perfectly true"
    beyond = f"{passed or 'none'} {'pass' if passed > 1 else 'passes'} the test"
    counts = f"Of {tried}, {true}, and {beyond}."
    is_all_planted = planted_cells == CELLS
    if is_all_planted and view["overall"] == 1:
        return f"Every frame fails, so no place is worse than another. {counts}"
    if planted_cells and not is_all_planted:
        if not view["can_be_found"]:
            return (
                f"{counts} No sentence covers mostly the same frames as the planted weak spot, so "
                "neither method can find it. Paint another shape, or drag a word to fit it."
            )
        by_paper, by_test = ("finds" if found else "misses" for found in finders(view))
        ranked = "With weights on focus and simplicity" if weighted else "By truth alone"
        return (
            f"{counts} {ranked}, the paper's first sentence {by_paper} the planted weak spot. "
            f"The tested search {by_test} it."
        )
    if is_all_planted:
        reason = "The whole map is planted with one failure rate"
    elif scores == "shuffled":
        reason = "The scores are shuffled"
    else:
        return f"These are the detector's real failures. {counts}"
    noise = f"{reason}, so there is nothing to find. {counts}"
    if passed:
        return f"{noise} That is a false alarm."
    return f"{noise} Every perfect sentence here is luck." if perfect else noise


def who_speaks(before: View, after: View) -> str:
    return WHO[len(after["perfect"]) > 0, len(after["passed"]) > 0]


def change_in_perfect(before: View, after: View) -> str:
    was, now = len(before["perfect"]), len(after["perfect"])
    if now > was:
        return MORE
    return VANISH if now <= was / 10 else REMAIN


def who_finds(before: View, after: View) -> str:
    return WHO[finders(after)]


WHO = {
    (True, False): "Only the paper's",
    (False, True): "Only the tested search",
    (True, True): "Both",
    (False, False): "Neither",
}
CHANGES = MORE, REMAIN, VANISH = "There are more", "Many remain", "They all but vanish"
PREDICTIONS = (
    Prediction(
        "On these shuffled scores, the paper's method finds perfect sentences. Give each frame its "
        "real score back. Which method then has something to report?",
        tuple(WHO.values()),
        {"scores": "real"},
        who_speaks,
    ),
    Prediction(
        "Back to the shuffled scores, but with 3,000 frames where there were 250. What becomes of "
        "the perfect sentences?",
        CHANGES,
        {"frames": 3000},
        change_in_perfect,
    ),
    Prediction(
        "In 2,000 shuffled frames we plant one weak spot: close up, with a low camera, 90% fail. "
        "The paper's method puts the truest sentence first. Whose first sentence names that place?",
        tuple(WHO.values()),
        {"frames": 2000, "spot": (20, 21)},
        who_finds,
    ),
)
