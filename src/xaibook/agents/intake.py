"""Whatever the user calls an agent, as one kind of thing that fits its environment."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from xaibook.agents.actions import Actions
from xaibook.agents.archive import Archive, reading
from xaibook.agents.networks import Outputs, from_module, from_onnx
from xaibook.agents.normalization import find_normalization, read_normalization
from xaibook.agents.sb3 import Network, require_fit
from xaibook.core.errors import InputError

_BATCH = 1024


@dataclass(frozen=True, eq=False)
class Agent:
    """A policy. ``files`` are those that it was read from."""

    name: str
    outputs: Outputs
    actions: Actions
    notes: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)

    def rows(self, observations: Sequence[Any]) -> np.ndarray:
        """Its action in each state, as (state, part)."""
        batches = (observations[at : at + _BATCH] for at in range(0, len(observations), _BATCH))
        return np.concatenate([self.actions.rows(self.outputs(batch)) for batch in batches])

    def __call__(self, observation: Any, info: Any = None) -> Any:
        return self.actions.action(self.actions.rows(self.outputs([observation]))[0])


def load_agent(
    source: Any,
    environment: Any,
    actions: Actions | None = None,
    normalization: str | PathLike[str] | None = None,
    wrapper: Any = None,
) -> Agent:
    """From a zip or ONNX file, a Stable-Baselines3 model, a torch module or a function.

    ``normalization`` is a saved ``VecNormalize``, or ``"none"``. By default it is the one beside
    a zip, or else ``wrapper``, a live one, or else the one that a model holds.

    >>> import gymnasium
    >>> agent = load_agent(lambda state: [0.1, 0.9], gymnasium.make("CartPole-v1"))
    >>> agent(np.zeros(4))
    1
    """
    space = environment.observation_space
    actions = actions or Actions(environment)
    notes: list[str] = []
    name = "the agent"
    files = []
    normalize = None
    torch = sys.modules.get("torch")
    if isinstance(source, str | PathLike):
        path = _existing(Path(source))
        name = path.name
        files.append(path)
        with path.open("rb") as file:
            zipped = file.read(2) == b"PK" or path.suffix.lower() == ".zip"
        if zipped:
            with reading(path, "an agent saved by Stable-Baselines3"):
                archive = Archive(path)
                outputs: Outputs = Network(path, archive, actions)
                require_fit(name, "observations", archive.space("observation_space"), space)
                require_fit(name, "actions", archive.space("action_space"), actions.space)
                outputs([space.sample()])
                if not (normalization or wrapper):
                    normalization = find_normalization(path, archive, space)
        else:
            outputs, notes = from_onnx(path, space, actions)
            near = next(path.parent.glob("*[nN]orm*.pkl"), None)
            if near and not normalization:
                notes.append(
                    f"{near.name} was not applied, since an export may include it. If this one "
                    "does not, give it with --normalization."
                )
    elif hasattr(source, "predict") and hasattr(source, "observation_space"):
        outputs = _from_model(source, space, actions)
        wrapper = wrapper or getattr(source, "get_vec_normalize_env", lambda: None)()
    elif torch and isinstance(source, torch.nn.Module):
        outputs = from_module(source, space)
    elif callable(source):
        outputs = _from_function(source)
    else:
        raise InputError(
            f"{source!r:.60} is not an agent. Give a zip or ONNX file, a Stable-Baselines3 model, "
            "a torch module, or a function from an observation to an action."
        )
    if wrapper and not normalization:
        normalize = wrapper.normalize_obs
    elif normalization and str(normalization).lower() != "none":
        files.append(Path(normalization))
        normalize = read_normalization(files[-1], space)
        notes.append(f"The agent's observations were normalised by {files[-1].name}.")
    if normalize is None:
        return Agent(name, outputs, actions, notes, files)
    return Agent(name, lambda seen: outputs([*map(normalize, seen)]), actions, notes, files)


def _existing(path: Path) -> Path:
    """Stable-Baselines3 adds ``.zip`` to the name that it is given."""
    zipped = path.with_name(f"{path.name}.zip") if path.name else path
    for candidate in (path, zipped):
        if candidate.is_file():
            return candidate
    raise InputError(f"There is no file {path}. Give a Stable-Baselines3 zip or an ONNX file.")


def _from_model(model: Any, space: Any, actions: Actions) -> Outputs:
    policy = getattr(model, "policy", model)
    if hasattr(policy, "lstm_actor") or "maskable" in type(policy).__module__:
        raise InputError(
            "The agent needs a memory or an action mask, and rules see only the observation. "
            "If a mask follows from the observation, give a function that applies it."
        )
    require_fit("The model", "observations", model.observation_space, space)
    require_fit("The model", "actions", model.action_space, actions.space)

    def outputs(seen: Sequence[Any]) -> np.ndarray:
        batch: Any
        if isinstance(seen[0], dict):
            batch = {key: np.array([observation[key] for observation in seen]) for key in seen[0]}
        else:
            batch = np.array(seen)
        return np.reshape(model.predict(batch, deterministic=True)[0], (len(seen), -1))

    return outputs


def _from_function(function: Any) -> Outputs:
    def one(observation: Any) -> np.ndarray:
        action = function(observation)
        if isinstance(action, tuple) and action[-1] is None:  # As model.predict gives it.
            action = action[0]
        try:
            return np.array(action.tolist() if hasattr(action, "tolist") else action, float).ravel()
        except (TypeError, ValueError) as error:
            raise InputError(f"The agent gave {action!r:.60}, which is no action.") from error

    return lambda observations: np.array([one(observation) for observation in observations])
