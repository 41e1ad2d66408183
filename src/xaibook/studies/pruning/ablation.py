"""Each refinement of pruning, off and on: does it lower the loss by more than the seed moves it?

``results/pruning-refinements`` has the wider trial that chose these, with those that were cut.
"""

from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from xaibook.pruning import Pruner
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.subjects.signs import stored
from xaibook.subjects.signs.network import outputs, prepare
from xaibook.subjects.signs.splits import load_data

_DIGIT_EPOCHS = 12
_DIGITS_TESTED = 500
_SIGNS_TESTED = 2000

_Subject = tuple[nn.Module, Tensor, Tensor, Tensor]
"""A model, its calibration inputs, and its test inputs with their labels."""


def _signs(name: str, images: int, seed: int) -> _Subject:
    data = load_data(stored.source_of(name))
    test = data.test.sample(_SIGNS_TESTED)
    calibration = prepare(data.training.sample(images, seed).images)
    return stored.load_network(name), calibration, prepare(test.images), torch.tensor(test.labels)


def _digits(images: int, seed: int) -> _Subject:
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


def compute(model: str, keep_macs: float, images: int, steps: int, seed: int) -> Files:
    """A row for each arm. ``loss`` is the KL divergence from the original, on the test inputs."""
    subject = _digits(images, seed) if model == "digits" else _signs(model, images, seed)
    original, calibration, test, labels = subject
    expected = outputs(original, test).log_softmax(dim=1)
    fixed: dict[str, Any] = {"keep_macs": keep_macs, "seed": seed, "task": "classification"}
    pruner = Pruner(original, calibration, candidates=False, distill=0, **fixed)
    arms: dict[str, dict[str, Any]] = {
        "plain": {},
        "- importance": {"importance": False},
        "- shrinkage": {"shrinkage": False},
        "+ distillation": {"distill_steps": steps},
    }
    rows = []
    for arm, choices in arms.items():
        found = outputs(pruner.prune(**choices).model, test).log_softmax(dim=1)
        loss = functional.kl_div(found, expected, log_target=True, reduction="batchmean")
        accuracy = (found.argmax(dim=1) == labels).float().mean()
        rows.append({"arm": arm, "loss": float(loss), "accuracy": float(accuracy)})
    return {"arms.csv": as_csv(pd.DataFrame(rows))}


_MODELS = {
    "digits": {"keep_macs": 0.2, "images": 800},
    "prystine-2": {"keep_macs": 0.4, "images": 1200},
    "residual-0": {"keep_macs": 0.4, "images": 1200},
}

STUDY = Study(
    name="pruning-ablation",
    description="Turn each refinement of pruning off and on, on three small networks",
    compute=compute,
    units={
        f"{model}-seed-{seed}": {"model": model, **plan, "seed": seed}
        for model, plan in _MODELS.items()
        for seed in range(3)
    },
    settings={"steps": 200},
)
