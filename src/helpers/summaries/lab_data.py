"""What chapter 5's lab needs of the drone's table and its words, as small arrays."""

from typing import Any

import numpy as np
import pandas as pd

from helpers.labs import Data
from helpers.summaries.lab import DISTANCE_WORDS, MOST_FRAMES, all_sentences, wording
from xaibook.subjects.drone.grid import GRID
from xaibook.summaries import Vocabulary


def lab_inputs(
    frames: pd.DataFrame, words: Vocabulary, seed: int = 0
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The lab's arrays and its scenery, for a random sample of the frames."""
    sample = frames.iloc[np.random.default_rng(seed).permutation(len(frames))[:MOST_FRAMES]]
    others = {name: column for name, column in words.columns.items() if name != "distance"}
    named = [("distance", word) for word in DISTANCE_WORDS]
    named += [(name, word) for name, column in others.items() for word in column.words]
    low_confidence = words.score["confidence"].memberships(sample["confidence"])[0]

    # The map has the highest camera in its top row.
    distances, elevations = GRID["distance"], GRID["camera_elevation"][::-1]
    row = sample["camera_elevation"].map(elevations.index).to_numpy()
    cell = row * len(distances) + sample["distance"].map(distances.index).to_numpy()
    arrays = {
        "columns": np.array([name for name, _ in named]),
        "conditions": np.array([f"{name.replace('_', ' ')} is {word}" for name, word in named]),
        "distance": sample["distance"].to_numpy(np.int16),
        "other_words": np.vstack([others[name].memberships(sample[name]) for name in others]),
        "failed": low_confidence >= 0.5,
        "cell": cell.astype(np.int16),
    }
    data = Data(arrays)
    return arrays, {
        "cell": cell,
        "distances": distances,
        "elevations": elevations,
        "words": DISTANCE_WORDS,
        "sentences": [wording(data, sentence) for sentence in all_sentences(data)],
    }
