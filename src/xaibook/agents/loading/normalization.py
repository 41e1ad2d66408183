"""Stable-Baselines3's ``VecNormalize``: finding its file, reading it, and applying it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from xaibook.agents.loading.agent import Agent
from xaibook.agents.loading.archive import Archive, reading
from xaibook.agents.loading.pickles import MAX_BYTES, Stub, as_array, read_inert
from xaibook.agents.loading.wrappers import FrameStack
from xaibook.core.errors import InputError
from xaibook.core.rollouts import Episode

_ASK = "Give its file with --normalization FILE, or --normalization none to do without."
_LONG_STEP = 1.5
"""No one step is so many times as long as the longest that was seen."""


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
        if mean.ndim and np.shape(observation)[-1] != mean.shape[-1]:
            return self._stack(observation, key)
        scaled = (observation - mean) / deviation
        return np.minimum(np.maximum(scaled, -self.clip), self.clip).astype(np.float32)

    def _stack(self, observation: np.ndarray, key: str | None) -> np.ndarray:
        """Frames that were stacked after they were normalised, so that the padding stayed 0."""
        count = observation.shape[-1] // self.moments[key][0].shape[-1]
        frames = np.split(observation, count, axis=-1)
        padding = next((place for place, frame in enumerate(frames) if frame.any()), count - 1)
        scaled = [self(frame, key) for frame in frames[padding:]]
        return np.concatenate([*frames[:padding], *scaled], axis=-1, dtype=np.float32)


def normalized(
    agent: Agent, environment: Any, normalizer: Any, given: str | PathLike[str] | None
) -> Agent:
    """The agent behind its normalisation, if it has one.

    That is the ``given`` file, else the environment's ``normalizer``, else the model's own, else
    the file beside the agent.
    """
    if given is not None and str(given).lower() == "none":
        return agent
    file = Path(given) if given else None
    if file is None:
        held = getattr(agent.training, "get_vec_normalize_env", lambda: None)()
        for live in (normalizer, held):
            if live is not None and _has_learnt(live):
                return replace(agent.behind(_copy_of(live)), training=None)
        file = _find(agent, environment)
    if file is None:
        return agent
    return replace(
        agent.behind(read_normalization(file, environment)),
        notes=[*agent.notes, f"The agent's observations were normalised by {file.name}."],
        files=[*agent.files, file],
        training=None,  # It has nothing more to tell.
    )


def _statistics(running: Any) -> dict[Any, Any]:
    """``obs_rms`` by key."""
    return running if type(running) is dict else {None: running}


def _has_learnt(live: Any) -> bool:
    """One that has just been made has seen no observation, and only stands in for the real one."""
    return not live.norm_obs or all(part.count > 1 for part in _statistics(live.obs_rms).values())


def _copy_of(live: Any) -> Normalization:
    parts = _statistics(live.obs_rms) if live.norm_obs else {}
    moments = {
        key: (part.mean.copy(), np.sqrt(part.var + live.epsilon)) for key, part in parts.items()
    }
    return Normalization(moments, live.clip_obs)


def read_normalization(path: Path, environment: Any) -> Normalization:
    """What ``VecNormalize.save`` wrote, checked against the observations' space."""
    with reading(path, "a saved VecNormalize"), path.open("rb") as file:
        state = read_inert(file.read(MAX_BYTES + 1)).state
        parts = _statistics(state["obs_rms"]) if state["norm_obs"] else {}
        moments = {}
        for key, running in parts.items():
            mean = as_array(running.state["mean"])
            variance = as_array(running.state["var"])
            moments[key] = mean, np.sqrt(variance + state["epsilon"])
        clip = float(as_array(state["clip_obs"]))
    space = environment.observation_space
    unstacked = environment.env.observation_space if isinstance(environment, FrameStack) else space
    for key, (mean, deviation) in moments.items():
        shapes = [_shape(whole, key) for whole in (space, unstacked)]
        if mean.shape != deviation.shape or mean.shape not in shapes:
            raise InputError(
                f"{path} is for observations of shape {mean.shape}, not for {space!s:.120}. "
                "Give the right file with --normalization."
            )
    return Normalization(moments, clip)


def _shape(space: Any, key: str | None) -> tuple[int, ...] | None:
    part = space if key is None else getattr(space, "spaces", {}).get(key)
    return getattr(part, "shape", None)


def _last_observations(training: Any) -> tuple[Any, Any]:
    """The last of the training: as the environment gave it, and as the agent saw it."""
    names = ("_last_original_obs", "_last_obs")
    if isinstance(training, Archive):
        return training[names[0]], training[names[1]]
    return getattr(training, names[0], None), getattr(training, names[1], None)


def _is_on_policy(training: Any) -> bool:
    if isinstance(training, Archive):
        return "action_net.weight" in training.weights
    return hasattr(training, "rollout_buffer")


def _find(agent: Agent, environment: Any) -> Path | None:
    """The file that goes with an agent, as the RL Zoo, SB3's docs and its checkpoints name it.

    An on-policy agent says whether it had one, since only then does it keep an original
    observation. An off-policy agent always keeps one, so a file is tried on that.
    """
    original, seen = _last_observations(agent.training)
    on_policy = _is_on_policy(agent.training)
    if on_policy and seen is not None and original is None:
        return None
    named, spare = _files_beside(agent.files[0]) if agent.files else ([], [])
    if agent.training is None:
        if fitting := [file for file in named or spare if _read_if_it_fits(file, environment)]:
            raise InputError(
                f"{fitting[0]} may normalise the observations of {agent.name}, unless the export "
                f"includes that. {_ASK}"
            )
        return None
    if not on_policy and original is not None and seen is not None:
        spare = [file for file in spare if _explains(file, agent.training, environment)]
    found = named or spare
    if len(found) > 1:
        raise InputError(
            f"{found[0]} and {found[1]} may both normalise the observations of {agent.name}. "
            "Choose one with --normalization."
        )
    if not found and on_policy and original is not None:
        raise InputError(
            f"The statistics are missing for {agent.name}, which was trained with VecNormalize. "
            f"{_ASK}"
        )
    return found[0] if found else None


def _files_beside(path: Path) -> tuple[list[Path], list[Path]]:
    """Those that are named for this agent, and those that are named for no agent."""
    folder = path.parent
    near = [*folder.glob("*.pkl"), *folder.glob("*/vecnormalize.pkl")]
    near = sorted(file for file in near if re.search("norm|stats", file.name, re.I))
    named = [file for file in near if _owner(file, folder) == _owner(path, folder)]
    agents = {_owner(other, folder) for other in folder.glob(f"*{path.suffix}")}
    spare = [file for file in near if file.parent != folder or _owner(file, folder) not in agents]
    return named, spare


def _owner(file: Path, folder: Path) -> str:
    """The name of the agent that a file is named for."""
    name = file.stem if file.parent == folder else file.parent.name
    return re.sub(r"(vec.?)?normali[sz](e|ation)|stats|[\W_]", "", name.lower())


def _read_if_it_fits(file: Path, environment: Any) -> Normalization | None:
    try:
        return read_normalization(file, environment)
    except InputError:
        return None


def _part(observations: Any, key: str | None) -> np.ndarray:
    """Of a batch in a zip or in a live model."""
    part = observations if key is None else observations[key]
    return as_array(part) if isinstance(part, Stub) else np.asarray(part)


def _explains(file: Path, training: Any, environment: Any) -> bool:
    """Whether a file takes the agent's last original observation nearer to the one it saw."""
    normalize = _read_if_it_fits(file, environment)
    if normalize is None:
        return False
    gap_with_file = gap_without = 0.0
    for key in normalize.moments:
        original, seen = (_part(batch, key) for batch in _last_observations(training))
        if original.shape == seen.shape:
            gap_with_file += np.abs(normalize(original, key) - seen).sum()
            gap_without += np.abs(original - seen).sum()
    return bool(gap_with_file < gap_without / 2)


def require_no_lost_normalization(agent: Agent, episodes: Sequence[Episode]) -> None:
    """Ask about an off-policy agent whose last two observations cannot both be the task's own.

    Without ``VecNormalize``, the one that it saw is a step after the original, or else a start.
    """
    batches = _last_observations(agent.training)
    example = episodes[0].observations[0]
    if any(batch is None for batch in batches) or any(game.stride > 1 for game in episodes):
        return
    for key in example if isinstance(example, dict) else [None]:
        if np.asarray(example if key is None else example[key]).dtype.kind != "f":
            continue
        paths = [
            np.array([np.ravel(_part(state, key)) for state in [*game.observations, game.final]])
            for game in episodes
        ]
        original, seen = (np.ravel(_part(batch, key)[0]) for batch in batches)
        if original.shape == seen.shape == paths[0][0].shape and not _follows(
            seen, original, paths
        ):
            raise InputError(
                f"The last observation that {agent.name} saw in training is not in this task's "
                f"units, so it seems to have been trained with VecNormalize. {_ASK}"
            )


def _follows(after: np.ndarray, before: np.ndarray, paths: Sequence[np.ndarray]) -> bool:
    """Whether one observation could come after another, in episodes like these (step, number)."""
    longest_step = np.max([np.abs(np.diff(path, axis=0)).max(0) for path in paths], axis=0)
    starts = np.array([path[0] for path in paths])
    varies = longest_step > 0
    is_step = np.abs(after - before) <= _LONG_STEP * longest_step
    is_start = np.abs(after - starts.mean(0)) <= np.ptp(starts, axis=0) + 1e-6
    return bool(is_step[varies].all() or is_start[varies].all())
