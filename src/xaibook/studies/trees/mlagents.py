"""Train arena agents with the real ML-Agents trainer."""

from collections.abc import Mapping
from typing import Any

from xaibook.core.files import checksum
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.studies.trees.agents import GRID


def compute(episodes: int, **settings: Any) -> Files:
    """Train one agent, and score the file that the trainer exported."""
    from xaibook.studies.trees.policies import scored
    from xaibook.subjects.arena.mlagents import learn

    run = learn(**settings)
    return scored(run.policy, episodes) | {"curve.csv": as_csv(run.curve())}


def _inputs(parameters: Mapping[str, Any]) -> dict[str, str]:
    from xaibook.subjects.arena.mlagents import config_file

    return {"config": checksum(config_file(parameters["encoder"]))}


STUDY = Study(
    name="arena-mlagents",
    description="Train four arena agents with mlagents-learn, after `make mlagents`",
    compute=compute,
    units={
        **{name: GRID[name] for name in ("simple-48", "simple-64", "nature-48")},
        "simple-64-brisk": GRID["simple-64"] | {"learning_rate": 1e-3},
    },
    settings={"steps": 120_000, "reward": "shaped", "seed": 0, "episodes": 500},
    inputs=_inputs,
)
