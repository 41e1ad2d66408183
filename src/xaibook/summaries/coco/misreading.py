"""Refusing results that another reading of the file fits far better."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from xaibook.core.errors import InputError
from xaibook.summaries.coco.files import Detection, Truth
from xaibook.summaries.coco.matching import corners, match

_FORM = "COCO's boxes are [left, top, width, height], in pixels."
_RENUMBER = "Renumber them, give each its category_name, or pass --any-class."
_FEWEST_BOXES = 5
_NEARLY_ALL = 0.8


def refuse_misreading(
    results: Path, truth: Truth, detections: Sequence[Detection], hits: int, any_class: bool
) -> None:
    """Stop if the boxes seem to have another form, or the classes other numbers."""
    count = sum(box.is_an_object for box in truth.annotations)
    if not detections or hits == count:
        return
    finds = f"{results} finds {hits:,} of {count:,} objects"
    far_more = 5 * hits + 2
    if hits < count / 2:
        boxes = np.array([box.bbox for box in detections], float).reshape(-1, 4)
        halves = boxes[:, 2:] / 2
        from_centres = np.hstack([boxes[:, :2] - halves, boxes[:, :2] + halves])
        for found, cause in [(boxes, "be two corners"), (from_centres, "start from their centres")]:
            if match(truth.annotations, detections, found, any_class).hits > far_more:
                raise InputError(f"{finds}: its boxes seem to {cause}. {_FORM}")
    if not any_class:
        classless = match(truth.annotations, detections, corners(detections), True)
        if classless.hits > far_more or _are_permuted(truth, detections, classless.detection):
            raise InputError(
                f"{finds}: its boxes fit, but are its category ids the ground truth's? {_RENUMBER}"
            )
    if not hits:
        raise InputError(f"{results} finds none of the {count:,} objects. {_FORM}")


def _are_permuted(truth: Truth, detections: Sequence[Detection], matched: np.ndarray) -> bool:
    """Whether two ids or more nearly always lie on another class. No detector errs like that."""
    lies_on: dict[str, Counter[str]] = defaultdict(Counter)
    for box, place in zip(truth.annotations, matched, strict=True):
        if place >= 0 and not detections[place].category_name:
            lies_on[detections[place].category_id][box.category_id] += 1
    others = set()
    for category, counts in lies_on.items():
        [(commonest, boxes)] = counts.most_common(1)
        if commonest != category and boxes >= max(_FEWEST_BOXES, _NEARLY_ALL * counts.total()):
            others.add(commonest)
    return len(others) >= 2
