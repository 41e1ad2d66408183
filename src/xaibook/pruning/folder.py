"""A pruned model as a folder: its weights, an ONNX file, and how to build it again."""

import json
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from safetensors import SafetensorError, safe_open
from torch import nn

from xaibook.core.errors import InputError
from xaibook.core.outputs import (
    Manifest,
    atomic,
    require_ours,
    require_writable_folder,
    unchanged_files,
    write_text,
)
from xaibook.pruning import storage
from xaibook.pruning.vision.libraries import CONFIG, PREPROCESSOR, build

if TYPE_CHECKING:
    from xaibook.pruning.report import Pruned

_MANIFEST = Manifest("pruned")
_ONNX = "model.onnx"
_REPORT = "report.json"
_FILES = (storage.WEIGHTS, _ONNX, _REPORT, CONFIG, PREPROCESSOR)


def folder_files(path: str | PathLike[str]) -> list[Path]:
    """The files that :meth:`Pruned.save_folder` may write in a folder. Call it before the work.

    Raises:
        InputError: If the folder cannot be written, or a file of yours has one of those names.

    Example:
        >>> [file.name for file in folder_files("smaller")][:3]
        ['pruned.safetensors', 'model.onnx', 'report.json']
    """
    folder = Path(path)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the pruned model.")
    require_writable_folder(folder)
    # This also refuses a config.json that would stay, since `load` would take it for the model's.
    require_ours(folder, _FILES, _our_files(folder))
    return [folder / name for name in _FILES]


def _our_files(folder: Path) -> set[str]:
    listed = _MANIFEST.read(folder)
    if listed is not None:
        return unchanged_files(folder, listed)
    # With no manifest, the files' contents must show it.
    if not _is_our_weights(folder / storage.WEIGHTS):
        return set()
    ours = {storage.WEIGHTS}
    if _is_our_report(folder / _REPORT):
        ours |= {_REPORT, _ONNX}
    if _config_fits_the_weights(folder):
        ours |= {CONFIG, PREPROCESSOR}
    return ours


def _is_our_weights(file: Path) -> bool:
    try:
        with safe_open(file, framework="pt") as opened:
            return "xaibook.pruning" in (opened.metadata() or {})
    except (OSError, SafetensorError):
        return False


def _is_our_report(file: Path) -> bool:
    try:
        return {"macs_before", "macs_after", "layers"} <= set(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return False


def _config_fits_the_weights(folder: Path) -> bool:
    try:
        with torch.random.fork_rng(devices=[]):  # Building a model draws random weights.
            load(folder)
    except Exception:  # A file of the user's may make a model's library raise anything.
        return False
    return True


def save_folder(result: "Pruned", configs: dict[str, str], folder: Path) -> None:
    """Write the folder whole. A model that cannot be exported is saved, and then reported."""
    export_error = None
    with atomic(folder, _our_files) as draft:
        result.save(draft / storage.WEIGHTS)
        write_text(draft / _REPORT, json.dumps(result.document(), indent=2))
        for name, text in configs.items():
            write_text(draft / name, text)
        try:
            result.export_onnx(draft / _ONNX)
        except InputError as error:
            export_error = error
        _MANIFEST.write(draft)
    if export_error:
        raise InputError(f"{export_error} The weights are saved in {folder}.") from export_error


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
