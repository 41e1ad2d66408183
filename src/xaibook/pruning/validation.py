"""Choosing the validation set: inputs that a repair is not fitted to, and that judge it.

Without them, a layer with many weights and few rows would seem to need almost no channels.
"""

import numpy as np
import torch
from torch import nn

from xaibook.pruning.classes import top_classes
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.outputs import class_scores, main_output

_VALIDATION_ONE_IN = 6
_MOST_VALIDATION = 500
_MANY_CLASSES = 50
_PLENTY_FOR_A_CLASS = 20
_CONFIDENCE_SAMPLE = 32
_CONFIDENT_MARGIN = 0.5
"""The median gap between the two largest probabilities."""


def whole_classes_last(answers: np.ndarray, count: int) -> np.ndarray:
    """An order of the inputs in which the last ``count`` are of classes that come nowhere else.

    The one class in which the count is reached may be on both sides. The rest keep their order.
    """
    turns = np.random.default_rng(0).permutation(answers.max() + 1)[answers]
    is_last = np.zeros(len(answers), bool)
    is_last[np.argsort(turns, kind="stable")[:count]] = True
    return np.argsort(is_last, kind="stable")


def _class_count(model: nn.Module, inputs: Inputs) -> int:
    scores = class_scores(inputs[:2].through(model))
    return 0 if scores is None else scores.shape[1]


@torch.no_grad()
def validation_last(model: nn.Module, inputs: Inputs) -> tuple[Inputs, int]:
    """The inputs with the validation set, a sixth of them, at the end; and where it starts.

    If the inputs show under half of a classifier's classes, it is made of whole classes. Channels
    that serve the absent classes look idle, and only inputs of other classes can show that.
    """
    count = min(_MOST_VALIDATION, len(inputs) // _VALIDATION_ONE_IN)
    classes = _class_count(model, inputs)
    if classes > 2 * _MANY_CLASSES and len(inputs) < _PLENTY_FOR_A_CLASS * classes:
        answers = top_classes(model, inputs)
        if _MANY_CLASSES <= len(np.unique(answers)) < classes / 2:
            inputs = inputs[torch.from_numpy(whole_classes_last(answers, count))]
    return inputs, len(inputs) - count


@torch.no_grad()
def is_confident(model: nn.Module, inputs: Inputs) -> bool:
    """Whether it is a classifier that is sure of these inputs, with plenty for each class.

    Only a low-margin input can change its answer. So some inputs are then blended into such ones,
    which count for more. With few inputs for each class, that only adds noise.
    """
    classes = _class_count(model, inputs)
    if not classes or len(inputs) < _PLENTY_FOR_A_CLASS * classes:
        return False
    batches = inputs[:_CONFIDENCE_SAMPLE].batches()
    scores = torch.cat([main_output(batch.through(model))[0] for batch in batches])
    first, second = scores.softmax(dim=1).topk(2).values.T
    return bool((first - second).median() > _CONFIDENT_MARGIN)
