"""The pretrained DETR (Carion and others, 2020), and what it made of each frame."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import torch

from xaibook.core.boxes import box_iou
from xaibook.core.errors import InputError
from xaibook.subjects.drone.scene import SIZE, Shot, render

MODEL = "facebook/detr-resnet-50"
REVISION = "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
"""The commit that the stored frames were scored with."""
_PERSON = 1
_BATCH = 18  # From 16 up, torch takes its faster convolution on one thread.
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # Of ImageNet's pixels.
_NORM_EPSILON = 1e-5  # As in DETR's frozen batch norm.
_LEAST_IOU = 0.5
_BACKBONE = "model.backbone.conv_encoder.model."
_RENAMES: list[tuple[str, Any]] = [
    (r"^conv1", "embedder.embedder.convolution"),
    (r"^bn1", "embedder.embedder.normalization"),
    (r"^layer(\d)", lambda match: f"encoder.stages.{int(match[1]) - 1}.layers"),
    (r"\.conv(\d)", lambda match: f".layer.{int(match[1]) - 1}.convolution"),
    (r"\.bn(\d)", lambda match: f".layer.{int(match[1]) - 1}.normalization"),
    (r"downsample\.0", "shortcut.convolution"),
    (r"downsample\.1", "shortcut.normalization"),
]


def _rename(key: str) -> str:
    if not key.startswith(_BACKBONE):
        return key
    name = key.removeprefix(_BACKBONE)
    for pattern, replacement in _RENAMES:
        name = re.sub(pattern, replacement, name)
    return _BACKBONE + name


def _fold_normalisation(model: torch.nn.Module) -> None:
    """Move each frozen batch norm into the convolution before it: the same sums, sooner."""
    blocks: list[Any] = [block for block in model.modules() if hasattr(block, "convolution")]
    for block in blocks:
        layer, norm = block.convolution, block.normalization
        layer.weight, layer.bias = torch.nn.utils.fuse_conv_bn_weights(
            layer.weight,
            None,
            norm.running_mean,
            norm.running_var,
            _NORM_EPSILON,
            norm.weight,
            norm.bias,
        )
        block.normalization = torch.nn.Identity()


@cache
def load() -> Any:
    """DETR from the Hugging Face hub: 167 MB, downloaded once.

    As published it needs timm, and so torchvision. Its ResNet's weights are moved into the same
    network as transformers builds it, which needs neither.
    """
    import transformers
    from safetensors.torch import load_file
    from transformers.utils import cached_file

    transformers.logging.disable_progress_bar()
    try:
        weights = load_file(str(cached_file(MODEL, "model.safetensors", revision=REVISION)))
        published, _ = transformers.PretrainedConfig.get_config_dict(MODEL, revision=REVISION)
    except OSError as error:
        raise InputError(f"Could not fetch {MODEL} from huggingface.co: {error}") from error
    config = transformers.DetrConfig(
        backbone_config=transformers.ResNetConfig(out_indices=[1, 2, 3, 4]),
        id2label={int(number): name for number, name in published["id2label"].items()},
    )
    state = {_rename(key): value for key, value in weights.items() if "num_batches" not in key}
    model, report = transformers.DetrForObjectDetection.from_pretrained(
        None, config=config, state_dict=state, output_loading_info=True
    )
    if report["missing_keys"] or report["unexpected_keys"]:
        raise InputError(f"{MODEL} does not fit transformers {transformers.__version__}: {report}")
    _fold_normalisation(model)
    return model.eval().to(memory_format=torch.channels_last)


def detect(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each frame, DETR's 100 guesses: their chances of each class, and their boxes."""
    scaled = ((frames / 255 - _MEAN) / _DEVIATION).astype(np.float32)
    with torch.inference_mode():
        output = load()(pixel_values=torch.from_numpy(scaled).permute(0, 3, 1, 2))
    centres, sides = (SIZE * output.pred_boxes).split(2, dim=-1)
    boxes = torch.cat([centres - sides / 2, centres + sides / 2], dim=-1)
    return output.logits.softmax(-1)[..., :-1].numpy(), boxes.numpy()


def judge(chances: np.ndarray, boxes: np.ndarray, truth: np.ndarray) -> dict[str, Any]:
    """Score one frame's guesses against the true box. A guess fits it at an IoU of 0.5.

    ``confidence`` is the highest chance of "person" among the guesses that fit, and 0 if none
    does. ``false_alarm`` is the highest among the rest. ``taken_for`` is the class of the surest
    guess that fits, if its chance is over a half. The box is that of the surest "person" anywhere.
    """
    fits = box_iou(boxes, truth)[:, 0] >= _LEAST_IOU
    on_target = chances[fits].max(axis=0, initial=0)
    label = load().config.id2label[int(on_target.argmax())]
    surest = boxes[chances[:, _PERSON].argmax()].astype(float).round(1)
    return {
        "confidence": round(float(on_target[_PERSON]), 3),
        "false_alarm": round(float(chances[~fits, _PERSON].max(initial=0)), 3),
        "taken_for": label if on_target.max() > 0.5 else "nothing",
        **dict(zip(("left", "top", "right", "bottom"), surest, strict=True)),
    }


def score(shots: Sequence[Shot]) -> pd.DataFrame:
    """Render each shot and run the detector: a row of the shot's settings and :func:`judge`."""
    rows = []
    for start in range(0, len(shots), _BATCH):
        batch = shots[start : start + _BATCH]
        frames, truths = zip(*map(render, batch), strict=True)
        chances, boxes = detect(np.stack(frames))
        for index, shot in enumerate(batch):
            rows.append(asdict(shot) | judge(chances[index], boxes[index], truths[index]))
    return pd.DataFrame(rows)
