"""Training a sign classifier, with the epoch chosen on held-out tracks."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from xaibook.core.parameters import require_within
from xaibook.subjects.signs.network import ARCHITECTURES, INPUT_SIZE, predict, standardise
from xaibook.subjects.signs.packs import Signs

_WARM_UP = 0.05
"""The share of the steps over which the learning rate rises."""


@dataclass(frozen=True)
class Recipe:
    """How to train. The paper gives no recipe, so all of this is ours."""

    architecture: str = "prystine"
    epochs: int = 20
    batch_size: int = 64
    learning_rate: float = 0.01
    """AdamW's peak: reached after 5% of the steps, then falling linearly to zero."""
    weight_decay: float = 0.25
    """Chosen on validation: as accurate as 0.05, and the network prunes a little better."""
    label_smoothing: float = 0.1
    distortion: float = 0.75
    """Strength of the random changes to each training image; 0 turns them off."""
    seed: int = 0

    def __post_init__(self) -> None:
        require_within(1, 10_000, epochs=self.epochs, batch_size=self.batch_size)
        require_within(0, 0.95, label_smoothing=self.label_smoothing)
        require_within(0, 10, learning_rate=self.learning_rate, weight_decay=self.weight_decay)
        require_within(0, 3, distortion=self.distortion)


def distort(pixels: Tensor, strength: float, generator: torch.Generator) -> Tensor:
    """Prepare a batch of 0 to 255 images, each turned, moved, smeared and lit at random."""
    count = len(pixels)

    def jitter(limit: float, *shape: int) -> Tensor:
        return (2 * torch.rand(count, *shape, generator=generator) - 1) * limit * strength

    angle = jitter(math.radians(12))
    zoom = jitter(0.15).exp()
    turn = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], dim=1)
    linear = turn.view(-1, 2, 2) * zoom.view(-1, 1, 1) + jitter(0.08, 2, 2)
    affine = torch.cat([linear, jitter(0.15, 2, 1)], dim=2)
    grid = functional.affine_grid(affine, [count, 3, INPUT_SIZE, INPUT_SIZE], align_corners=False)

    gamma = jitter(0.5, 1, 1, 1).exp()
    tint = jitter(0.1, 3, 1, 1).exp()
    lit = 255 * (pixels / 255 + 1e-4) ** gamma * tint
    # A patch of glare or shade, and a ramp of light across the image.
    place = torch.linspace(-1, 1, pixels.shape[-1])
    across, down = place.view(1, 1, 1, -1), place.view(1, 1, -1, 1)
    apart = (across - jitter(0.7, 1, 1, 1)) ** 2 + (down - jitter(0.7, 1, 1, 1)) ** 2
    light = jitter(1.0, 1, 1, 1) * (-apart / 0.08).exp()
    light = light + jitter(0.4, 1, 1, 1) * across + jitter(0.4, 1, 1, 1) * down
    lit = (lit * light.exp()).clamp_max(255)
    # The mean of two views a little apart stands in for motion blur.
    smear = jitter(0.06, 1, 1, 2) * torch.rand(count, 1, 1, 1, generator=generator)
    views = [
        functional.grid_sample(lit, view, padding_mode="border", align_corners=False)
        for view in (grid - smear, grid + smear)
    ]
    return standardise((views[0] + views[1]) / 2)


def train(
    training: Signs,
    validation: Signs,
    recipe: Recipe,
    on_epoch: Callable[[dict[str, float]], object] | None = None,
) -> tuple[nn.Sequential, pd.DataFrame]:
    """Train a network from scratch.

    Returns the network, in eval mode, as it stood after the epoch with the best validation
    accuracy (the later one on a tie), and one row of history for each epoch.
    """
    with torch.random.fork_rng():
        torch.manual_seed(recipe.seed)
        network = ARCHITECTURES[recipe.architecture]()
    generator = torch.Generator().manual_seed(recipe.seed)
    pixels = torch.tensor(training.images).permute(0, 3, 1, 2)
    labels = torch.tensor(training.labels).long()

    batches = max(1, len(labels) // recipe.batch_size)
    steps = recipe.epochs * batches
    groups: list[dict[str, Any]] = [
        {"params": [tensor for tensor in network.parameters() if tensor.ndim > 1]},
        {
            "params": [tensor for tensor in network.parameters() if tensor.ndim == 1],
            "weight_decay": 0,
        },
    ]
    optimiser = torch.optim.AdamW(
        groups, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
    )

    def rate_share(step: int) -> float:
        rising = (step + 1) / (_WARM_UP * steps)
        falling = (steps - step) / ((1 - _WARM_UP) * steps)
        return min(rising, falling)

    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, rate_share)

    history: list[dict[str, float]] = []
    best = network
    for epoch in range(1, recipe.epochs + 1):
        network.train()
        total = 0.0
        for rows in torch.randperm(len(labels), generator=generator).tensor_split(batches):
            inputs = distort(pixels[rows].float(), recipe.distortion, generator)
            logits = network(inputs.contiguous(memory_format=torch.channels_last))
            loss = functional.cross_entropy(
                logits, labels[rows], label_smoothing=recipe.label_smoothing
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            total += loss.item()
        accuracy = float((predict(network.eval(), validation.images) == validation.labels).mean())
        if all(accuracy >= row["validation_accuracy"] for row in history):
            best = copy.deepcopy(network)
        history.append({"epoch": epoch, "loss": total / batches, "validation_accuracy": accuracy})
        if on_epoch:
            on_epoch(history[-1])
    return best, pd.DataFrame(history)
