"""Plant one weak spot in the drone's grid, and see which ranking puts it first."""

import numpy as np
import pandas as pd

from xaibook.core.parameters import require_within
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.studies.summaries.drone_loop import membership
from xaibook.studies.summaries.drone_sweep import stored_frames, stored_inputs
from xaibook.subjects.drone.grid import VOCABULARY
from xaibook.summaries import Vocabulary, protoforms, summarize

BACKGROUND = 0.05
"""The failure rate outside the weak spot."""
RATES = (0.2, 0.4, 0.6, 0.8, 1.0)


def _firsts(table: pd.DataFrame, words: Vocabulary) -> dict[str, dict[str, str]]:
    """The first statement's conditions: by Eq. 7 for two quantifiers, and by ``summarize``."""
    statements = protoforms(table, "confidence", words)
    firsts = {
        quantifier: statements.rank(quantifier, "low", focus_weight=3, simplicity_weight=3, top=1)[
            "conditions"
        ].item()
        for quantifier in ("many", "some")
    }
    findings = summarize(table, "confidence", words, top=1, graph_size=0).statements
    return firsts | {"ours": findings[0].conditions if findings else {}}


def _overlap(table: pd.DataFrame, named: dict[str, str], planted: np.ndarray) -> float:
    """Intersection over union of two fuzzy sets of frames. Naming no place scores 0."""
    if not named:
        return 0.0
    degrees = membership(table, named)
    return float(np.minimum(degrees, planted).sum() / np.maximum(degrees, planted).sum())


def compute(frames: int, tables: int, seed: int) -> Files:
    """``tables`` weak spots, of one and of two conditions by turns, each at every rate."""
    words = Vocabulary.load(VOCABULARY)
    grid = stored_frames()[list(words.columns)]
    require_within(200, len(grid), frames=frames)
    require_within(1, 10_000, tables=tables)
    random = np.random.default_rng([seed, frames])
    rows = []
    for number in range(tables):
        sample = grid.sample(frames, random_state=random)
        columns = random.choice(list(words.columns), 1 + number % 2, replace=False).tolist()
        planted = membership(
            sample, {c: str(random.choice(list(words.columns[c].words))) for c in columns}
        )
        for rate in RATES:
            works = random.random(frames) >= BACKGROUND + (rate - BACKGROUND) * planted
            firsts = _firsts(sample.assign(confidence=works.astype(float)), words)
            case = {"frames": frames, "table": number, "rate": rate}
            rows += [
                case | {"method": method, "iou": _overlap(sample, named, planted)}
                for method, named in firsts.items()
            ]
    return {"tables.csv": as_csv(pd.DataFrame(rows))}


STUDY = Study(
    name="drone-planted",
    description="Plant a weak spot in the drone's grid, and look for it by Eq. 7 and by our search",
    compute=compute,
    units={f"frames-{frames:05}": {"frames": frames} for frames in (1000, 23_760)},
    settings={"tables": 30, "seed": 0},
    inputs=stored_inputs,
)
