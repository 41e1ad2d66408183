"""The paper's two policy networks, with a value head for training."""

import math

import torch
from torch import Tensor, nn

from xaibook.subjects.arena.patches import encode
from xaibook.subjects.arena.scene import BRANCHES

ENCODERS = {
    "simple": ((16, 8, 4), (32, 4, 2)),
    "nature": ((32, 8, 4), (64, 4, 2), (64, 3, 1)),
}
"""Each convolution's channels, kernel size and stride."""
HIDDEN = 16
MID_GREY, CONTRAST = 0.5, 4.0
"""The first layer sees ``(pixel - MID_GREY) * CONTRAST``, for pixels from 0 to 1."""


def map_size(encoder: str, resolution: int) -> int:
    """How many cells wide the last convolution's maps are."""
    for _, kernel, stride in ENCODERS[encoder]:
        resolution = (resolution - kernel) // stride + 1
    return resolution


class ActorCritic(nn.Module):
    """From uint8 frames (N, H, W, 3) to the three branches' logits, side by side, and a value."""

    def __init__(self, encoder: str, resolution: int, seed: int = 0) -> None:
        super().__init__()
        self.resolution = resolution
        self.centre = MID_GREY
        self.contrast = CONTRAST
        layers: list[nn.Module] = []
        channels = 3
        for width, kernel, stride in ENCODERS[encoder]:
            layers += [nn.Conv2d(channels, width, kernel, stride), nn.LeakyReLU()]
            channels = width
        self.convolutions = nn.Sequential(*layers)
        self.embedding = nn.Linear(channels * map_size(encoder, resolution) ** 2, HIDDEN)
        self.body = nn.Sequential(
            nn.LeakyReLU(),
            nn.Linear(HIDDEN, HIDDEN),
            nn.SiLU(),
            nn.Linear(HIDDEN, HIDDEN),
            nn.SiLU(),
        )
        self.heads = nn.Linear(HIDDEN, sum(BRANCHES) + 1)

        generator = torch.Generator().manual_seed(seed)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                # The heads start small, so that the first policy is nearly uniform.
                gain = 0.01 if layer is self.heads else math.sqrt(2)
                nn.init.orthogonal_(layer.weight, gain, generator)
                nn.init.zeros_(layer.get_parameter("bias"))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        offset, scale = 255 * self.centre, self.contrast / 255
        if frames.is_cpu:  # The same maps as below, sooner.
            maps = encode(self.convolutions, frames, offset, scale)
        else:
            pixels = (frames.permute(0, 3, 1, 2) - offset) * scale
            maps = self.convolutions(pixels).permute(0, 2, 3, 1)
        outputs = self.heads(self.body(self.embedding(maps.flatten(1))))
        return outputs[:, :-1], outputs[:, -1]
