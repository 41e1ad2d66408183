"""Distil each agent into small trees that see only the class mask, and let them drive."""

import json
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from xaibook.core.tree import Tree, classify, dagger
from xaibook.core.tree.storage import to_document
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.studies.trees.agents import GRID
from xaibook.studies.trees.fidelity import agent_inputs
from xaibook.trees.regions import Regions

if TYPE_CHECKING:
    from xaibook.subjects.arena.play import Agent

THIRDS = Regions((48, 48), (3, 3))
"""What the trees see, whatever their teacher's camera: a 48-pixel mask, cut in equal thirds."""
STEP_LIMIT = 60
"""While trees learn and are chosen, an episode is cut off after this many decisions."""


def mask_features(masks: np.ndarray) -> np.ndarray:
    """The Naive method's 36 shares."""
    from xaibook.subjects.arena.scene import CLASSES

    return THIRDS.features(THIRDS.count(masks, len(CLASSES)))


def driver(trees: Sequence[Tree]) -> "Agent":
    """A tree for each branch, as an agent. It never sees the camera's colours, or a network."""
    from xaibook.subjects.arena.play import Agent

    def logits(frames: np.ndarray, masks: np.ndarray) -> list[np.ndarray]:
        features = mask_features(masks)
        one_hots = [np.eye(len(tree.counts))[classify(tree, features)] for tree in trees]
        return [np.where(chosen, 0, -np.inf) for chosen in one_hots]

    return Agent(logits, THIRDS.size)


def distil(
    teacher: "Agent", leaves: int, rounds: int, episodes: int, seed: int
) -> list[list[Tree]]:
    """Each round's trees, by DAgger in the arena."""
    from xaibook.core.tree.cart import grow
    from xaibook.subjects.arena.play import sample, views, visit
    from xaibook.subjects.arena.scene import BRANCHES

    def rollout(trees: list[Tree] | None, number: int) -> tuple[np.ndarray, np.ndarray]:
        actor = driver(trees) if trees else teacher
        states, _ = visit(actor, episodes, seed + number, limit=STEP_LIMIT)
        features = [mask_features(masks) for _, masks in views(states, THIRDS.size)]
        return np.concatenate(features), sample(teacher.decide(states), None)

    def fit(table: np.ndarray, labels: np.ndarray) -> list[Tree]:
        branches = zip(labels.T, BRANCHES, strict=True)
        return [grow(table, column, size, max_leaf_nodes=leaves) for column, size in branches]

    return list(islice(dagger(rollout, fit), rounds))


def best_round(candidates: Sequence[Sequence[Tree]], episodes: int, seed: int) -> int:
    """Which trees collect the most coins in time, on episodes of their own; then, the soonest."""
    from xaibook.subjects.arena.play import play

    trials = [play(driver(trees), episodes, seed, limit=STEP_LIMIT) for trees in candidates]
    ranks = [
        ((games["outcome"] != "collected").sum(), games["decisions"].sum()) for games in trials
    ]
    return ranks.index(min(ranks))


def compute(
    agent: str,
    leaves: list[int],
    rounds: int,
    round_episodes: int,
    choosing_episodes: int,
    episodes: int,
    seed: int,
) -> Files:
    """For each size: distil, choose a round, and score it and the first on the agents' test."""
    from xaibook.studies.trees.policies import SCORING_SEED, load_agent, stored_policy
    from xaibook.subjects.arena.play import sample, score, views, visit

    teacher = load_agent(stored_policy(agent))
    states, _ = visit(teacher, choosing_episodes, SCORING_SEED)
    seen = np.concatenate([mask_features(masks) for _, masks in views(states, THIRDS.size)])
    labels = sample(teacher.decide(states), None)
    scores = []
    kept = {}
    for size in leaves:
        candidates = distil(teacher, size, rounds, round_episodes, seed)
        best = best_round(candidates, choosing_episodes, seed + rounds)
        for method, number in (("cloning", 0), ("dagger", best)):
            trees = candidates[number]
            fidelity = np.mean([classify(tree, seen) for tree in trees] == labels.T)
            row = score(driver(trees), episodes, SCORING_SEED, ["argmax"]).drop(columns="actions")
            scores.append(row.assign(leaves=size, method=method, round=number, fidelity=fidelity))
        kept[size] = [to_document(tree) for tree in candidates[best]]
    return {"scores.csv": as_csv(pd.concat(scores)), "trees.json": json.dumps(kept).encode()}


STUDY = Study(
    name="arena-drivers",
    description="Distil the 12 agents into small trees by DAgger, and let the trees drive",
    compute=compute,
    units={name: {"agent": name} for name in GRID},
    settings={
        "leaves": [2, 3, 4, 6, 8, 16, 32],
        "rounds": 8,
        "round_episodes": 50,
        "choosing_episodes": 200,
        "episodes": 500,
        "seed": 0,
    },
    inputs=agent_inputs,
)
