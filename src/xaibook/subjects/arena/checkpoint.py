"""A run of PPO as one safetensors file, from which it goes on exactly as it would have."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save as serialise

from xaibook.core.errors import InputError
from xaibook.core.outputs import write_bytes
from xaibook.subjects.arena.ppo import Trainer
from xaibook.subjects.arena.scene import STATE

FORMAT = 1
_FORMAT_KEY = "xaibook.checkpoint"


def save(trainer: Trainer, path: Path) -> None:
    """Write the weights, Adam's state, the arenas, the random numbers and the curve so far."""
    tensors = {f"brain.{name}": value for name, value in trainer.network.state_dict().items()}
    for name, weights in trainer.network.named_parameters():
        state = trainer.optimiser.state[weights]
        tensors |= {f"adam.{name}.{key}": value for key, value in state.items()}
    for field in STATE.names or ():
        tensors[f"arena.{field}"] = torch.tensor(trainer.arena.states[field])
    metadata = {
        _FORMAT_KEY: FORMAT,
        "recipe": asdict(trainer.recipe),
        "random": trainer.random.bit_generator.state,
        "history": trainer.history,
    }
    tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    texts = {key: json.dumps(value) for key, value in metadata.items()}
    write_bytes(path, serialise(tensors, texts))


def restore(trainer: Trainer, path: Path) -> None:
    """Put a new trainer where the saved one was. It must have the same recipe."""
    try:
        with safe_open(path, framework="pt") as file:
            metadata = {key: json.loads(text) for key, text in (file.metadata() or {}).items()}
            _require_same_run(trainer, metadata, path)
            _load_tensors(trainer, file.get_tensor)
            trainer.random.bit_generator.state = metadata["random"]
            trainer.history = metadata["history"]
    except InputError:
        raise
    except (SafetensorError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"{path} is not a whole checkpoint from xaibook train. Delete it to start afresh."
        ) from error


def _require_same_run(trainer: Trainer, metadata: dict[str, Any], path: Path) -> None:
    version = metadata[_FORMAT_KEY]
    if version != FORMAT:
        raise InputError(f"{path} has format {version}. Upgrade xaibook to read it.")
    for name, value in asdict(trainer.recipe).items():
        stored = metadata["recipe"][name]
        if stored != value:
            raise InputError(
                f"{path} was trained with {name} = {stored}, and this run has {value}. "
                "Give the same options to resume, or another folder to start afresh."
            )


def _load_tensors(trainer: Trainer, tensor: Callable[[str], torch.Tensor]) -> None:
    network = trainer.network
    network.load_state_dict({name: tensor(f"brain.{name}") for name in network.state_dict()})
    for name, weights in network.named_parameters():
        state = trainer.optimiser.state[weights]
        state["step"] = tensor(f"adam.{name}.step").to(trainer.device)
        for key in ("exp_avg", "exp_avg_sq"):  # Fused Adam needs the weights' own layout.
            state[key] = torch.empty_like(weights).copy_(tensor(f"adam.{name}.{key}"))
    for field in STATE.names or ():
        trainer.arena.states[field] = tensor(f"arena.{field}").numpy()
