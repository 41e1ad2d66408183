"""A pruned model as a folder: its weights, an ONNX file, and how to build it again."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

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
)
from xaibook.core.progress import log
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.inputs.running import accepts, evaluating
from xaibook.pruning.storage.export import OnnxModel, same_outputs, to_onnx
from xaibook.pruning.storage.libraries import CONFIG, PREPROCESSOR, build
from xaibook.pruning.storage.weights import WEIGHTS, restore, serialised

_MANIFEST = Manifest("pruned")
_ONNX = "model.onnx"
_ONNX_FILES = {"pruned": _ONNX, "pruned int8": "model.int8.onnx", "int8": "original.int8.onnx"}
_REPORT = "report.json"
_FILES = (WEIGHTS, *_ONNX_FILES.values(), _REPORT, CONFIG, PREPROCESSOR)


@dataclass(frozen=True, eq=False)
class Origin:
    """Where a pruned model came from."""

    name: str
    example: Inputs
    configs: Mapping[str, str]
    """The files from which its architecture can be built again."""
    files: tuple[Path, ...] = ()
    """The user's files that it was made from, which no output may replace."""


@dataclass(frozen=True, eq=False)
class OnnxFiles:
    """The candidates as they were measured, and a checksum of the weights at that time."""

    contents: Mapping[str, bytes]
    checksum: str


def _checksum(model: nn.Module) -> str:
    digest = hashlib.sha256()
    for tensor in model.state_dict().values():
        digest.update(tensor.cpu().flatten().contiguous().view(torch.uint8).numpy().data)
    return digest.hexdigest()


def onnx_files(model: nn.Module, candidates: Mapping[str, OnnxModel]) -> OnnxFiles:
    """Those of the candidates that a folder holds."""
    contents = {name: candidates[name].content for name in _ONNX_FILES if name in candidates}
    return OnnxFiles(contents, _checksum(model))


def folder_files(path: str | PathLike[str]) -> list[Path]:
    """The files that :meth:`Pruned.save_folder` may write in a folder. Call it before the work.

    Raises:
        InputError: If the folder cannot be written, or a file of yours has one of those names.

    Example:
        >>> [file.name for file in folder_files("smaller")][:3]
        ['pruned.safetensors', 'model.onnx', 'model.int8.onnx']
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
    if not _is_our_weights(folder / WEIGHTS):
        return set()
    ours = {WEIGHTS}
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
        load(folder)
    except Exception:  # A file of the user's may make a model's library raise anything.
        return False
    return True


def _reloads_alike(
    folder: Path, model: nn.Module, example: Inputs, architecture: nn.Module | None = None
) -> bool:
    try:
        reloaded = load(folder, architecture).to(next(model.parameters()))
    except InputError:
        return False
    with evaluating(model):
        return accepts(reloaded, example) and same_outputs(model, reloaded, example)


def save_folder(
    folder: Path, model: nn.Module, report: dict[str, Any], origin: Origin, onnx: OnnxFiles
) -> None:
    """Write the folder whole, and keep only what is seen to load as the same model."""
    contents = dict(onnx.contents)
    if _checksum(model) != onnx.checksum:  # It has been tuned since it was measured.
        contents = {name: contents[name] for name in contents if name == "int8"}
    with atomic(folder, _our_files) as draft:
        draft.mkdir()
        (draft / WEIGHTS).write_bytes(serialised(model))
        (draft / _REPORT).write_text(json.dumps(report, indent=2), encoding="utf-8")
        for name, text in origin.configs.items():
            (draft / name).write_text(text, encoding="utf-8")
        if origin.configs and not _reloads_alike(draft, model, origin.example):
            for name in origin.configs:
                (draft / name).unlink()
            log(
                f"{folder} gets no {CONFIG}, since that would build another network than this one. "
                "Load it with an instance of the original: load(folder, model)."
            )
        has_config = (draft / CONFIG).exists()
        if not has_config and not _reloads_alike(draft, model, origin.example, model):
            raise InputError(f"The weights do not load as the same model, so {folder} is not kept.")
        try:
            if "pruned" not in contents:
                contents["pruned"] = to_onnx(model, origin.example).content
        except InputError as error:
            log(f"{folder} gets no {_ONNX}. {error}")
        for name, content in contents.items():
            (draft / _ONNX_FILES[name]).write_bytes(content)
        _MANIFEST.write(draft)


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
        >>> result = prune(model, torch.randn(64, 4), keep_macs=0.5, distill=0, candidates=False)
        >>> result.save("small.safetensors")
        >>> load("small.safetensors", model)[0]
        Linear(in_features=4, out_features=16, bias=True)
    """
    path = Path(path)
    file = path / WEIGHTS if path.is_dir() else path
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    if architecture is None and not (path / CONFIG).is_file():
        raise InputError(
            f"{path} does not say which class its model is. Pass an instance, as it was before "
            "pruning: load(path, MyNet())."
        )
    return restore(file, build(path) if architecture is None else architecture)
