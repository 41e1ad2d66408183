"""A user's policy, recording and options, checked against each other."""

from dataclasses import dataclass
from pathlib import Path

from xaibook.core.colours import MAX_CLASSES, PIXELS
from xaibook.core.errors import InputError, unknown
from xaibook.core.parameters import require_within
from xaibook.trees.features import FeatureExtractor, Setting
from xaibook.trees.legend import Actions, Classes
from xaibook.trees.loader import FrameLoader
from xaibook.trees.policy import Policy
from xaibook.trees.recording import Recording

METHODS = ("naive", "gradcam", "authors")
MIN_FRAMES = 10
MAX_LEAVES = 256


@dataclass(frozen=True)
class Request:
    """The arguments of :func:`xaibook.trees.explain`."""

    model: Path
    recording: Path
    classes: Classes | None
    actions: Actions | None
    leaves: int
    method: str
    alpha: float
    threshold: float
    colours: int
    pixels: str

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise unknown("method", self.method, METHODS)
        require_within(2, MAX_LEAVES, leaves=self.leaves)
        if self.pixels not in PIXELS:
            raise unknown("range of pixels", self.pixels, PIXELS)
        require_within(2, MAX_CLASSES, colours=self.colours)
        require_within(1, 100, alpha=self.alpha)
        require_within(0, 1, threshold=self.threshold)
        if self.method == "naive" and (self.alpha, self.threshold) != (1, 0):
            raise InputError(
                "alpha and threshold shape a map, and the naive method has none. "
                "Choose the method gradcam or authors."
            )

    @property
    def setting(self) -> Setting:
        """How pixels are weighted."""
        return None if self.method == "naive" else (self.alpha, self.threshold)

    def open(self) -> tuple[FeatureExtractor, dict[str, list[str]]]:
        """What reads the frames, and the names of each branch's actions."""
        policy = Policy(self.model)
        frames = Recording(self.recording)
        loader = FrameLoader(policy, frames, self.colours, self.pixels)
        if len(frames) < MIN_FRAMES:
            raise InputError(
                f"{self.recording} has {len(frames)} frames. "
                f"Testing a tree needs {MIN_FRAMES} at least; record about 1,000."
            )
        classes = self.classes
        if loader.palette and classes:
            raise InputError(
                f"--class names the colours of masks, and {self.recording} has none. Add them, as "
                "000000_s.png, or leave it out to have the classes found from the frames."
            )
        if loader.palette:
            classes = dict(zip(loader.palette.names, loader.palette.swatches.tolist(), strict=True))
        legend = frames.legend().replace(classes, self.actions)
        names = legend.action_names(policy.branches)
        return FeatureExtractor(loader, legend, self.method), names
