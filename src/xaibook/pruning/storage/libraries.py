"""Building a timm, torchvision or Hugging Face model from its ``config.json``.

A configuration only ever chooses among the classes of a library that is already installed.
"""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from torch import nn

from xaibook.core.errors import InputError, unknown
from xaibook.core.text import decode
from xaibook.pruning.storage import resnet

CONFIG, PREPROCESSOR = "config.json", "preprocessor_config.json"
_MAX_CONFIG_BYTES = 2**24
_LOADS_FILES = ("pretrained", "checkpoint", "cache")
_INCEPTION_OPTIONS = {
    "inception_v3": {"transform_input": True, "init_weights": False},
    "googlenet": {"transform_input": True, "init_weights": False, "aux_logits": False},
}
"""torchvision builds these two otherwise when it loads their weights."""


def _import_torchvision() -> None:
    """Beside another build of torch it fails for want of two operators that only detectors use."""
    try:
        import_module("torchvision")
    except RuntimeError:
        for name in [name for name in sys.modules if name.startswith("torchvision.")]:
            del sys.modules[name]
        for name in ("nms", "qnms"):
            schema = "(Tensor dets, Tensor scores, float iou_threshold) -> Tensor"
            torch.library.define(f"torchvision::{name}", schema)
        import_module("torchvision")


def library(name: str) -> Any:
    """timm, torchvision or transformers."""
    if find_spec("torchvision"):
        _import_torchvision()
    if name != "transformers" and not find_spec(name):
        raise InputError(f"This model needs {name}. Run: pip install {name}")
    return import_module(name)


@contextmanager
def quietly() -> Iterator[Any]:
    """transformers, without its bars and its advice to install torchvision."""
    transformers = library("transformers")
    logging = transformers.logging
    bars = logging.is_progress_bar_enabled()
    level = logging.get_verbosity()
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        yield transformers
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


def read_config(folder: Path, name: str = CONFIG) -> dict[str, Any]:
    """One of a model's JSON files."""
    file = folder / name
    if not file.is_file() or file.stat().st_size > _MAX_CONFIG_BYTES:
        raise InputError(f"{folder} has no {name} of under 16 MiB, so its model is unknown.")
    try:
        return dict(json.loads(decode(file.read_bytes())))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{file} is not a whole JSON object ({error}).") from error


def library_of(config: dict[str, Any]) -> str:
    """Which library a configuration is for."""
    if "model_type" in config:  # First, since a TimmWrapper's has an architecture too.
        return "transformers"
    if "architecture" in config:
        return "torchvision" if config.get("library") == "torchvision" else "timm"
    raise InputError(f"This {CONFIG} is neither timm's nor that of Hugging Face's transformers.")


def transformers_class(config: dict[str, Any]) -> Any:
    """The class that the model was saved from. It must be one of the library's own."""
    transformers = library("transformers")
    name = str((config.get("architectures") or [""])[0])
    if re.search(r'implementation\w*": [^,]*/', json.dumps(config)):
        raise InputError(f"This {CONFIG} names a kernel to download, and such code is never run.")
    found = getattr(transformers, name, None)
    if not (isinstance(found, type) and issubclass(found, transformers.PreTrainedModel)):
        raise InputError(
            f"The model's class, {name!r}, is not in transformers, and code that comes with a "
            "model is never run. Build it in your own function, and give module:function."
        )
    return found


def timm_options(config: dict[str, Any]) -> dict[str, Any]:
    """The arguments with which timm's model was made."""
    options = dict(config.get("model_args") or {})
    if any(key.startswith(_LOADS_FILES) for key in options):
        raise InputError(f"This {CONFIG} names another file to load, which is never done.")
    if "global_pool" in config:
        options["global_pool"] = config["global_pool"]
    return options


def needs_timm(config: dict[str, Any]) -> bool:
    """Only a plain ResNet can do without timm, and does only if timm is not installed."""
    is_plain = config["architecture"] in resnet.DEPTHS and not timm_options(config)
    return not (is_plain and config.get("num_classes", 1000)) or find_spec("timm") is not None


def _timm_model(config: dict[str, Any]) -> nn.Module:
    name = str(config["architecture"])
    classes = config.get("num_classes", 1000)
    if not needs_timm(config):
        return resnet.ResNet(name, classes)
    timm = library("timm")
    if name not in timm.list_models():
        raise unknown("timm architecture", name, timm.list_models())
    stored = config.get("pretrained_cfg", {})
    kept = {key: stored[key] for key in ("input_size", "fixed_input_size") if key in stored}
    options = timm_options(config) | {"num_classes": classes, "pretrained_cfg_overlay": kept}
    model: nn.Module = timm.create_model(name, **options)
    return model


def torchvision_models(name: str) -> Any:
    """``torchvision.models``, if it has a classifier of this name."""
    models = library("torchvision").models
    known = models.list_models(models)
    if name not in known:
        raise unknown("torchvision classifier", name, known)
    return models


def _torchvision_model(config: dict[str, Any]) -> nn.Module:
    name = config["architecture"]
    options: dict[str, Any] = dict(_INCEPTION_OPTIONS.get(name, {}))
    if "image_size" in config:
        options["image_size"] = int(config["image_size"])
    model: nn.Module = torchvision_models(name).get_model(name, **options)
    return model


def build(folder: Path) -> nn.Module:
    """The model that a folder's configuration describes, with random weights."""
    config = read_config(folder)
    try:
        with torch.random.fork_rng(devices=[]):
            match library_of(config):
                case "timm":
                    return _timm_model(config)
                case "torchvision":
                    return _torchvision_model(config)
            kind = transformers_class(config)
            model: nn.Module = kind(kind.config_class.from_dict(config))
            return model
    except InputError:
        raise
    except Exception as error:  # Each library has its own errors for a setting it cannot use.
        raise InputError(f"No model can be built from {folder / CONFIG}: {error!r}") from error


def configs_of(model: nn.Module) -> dict[str, str]:
    """The files from which :func:`build` would make this model again, if its library says."""
    home: str = type(model).__module__
    published: Any = model
    if home.startswith("transformers."):
        config = json.loads(published.config.to_json_string(use_diff=False))
        return {CONFIG: json.dumps(config | {"architectures": [type(model).__name__]}, indent=2)}
    stored = getattr(model, "pretrained_cfg", None)
    if home.startswith("timm.") and stored:
        config = {"architecture": stored["architecture"], "num_classes": published.num_classes}
        return {CONFIG: json.dumps(config | {"pretrained_cfg": stored}, indent=2)}
    return {}


def names_of(model: nn.Module) -> list[str]:
    """A Hugging Face classifier's names for its classes."""
    names = getattr(getattr(model, "config", None), "id2label", None) or {}
    return [str(names.get(number, number)) for number in range(len(names))]
