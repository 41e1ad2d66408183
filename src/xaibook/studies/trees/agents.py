"""Train the agents that chapter 1 explains, with the built-in PPO."""

from typing import Any

from xaibook.studies.runner import Files, Study, as_csv

RESOLUTIONS = (48, 56, 64, 96, 128, 192)
GRID = {
    f"{encoder}-{resolution}": {"encoder": encoder, "resolution": resolution}
    for resolution in RESOLUTIONS
    for encoder in ("simple", "nature")
}
"""The paper's twelve agents, by name."""


def compute(steps: int, sparse_steps: int, episodes: int, reward: str, **recipe: Any) -> Files:
    """Train one agent, export it, and score the exported file."""
    from xaibook.studies.trees.policies import scored
    from xaibook.subjects.arena.export import to_onnx
    from xaibook.subjects.arena.ppo import Trainer
    from xaibook.subjects.arena.recipe import Recipe

    length = sparse_steps if reward == "sparse" else steps
    trainer = Trainer(Recipe(steps=length, reward=reward, **recipe))
    while not trainer.finished:
        trainer.iterate()
    return scored(to_onnx(trainer.network), episodes) | {"curve.csv": as_csv(trainer.curve())}


STUDY = Study(
    name="arena-agents",
    description="Train the paper's 12 agents on the shaped reward, and one on its sparse reward",
    compute=compute,
    units={
        **{name: agent | {"reward": "shaped"} for name, agent in GRID.items()},
        "simple-48-sparse": GRID["simple-48"] | {"reward": "sparse"},
    },
    settings={
        "steps": 50_000,
        "sparse_steps": 400_000,
        "seed": 0,
        "learning_rate": 1e-3,
        "discount": 0.95,
        "episodes": 500,
    },
)
