"""Checking what a user passes, once, and setting some of the inputs aside."""

import copy
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from xaibook.core.errors import InputError
from xaibook.pruning.evaluate.scoring import Scorer
from xaibook.pruning.graph.attention import open_attention, torchs_attention
from xaibook.pruning.graph.macs import layer_macs
from xaibook.pruning.inputs.batches import Calibration, read_inputs
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.inputs.outputs import class_maps, class_scores, has_logits, output_tensors
from xaibook.pruning.settings import Settings
from xaibook.pruning.storage.libraries import names_of

_MIN_INPUTS = 16
_FEW_INPUTS = 500
_HELD_OUT_ONE_IN = 8
_MOST_HELD_OUT = 500
_TASK_INPUTS = 64
"""So many inputs show whether the largest output ever changes."""
_IMAGENET_CLASSES = 1000
_FINGERPRINT_BYTES = 7
"""So that one fits in a signed 64-bit integer."""


@dataclass(frozen=True, eq=False)
class Job:
    """A user's model and inputs, checked."""

    given: nn.Module
    original: nn.Module
    """A working copy of it."""
    fitted: Inputs
    """The calibration inputs that are not held out, shuffled."""
    held_out: Scorer
    test: Scorer | None
    task: str
    class_names: Sequence[str]
    notes: Sequence[str]

    def class_name(self, number: int) -> str:
        """Of a list of synonyms, such as "tench, Tinca tinca", the first is enough."""
        if number >= len(self.class_names):
            return f"class {number}"
        name = str(self.class_names[number])
        return name.partition(", ")[0] if len(self.class_names) >= _IMAGENET_CLASSES else name


def checked_inputs(model: nn.Module, calibration: Calibration) -> tuple[Inputs, Tensor | None]:
    """The inputs and any labels, if the model's layers can be replaced and there are enough."""
    if not isinstance(model, nn.Module) or isinstance(model, torch.jit.ScriptModule):
        raise InputError(
            f"The model must be a plain torch.nn.Module, not a {type(model).__name__}."
        )
    inputs, labels = read_inputs(model, calibration)
    if len(inputs) < _MIN_INPUTS:
        raise InputError(
            f"There are {len(inputs)} calibration inputs. Give at least {_MIN_INPUTS}, "
            f"and {_FEW_INPUTS} or more for a good repair."
        )
    return inputs, labels


def working_copy(model: nn.Module, example: Inputs) -> nn.Module:
    """A float32 copy on the model's own device, in eval mode, that has been seen to run."""
    try:
        working = copy.deepcopy(model).float().eval()
    except (RuntimeError, TypeError) as error:
        raise InputError(
            f"The model cannot be copied ({str(error).splitlines()[0]}). If it has masks from "
            "torch.nn.utils.prune or the old weight_norm, remove them first."
        ) from error
    open_attention(working, list(torchs_attention(working)))
    with torch.no_grad():
        first, second = (output_tensors(example.through(working)) for _ in range(2))
    if not first or not all(tensor.isfinite().all() for tensor in first):
        raise InputError("The model must return finite floating-point tensors, such as logits.")
    if not all(map(torch.allclose, first, second)):
        raise InputError(
            "The model's output changes from run to run, even in eval mode. "
            "Pass training=self.training to any functional dropout."
        )
    if not layer_macs(working, example):
        raise InputError(
            "The model runs no convolution or linear layer, so it has no MACs to save."
        )
    return working


def delivered(model: nn.Module, like: nn.Module) -> nn.Module:
    """A copy of a working model, with the precision and frozen parameters of the user's."""
    given = dict(like.named_parameters())
    model = copy.deepcopy(model).to(next(iter(given.values())).dtype)
    for name, parameter in model.named_parameters():
        # A bias that the repair added follows its layer's weight.
        counterpart = given.get(name, given.get(f"{name.rpartition('.')[0]}.weight"))
        is_trainable = counterpart is None or counterpart.requires_grad
        parameter.requires_grad_(parameter.is_floating_point() and is_trainable)
    return model


def fingerprints(inputs: Inputs, seed: int = 0) -> Tensor:
    """A number for each input, the same only for copies of it. Each seed gives other numbers."""

    def digest(row: int) -> int:
        hashed = hashlib.sha1(str(seed).encode(), usedforsecurity=False)
        for tensor in inputs.tensors:
            hashed.update(tensor[row : row + 1].contiguous().numpy().data)
        return int.from_bytes(hashed.digest()[:_FINGERPRINT_BYTES])

    return torch.tensor([digest(row) for row in range(len(inputs))])


def split(prints: Tensor) -> tuple[Tensor, Tensor]:
    """The positions of the inputs to fit to, shuffled, and of the eighth that is held out.

    They are sorted by fingerprint. So their given order does not matter, and no input is held
    out while a copy of it is fitted to.
    """
    order = prints.argsort(stable=True)
    firsts = order[prints[order] != prints[order].roll(1)]
    if len(firsts) < _MIN_INPUTS // 2:
        raise InputError("The calibration inputs are nearly all the same. Give varied ones.")
    count = min(max(len(firsts) // _HELD_OUT_ONE_IN, 2), _MOST_HELD_OUT)
    held = firsts[:count]
    return order[~torch.isin(prints[order], prints[held])], held


@torch.no_grad()
def _task(model: nn.Module, inputs: Inputs, asked: str, has_classes: bool) -> str:
    """A bare row of numbers may be class scores or measurements, and then it is ``unknown``."""
    output = inputs[:2].through(model)
    has_scores = class_scores(output) is not None or class_maps(output) is not None
    if asked == "classification" and not has_scores:
        raise InputError("task is classification, but the model gives no score for each class.")
    if asked != "auto":
        return asked
    if not has_scores:
        return "regression"
    if has_classes or has_logits(output):
        return "classification"
    rows = [class_scores(batch.through(model)) for batch in inputs[:_TASK_INPUTS].batches()]
    largest = {int(row.argmax()) for batch in rows if batch is not None for row in batch}
    return "unknown" if len(largest) > 1 else "regression"


def take_in(
    model: nn.Module,
    calibration: Calibration,
    test: Calibration | None,
    class_names: Sequence[str] | None,
    settings: Settings,
) -> Job:
    """Refuse what cannot be pruned, and hold some of the inputs out."""
    inputs, labels = checked_inputs(model, calibration)
    test_inputs, test_labels = (None, None) if test is None else read_inputs(model, test)
    prints = fingerprints(inputs, settings.seed)
    fitted, held = split(prints)
    original = working_copy(model, inputs[fitted[:2]]).requires_grad_(False)
    has_classes = bool(class_names) or labels is not None or test_labels is not None
    task = _task(original, inputs[fitted[:_TASK_INPUTS]], settings.task, has_classes)
    notes = []
    if task == "unknown":
        notes.append(
            "Nothing says whether the outputs are class scores or measurements, so they were "
            "judged as both. Set task to classification or regression."
        )
    if len(inputs) < _FEW_INPUTS:
        notes.append(f"The repair saw only {len(inputs)} inputs. It does better with 1,000.")
    scorer = None
    if test_inputs is not None:
        are_new = ~torch.isin(fingerprints(test_inputs, settings.seed), prints)
        if are_new.sum() < 2:
            raise InputError(
                "The test needs two or more inputs that are not among the calibration inputs. "
                "With no test, an eighth of those is held out."
            )
        if copies := int((~are_new).sum()):
            notes.append(f"Not scored, as copies of calibration inputs: {copies:,} of the test.")
        scorer = Scorer(original, test_inputs, test_labels, are_new.nonzero()[:, 0], task)
    held_out = Scorer(original, inputs, None if scorer else labels, held, task)
    names = list(class_names or names_of(model))
    return Job(model, original, inputs[fitted], held_out, scorer, task, names, notes)
