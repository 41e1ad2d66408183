"""The models of the ablation, each with calibration inputs and a test that is the same for all."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from xaibook.pruning import Pretrained
from xaibook.pruning.vision.labels import table_labels
from xaibook.pruning.vision.photos import image_files
from xaibook.studies.pruning.imagenet import RESNET, VIT, sample_folder
from xaibook.subjects.signs import stored
from xaibook.subjects.signs.network import prepare
from xaibook.subjects.signs.splits import load_data

_PUBLISHED = {
    "resnet18": RESNET,
    "vit": VIT,
    "mobilenet": "timm/mobilenetv3_small_100.lamb_in1k",
    "deit": "timm/deit_tiny_patch16_224.fb_in1k",
}
_DIGIT_EPOCHS = 12


@dataclass(frozen=True, eq=False)
class Subject:
    """A model, what it is pruned on, and what it is scored on."""

    model: nn.Module
    calibration: Tensor
    test: Tensor
    labels: Tensor | None
    """None for a model that returns features."""


class _AnySize(nn.Module):
    """A vision transformer that takes smaller images than it was trained on."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: Tensor) -> Any:
        output = self.model(images, interpolate_pos_encoding=True)
        return output.logits if "logits" in output else {"features": output.pooler_output}


def _published(name: str, images: int, tested: int, side: int, seed: int) -> Subject:
    source = Pretrained(_PUBLISHED[name])
    folder = sample_folder()

    def small(files: list[Any]) -> Tensor:
        prepared: Tensor = functional.interpolate(
            source.inputs(*files), side, mode="bilinear", antialias=True
        )
        return prepared

    unlabelled = image_files(folder / "unlabelled")
    drawn = np.random.default_rng(seed).permutation(len(unlabelled))[:images]
    labels = table_labels(folder / "labels.csv", image_files(folder / "labelled"), [])
    test = sorted(labels)[:: len(labels) // tested]
    model: Any = _AnySize(source.model).eval() if name == "vit" else source.model
    if name == "deit":
        model.set_input_size(img_size=(side, side))
    return Subject(
        model,
        small([unlabelled[position] for position in drawn]),
        small(test),
        torch.tensor([labels[file] for file in test]),
    )


def _signs(name: str, images: int, tested: int, seed: int) -> Subject:
    data = load_data(stored.source_of(name))
    test = data.test.sample(tested)
    return Subject(
        stored.load_network(name),
        prepare(data.training.sample(images, seed).images),
        prepare(test.images),
        torch.tensor(test.labels).long(),
    )


def _digits(images: int, tested: int, seed: int) -> Subject:
    """A plain CNN, trained here on scikit-learn's handwritten digits."""
    from sklearn.datasets import load_digits

    digits = load_digits()
    inputs = torch.tensor(digits.images[:, None] / 16).float()
    labels = torch.tensor(digits.target)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = nn.Sequential(
            *(nn.Conv2d(1, 32, 3, padding=1), nn.ReLU()),
            *(nn.Conv2d(32, 48, 3, stride=2, padding=1), nn.ReLU()),
            *(nn.Conv2d(48, 64, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Flatten(), nn.Linear(256, 64), nn.ReLU(), nn.Linear(64, 10)),
        )
        optimiser = torch.optim.Adam(model.parameters(), 0.003)
        for _ in range(_DIGIT_EPOCHS):
            for rows in torch.randperm(len(inputs) - tested).split(64):
                optimiser.zero_grad()
                functional.cross_entropy(model(inputs[rows]), labels[rows]).backward()
                optimiser.step()
    drawn = np.random.default_rng(seed).permutation(len(inputs) - tested)[:images]
    return Subject(model.eval(), inputs[drawn], inputs[-tested:], labels[-tested:])


def subject(name: str, images: int, tested: int, side: int, seed: int) -> Subject:
    """The seed draws the calibration images. Photographs are shrunk to ``side`` pixels."""
    if name in _PUBLISHED:
        return _published(name, images, tested, side, seed)
    if name == "digits":
        return _digits(images, tested, seed)
    return _signs(name, images, tested, seed)
