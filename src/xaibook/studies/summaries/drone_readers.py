"""The paper's two readers' best statements on the whole grid, with every tie kept."""

import pandas as pd

from xaibook.core.parameters import require_within
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.studies.summaries.drone_sweep import stored_frames, stored_inputs
from xaibook.subjects.drone.grid import USER_A, USER_B, VOCABULARY
from xaibook.summaries import protoforms


def compute(top: int) -> Files:
    """Each reader's ``top`` statements, and any that tie with the last of them."""
    require_within(1, 1000, top=top)
    statements = protoforms(stored_frames(), "confidence", VOCABULARY)
    lists = {}
    for user, wishes in {"A": USER_A, "B": USER_B}.items():
        ranked = statements.rank(**wishes, top=None)
        lists[user] = ranked[ranked["value"] >= ranked["value"][top]]
    kept = pd.concat(lists, names=["user"]).reset_index()
    return {"lists.csv": as_csv(kept[["user", "rank", "value", "truth", "focus", "simplicity"]])}


STUDY = Study(
    name="drone-readers",
    description="Rank the whole grid's statements for the paper's two readers",
    compute=compute,
    units={"grid": {}},
    settings={"top": 10},
    inputs=stored_inputs,
)
