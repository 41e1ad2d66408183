"""Chapter 1's set-up: its agents, and the paper's published figures."""

from pathlib import Path

import pandas as pd

from helpers.page import aside
from xaibook.core.results import read_provenance
from xaibook.studies.trees.policies import stored_policy


def open_agent(name: str) -> Path:
    """A stored agent's file, with a note on the page that says how it was trained."""
    path = stored_policy(name)
    trainer = "ML-Agents" if name.startswith("mlagents") else "our own trainer"
    reward = read_provenance(path.parent)["parameters"]["reward"]
    aside(
        "Stand-in scene",
        f"This page ran in our simulator, not in Unity. Its cells use an agent that we trained "
        f"beforehand with {trainer} (`{name}`, {reward} reward).",
    )
    return path


def published() -> pd.DataFrame:
    """Tables 1 and 2 of Hachaj and Piekarczyk (2025), with a row for each agent and setting."""
    tables = pd.read_csv(Path(__file__).with_name("arena_published.csv"))
    return tables.melt(["variant", "alpha", "threshold"], var_name="unit", value_name="accuracy")
