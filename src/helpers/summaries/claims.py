"""The claims of Alvey, Anderson, Keller and Buck (2023)."""

import numpy as np
import pandas as pd

from helpers import targets
from helpers.estimates import exact, rate_of
from helpers.stored import read_study
from helpers.summaries import published
from helpers.summaries.published import TABLE_3, TABLE_4
from helpers.verdict_rule import Claim, Criterion
from xaibook.core.formatting import percent

HALF_GRID, USUAL_SIZE = 11_880, 1000


def sample_lists() -> pd.DataFrame:
    """For each size, ranking and sample: the shares of the top ten that are thin, and that held."""
    lists = read_study("drone-samples", "lists.csv")
    return lists.assign(**{name: lists[name] / lists["statements"] for name in ("thin", "held")})


def lists_of(lists: pd.DataFrame, frames: int, ranking: str) -> pd.DataFrame:
    """The rows of :func:`sample_lists` for one size and one ranking."""
    return lists[(lists["frames"] == frames) & (lists["ranking"] == ranking)]


def _tailoring() -> Claim:
    lists = read_study("drone-readers", "lists.csv")
    for_a, for_b = (lists[lists["user"] == user] for user in "AB")
    names = ["simplicity", "focus"]
    theirs = TABLE_4[names].mean() - TABLE_3[names].mean()
    ours = for_b[names].mean() - for_a[names].mean()
    return Claim(
        "The weights give User B shorter and broader sentences than User A.",
        [
            Criterion(
                f"User B's lead over User A in mean {name}, on a scale of 0 to 1",
                targets.half_of(theirs[name]),
                exact(ours[name]),
                unit="",
                decimals=decimals,
                paper=theirs[name],
            )
            for name, decimals in zip(names, (2, 3), strict=True)
        ],
        variant="Both top tens on our whole grid. User A's ties are broken at random, and User "
        "B's weights are 3.",
        note="A lead above 0 goes the paper's way. Its size also depends on the detector, and on "
        "where the words are cut.",
        page="5-summaries/3-experiment",
        section="Two readers",
    )


def _accuracy(lists: pd.DataFrame) -> Claim:
    half, usual = (lists_of(lists, n, "random ties")["held"] for n in (HALF_GRID, USUAL_SIZE))
    return Claim(
        "The top sentences describe the model accurately.",
        [
            Criterion(
                "Splits in which all of the top ten hold on the unseen frames",
                targets.RELIABLY,
                rate_of(half == 1, "splits"),
                unit="%",
                decimals=0,
            )
        ],
        variant="User A's ranking of half of our grid, with ties broken at random, tried on the "
        "other half.",
        note="One list's sentences overlap, so each split counts once. That is too few trials "
        "to show an error under 5%, the usual bar for “accurate”. The paper claims this of a "
        f"large, even grid. Ranked on only {USUAL_SIZE:,} frames, {percent(usual.mean())} of the "
        "sentences hold.",
        page="5-summaries/5-does-it-hold",
        section="Do the top sentences hold on other frames?",
    )


def _focus(lists: pd.DataFrame) -> Claim:
    weighted, plain = (lists_of(lists, USUAL_SIZE, way)["thin"] for way in ("focus", "random ties"))
    outranked = published.value(published.ONE_FRAME, 3, 3).item() > TABLE_4["value"]
    return Claim(
        "Focus guards against sentences that rest on few frames.",
        [
            Criterion(
                f"Samples of {USUAL_SIZE:,} frames with a top-ten sentence about under 5 frames",
                targets.RARELY,
                rate_of(weighted > 0, "samples"),
                unit="%",
                decimals=0,
                baseline=("no weight on focus", (plain > 0).mean()),
            ),
        ],
        variant="User A's ranking of samples of our grid, with a weight of 3 on focus and without.",
        note="A caution of ours: focus is only a bonus. The paper's own example, a perfect "
        f"sentence about one frame, would outrank {outranked.sum()} of the {len(outranked)} "
        "sentences in its Table 4.",
        page="5-summaries/5-does-it-hold",
        section="Does focus keep thin sentences out?",
    )


def _table_4() -> Claim:
    ways = {1: "the caption's weights of 1", 3: "weights of 3, which we fitted"}
    return Claim(
        "Table 4's values come from Eq. 7, and its weights are the caption's.",
        [
            Criterion(
                f"Largest error in the ten values, with {way}",
                targets.rounding(3),
                exact(published.table_4_error(weight)),
                unit="",
                decimals=4,
            )
            for weight, way in ways.items()
        ],
        variant="The table's own truth, focus and simplicity, put into Eq. 7.",
        note="The caption's weights do not give the table, but weights of 3 give all ten values. "
        "So this looks like a slip in the caption.",
        page="5-summaries/3-experiment",
        section="The paper's arithmetic",
    )


def _rewriting() -> Claim:
    (added_a, omitted_a), (added_b, omitted_b) = map(published.gpt4_audit, "AB")
    said = sum(map(len, published.GPT4_SAYS.values()))
    return Claim(
        "GPT-4's two texts sum up the top ten sentences accurately.",
        [
            Criterion(
                "Conditions in GPT-4's texts that the sentences do not support",
                targets.ACCURATE,
                exact((added_a + added_b) / said),
                unit="%",
                decimals=0,
            )
        ],
        variant=f"The two texts that the paper prints, as {said} model-labelled facts: a language "
        "model listed the conditions that they name. We did not run GPT-4.",
        note=f"Accurate is not complete: User A's text leaves out {omitted_a} conditions, and User "
        f"B's {omitted_b or 'none'}. Two texts do not show that the next one will be right.",
        page="5-summaries/4-report",
        section="The paper's GPT-4 texts, checked",
    )


def _their_detector() -> list[Claim]:
    frames = read_study("drone-sweep", "frames.csv")
    distance, elevation, *sun = (
        frames.groupby(column)["confidence"].mean()
        for column in ("distance", "camera_elevation", "sun_elevation", "sun_azimuth")
    )
    notes = {
        "Their detector does worse from overhead, and the sun matters little.": (
            f"Our stand-in's mean confidence is {elevation.iloc[0]:.2f} from the side and "
            f"{elevation.iloc[-1]:.2f} from above. The sun moves it by {max(map(np.ptp, sun)):.2f}."
        ),
        "Their detector does best near 53 m, and worse when closer.": (
            f"Our stand-in, which learnt from other pictures, does best at {distance.idxmax()} m."
        ),
    }
    return [
        Claim(
            claim,
            variant="It is a fact about their detector, which is not public.",
            note=note,
            page="5-summaries/3-experiment",
            section="One setting at a time",
        )
        for claim, note in notes.items()
    ]


def claims() -> list[Claim]:
    """The paper's claims about its method, and then those about its own detector."""
    lists = sample_lists()
    method = [_accuracy(lists), _rewriting(), _tailoring(), _focus(lists), _table_4()]
    return [*method, *_their_detector()]
