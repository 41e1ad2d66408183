"""Our leave-one-out kernel beside scikit-learn's ``LeaveOneOut``, on 1,000 frames × 36 features.

Run it on a quiet machine: ``python benchmarks/leave_one_out.py``. ``docs/benchmarks.md`` has the
figures.
"""

import time
from functools import partial

import numpy as np
import pandas as pd
import typer
from _shared import Tiny
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from xaibook.core.provenance import environment
from xaibook.core.timing import median_seconds
from xaibook.core.tree.cart import cart
from xaibook.core.workers import use_one_thread
from xaibook.studies.trees.features import ArenaFeatures
from xaibook.studies.trees.policies import stored_policy
from xaibook.subjects.arena.play import record_trajectory
from xaibook.subjects.arena.scene import ACTIONS
from xaibook.trees.leave_one_out import leave_one_out


def theirs(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return cross_val_predict(cart(), features, labels, cv=LeaveOneOut())


def main(agent: str = "simple-64", frames: int = 1000, tiny: Tiny = False) -> None:
    use_one_thread()
    if tiny:
        frames = 30
    extractor = ArenaFeatures(stored_policy(agent))
    recording = extractor.extract(record_trajectory(extractor.agent, frames, seed=0).states)
    rows = {}
    for variant in ("naive", "gradcam"):
        for branch, name in enumerate(ACTIONS):
            table = recording.features(branch, variant)
            labels = recording.labels[:, branch]
            ours = median_seconds({"ours": partial(leave_one_out, table, labels)}, 20)["ours"]
            start = time.perf_counter()
            refitted = theirs(table, labels)
            seconds = time.perf_counter() - start
            rows[variant, name] = {
                "ours, ms": 1000 * ours,
                "scikit-learn, ms": 1000 * seconds,
                "ratio": seconds / ours,
                "our accuracy": np.mean(leave_one_out(table, labels) == labels),
                "their accuracy": np.mean(refitted == labels),
            }
    print(environment(), pd.DataFrame(rows).T.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    typer.run(main)
