"""Whether the trained agent escapes: by the paper's recipe, and with each of its code's quirks."""

import pandas as pd

from xaibook.core.parameters import require_within
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.subjects.escape_room import PRESETS, TASKS, Recipe, exact, train
from xaibook.subjects.escape_room.recipe import QUIRKS

RECIPES = PRESETS | {quirk: Recipe(quirks=(quirk,)) for quirk in QUIRKS}


def compute(recipe: str, seeds: int) -> Files:
    """For each seed and task: the share of training episodes won, and the greedy agent's result."""
    require_within(1, 1000, seeds=seeds)
    tables = []
    for seed in range(seeds):
        agent = train(recipe=RECIPES[recipe], seed=seed)
        episodes = agent.memory.drop_duplicates(["task", "episode"]).groupby("task", observed=True)
        scores = {
            "training": episodes["success"].mean().to_numpy(),
            "exploring": exact.task_rates(agent.room, agent.policy(agent.recipe.epsilon)),
            "greedy": exact.task_rates(agent.room, agent.policy()),
            "steps": agent.play(1).groupby("task", observed=True).size().to_numpy(),
        }
        tables.append(pd.DataFrame({"recipe": recipe, "seed": seed, "task": TASKS} | scores))
    return {"tasks.csv": as_csv(pd.concat(tables))}


STUDY = Study(
    name="escape-agents",
    description="Train escape-room agents by each recipe, and see whether they get out",
    compute=compute,
    units={recipe.replace(" ", "-"): {"recipe": recipe} for recipe in RECIPES},
    settings={"seeds": 10},
)
