"""Prune pretrained ImageNet classifiers with unlabelled photographs, beside Torch-Pruning."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn

from xaibook.core.datasets import data_folder
from xaibook.core.errors import InputError
from xaibook.pruning import Pretrained, Pruned, Settings, count_macs
from xaibook.pruning.evaluate.classes import top_classes
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.vision.labels import table_labels
from xaibook.pruning.vision.photos import image_files
from xaibook.studies.pruning.baselines import CRITERIA, peer_prune, with_fresh_norms
from xaibook.studies.runner import Files, Study, as_csv

RESNET = "timm/resnet18.a1_in1k"
DEIT = "timm/deit_tiny_patch16_224.fb_in1k"
"""A small vision transformer. It needs timm."""


def sample_folder() -> Path:
    """It holds ``unlabelled/``, ``labelled/`` and ``labels.csv``."""
    folder = data_folder() / "imagenet-sample"
    if not (folder / "labels.csv").is_file():
        raise InputError(
            f"There is no {folder / 'labels.csv'}. docs/pruning.md says what goes there."
        )
    return folder


def sample_labels() -> dict[Path, int]:
    """The class of each labelled photograph."""
    folder = sample_folder()
    labels, _ = table_labels(folder / "labels.csv", folder, image_files(folder / "labelled"), [])
    return labels


def _checksums(_: Mapping[str, Any]) -> dict[str, str]:
    digest = hashlib.sha256()
    for file in [*image_files(sample_folder()), sample_folder() / "labels.csv"]:
        digest.update(file.read_bytes())
    return {"imagenet-sample": digest.hexdigest()}


def _peers(model: nn.Module, fitted: Tensor, keep_macs: float) -> dict[str, nn.Module]:
    """Each criterion, with and without a global ranking. Taylor's takes the model's own answers."""
    answers = torch.from_numpy(top_classes(model, Inputs.of(fitted)))
    budget = int(keep_macs * count_macs(model, fitted))
    found = {}
    for criterion in CRITERIA:
        for mode, smaller in peer_prune(model, fitted, answers, budget, criterion).items():
            found[f"{criterion}, {mode} + norms"] = with_fresh_norms(smaller, fitted)
    return found


def _best_peer(source: Pretrained, keep_macs: float, images: int, seed: int) -> Files:
    """Half of the images choose a peer by its agreement. Only that one is scored on the labels."""
    folder = sample_folder()
    model = source.model
    files = pd.Series(image_files(folder / "unlabelled")).sample(images, random_state=seed)
    fitted, others = source.inputs(*files).chunk(2)
    peers = _peers(model, fitted, keep_macs)
    held = Inputs.of(others)
    answers = top_classes(model, held)
    rows = {
        name: (count_macs(peer, fitted), (top_classes(peer, held) == answers).mean())
        for name, peer in peers.items()
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=["macs", "agreement"])
    best = table["agreement"].idxmax()
    labels = sample_labels()
    found = top_classes(peers[best], Inputs.of(source.inputs(*labels)))
    table.loc[best, "accuracy"] = (found == list(labels.values())).mean()
    return {"peers.csv": as_csv(table.rename_axis("method").reset_index())}


def _stored(result: Pruned) -> bytes:
    """With one image of each class, the table of classes would only repeat ``changed``."""
    report = result.document()
    changed = [row | {"input": Path(row["input"]).name} for row in report["changed"]]
    return json.dumps(report | {"changed": changed, "classes": []}).encode()


def compute(
    model: str, keep_macs: float, images: int, seed: int, peers: bool = False, test: bool = True
) -> Files:
    """What ``xaibook prune --json`` would print for this model, or else the peers' scores."""
    source = Pretrained(model)
    folder = sample_folder()
    if peers:
        return _best_peer(source, keep_macs, images, seed)
    scoring = {"test": folder / "labelled", "labels": folder / "labels.csv"} if test else {}
    settings = Settings(keep_macs=keep_macs, seed=seed)
    result = source.prune(folder / "unlabelled", settings, most_images=images, **scoring)
    return {"report.json": _stored(result)}


STUDY = Study(
    name="imagenet-pruning",
    description="Prune and quantise a pretrained ResNet-18 and a ViT, beside Torch-Pruning",
    compute=compute,
    units={
        "resnet18": {"model": RESNET, "keep_macs": 0.7, "images": 995},
        "peers-resnet18": {"model": RESNET, "keep_macs": 0.7, "images": 384, "peers": True},
        "deit-sample": {"model": DEIT, "keep_macs": 0.8, "images": 32, "test": False},
    },
    settings={"seed": 0},
    inputs=_checksums,
)
