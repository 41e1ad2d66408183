"""The deterministic policy in a Stable-Baselines3 zip, rebuilt from its weights."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from xaibook.agents.loading.actions import Actions
from xaibook.agents.loading.archive import Archive
from xaibook.agents.loading.images import channels_first, is_image
from xaibook.core.errors import InputError

_LAYERS = {
    "common": ("mlp_extractor.shared_net", "mlp_extractor.policy_net", "action_net"),
    "dqn": ("q_net.q_net",),
    "qrdqn": ("quantile_net.quantile_net",),
    "sac": ("actor.latent_pi", "actor.mu"),
    "tqc": ("actor.latent_pi", "actor.mu"),
    "td3": ("actor.mu",),
}
"""By the policy's package. PPO, A2C and TRPO use ``common``, and DDPG uses ``td3``."""
_EXTRACTORS = {
    "common": "features_extractor",
    "dqn": "q_net.features_extractor",
    "qrdqn": "quantile_net.features_extractor",
}
"""Where the policy's own extractor is. For the rest it is the actor's."""
_STOCK_EXTRACTORS = ("FlattenExtractor", "CombinedExtractor", "NatureCNN")
_NATURE_STRIDES = {"cnn.0": 4, "cnn.2": 2, "cnn.4": 1}
_IN_PYTHON = "Load it in Python, and pass the model or a function to xaibook.agents.explain."


class Network:
    """From observations to (state, output): a score for each choice, or continuous actions."""

    def __init__(self, path: Path, archive: Archive, actions: Actions) -> None:
        policy = archive["policy_class"]
        options = archive["policy_kwargs"] or {}
        module = getattr(policy, "module", "")
        found = re.fullmatch(r"(?:stable_baselines3|sb3_contrib)\.(\w+)\.policies", module)
        if not found or found[1] not in _LAYERS:
            raise InputError(
                f"{path} has a policy from {module or 'its own code'}. Only those of PPO, A2C, "
                f"TRPO, DQN, QR-DQN, SAC, TQC, TD3 and DDPG can be read. {_IN_PYTHON}"
            )
        extractor = options.get("features_extractor_class")
        is_stock = getattr(extractor, "module", "") == "stable_baselines3.common.torch_layers"
        if extractor is not None and not (is_stock and extractor.name in _STOCK_EXTRACTORS):
            raise InputError(f"{path} has a feature extractor of its own. {_IN_PYTHON}")
        self.kind = found[1]
        self.actions = actions
        self.space = archive.space("observation_space")
        self.weights = archive.weights
        self.extractor = _EXTRACTORS.get(self.kind, "actor.features_extractor")
        if any(name.startswith("pi_features_extractor.") for name in archive.weights):
            self.extractor = "pi_features_extractor"  # The critic may have another.
        self.scales_images = options.get("normalize_images", True)
        self.layers = [
            (np.ascontiguousarray(weight.T), archive.weights[name.replace(".weight", ".bias")])
            for prefix in _LAYERS[self.kind]
            for name, weight in archive.weights.items()
            if name.startswith(f"{prefix}.") and name.endswith(".weight")
        ]
        usual = "Tanh" if self.kind == "common" else "ReLU"
        self.activation = _activation(path, options.get("activation_fn"), usual)
        squashed = options.get("squash_output", self.kind != "common")
        self.squashed = squashed and not actions.sizes
        # With gSDE, SAC and TQC clip the mean before they squash it.
        clipped = "actor.mu.0.weight" in archive.weights and self.kind != "td3"
        self.clip = float(options.get("clip_mean", 2.0)) if clipped else np.inf

    def __call__(self, observations: Sequence[Any]) -> np.ndarray:
        values = self._extract(self.space, observations, self.extractor)
        for weight, bias in self.layers[:-1]:
            values = self.activation(values @ weight + bias)
        values = values @ self.layers[-1][0] + self.layers[-1][1]
        if self.kind == "qrdqn":
            values = values.reshape(len(values), -1, self.actions.outputs).mean(1)
        if isinstance(self.actions.space, spaces.MultiBinary):
            values = (values > 0).astype(int)
        if self.squashed:
            return self.actions.unsquash(np.tanh(np.clip(values, -self.clip, self.clip)))
        return np.asarray(values)

    def _extract(self, space: Any, observations: Sequence[Any], prefix: str) -> np.ndarray:
        """As ``preprocess_obs`` and then the feature extractor: (state, feature), in float32."""
        if isinstance(space, spaces.Dict):
            parts = [
                self._extract(
                    part, [seen[key] for seen in observations], f"{prefix}.extractors.{key}"
                )
                for key, part in space.items()
            ]
            return np.hstack(parts)
        if not isinstance(space, spaces.Box):
            return np.array([spaces.flatten(space, seen) for seen in observations], np.float32)
        batch = np.array(observations, np.float32)
        if is_image(space):
            if batch.shape[1:] != space.shape:
                batch = batch.transpose(0, 3, 1, 2)
            if self.scales_images:
                batch = batch / np.float32(255)
        if f"{prefix}.cnn.0.weight" in self.weights:
            return _nature_cnn(self.weights, prefix, batch)
        return batch.reshape(len(batch), -1)


def _nature_cnn(weights: Mapping[str, np.ndarray], prefix: str, images: np.ndarray) -> np.ndarray:
    """The three convolutions and the dense layer of Mnih and others (2015)."""
    import torch
    from torch.nn import functional

    def layer(name: str) -> list[torch.Tensor]:
        return [torch.from_numpy(weights[f"{prefix}.{name}.{part}"]) for part in ("weight", "bias")]

    values = torch.from_numpy(images)
    for name, stride in _NATURE_STRIDES.items():
        weight, bias = layer(name)
        values = functional.conv2d(values, weight, bias, stride).relu()
    return functional.linear(values.flatten(1), *layer("linear.0")).relu().numpy()


def _activation(path: Path, named: Any, usual: str) -> Callable[[np.ndarray], np.ndarray]:
    import torch

    name = usual if named is None else getattr(named, "name", "")
    ours = named is None or getattr(named, "module", "") == "torch.nn.modules.activation"
    if not ours or name not in torch.nn.modules.activation.__all__ or name in ("PReLU", "RReLU"):
        raise InputError(f"{path} has an activation that cannot be rebuilt. {_IN_PYTHON}")
    if name == "Tanh":
        return np.tanh
    if name == "ReLU":
        return lambda values: np.maximum(values, 0)
    layer = getattr(torch.nn, name)()
    return lambda values: layer(torch.from_numpy(values)).numpy()


def require_fit(name: str, kind: str, saved: Any, space: Any) -> None:
    """Refuse an environment whose observations or actions are not those of the training."""
    if _outline(saved, kind) != _outline(space, kind):
        raise InputError(
            f"{name} does not fit this environment. Its {kind} are {_outline(saved, kind)}, and "
            f"the environment's are {_outline(space, kind)}. Check --env. If it was trained with "
            "wrappers, give module:function for a function that adds them, and if it saw several "
            "observations at once, give --frame-stack."
        )


def _outline(space: Any, kind: str) -> str:
    """Observations' bounds are left out, since they change between versions of a task."""
    if isinstance(space, spaces.Dict):
        return str({key: _outline(space[key], kind) for key in sorted(space)})
    if not isinstance(space, spaces.Box):
        return re.sub(r", dtype=\w+", "", str(space))
    lengths = channels_first(space.shape) if is_image(space) else space.shape
    shape = " × ".join(map(str, lengths))
    outline = "1 number" if shape == "1" else f"{shape} numbers"
    if kind == "actions":
        outline += f" from {_distinct(space.low)} to {_distinct(space.high)}"
    return outline


def _distinct(bounds: np.ndarray) -> str:
    return ", ".join(dict.fromkeys(f"{bound:.4g}" for bound in bounds.flat))
