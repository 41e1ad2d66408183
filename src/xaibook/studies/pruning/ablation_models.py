"""The models of the ablation. The seed draws their calibration inputs, and never their test."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from xaibook.pruning import Pretrained
from xaibook.pruning.vision.photos import image_files
from xaibook.studies.pruning.imagenet import DEIT, RESNET, sample_folder, sample_labels
from xaibook.subjects.signs import stored
from xaibook.subjects.signs.network import prepare
from xaibook.subjects.signs.splits import load_data

_PRETRAINED = {
    "resnet18": RESNET,
    "mobilenet": "timm/mobilenetv3_small_100.lamb_in1k",
    "efficientnet": "timm/efficientnet_b0.ra_in1k",
    "deit": DEIT,
}
_DIGIT_EPOCHS = 12
_DIGITS_TESTED = 500
_SIGNS_TESTED = 2000

Subject = tuple[nn.Module, Tensor, Tensor, Tensor]
"""A model, its calibration inputs, and its test inputs with their labels."""


def _signs(name: str, images: int, seed: int) -> Subject:
    data = load_data(stored.source_of(name))
    test = data.test.sample(_SIGNS_TESTED)
    calibration = prepare(data.training.sample(images, seed).images)
    return stored.load_network(name), calibration, prepare(test.images), torch.tensor(test.labels)


def _digits(images: int, seed: int) -> Subject:
    """A plain CNN, trained here on scikit-learn's handwritten digits."""
    from sklearn.datasets import load_digits

    digits = load_digits()
    inputs = torch.tensor(digits.images[:, None] / 16).float()
    labels = torch.tensor(digits.target)
    training = len(inputs) - _DIGITS_TESTED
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
            for rows in torch.randperm(training).split(64):
                optimiser.zero_grad()
                functional.cross_entropy(model(inputs[rows]), labels[rows]).backward()
                optimiser.step()
    drawn = torch.randperm(training, generator=torch.Generator().manual_seed(seed))[:images]
    return model.eval(), inputs[drawn], inputs[training:], labels[training:]


def _pretrained(name: str, images: int, seed: int) -> Subject:
    """On a GPU if there is one. It is tested on every second labelled photograph.

    The others chose the refinements' details.
    """
    source = Pretrained(_PRETRAINED[name])
    folder = sample_folder()
    unlabelled = image_files(folder / "unlabelled")
    drawn = torch.randperm(len(unlabelled), generator=torch.Generator().manual_seed(seed))
    calibration = source.inputs(*(unlabelled[position] for position in drawn[:images]))
    labels = sample_labels()
    tested = sorted(labels)[1::2]
    model = source.model.to("cuda" if torch.cuda.is_available() else "cpu")
    return model, calibration, source.inputs(*tested), torch.tensor([labels[f] for f in tested])


def subject(name: str, images: int, seed: int) -> Subject:
    """``digits``, a pretrained model's short name, or a stored sign network's."""
    if name in _PRETRAINED:
        return _pretrained(name, images, seed)
    if name == "digits":
        return _digits(images, seed)
    return _signs(name, images, seed)
