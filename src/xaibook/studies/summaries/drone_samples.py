"""Rank the paper's statements on a sample of the grid, and try the best on the other frames."""

from typing import Any

import numpy as np
import pandas as pd

from xaibook.core.parameters import require_within
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.studies.summaries.drone_sweep import stored_frames, stored_inputs
from xaibook.subjects.drone.grid import USER_A, VOCABULARY
from xaibook.summaries import Vocabulary, protoforms

THIN = 5
"""A statement with less support than this rests on few frames."""
MANY = 0.75
"""Above this share, "many" is the truest of the three quantifiers."""
_TOP = 10


def _top_tens(
    sample: pd.DataFrame, rest: pd.DataFrame, words: Vocabulary, random: np.random.Generator
) -> pd.DataFrame:
    """User A's list under two ways to break ties, and with a weight on focus."""
    statements = protoforms(sample, "confidence", words)
    ranked = statements.rank(**USER_A, top=None)
    drawn = ranked.sample(frac=1, random_state=random)
    focused: dict[str, Any] = USER_A | {"focus_weight": 3}
    lists = {
        "random ties": drawn.sort_values("value", ascending=False, kind="stable")[:_TOP],
        "support ties": ranked[:_TOP],
        "focus": statements.rank(**focused, top=_TOP),
    }
    tops = pd.concat(lists, names=["ranking"]).reset_index("ranking")
    elsewhere = protoforms(rest, "confidence", words).rank(**USER_A, top=None)
    return tops.assign(elsewhere=tops["text"].map(elsewhere.set_index("text")["rate"]))


def compute(frames: int, samples: int, seed: int) -> Files:
    """For each sample and ranking: how many of the top ten are thin, and how many hold."""
    grid, words = stored_frames(), Vocabulary.load(VOCABULARY)
    require_within(10, len(grid) // 2, frames=frames)
    require_within(1, 10_000, samples=samples)
    random = np.random.default_rng([seed, frames])
    counts = []
    for number in range(samples):
        sample = grid.sample(frames, random_state=random)
        tops = _top_tens(sample, grid.drop(sample.index), words, random)
        counts += [
            {
                "frames": frames,
                "sample": number,
                "ranking": ranking,
                "statements": len(top),
                "thin": (top["support"] < THIN).sum(),
                "held": (top["elsewhere"] > MANY).sum(),
            }
            for ranking, top in tops.groupby("ranking", sort=False)
        ]
    return {"lists.csv": as_csv(pd.DataFrame(counts))}


STUDY = Study(
    name="drone-samples",
    description="Rank failure statements on samples of the grid, and try them on the other frames",
    compute=compute,
    units={f"frames-{frames:05}": {"frames": frames} for frames in (100, 300, 1000, 3000, 11_880)},
    settings={"samples": 40, "seed": 0},
    inputs=stored_inputs,
)
