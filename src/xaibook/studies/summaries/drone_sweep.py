"""Render the paper's grid of 23,760 frames, and score each with the pretrained detector."""

import hashlib
from collections.abc import Mapping
from typing import Any

import pandas as pd

from xaibook.core.files import checksum
from xaibook.core.parameters import require_within
from xaibook.core.results import stored_file
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.subjects.drone.grid import GRID, VOCABULARY, sweep
from xaibook.subjects.drone.people import MESH


def compute(character: str, camera_azimuth: int, every: int) -> Files:
    """The 540 frames of one character from one side, or one in ``every`` of them."""
    from xaibook.subjects.drone.detector import score

    require_within(1, 540, every=every)
    shots = [s for s in sweep() if (s.character, s.camera_azimuth) == (character, camera_azimuth)]
    return {"frames.csv": as_csv(score(shots[::every]))}


def inputs(parameters: Mapping[str, Any]) -> dict[str, str]:
    """The people are the only data of ours that a frame depends on."""
    return {"mesh": checksum(MESH)}


STUDY = Study(
    name="drone-sweep",
    description="Render the paper's 23,760 views of a person, and score each with DETR",
    compute=compute,
    units={
        f"{character.replace('-skinned ', '-')}-{azimuth:03}": {
            "character": character,
            "camera_azimuth": azimuth,
        }
        for azimuth in GRID["camera_azimuth"]
        for character in GRID["character"]
    },
    settings={"every": 1},
    inputs=inputs,
)


def stored_frames() -> pd.DataFrame:
    """The stored table, in the order of the grid."""
    tables = [pd.read_csv(stored_file(STUDY.name, unit, "frames.csv")) for unit in STUDY.units]
    return pd.concat(tables).sort_values("patch", ignore_index=True)


def stored_inputs(parameters: Mapping[str, Any]) -> dict[str, str]:
    """The inputs of a study that reads the stored table through the chapter's vocabulary."""
    tables = (checksum(stored_file(STUDY.name, unit, "frames.csv")) for unit in STUDY.units)
    return {
        STUDY.name: hashlib.sha256("".join(tables).encode()).hexdigest(),
        "vocabulary": checksum(VOCABULARY),
    }
