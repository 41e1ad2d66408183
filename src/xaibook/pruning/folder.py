"""A pruned model as a folder: its weights, an ONNX file, and how to build it again."""

import json
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from torch import nn

from xaibook.core.errors import InputError
from xaibook.core.outputs import require_writable_folder, write_text
from xaibook.pruning import storage
from xaibook.pruning.vision.libraries import CONFIG, PREPROCESSOR, build

if TYPE_CHECKING:
    from xaibook.pruning.report import Pruned

_ONNX, _REPORT = "model.onnx", "report.json"
_FILES = (_ONNX, _REPORT, CONFIG, PREPROCESSOR)


def require_folder(folder: Path) -> None:
    """Refuse a folder in which some other model's files would be replaced."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder for the pruned model.")
    theirs = [name for name in _FILES if (folder / name).exists()]
    if theirs and not (folder / storage.WEIGHTS).exists():
        raise InputError(f"{folder / theirs[0]} would be replaced. Name another folder.")
    require_writable_folder(folder)


def save_folder(result: "Pruned", configs: dict[str, str], folder: Path) -> None:
    """The weights go first, so that they are safe even if the model cannot be exported."""
    require_folder(folder)
    result.save(folder / storage.WEIGHTS)
    for name in _FILES:
        (folder / name).unlink(missing_ok=True)
    for name, text in {**configs, _REPORT: json.dumps(result.document(), indent=2)}.items():
        write_text(folder / name, text)
    try:
        result.export_onnx(folder / _ONNX)
    except InputError as error:
        raise InputError(f"{error} The weights are saved in {folder}.") from error


def load(path: str | PathLike[str], architecture: nn.Module | None = None) -> nn.Module:
    """Load a model written by :meth:`Pruned.save_folder` or :meth:`Pruned.save`.

    Args:
        path: The folder or the file. They hold only tensors and JSON, so no code in them runs.
        architecture: An instance of the model as it was before pruning, with any weights. It is
            left as it is. A folder from a timm, torchvision or Hugging Face model needs none.

    Returns:
        The model with the saved widths and weights, in eval mode.

    Example:
        >>> import torch
        >>> from xaibook.pruning import prune
        >>> model = nn.Sequential(nn.Linear(4, 32), nn.ReLU(), nn.Linear(32, 2))
        >>> prune(model, torch.randn(64, 4), keep_macs=0.5).save("small.safetensors")
        >>> load("small.safetensors", model)[0]
        Linear(in_features=4, out_features=16, bias=True)
    """
    path = Path(path)
    file = path / storage.WEIGHTS if path.is_dir() else path
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    if architecture is None and not (path / CONFIG).is_file():
        raise InputError(
            f"{path} does not say which class its model is. Pass an instance, as it was before "
            "pruning: load(path, MyNet())."
        )
    return storage.restore(file, build(path) if architecture is None else architecture)
