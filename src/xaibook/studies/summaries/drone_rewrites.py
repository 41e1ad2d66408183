"""Ask small language models to merge the two readers' statements, as the paper asks GPT-4."""

import pandas as pd

from xaibook.studies.runner import Files, Study, as_csv
from xaibook.studies.summaries.drone_sweep import stored_frames, stored_inputs
from xaibook.subjects.drone.grid import USER_A, USER_B, VOCABULARY
from xaibook.summaries import protoforms

_MODELS = ("google/flan-t5-small", "google/flan-t5-base", "HuggingFaceTB/SmolLM2-135M-Instruct")


def compute(model: str, top: int) -> Files:
    """One model's text for each reader. Pages check it again before they show it."""
    statements = protoforms(stored_frames(), "confidence", VOCABULARY, noun="frames")
    rows = []
    for user, wishes in {"A": USER_A, "B": USER_B}.items():
        rewrite = statements.rewrite(statements.rank(**wishes, top=top), model)
        rows.append({"model": model, "user": user, "passed": rewrite.passed, "text": rewrite.text})
    return {"texts.csv": as_csv(pd.DataFrame(rows))}


STUDY = Study(
    name="drone-rewrites",
    description="Have three small language models merge each reader's top statements",
    compute=compute,
    units={model.partition("/")[2].lower(): {"model": model} for model in _MODELS},
    settings={"top": 10},
    inputs=stored_inputs,
)
