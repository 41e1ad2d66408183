"""The sign classifiers: our reading of the PRYSTINE network, and a small residual one."""

from collections import OrderedDict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from xaibook.subjects.signs.classes import NAMES

INPUT_SIZE = 40


def standardise(pixels: Tensor) -> Tensor:
    """Give each image of an (N, 3, H, W) batch, on a 0 to 255 scale, mean 0 and spread 1."""
    spread, mean = torch.std_mean(pixels, dim=(1, 2, 3), keepdim=True)
    return (pixels - mean) / spread.clamp_min(1.0)


def prepare(images: np.ndarray) -> Tensor:
    """Turn uint8 images, (N, H, W, 3), into the networks' input, (N, 3, 40, 40)."""
    pixels = torch.tensor(images).permute(0, 3, 1, 2).float()
    return functional.interpolate(standardise(pixels), size=INPUT_SIZE, mode="bilinear")


def prystine(widths: Sequence[int] = (16, 32, 64, 256)) -> nn.Sequential:
    """Four blocks of convolution, batch norm, sigmoid and max-pool, then a linear layer.

    The paper names these parts and gives the last map's size (256 x 5 x 5). The other
    widths, the kernel size and the input size are our guess.
    """
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    blocks = zip((3, *widths[:-1]), widths, (2, 2, 2, 5), strict=True)
    for number, (before, after, pool) in enumerate(blocks, start=1):
        layers[f"conv{number}"] = nn.Conv2d(before, after, 3, padding=1)
        layers[f"norm{number}"] = nn.BatchNorm2d(after)
        layers[f"sigmoid{number}"] = nn.Sigmoid()
        layers[f"pool{number}"] = nn.MaxPool2d(pool)
    layers["flatten"] = nn.Flatten()
    layers["classifier"] = nn.Linear(widths[-1], len(NAMES))
    return nn.Sequential(layers)


def _normed_conv(before: int, after: int, size: int, stride: int) -> nn.Sequential:
    conv = nn.Conv2d(before, after, size, stride, padding=size // 2, bias=False)
    return nn.Sequential(OrderedDict(conv=conv, norm=nn.BatchNorm2d(after)))


class ResidualBlock(nn.Module):
    """Two convolutions added to a shortcut (He et al. 2016)."""

    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__()
        self.first = _normed_conv(before, after, 3, stride)
        self.second = _normed_conv(after, after, 3, 1)
        same = before == after and stride == 1
        self.shortcut = nn.Identity() if same else _normed_conv(before, after, 1, stride)

    def forward(self, maps: Tensor) -> Tensor:
        return torch.relu(self.second(self.first(maps).relu()) + self.shortcut(maps))


def residual() -> nn.Sequential:
    """A three-block ResNet for the same task, to test pruning across shortcuts."""
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        stem=_normed_conv(3, 16, 3, 2),
        relu=nn.ReLU(),
        block1=ResidualBlock(16, 16, 1),
        block2=ResidualBlock(16, 32, 2),
        block3=ResidualBlock(32, 96, 2),
        pool=nn.AdaptiveAvgPool2d(1),
        flatten=nn.Flatten(),
        classifier=nn.Linear(96, len(NAMES)),
    )
    return nn.Sequential(layers)


ARCHITECTURES = {"prystine": prystine, "residual": residual}


def outputs(network: nn.Module, inputs: Tensor) -> Tensor:
    """Run a network, or a slice of one, over many prepared images without gradients."""
    with torch.no_grad():
        return torch.cat([network(batch) for batch in inputs.split(256)])


def predict(network: nn.Module, images: np.ndarray) -> np.ndarray:
    """The class that a network gives each uint8 image."""
    return outputs(network, prepare(images)).argmax(dim=1).numpy()
