"""Measuring what a pruned model costs: its agreement, accuracy, latency and changed answers."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from xaibook.core.errors import InputError
from xaibook.core.formatting import percent
from xaibook.core.statistics import mean_interval, wilson_interval
from xaibook.core.widget.pictures import png_url
from xaibook.pruning.agreement import Comparer, Comparison
from xaibook.pruning.augmentation import are_images
from xaibook.pruning.classes import class_losses
from xaibook.pruning.export import BATCH_SIZES
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.intake import fingerprints
from xaibook.pruning.latency import milliseconds
from xaibook.pruning.layers import width
from xaibook.pruning.macs import count_macs, layer_macs
from xaibook.pruning.outputs import main_output
from xaibook.pruning.report import Accuracy, Pruned
from xaibook.pruning.vision.libraries import configs_of, names_of

_IMAGENET_CLASSES = 1000
_PICTURES = 24
_PICTURE_SIDE = 112
_TIMED_BATCH = 32
_MANY_CLASSES = 20
_CHANCE_ACCURACY = 0.02
"""With many classes, an original that scores under this is being given the wrong numbers."""


def _layers(original: nn.Module, smaller: nn.Module, example: Inputs) -> pd.DataFrame:
    columns = {}
    for when, model in (("before", original), ("after", smaller)):
        macs = layer_macs(model, example)
        columns[f"macs_{when}"] = macs
        columns[f"width_{when}"] = {name: width(model.get_submodule(name)) for name in macs}
    table = pd.DataFrame(columns).rename_axis("layer")
    return table[["width_before", "width_after", "macs_before", "macs_after"]]


def _accuracy(labels: np.ndarray, before: np.ndarray, after: np.ndarray) -> Accuracy:
    was_right = before == labels
    is_right = after == labels
    low, high = map(float, wilson_interval(is_right.sum(), len(is_right)))
    _, least, most = np.clip(mean_interval(was_right.astype(float) - is_right), -1, 1).tolist()
    return Accuracy(float(was_right.mean()), float(is_right.mean()), (low, high), (least, most))


def _pictures(inputs: Inputs, rows: np.ndarray) -> list[str]:
    """Small pictures of some inputs. Stretching each channel undoes the usual normalisation."""
    if not are_images(inputs) or inputs.tensors[0].shape[1] not in (1, 3) or not len(rows):
        return []
    images = inputs.tensors[0]
    low = images.amin(dim=(0, 2, 3), keepdim=True)
    high = images.amax(dim=(0, 2, 3), keepdim=True)
    shown = (images[torch.tensor(rows[:_PICTURES])] - low) / (high - low + 1e-12)
    scale = min(1, _PICTURE_SIDE / max(images.shape[2:]))
    size = [max(1, round(side * scale)) for side in images.shape[2:]]
    shown = functional.interpolate(shown, size, mode="area").expand(-1, 3, -1, -1)
    return [png_url(picture.numpy()) for picture in shown.mul(255).round().byte().movedim(1, -1)]


class Assessor:
    """Scores on the test inputs if there are any, and otherwise on those that were held out."""

    def __init__(
        self,
        given: nn.Module,
        original: nn.Module,
        held_out: Comparer,
        positions: Tensor,
        labels: Tensor | None,
        names: Sequence[str] | None,
    ) -> None:
        self._given = given
        self._original = original
        self._names = list(names or names_of(given))
        self._held_out = held_out
        self._scorer = held_out
        self._positions = positions
        self._labels = None if labels is None else labels[positions]
        self._notes: list[str] = []
        self._points: list[dict[str, Any]] = []

    def use_test(self, inputs: Inputs, labels: Tensor | None, calibration: Tensor) -> None:
        """Score on these, less any whose fingerprint is among the ``calibration`` inputs'."""
        self._positions = (~torch.isin(fingerprints(inputs), calibration)).nonzero()[:, 0]
        if len(self._positions) < 2:
            raise InputError(
                "The test needs two or more inputs that are not among the calibration inputs. "
                "With no test, an eighth of those is held out."
            )
        copies = len(inputs) - len(self._positions)
        if copies:
            self._notes.append(
                f"Not scored, as copies of calibration inputs: {copies:,} of the test."
            )
        self._scorer = Comparer(self._original, inputs[self._positions] if copies else inputs)
        self._labels = None if labels is None else labels[self._positions]

    def record(self, model: nn.Module, held_out: Comparison, distilled: bool = False) -> None:
        """Add a model to the curve."""
        example = self._held_out.inputs[:1]
        times = milliseconds({"before": self._original, "after": model}, example)
        self._points.append(
            {
                "macs": count_macs(model, example) / count_macs(self._original, example),
                "latency": times["after"] / times["before"],
                "agreement": held_out.agreement.value,
                "low": held_out.agreement.low,
                "high": held_out.agreement.high,
                "distilled": distilled,
            }
        )
        self._times = times

    def _name(self, number: int) -> str:
        """Of a list of synonyms, such as "tench, Tinca tinca", the first is enough."""
        if number >= len(self._names):
            return f"class {number}"
        name = str(self._names[number])
        return name.partition(", ")[0] if len(self._names) >= _IMAGENET_CLASSES else name

    def _checked_labels(self, answers: np.ndarray) -> tuple[np.ndarray | None, list[str]]:
        """Labels that number the classes in another way would give a meaningless accuracy."""
        if self._labels is None:
            return None, []
        labels = self._labels.numpy()
        with torch.no_grad():
            scores, _ = main_output(self._scorer.inputs[:1].through(self._original))
        count = scores.shape[1]
        right = float(np.mean(labels == answers))
        are_out_of_range = labels.min() < 0 or labels.max() >= count
        if are_out_of_range or (count > _MANY_CLASSES and right < _CHANCE_ACCURACY):
            return None, [
                f"Accuracy is left out, since the labels do not seem to number the model's "
                f"{count:,} classes: they run from {labels.min()} to {labels.max()}, and the "
                f"original matches {percent(right)} of them."
            ]
        return labels, []

    def _delivered(self, model: nn.Module) -> nn.Module:
        """A copy of its own, with the given model's precision and frozen parameters."""
        given = dict(self._given.named_parameters())
        model = copy.deepcopy(model).to(next(iter(given.values())).dtype)
        for name, parameter in model.named_parameters():
            # A bias that the repair added follows its layer's weight.
            counterpart = given.get(name, given.get(f"{name.rpartition('.')[0]}.weight"))
            is_trainable = counterpart is None or counterpart.requires_grad
            parameter.requires_grad_(parameter.is_floating_point() and is_trainable)
        return model

    def _changed(
        self, rows: np.ndarray, before: np.ndarray, after: np.ndarray, labels: np.ndarray | None
    ) -> pd.DataFrame:
        """These inputs, with their classes by name."""
        classes = {"before": before, "after": after}
        if labels is not None:
            classes["label"] = labels
        names = {
            column: [self._name(number) for number in numbers[rows]]
            for column, numbers in classes.items()
        }
        return pd.DataFrame({"input": self._positions.numpy()[rows], **names})

    def report(
        self, model: nn.Module, held_out: Comparison, left_whole: dict[str, str], notes: list[str]
    ) -> Pruned:
        """The result for the model that was last recorded."""
        inputs = self._scorer.inputs
        on_test = self._scorer is not self._held_out
        found = self._scorer(model) if on_test else held_out
        batch = inputs[:_TIMED_BATCH].batches()[0]
        times = [self._times, milliseconds({"before": self._original, "after": model}, batch)]
        latency = pd.DataFrame(times, pd.Index([1, len(batch)], name="batch")).add_prefix("ms_")
        accuracy = classes = changed = None
        pictures = []
        before, after = self._scorer.answers, found.answers
        if before is not None and after is not None:
            labels, doubts = self._checked_labels(before)
            notes = notes + doubts
            accuracy = None if labels is None else _accuracy(labels, before, after)
            classes = class_losses(before if labels is None else labels, before, after)
            classes.insert(0, "name", [self._name(label) for label in classes.index])
            rows = np.flatnonzero(before != after)
            changed = self._changed(rows, before, after, labels)
            pictures = _pictures(inputs, rows)
        curve = pd.DataFrame(self._points).drop_duplicates(["macs", "distilled"], keep="last")
        return Pruned(
            model=self._delivered(model),
            agreement=found.agreement,
            explained_variance=found.explained_variance,
            accuracy=accuracy,
            latency=latency,
            classes=classes,
            changed=changed,
            curve=curve.sort_values(["macs", "distilled"], ignore_index=True),
            layers=_layers(self._original, model, inputs),
            left_whole=dict(left_whole),
            notes=(*notes, *self._notes),
            _example=inputs[torch.arange(max(BATCH_SIZES)) % len(inputs)],
            _pictures=tuple(pictures),
            _configs=configs_of(self._given),
            _name=type(self._given).__name__,
            _on_test=on_test,
        )
