"""Made-up tables of results, in which we know whether there is anything to find."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

SCORES = ("continuous", "rare failures", "mostly failures")
GROUPINGS = ("independent", "40 even groups", "25 uneven groups", "drifting clips")
_WEATHER = np.array(["clear", "cloud", "fog", "rain"])
_CAMERAS = np.array(["front", "rear", "side"])


def _groups(random: np.random.Generator, grouping: str, rows: int) -> np.ndarray:
    if grouping == "independent":
        return np.arange(rows)
    sizes = random.lognormal(0, 1, 25) if grouping == "25 uneven groups" else np.ones(40)
    return np.sort(random.choice(len(sizes), rows, p=sizes / sizes.sum()))


def trial_table(
    seed: int, score: str, grouping: str, effect: float = 0, rows: int = 3000
) -> tuple[pd.DataFrame, dict[str, str]]:
    """A table with six conditions, a ``clip`` and a ``score``, and where its failure is planted.

    Rows of one clip share part of their conditions and of their luck, and two of the conditions
    are the same throughout a clip. In drifting clips, each row is also much like the one before.

    Args:
        score: One of :data:`SCORES`. The last two are 0 or 1, with 5% and 85% failures.
        grouping: One of :data:`GROUPINGS`.
        effect: By how many standard deviations the score's hidden cause falls where the weather is
            one kind and a number is in one outer third of its range. At 0 there is nothing to find.
    """
    random = np.random.default_rng(seed)
    clip = _groups(random, grouping, rows)

    def normal(shared: float) -> np.ndarray:
        of_rows = random.normal(size=rows + 200)
        if grouping == "drifting clips":
            of_rows = lfilter([0.6], [1, -0.8], of_rows)
        mixed: np.ndarray = shared**0.5 * random.normal(size=rows)[clip]
        mixed += (1 - shared) ** 0.5 * of_rows[200:]
        return mixed

    table = pd.DataFrame(
        {
            "clip": clip,
            "weather": _WEATHER[np.digitize(normal(0.2), [-0.67, 0, 0.67])],
            "camera": _CAMERAS[np.digitize(normal(1), [-0.43, 0.43])],
            "altitude": 60 + 15 * normal(1),
            "speed": np.exp(normal(0.2)),
            "brightness": 120 + 30 * normal(0.2),
            "contrast": normal(0),
        }
    )
    weather, column = random.choice(_WEATHER), random.choice(["speed", "brightness", "contrast"])
    word, shares = random.choice(["low", "high"]), table[column].rank(pct=True)
    inside = (table["weather"] == weather) & (shares < 1 / 3 if word == "low" else shares > 2 / 3)
    luck = normal(0.3) - effect * inside
    table["score"] = {
        "continuous": 1 / (1 + np.exp(-1 - luck)),
        "rare failures": (luck > -1.645).astype(int),
        "mostly failures": (luck > 1.036).astype(int),
    }[score]
    return table, {"weather": str(weather), str(column): str(word)}
