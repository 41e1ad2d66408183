"""The paper's Tables 1 and 2, and the same trees held against baselines on fresh episodes."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xaibook.core.files import checksum
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.studies.trees.agents import GRID
from xaibook.trees.regions import SETTINGS

if TYPE_CHECKING:
    from xaibook.studies.trees.features import FrameFeatures

NAIVE = {"variant": "naive", "alpha": 1, "threshold": 0.0}
FRESH_SEED = 1000  # Added to the study's seed. The recordings take the numbers from that seed up.


def _settings(variant: str, **others: str) -> list[dict[str, Any]]:
    return [
        {"variant": variant, "alpha": alpha, "threshold": threshold, **others}
        for alpha, threshold in SETTINGS
    ]


def _by_branch(hits: np.ndarray) -> dict[str, float]:
    """Each branch's accuracy, and Equation 7, which pools them."""
    from xaibook.subjects.arena.scene import ACTIONS

    return dict(zip(ACTIONS, hits.mean(axis=0), strict=True)) | {"accuracy": hits.mean()}


def _commonest(labels: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(branch).argmax() for branch in labels.T])


def _left_out(recording: "FrameFeatures", **setting: Any) -> np.ndarray:
    """Where leave-one-out gives the network's action: (frames, branches)."""
    from xaibook.trees.leave_one_out import leave_one_out

    guesses = [
        leave_one_out(recording.features(branch, **setting), labels)
        for branch, labels in enumerate(recording.labels.T)
    ]
    hits: np.ndarray = np.stack(guesses, axis=1) == recording.labels
    return hits


def paper_protocol(recording: "FrameFeatures") -> pd.DataFrame:
    """Leave-one-out accuracy at every setting, and that of two guesses which see no picture."""
    from xaibook.trees.gradcam import VARIANTS

    settings = [NAIVE]
    for variant in VARIANTS:
        settings += _settings(variant)
    rows: list[dict[str, Any]] = [
        setting | _by_branch(_left_out(recording, **setting)) for setting in settings
    ]
    labels = recording.labels
    rows.append({"variant": "majority"} | _by_branch(labels == _commonest(labels)))
    rows.append({"variant": "previous frame"} | _by_branch(labels[1:] == labels[:-1]))
    return pd.DataFrame(rows)


def held_out(recording: "FrameFeatures", fresh: "FrameFeatures", **setting: Any) -> np.ndarray:
    """Where full trees grown on the recording agree with the network on fresh frames."""
    from xaibook.core.tree.cart import cart

    guesses = []
    for branch, labels in enumerate(recording.labels.T):
        tree = cart().fit(recording.features(branch, **setting), labels)
        guesses.append(tree.predict(fresh.features(branch, **setting)))
    hits: np.ndarray = np.stack(guesses, axis=1) == fresh.labels
    return hits


def _baseline_comparisons(
    recording: "FrameFeatures", fresh: "FrameFeatures", table: pd.DataFrame
) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
    """Every kind of map gets the α and t that suit it best, chosen without the fresh frames."""
    yield {"variant": "majority"}, fresh.labels == _commonest(recording.labels)
    yield NAIVE, held_out(recording, fresh)
    for condition, variants in recording.maps.items():
        for variant in variants:
            options = _settings(variant, condition=condition)
            if condition == "paper":
                scores = table.loc[table["variant"] == variant, "accuracy"].tolist()
            else:
                scores = [_left_out(recording, **option).mean() for option in options]
            best = options[int(np.argmax(scores))]
            yield best, held_out(recording, fresh, **best)


def map_correlations(fresh: "FrameFeatures") -> pd.DataFrame:
    """How alike the trained and the random network's maps are, for the same frame and action."""
    from scipy.stats import rankdata

    rows = []
    for variant, trained in fresh.maps["paper"].items():
        pair = np.stack([trained, fresh.maps["random network, told the action"][variant]])
        ranks = rankdata(pair.reshape(2, -1, trained[0, 0].size), axis=2)
        ranks -= ranks.mean(axis=2, keepdims=True)
        lengths = np.linalg.norm(ranks, axis=2)
        shaped = lengths.all(axis=0)  # A blank map has no order.
        spearman = ranks.prod(axis=0).sum(axis=1)[shaped] / lengths.prod(axis=0)[shaped]
        blank = np.mean(lengths[0] == 0)
        rows.append({"variant": variant, "rank_correlation": spearman.mean(), "blank": blank})
    return pd.DataFrame(rows)


def compute(agent: str, frames: int, recordings: int, episodes: int, seed: int) -> Files:
    """Explain one agent from several recordings, and test on the decisions of fresh episodes."""
    from xaibook.core.statistics import grouped_interval
    from xaibook.studies.trees.features import CONDITIONS, ArenaFeatures
    from xaibook.studies.trees.policies import stored_policy
    from xaibook.subjects.arena.play import record_trajectory, visit

    extractor = ArenaFeatures(stored_policy(agent), seed)
    states, episode = visit(extractor.agent, episodes, seed + FRESH_SEED)
    fresh = extractor.extract(states, tuple(CONDITIONS))
    tables, rows = [], []
    for number in range(recordings):
        played = record_trajectory(extractor.agent, frames, seed + number)
        recording = extractor.extract(played.states, tuple(CONDITIONS))
        tables.append(paper_protocol(recording).assign(recording=number))
        for setting, hits in _baseline_comparisons(recording, fresh, tables[-1]):
            low, high = grouped_interval(hits.mean(axis=1), episode)
            rows.append(
                {"recording": number, **setting, **_by_branch(hits), "low": low, "high": high}
            )
    return {
        "leave_one_out.csv": as_csv(pd.concat(tables)),
        "held_out.csv": as_csv(pd.DataFrame(rows)),
        "maps.csv": as_csv(map_correlations(fresh)),
    }


def agent_inputs(parameters: Mapping[str, Any]) -> dict[str, str]:
    """The checksum of the stored agent that a unit explains."""
    from xaibook.studies.trees.policies import stored_policy

    return {"policy": checksum(stored_policy(parameters["agent"]))}


STUDY = Study(
    name="arena-trees",
    description="Explain the 12 agents with trees: by leave-one-out, and on fresh episodes",
    compute=compute,
    units={name: {"agent": name} for name in GRID},
    settings={"frames": 1000, "recordings": 3, "episodes": 100, "seed": 0},
    inputs=agent_inputs,
)
