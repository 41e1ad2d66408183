"""The work behind ``xaibook train`` and ``xaibook record``."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xaibook.core.outputs import (
    Manifest,
    atomic,
    require_ours,
    unchanged_files,
)
from xaibook.core.parameters import require_within
from xaibook.core.progress import progress, track
from xaibook.studies.runner import as_csv
from xaibook.studies.trees.policies import POLICY, load_agent, scored
from xaibook.subjects.arena.camera import render
from xaibook.subjects.arena.overhead import overhead
from xaibook.subjects.arena.play import record_trajectory
from xaibook.subjects.arena.scene import ACTIONS, CLASSES
from xaibook.trees.recording import MAX_FRAMES, require_empty, write_recording

if TYPE_CHECKING:
    from xaibook.subjects.arena.recipe import Recipe

CHECKPOINT = "checkpoint.safetensors"
_MANIFEST = Manifest("agent")
_CURVE = "curve.csv"
_SCORES = "scores.csv"
_RESULTS = (POLICY, _CURVE, _SCORES)
_OVERHEAD_PIXELS = 128


@dataclass(frozen=True)
class Trained:
    """An agent's recipe, and its exported policy's scores."""

    recipe: "Recipe"
    scores: list[dict[str, Any]]

    def document(self) -> dict[str, Any]:
        """What ``xaibook train --json`` prints."""
        return asdict(self)

    def __str__(self) -> str:
        return "\n".join(
            f"With {row['actions']} actions: {row['collected']} coins in {row['episodes']} "
            f"episodes, of {row['mean_decisions']:.0f} decisions on average"
            for row in self.scores
        )


def _our_files(folder: Path, had_finished: bool) -> set[str]:
    """Without a manifest, the results are ours only beside the checkpoint of a finished run."""
    listed = _MANIFEST.read(folder)
    if listed is not None:
        return {CHECKPOINT, *unchanged_files(folder, listed)}
    return {CHECKPOINT, *_RESULTS} if had_finished else {CHECKPOINT}


@progress("Training")
def train(
    recipe: "Recipe", folder: Path, device: str, episodes: int, report: Callable[[str], object]
) -> Trained:
    """Train into a folder, or go on from its checkpoint."""
    from xaibook.subjects.arena import checkpoint
    from xaibook.subjects.arena.export import to_onnx
    from xaibook.subjects.arena.ppo import Trainer

    trainer = Trainer(recipe, device)
    if (folder / CHECKPOINT).exists():
        checkpoint.restore(trainer, folder / CHECKPOINT)
        report(f"Resuming after {trainer.steps:,} steps")
    ours = partial(_our_files, had_finished=trainer.finished)
    require_ours(folder, _RESULTS, ours(folder))
    with progress("Training", recipe.steps) as stage:
        while not trainer.finished:
            trainer.iterate()
            checkpoint.save(trainer, folder / CHECKPOINT)
            steps, ended, collected, *_ = trainer.history[-1]
            report(f"{steps:,} of {recipe.steps:,} steps: {collected} coins in {ended} episodes")
            stage.done = min(steps, recipe.steps)
    report(f"Scoring it on {episodes} fresh episodes")
    files = scored(to_onnx(trainer.network), episodes) | {_CURVE: as_csv(trainer.curve())}
    with atomic(folder, ours) as draft:
        draft.mkdir()
        checkpoint.save(trainer, draft / CHECKPOINT)  # Another run may have written its own.
        for name, content in files.items():
            (draft / name).write_bytes(content)
        _MANIFEST.write(draft)
    return Trained(recipe, pd.read_csv(folder / _SCORES).to_dict("records"))


@progress("Playing")
def record(policy: Path, folder: Path, frames: int, seed: int, every_tick: bool = True) -> int:
    """Let a policy play, write the recording, and return how many episodes it spans."""
    require_within(1, MAX_FRAMES, frames=frames)
    agent = load_agent(policy)
    require_empty(folder)
    played = record_trajectory(agent, frames, seed, every_tick)

    def pictures() -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        for state in track(played.states[:, None], "Writing frames"):
            (camera,), (mask,) = render(state, *agent.size)
            yield camera, mask, overhead(state, _OVERHEAD_PIXELS, _OVERHEAD_PIXELS)[0]

    write_recording(folder, pictures(), played.episodes, CLASSES, ACTIONS)
    return int(played.episodes[-1]) + 1
