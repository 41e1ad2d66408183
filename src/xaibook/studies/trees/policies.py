"""ONNX policies as players of the arena."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from xaibook.core.errors import InputError, unknown
from xaibook.core.results import stored_file, stored_units
from xaibook.studies.runner import Files, as_csv
from xaibook.subjects.arena.play import Agent, score
from xaibook.subjects.arena.scene import BRANCHES
from xaibook.trees.camera import GREY_OR_RGB, cameras
from xaibook.trees.policy import Policy

POLICY = "policy.onnx"
SCORING_SEED = 2025
"""Starts the episodes that agents are scored on. No training and no choice uses it."""


def stored_policy(name: str) -> Path:
    """The file of an agent that comes with the book, such as ``simple-64``."""
    agents = {unit: ("arena-agents", unit) for unit in stored_units("arena-agents")}
    for study in ("arena-mlagents", "arena-mlagents-seeds"):
        agents |= {f"mlagents-{unit}": (study, unit) for unit in stored_units(study)}
    if name not in agents:
        raise unknown("stored agent", name, agents)
    return stored_file(*agents[name], POLICY)


def load_agent(path: Path) -> Agent:
    """A policy with one camera and the arena's actions, run by onnxruntime."""
    policy = Policy(path)
    visual = [camera for camera in cameras(policy) if camera.channels in GREY_OR_RGB]
    if len(visual) != 1 or len(policy.inputs) != 1 or policy.branches != BRANCHES:
        raise InputError(
            f"{path} cannot play in the arena, which needs a camera, no other input, "
            f"and branches of {BRANCHES}. It has {policy.inputs} and {policy.branches}."
        )

    def logits(frames: np.ndarray, masks: np.ndarray) -> list[np.ndarray]:
        return policy.logits({visual[0].name: visual[0].preprocess(frames)})

    return Agent(logits, visual[0].size)


def scored(policy: bytes, episodes: int) -> Files:
    """An exported policy, with the scores of that very file."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / POLICY
        path.write_bytes(policy)
        scores = score(load_agent(path), episodes, SCORING_SEED)
    return {POLICY: policy, "scores.csv": as_csv(scores)}
