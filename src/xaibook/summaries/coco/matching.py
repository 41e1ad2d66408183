"""Pairing detections with true objects, as pycocotools does at an IoU of 0.5, with no cap."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xaibook.core.boxes import box_iou
from xaibook.summaries.coco.files import Annotation, Box, Detection

MIN_IOU = 0.5


@dataclass(frozen=True)
class Matches:
    """For each object, its detection's place or −1, and their IoU."""

    detection: np.ndarray
    iou: np.ndarray
    counted: np.ndarray
    """For each detection: whether it is a hit or a false alarm. One on a crowd is neither."""

    @property
    def hits(self) -> int:
        """How many objects were found."""
        return int(np.count_nonzero(self.detection >= 0))


def corners(boxes: Sequence[Box]) -> np.ndarray:
    """Left, top, right and bottom."""
    sides = np.array([box.bbox for box in boxes], float).reshape(-1, 4)
    return np.hstack([sides[:, :2], sides[:, :2] + sides[:, 2:]])


def match(
    annotations: Sequence[Annotation],
    detections: Sequence[Detection],
    found: np.ndarray,
    any_class: bool,
) -> Matches:
    """Surest first, each detection takes the free object that it overlaps most.

    ``found`` has the corners of the detections.
    """
    objects_in, detections_in = (
        _by_image_and_class(b, any_class) for b in (annotations, detections)
    )
    true = corners(annotations)
    crowds = np.array([bool(box.iscrowd) for box in annotations], bool)
    ignored = np.array([not box.is_an_object for box in annotations], bool)
    count = len(annotations)
    matches = Matches(np.full(count, -1), np.zeros(count), np.ones(len(detections), bool))
    for key in objects_in.keys() & detections_in.keys():
        objects = objects_in[key][::-1]  # Of equal overlaps, pycocotools takes the last.
        rivals = sorted(detections_in[key], key=lambda number: -detections[number].score)
        ious = box_iou(found[rivals], true[objects])
        covered = _covered(found[rivals], true[objects], ious, crowds[objects])
        is_on_ignored = covered[:, ignored[objects]].max(axis=1, initial=0) >= MIN_IOU
        is_free = ~ignored[objects]
        for place in np.flatnonzero((ious >= MIN_IOU).any(axis=1) | is_on_ignored):
            best = np.where(is_free, ious[place], 0).argmax()
            if is_free[best] and ious[place, best] >= MIN_IOU:
                matches.detection[objects[best]] = rivals[place]
                matches.iou[objects[best]] = ious[place, best]
                is_free[best] = False
            elif is_on_ignored[place]:
                matches.counted[rivals[place]] = False
    return matches


def _by_image_and_class(boxes: Sequence[Box], any_class: bool) -> dict[tuple[str, str], list[int]]:
    places = defaultdict(list)
    for place, box in enumerate(boxes):
        places[box.image_id, "" if any_class else box.category_id].append(place)
    return places


def _covered(
    found: np.ndarray, true: np.ndarray, fits: np.ndarray, crowds: np.ndarray
) -> np.ndarray:
    """The IoU, or for a crowd the share of the detection that lies in it."""
    if not crowds.any():
        return fits
    a, b = found[:, None], true[None]
    shared = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0)
    area = (a[..., 2:] - a[..., :2]).clip(0).prod(axis=-1)
    return np.where(crowds, shared.prod(axis=-1) / area.clip(1e-12), fits)
