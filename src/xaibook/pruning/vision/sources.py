"""Finding a pretrained model by its name, its folder, or the function that makes it."""

import json
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from xaibook.core.errors import InputError, unknown
from xaibook.core.modules import users_module
from xaibook.core.progress import is_watched
from xaibook.pruning.storage import libraries
from xaibook.pruning.storage.libraries import CONFIG, PREPROCESSOR, read_config
from xaibook.pruning.storage.weights import WEIGHTS, fill, restore
from xaibook.pruning.vision import preprocessing

_WEIGHTS = "model.safetensors"
_CUSTOM_PREPROCESSING = "custom_preprocessing"
_TIMM_WRAPPER = "timm_wrapper"
_IMAGENET_NAMES = "microsoft/resnet-50"
"""timm's ImageNet models do not name their classes. This one's configuration does."""
_KINDS = (
    "Give a name such as timm/resnet18.a1_in1k, microsoft/resnet-50 or torchvision/resnet18; "
    "a folder; or module:function."
)


@dataclass(frozen=True, eq=False)
class LoadedModel:
    """A model, and what came with it."""

    model: nn.Module
    preprocess: preprocessing.Preprocess
    class_names: list[str] = field(default_factory=list)
    configs: dict[str, str] = field(default_factory=dict)
    """The files from which it can be built again."""
    notes: tuple[str, ...] = ()


def _fill(model: nn.Module, weights: Path) -> nn.Module:
    try:
        state = load_file(weights)
    except (SafetensorError, OSError) as error:
        raise InputError(
            f"{weights} is not a whole safetensors file ({error}). Pickled checkpoints are never "
            "opened, since they can run code. Save it with safetensors.torch.save_file."
        ) from error
    if all(name.startswith("module.") for name in state) and not hasattr(model, "module"):
        state = {name.removeprefix("module."): tensor for name, tensor in state.items()}
    return fill(model, state, f"{weights} does not fit this model.")


def _timm_model(folder: Path, config: dict[str, Any]) -> nn.Module:
    """timm's own loader knows the older layouts of each family's weights."""
    if not libraries.needs_timm(config):
        return _fill(libraries.build(folder), folder / _WEIGHTS)
    if not (folder / _WEIGHTS).is_file():
        raise InputError(f"{folder} has no {_WEIGHTS}. Pickled checkpoints are never opened.")
    options = libraries.timm_options(config)
    timm = libraries.library("timm")
    try:
        model: nn.Module = timm.create_model(f"local-dir:{folder}", pretrained=True, **options)
    except Exception as error:  # Each family has its own errors for weights that do not fit.
        raise InputError(f"timm cannot load {folder}: {error}") from error
    return model.eval()


def _transformers_model(folder: Path, config: dict[str, Any]) -> nn.Module:
    kind = libraries.transformers_class(config)
    try:
        with libraries.quietly():
            model, report = kind.from_pretrained(
                folder, use_safetensors=True, output_loading_info=True
            )
    except (OSError, RuntimeError, ValueError, ImportError, SafetensorError) as error:
        raise InputError(f"Cannot load {folder}, with safetensors weights: {error}") from error
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{folder} has no weights for {missing[0]}, which would be random.")
    loaded: nn.Module = model
    return loaded


def _torchvision_weights(name: str, version: str) -> Any:
    models = libraries.torchvision_models(name)
    versions = models.get_model_weights(name).__members__
    if version.upper() not in versions:
        raise unknown(f"version of {name}", version, versions)
    return versions[version.upper()]


def _from_folder(folder: Path, config: dict[str, Any]) -> LoadedModel:
    kind = libraries.library_of(config)
    configs = {CONFIG: json.dumps(config, indent=2)}
    if config.get(_CUSTOM_PREPROCESSING) or (kind == "timm" and "pretrained_cfg" not in config):
        raise InputError(
            f"{folder / CONFIG} does not say how to prepare an image. Give module:function, for a "
            "function that returns the model and its preprocessing."
        )
    if (folder / WEIGHTS).is_file():
        model = restore(folder / WEIGHTS, libraries.build(folder))
    elif kind == "transformers":
        model = _transformers_model(folder, config)
    elif kind == "timm":
        model = _timm_model(folder, config)
    else:
        model = _fill(libraries.build(folder), folder / _WEIGHTS)
    if kind == "transformers":
        if config["model_type"] != _TIMM_WRAPPER:  # That one's preprocessing is in its CONFIG.
            configs[PREPROCESSOR] = json.dumps(read_config(folder, PREPROCESSOR), indent=2)
        preprocess = preprocessing.hugging_faces(folder)
        return LoadedModel(model, preprocess, libraries.names_of(model), configs)
    if kind == "torchvision":
        weights = _torchvision_weights(config["architecture"], config.get("weights", "DEFAULT"))
        return LoadedModel(model, weights.transforms(), weights.meta["categories"], configs)
    names = [str(name) for name in config.get("label_names") or []]
    return LoadedModel(model, preprocessing.timms(config["pretrained_cfg"]), names, configs)


def _from_torchvision(name: str) -> LoadedModel:
    architecture, _, version = name.partition(".")
    weights = _torchvision_weights(architecture, version or "DEFAULT")
    try:
        model = libraries.torchvision_models(architecture).get_model(architecture, weights=weights)
    except (OSError, RuntimeError) as error:
        raise InputError(f"Could not fetch {weights.url}: {error}") from error
    config = {"library": "torchvision", "architecture": architecture, "weights": weights.name}
    if hasattr(model, "image_size"):  # A ViT's depends on its weights.
        config["image_size"] = model.image_size
    configs = {CONFIG: json.dumps(config)}
    return LoadedModel(model.eval(), weights.transforms(), weights.meta["categories"], configs)


def _from_function(name: str, weights: Path | None) -> LoadedModel:
    module, _, function = name.rpartition(":")
    try:
        made = getattr(users_module(module), function)()
    except Exception as error:  # The user's module may raise anything.
        raise InputError(f"Cannot call {name}: {error!r}. It must take no arguments.") from error
    model, preprocess = made if isinstance(made, tuple) and len(made) == 2 else (made, None)
    if not isinstance(model, nn.Module):
        raise InputError(f"{name} must return a torch module, or (module, preprocess).")
    model = _fill(model, weights) if weights else model.eval()
    notes = []
    configs = libraries.configs_of(model)
    if configs and preprocess is not None:
        config = json.loads(configs[CONFIG]) | {_CUSTOM_PREPROCESSING: True}
        configs[CONFIG] = json.dumps(config, indent=2)
    stored = getattr(model, "pretrained_cfg", None)
    if preprocess is None and stored:
        preprocess = preprocessing.timms(stored)
    elif preprocess is None:
        preprocess = preprocessing.CentreCrop()
        notes.append(
            "The images were cropped to 224 px and normalised as for ImageNet. If the model was "
            f"trained otherwise, have {function} return (model, preprocess)."
        )
    if not weights:
        notes.append(f"No weights were given, so the model has those that {function} gave it.")
    return LoadedModel(model, preprocess, libraries.names_of(model), configs, tuple(notes))


def _download(name: str) -> tuple[Path, dict[str, Any]]:
    """Only the configurations and the safetensors weights, into Hugging Face's usual cache."""
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        config = read_config(Path(hf_hub_download(name, CONFIG)).parent)
        is_timms = libraries.library_of(config) == "timm"
        if not is_timms and config.get("model_type") != _TIMM_WRAPPER:
            hf_hub_download(name, PREPROCESSOR)
        with nullcontext() if is_watched() else disable_progress_bars():
            folder = Path(snapshot_download(name, allow_patterns=["model*.safetensors*"]))
    except InputError:
        raise
    except Exception as error:  # The hub's client has no one kind of error.
        reason = " ".join(str(error).split())
        raise InputError(f"Could not fetch the image model {name}. {reason}\n{_KINDS}") from error
    if is_timms and name.endswith("in1k") and config.get("num_classes") == 1000:
        with suppress(OSError):  # Offline, the classes go by their numbers.
            names = read_config(Path(hf_hub_download(_IMAGENET_NAMES, CONFIG)).parent)["id2label"]
            config.setdefault("label_names", [names[str(number)] for number in range(1000)])
    return folder, config


def find(name: str, weights: Path | None = None) -> LoadedModel:
    """``weights`` is a safetensors file, to use in place of the model's own."""
    name = name.removeprefix("hf-hub:").removeprefix("hf_hub:")
    if Path(name).is_dir():
        source = _from_folder(Path(name), read_config(Path(name)))
    elif Path(name).is_file():
        raise InputError(f"{name} is a file. {_KINDS} Weights go with the last of those.")
    elif ":" in name:
        return _from_function(name, weights)
    elif name.startswith("torchvision/"):
        source = _from_torchvision(name.removeprefix("torchvision/"))
    elif name.count("/") == 1 and name[0].isalnum() and not name.endswith("/"):
        source = _from_folder(*_download(name))
    else:
        raise InputError(f"There is no model or folder {name}. {_KINDS}")
    if weights:
        _fill(source.model, weights)
    return source
