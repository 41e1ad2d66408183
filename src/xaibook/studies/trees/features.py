"""What the trees learn from: an arena agent's frames, as class counts, maps and labels."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from xaibook.core.errors import InputError
from xaibook.studies.trees.policies import load_agent
from xaibook.subjects.arena.play import sample, views
from xaibook.subjects.arena.scene import BRANCHES, CLASSES
from xaibook.trees.camera import cameras, map_cells
from xaibook.trees.conversion import convert
from xaibook.trees.conversion.backend import keras
from xaibook.trees.gradcam import VARIANTS, GradCAM
from xaibook.trees.policy import Policy
from xaibook.trees.regions import Regions, weigh

CONDITIONS = {
    "paper": ("trained", "chosen"),
    "fixed action": ("trained", "fixed"),
    "random network": ("random", "fixed"),
    "random network, told the action": ("random", "chosen"),
}
"""Whose weights a map comes from, and which action it is made for."""
FIXED_ACTIONS = (1, 1, 1)  # Forward, right and jump.
_PIXELS_AT_ONCE = 2**21


@dataclass(frozen=True)
class FrameFeatures:
    """Some frames, with all that any setting of α and t needs."""

    regions: Regions
    counts: np.ndarray
    labels: np.ndarray
    """The network's likeliest action: (frames, branches)."""
    maps: dict[str, dict[str, np.ndarray]]
    """By condition and then variant: (frames, branches, H, W)."""

    def features(
        self,
        branch: int,
        variant: str = "naive",
        alpha: float = 1,
        threshold: float = 0,
        condition: str = "paper",
    ) -> np.ndarray:
        """One branch's table for CART."""
        if variant == "naive":
            return self.regions.features(self.counts)
        weights = weigh(self.maps[condition][variant][:, branch], alpha, threshold)
        return self.regions.features(self.counts, weights)


class ArenaFeatures:
    """An arena agent, converted to Keras. Its twin for the sanity check has random weights."""

    def __init__(self, path: Path, seed: int = 0) -> None:
        self.agent = load_agent(path)
        policy = Policy(path)
        (self.camera,) = cameras(policy)
        if not (cells := map_cells(policy, self.camera)):
            raise InputError(f"Grad-CAM needs a convolution, and {path} has none.")
        self.regions = Regions(self.camera.size, cells)
        self.model = convert(policy).model
        self._seed = seed
        self._trained = GradCAM(self.model, self.camera.name, len(BRANCHES))

    @cached_property
    def _random(self) -> GradCAM:
        twin = keras.models.clone_model(self.model)
        random = np.random.default_rng(self._seed)
        twin.set_weights([_drawn_afresh(weights, random) for weights in twin.get_weights()])
        return GradCAM(twin, self.camera.name, len(BRANCHES))

    def extract(
        self, states: np.ndarray, conditions: tuple[str, ...] = ("paper",)
    ) -> FrameFeatures:
        """Look at these states of the arena. No frame is kept."""
        counts, labels = [], []
        maps: dict[str, list[np.ndarray]] = {condition: [] for condition in conditions}
        for frames, masks in views(states, self.camera.size, pixels=_PIXELS_AT_ONCE):
            counts.append(self.regions.count(masks, len(CLASSES)))
            labels.append(sample(self.agent.logits(frames, masks), None))
            inputs = {self.camera.name: self.camera.preprocess(frames)}
            targets = {"chosen": labels[-1], "fixed": np.tile(FIXED_ACTIONS, (len(frames), 1))}
            for condition in conditions:
                network, target = CONDITIONS[condition]
                gradcam = self._trained if network == "trained" else self._random
                maps[condition].append(gradcam.maps(inputs, VARIANTS, targets[target]))
        joined = {
            condition: dict(zip(VARIANTS, np.concatenate(batches, axis=1), strict=True))
            for condition, batches in maps.items()
        }
        return FrameFeatures(self.regions, np.concatenate(counts), np.concatenate(labels), joined)


def _drawn_afresh(weights: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """He's initialisation for a kernel, and zeros for a bias."""
    spread = np.sqrt(2 * weights.shape[-1] / weights.size) if weights.ndim > 1 else 0
    return random.normal(0, spread, weights.shape)
