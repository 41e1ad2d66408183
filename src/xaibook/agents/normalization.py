"""Stable-Baselines3's ``VecNormalize``: finding its file, reading it, and applying it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from xaibook.agents.archive import Archive, reading
from xaibook.agents.pickles import MAX_BYTES, as_array, read_inert
from xaibook.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Normalization:
    """Each part's mean and standard deviation, by its key in a ``Dict``, or else under None."""

    moments: dict[str | None, tuple[np.ndarray, np.ndarray]]
    clip: float

    def __call__(self, observation: Any, key: str | None = None) -> Any:
        if isinstance(observation, dict):
            return {name: self(part, name) for name, part in observation.items()}
        if key not in self.moments:
            return observation
        mean, deviation = self.moments[key]
        scaled = (observation - mean) / deviation
        return np.minimum(np.maximum(scaled, -self.clip), self.clip).astype(np.float32)


def read_normalization(path: Path, space: Any) -> Normalization:
    """What ``VecNormalize.save`` wrote, checked against the observations' space."""
    with reading(path, "a saved VecNormalize"), path.open("rb") as file:
        state = read_inert(file.read(MAX_BYTES + 1)).state
        found = state["obs_rms"] if state["norm_obs"] else {}
        parts: dict[Any, Any] = found if type(found) is dict else {None: found}
        moments = {}
        for key, running in parts.items():
            mean = as_array(running.state["mean"])
            variance = as_array(running.state["var"])
            moments[key] = mean, np.sqrt(variance + state["epsilon"])
        clip = float(as_array(state["clip_obs"]))
    for key, (mean, deviation) in moments.items():
        part = space if key is None else getattr(space, "spaces", {}).get(key)
        if not mean.shape == deviation.shape == getattr(part, "shape", None):
            raise InputError(
                f"{path} is for observations of shape {mean.shape}, not for {space!s:.120}. "
                "Give the right file with --normalization."
            )
    return Normalization(moments, clip)


def find_normalization(path: Path, archive: Archive, space: Any) -> Path | None:
    """The file that goes with a zip, as the RL Zoo, SB3's docs and its checkpoints name it.

    An on-policy agent's zip says whether it had one, since only then does it keep an original
    observation. An off-policy agent's always keeps one, so a file is tried on that.
    """
    on_policy = "action_net.weight" in archive.weights
    original = archive["_last_original_obs"]
    trained = archive["_last_obs"] is not None
    if on_policy and trained and original is None:
        return None
    near = [*path.parent.glob("*.pkl"), *path.parent.glob("*/vecnormalize.pkl")]
    near = sorted(file for file in near if re.search("norm|stats", file.name, re.I))
    folder = path.parent
    named = [file for file in near if _owner(file, folder) == _owner(path, folder)]
    zips = {_owner(other, folder) for other in folder.glob("*.zip")}
    spare = [file for file in near if file.parent != folder or _owner(file, folder) not in zips]
    if not named and not on_policy and trained:
        spare = [file for file in spare if _explains(file, archive, space)]
    found = named or spare
    if len(found) > 1:
        raise InputError(
            f"{found[0]} and {found[1]} may both normalise the observations of {path}. "
            "Choose one with --normalization."
        )
    if not found and on_policy and trained:
        raise InputError(
            f"{path} was trained with VecNormalize, but no vecnormalize.pkl is beside it. Give "
            "the file with --normalization, or none if only the rewards were normalised."
        )
    return found[0] if found else None


def _owner(file: Path, folder: Path) -> str:
    """The name of the agent that a file is named for."""
    name = file.stem if file.parent == folder else file.parent.name
    return re.sub(r"(vec.?)?normali[sz](e|ation)|stats|[\W_]", "", name.lower())


def _explains(file: Path, archive: Archive, space: Any) -> bool:
    """Whether a file takes the agent's last original observation nearer to the one it saw."""
    try:
        normalize = read_normalization(file, space)
    except InputError:
        return False
    gap_with_file = gap_without = 0.0
    for key in normalize.moments:
        stubs = archive["_last_original_obs"], archive["_last_obs"]
        original, seen = (as_array(stub if key is None else stub[key]) for stub in stubs)
        gap_with_file += np.abs(normalize(original, key) - seen).sum()
        gap_without += np.abs(original - seen).sum()
    return bool(gap_with_file < gap_without / 2)
