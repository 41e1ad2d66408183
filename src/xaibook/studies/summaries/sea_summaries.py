"""Both methods on SeaDronesSee, with the real scores and with shuffled ones."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from xaibook.core.datasets import data_folder
from xaibook.core.errors import InputError
from xaibook.core.files import checksum
from xaibook.core.parameters import require_within
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.subjects.drone.sea import RESULTS, SEADRONESSEE, TRUTH
from xaibook.summaries import coco_objects, protoforms, summarize
from xaibook.summaries.slices.findings import Finding

THRESHOLD = 0.5
"""An object that is found with less confidence counts as a failure."""


def _files() -> list[Path]:
    if not SEADRONESSEE.files():
        raise InputError("This needs SeaDronesSee. Run `xaibook data fetch seadronessee`.")
    return [data_folder() / SEADRONESSEE.target / name for name in (TRUTH, RESULTS)]


def sea_objects() -> pd.DataFrame:
    """A row for each object, with the telemetry that the drones give under different keys."""
    found = coco_objects(*_files())
    return pd.DataFrame(
        {
            "clip": found["source.folder_name"],
            "category": found["category"].str.replace("_", " "),
            "size_px": found["size_px"],
            "altitude_m": found["meta.height_above_takeoff(meter)"].fillna(found["meta.altitude"]),
            "pitch_deg": found["meta.gimbal_pitch(degrees)"].fillna(found["meta.gimbal_pitch"]),
            "heading_deg": found["meta.gimbal_heading(degrees)"],
            "speed (m/s)": found["meta.speed(m/s)"],
            "confidence": found["confidence"],
        }
    )


def sea_findings(objects: pd.DataFrame, grouped: bool, top: int = 100) -> Sequence[Finding]:
    """By clips, or as if every object were independent."""
    group: Literal["clip", False] = "clip" if grouped else False
    summary = summarize(
        objects,
        "confidence",
        threshold=THRESHOLD,
        group=group,
        ignore=["clip"],
        top=top,
        graph_size=0,
        noun="objects",
    )
    return summary.statements


def _on_scores(objects: pd.DataFrame) -> dict[str, int]:
    """How much each method has to say about these scores."""
    ranked = protoforms(objects, "confidence", ignore=["clip"]).rank("many", "low", top=None)
    counts = {"perfectly true": int((ranked["truth"] == 1).sum())}
    return counts | {
        name: len(sea_findings(objects, name == "grouped", top=1))
        for name in ("independent", "grouped")
    }


def compute(shuffles: int, seed: int) -> Files:
    """The findings, the paper's ranking, the rates behind them, and what chance alone gives."""
    require_within(1, 10_000, shuffles=shuffles)
    objects = sea_objects()
    random = np.random.default_rng(seed)
    findings = [
        {"grouped": grouped, "text": found.text, "columns": "+".join(found.conditions)}
        for grouped in (False, True)
        for found in sea_findings(objects, grouped)
    ]
    statements = protoforms(objects, "confidence", ignore=["clip"], noun="objects")
    true = statements.rank("many", "low", focus_weight=0, simplicity_weight=0, top=None)

    # "slid" moves the scores along the rows, so neighbours stay alike but lose their conditions.
    scores = objects.sort_values("clip", kind="stable")["confidence"]
    chance = []
    for _ in range(shuffles):
        steps = int(random.integers(len(scores) // 5, 4 * len(scores) // 5))
        for kind, moved in {
            "shuffled": random.permutation(scores),
            "slid": np.roll(scores, steps),
        }.items():
            fake = objects.assign(confidence=pd.Series(moved, scores.index))
            chance.append({"scores": kind, **_on_scores(fake)})

    objects["failed"] = objects["confidence"] < THRESHOLD
    objects["missed"] = objects["confidence"] == 0
    objects["small"] = objects["size_px"] < objects["size_px"].quantile(1 / 3)
    counts = {
        "objects": ("failed", "size"),
        "failed": ("failed", "sum"),
        "missed": ("missed", "sum"),
    }
    by_size = objects.groupby(pd.qcut(objects["size_px"], 12, labels=False))
    return {
        "findings.csv": as_csv(pd.DataFrame(findings)),
        "true.csv": as_csv(true.query("truth == 1")[["text", "support"]]),
        "chance.csv": as_csv(pd.DataFrame(chance)),
        "sizes.csv": as_csv(by_size.agg(size_px=("size_px", "median"), **counts)),
        "clips.csv": as_csv(objects.groupby(["clip", "small"]).agg(**counts).reset_index()),
    }


def inputs(parameters: Mapping[str, Any]) -> dict[str, str]:
    """The ground truth and the detector's results."""
    return {path.name: checksum(path) for path in _files()}


STUDY = Study(
    name="sea-summaries",
    description="Summarise a real detector on SeaDronesSee, and the same with scrambled scores",
    compute=compute,
    units={"seed-0": {"seed": 0}},
    settings={"shuffles": 50},
    inputs=inputs,
)
