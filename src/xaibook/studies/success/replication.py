"""How far our matrices are from those that the authors published."""

import numpy as np
import pandas as pd

from xaibook.core.files import checksum
from xaibook.core.parameters import require_within
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.subjects.escape_room import PRESETS, TASKS, train
from xaibook.subjects.escape_room.published import published_files, published_matrices
from xaibook.success import estimate


def compute(preset: str, seeds: int) -> Files:
    """On the moves that both tried. ``constant`` is the error of the best single number."""
    require_within(1, 1000, seeds=seeds)
    published = published_matrices()
    rows = []
    for seed in range(seeds):
        agent = train(recipe=PRESETS[preset], seed=seed)
        matrices = agent.room.matrix(estimate(agent.memory, every_visit=True).pairs)
        for task, ours, theirs in zip(TASKS, matrices, published, strict=True):
            both = ~np.isnan(ours + theirs)
            ours, theirs = ours[both], theirs[both]
            rows.append(
                {"preset": preset, "seed": seed, "task": task, "moves": both.sum()}
                | {"error": np.abs(ours - theirs).mean()}
                | {"constant": np.abs(np.median(theirs) - theirs).mean()}
                | {"correlation": np.corrcoef(ours, theirs)[0, 1]}
            )
    return {"errors.csv": as_csv(pd.DataFrame(rows))}


def _published(_: object) -> dict[str, str]:
    return {path.name: checksum(path) for path in published_files()}


STUDY = Study(
    name="escape-authors",
    description="Compare our escape-room matrices with the authors' own",
    compute=compute,
    units={preset: {"preset": preset} for preset in ("paper", "authors")},
    settings={"seeds": 10},
    inputs=_published,
)
