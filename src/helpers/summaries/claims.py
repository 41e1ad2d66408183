"""The claims of Alvey, Anderson, Keller and Buck (2023)."""

from functools import partial

import numpy as np
import pandas as pd

from helpers.stored import read_study
from helpers.summaries.drone import PUBLISHED_A, PUBLISHED_B
from helpers.verdicts import Claim, Verdict, with_interval
from xaibook.studies.summaries.drone_sweep import stored_frames
from xaibook.subjects.drone.grid import USER_A, VOCABULARY
from xaibook.summaries import protoforms
from xaibook.summaries.fuzzy import measures

_Claim = partial(Claim, page="5-summaries/5-does-it-hold")
_SAMPLE, _TRIES = 1000, 20


def _noise(frames: pd.DataFrame, seed: int) -> tuple[int, bool]:
    """For a shuffled sample: how many statements are perfect, and whether one leads with focus."""
    sample = frames.sample(_SAMPLE, random_state=seed)
    sample["confidence"] = np.random.default_rng(seed).permutation(sample["confidence"])
    statements = protoforms(sample, "confidence", VOCABULARY)
    focused = statements.rank("many", "low", focus_weight=3, simplicity_weight=0, top=1)
    perfect = (statements.rank(**USER_A, top=2000)["truth"] == 1).sum()
    return perfect, focused["truth"].item() > 0.9


def claims() -> list[Claim]:
    """The grid is exhaustive, so only the shuffled samples have intervals."""
    frames = stored_frames()
    statements = protoforms(frames, "confidence", VOCABULARY)
    for_a = statements.rank(**USER_A)
    with_weights = statements.rank("many", "low", focus_weight=3, simplicity_weight=3)
    plain, weighted = (own[["focus", "simplicity"]].mean() for own in (for_a, with_weights))
    perfect, fooled = np.transpose([_noise(frames, seed) for seed in range(_TRIES)])
    distance, elevation, *sun = (
        frames.groupby(column)["confidence"].mean()
        for column in ("distance", "camera_elevation", "sun_elevation", "sun_azimuth")
    )
    by_sun = max(map(np.ptp, sun))
    rewrites = read_study("drone-rewrites", "texts.csv")
    qualities = PUBLISHED_B["truth"], PUBLISHED_B["focus"], PUBLISHED_B["simplicity"]
    off = {
        weight: np.abs(measures.value(1, *qualities, weight, weight) - PUBLISHED_B["value"]).max()
        for weight in (1, 3)
    }
    return [
        _Claim(
            "The weights tailor the summary to its reader.",
            f"Raising User A's weights from 0 to 3 takes the top ten's mean simplicity from "
            f"{plain.simplicity:.2f} to {weighted.simplicity:.2f}, and their focus from "
            f"{plain.focus:.2f} to {weighted.focus:.2f}.",
            Verdict.of(*(weighted > plain)),
            paper=f"Simplicity {PUBLISHED_B['simplicity'].mean():.2f}, against "
            f"{PUBLISHED_A['simplicity'].mean():.2f}",
            ours=f"Simplicity {weighted.simplicity:.2f}",
            baseline=f"No weights: {plain.simplicity:.2f}",
            page="5-summaries/3-experiment",
        ),
        _Claim(
            "The top statements describe the model accurately.",
            f"On the full grid they do, with {for_a['support'].min():.0f} frames or more behind "
            f"each. But {_TRIES} samples of {_SAMPLE:,} frames, with shuffled scores, give "
            f"{perfect.mean():.0f} perfectly true statements on average.",
            Verdict.of(for_a["support"].min() > 100, perfect.mean() < 1),
            paper="Ten with a truth of 1",
            ours=f"{(for_a['truth'] == 1).sum()} of 10",
            baseline=f"{_SAMPLE:,} shuffled frames: {with_interval(perfect, '.0f')} such",
        ),
        _Claim(
            "Focus guards against statements that rest on few samples.",
            f"With a weight of 3 on focus, a nearly perfect statement still leads in "
            f"{fooled.sum()} of those {_TRIES} shuffled samples.",
            Verdict.of(fooled.mean() < (perfect > 0).mean(), fooled.mean() < 0.1),
            ours=f"Noise still leads in {fooled.sum()} of {_TRIES} samples",
            baseline=f"Without focus: {(perfect > 0).sum()} of {_TRIES}",
        ),
        _Claim(
            "Detection falls away as the camera nears overhead, and the sun matters little.",
            f"For our detector too. Mean confidence goes from {elevation.iloc[0]:.2f} to "
            f"{elevation.iloc[-1]:.2f}, and the sun moves it by {by_sun:.2f}.",
            Verdict.of(elevation.is_monotonic_decreasing, by_sun < np.ptp(elevation) / 3),
            ours=f"Elevation moves confidence by {np.ptp(elevation):.2f}",
            baseline=f"The sun: {by_sun:.2f}",
            page="5-summaries/3-experiment",
        ),
        _Claim(
            "Table 4 is Eq. 7 with both weights at 1.",
            f"That is off by up to {off[1]:.3f}. Weights of 3 give it within {off[3]:.4f}, so "
            "this looks like a slip in the caption.",
            Verdict.of(off[1] < 0.001),
            paper="Weights of 1",
            ours=f"Off by {off[1]:.3f}; with weights of 3, by {off[3]:.4f}",
            page="5-summaries/2-method",
        ),
        _Claim(
            "The detector does best near 53 m, and worse when closer.",
            "That is a fact about their detector, which is not public. Ours does best at "
            f"{distance.idxmax()} m.",
            Verdict.NOT_TESTABLE,
            paper="53 m",
            ours=f"{distance.idxmax()} m, with another detector",
        ),
        _Claim(
            "GPT-4 merges the statements accurately.",
            f"We did not run it. Of {len(rewrites)} texts by small models, "
            f"{rewrites['passed'].sum()} passed our check.",
            Verdict.NOT_TESTABLE,
            ours=f"Small models: {rewrites['passed'].sum()} of {len(rewrites)} texts pass",
            page="5-summaries/4-report",
        ),
    ]
