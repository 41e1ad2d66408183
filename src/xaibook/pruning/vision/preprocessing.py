"""Turning a photograph into a model's input, in the way that the model was evaluated."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from xaibook.pruning.storage.libraries import library, quietly

Preprocess = Callable[[Image.Image], Tensor]


@dataclass(frozen=True)
class CentreCrop:
    """Resize the shorter side, cut a square from the middle, and normalise.

    The defaults are ImageNet's usual ones.

    >>> CentreCrop()(Image.new("RGB", (640, 480))).shape
    torch.Size([3, 224, 224])
    """

    size: int = 224
    crop_pct: float = 0.875
    interpolation: str = "bilinear"
    mean: Sequence[float] = (0.485, 0.456, 0.406)
    std: Sequence[float] = (0.229, 0.224, 0.225)

    def __call__(self, image: Image.Image) -> Tensor:
        short = math.floor(self.size / self.crop_pct)
        width, height = (int(short * side / min(image.size)) for side in image.size)
        left, top = (round((side - self.size) / 2) for side in (width, height))
        resized = image.resize((width, height), Image.Resampling[self.interpolation.upper()])
        pixels = np.array(resized.crop((left, top, left + self.size, top + self.size)))
        scaled = (torch.from_numpy(pixels) / 255 - torch.tensor(self.mean)) / torch.tensor(self.std)
        return scaled.movedim(-1, 0)


def timms(stored: dict[str, Any]) -> Preprocess:
    """From a ``pretrained_cfg``."""
    keys = ("crop_pct", "interpolation", "mean", "std")
    options = {key: stored[key] for key in keys if key in stored}
    channels, height, width = stored.get("input_size", (3, 224, 224))
    mode = stored.get("crop_mode", "center")
    if not find_spec("timm") and (channels, height, mode) == (3, width, "center"):
        return CentreCrop(height, **options)
    make = library("timm").data.create_transform
    transform = make((channels, height, width), crop_mode=mode, **options)
    return lambda image: transform(image.convert("L") if channels == 1 else image)


def hugging_faces(folder: Path) -> Preprocess:
    """From a ``preprocessor_config.json``."""
    with quietly() as transformers:
        processor = transformers.AutoImageProcessor.from_pretrained(
            folder, backend="pil", trust_remote_code=False
        )
    return lambda image: processor(image, return_tensors="pt")["pixel_values"][0]
