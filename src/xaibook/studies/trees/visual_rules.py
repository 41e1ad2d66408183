"""``xaibook explain`` on three agents that see, with no option but the actions' names."""

import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from xaibook.core.files import checksum
from xaibook.core.results import stored_file
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.studies.trees import visual_agents

TASKS = ("minigrid", "frozen-lake", "arena")
_ACTIONS = {
    "minigrid": ["turn left", "turn right", "forward", "pick up", "drop", "toggle", "done"],
    "arena": ["move", "turn", "jump"],
}


def agent_file(task: str) -> Path:
    if task == "arena":
        return stored_file("arena-agents", "simple-64", "policy.onnx")
    return stored_file("visual-agents", task, visual_agents.AGENT)


def environment_of(task: str) -> Any:
    if task == "arena":
        return "xaibook.subjects.arena:xaibook/Arena-v0"
    return visual_agents.TASKS[task]


def _inputs(parameters: Mapping[str, Any]) -> dict[str, str]:
    path = agent_file(parameters["task"])
    return {path.name: checksum(path)}


def compute(task: str, seed: int) -> Files:
    from xaibook.agents import explain

    start = time.process_time()
    names = _ACTIONS.get(task)
    found = explain(agent_file(task), environment_of(task), actions=names, seed=seed)
    row = {
        "task": task,
        "verdict": found.verdict,
        "leaves": found.leaves,
        **{f"score {end}": value for end, value in (found.score or {}).items()},
        "agreement": found.agreement,
        "constant agreement": found.constant_agreement,
        "colour ceiling": found.colour_ceiling,
        **{f"{player} return": earned["mean"] for player, earned in found.returns.items()},
        "episodes": found.settings["episodes"],
        "seconds": time.process_time() - start,
    }
    page = {"document": found.document(), "diagram": found._diagram, "replay": found._replay}
    return {
        "scores.csv": as_csv(pd.DataFrame([row])),
        "page.json": json.dumps(page, separators=(",", ":")).encode(),
        "rules.txt": found.source.encode(),
    }


STUDY = Study(
    name="visual-rules",
    description="Find rules for three agents that see, from their colours, with no masks",
    compute=compute,
    units={task: {"task": task} for task in TASKS},
    settings={"seed": 0},
    inputs=_inputs,
)
