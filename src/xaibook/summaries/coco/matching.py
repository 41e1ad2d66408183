"""Pairing detections with true objects, as pycocotools does at an IoU of 0.5."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xaibook.core.boxes import box_iou
from xaibook.summaries.coco.files import Annotation, Box, Detection

MIN_IOU, MAX_DETECTIONS = 0.5, 100


@dataclass(frozen=True)
class Matches:
    """For each object, its detection's place or −1, and their IoU."""

    detection: np.ndarray
    iou: np.ndarray
    counted: np.ndarray
    """For each detection: whether it is among the 100 surest, and does not lie on a crowd."""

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
    places: dict[tuple[str, str], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, boxes in enumerate((annotations, detections)):
        for number, box in enumerate(boxes):
            places[box.image_id, "" if any_class else box.category_id][side].append(number)
    true, count = corners(annotations), len(annotations)
    crowds = np.array([bool(box.iscrowd) for box in annotations], bool)
    ignored = crowds | np.array([bool(box.ignore) for box in annotations], bool)
    matches = Matches(np.full(count, -1), np.zeros(count), np.zeros(len(detections), bool))
    for objects, rivals in places.values():
        rivals = sorted(rivals, key=lambda number: -detections[number].score)[:MAX_DETECTIONS]
        matches.counted[rivals] = True
        if not (objects and rivals):
            continue
        objects.reverse()  # Of equal overlaps, pycocotools takes the last.
        fits, free = box_iou(found[rivals], true[objects]), ~ignored[objects]
        on_ignored = (
            _covered(found[rivals], true[objects], fits, crowds[objects])[:, ignored[objects]]
            >= MIN_IOU
        )
        for place in np.flatnonzero((fits >= MIN_IOU).any(axis=1) | on_ignored.any(axis=1)):
            best = (fits[place] * free).argmax()
            if free[best] and fits[place, best] >= MIN_IOU:
                matches.detection[objects[best]], matches.iou[objects[best]] = (
                    rivals[place],
                    fits[place, best],
                )
                free[best] = False
            elif on_ignored[place].any():
                matches.counted[rivals[place]] = False
    return matches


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
