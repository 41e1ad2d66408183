"""A detector's results as a table, with a row for each true object."""

from collections import defaultdict
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xaibook.core.boxes import box_iou
from xaibook.core.errors import InputError
from xaibook.core.progress import progress
from xaibook.core.table import Table
from xaibook.summaries.coco_files import Box, Detection, read_coco
from xaibook.summaries.compute import summarize
from xaibook.summaries.discretize import group_like
from xaibook.summaries.report import Summary

_MIN_IOU = 0.5


def _corners(boxes: Sequence[Box]) -> np.ndarray:
    sides = np.array([box.bbox for box in boxes], float).reshape(-1, 4)
    return np.hstack([sides[:, :2], sides[:, :2] + sides[:, 2:]])


def _match(
    objects: Sequence[Box], detections: Sequence[Detection], found: np.ndarray, any_class: bool
) -> np.ndarray:
    """Each object's confidence and IoU. ``found`` has the corners of the detections."""
    places: dict[tuple[str, str], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, boxes in enumerate((objects, detections)):
        for number, box in enumerate(boxes):
            places[box.image_id, "" if any_class else box.category_id][side].append(number)
    true, matches = _corners(objects), np.zeros((len(objects), 2))
    for own, rivals in places.values():
        if not (own and rivals):
            continue
        rivals.sort(key=lambda number: -detections[number].score)
        free = np.ones(len(own))
        for number, fits in zip(rivals, box_iou(found[rivals], true[own]), strict=True):
            best = (fits * free).argmax()
            if fits[best] * free[best] >= _MIN_IOU:
                matches[own[best]], free[best] = (detections[number].score, fits[best]), 0
    return matches


@progress("Matching the boxes")
def coco_objects(
    truth: str | PathLike[str], results: str | PathLike[str], *, any_class: bool = False
) -> pd.DataFrame:
    """Match a detector's results with COCO ground truth.

    In order of score, each detection takes the free object of its class that it overlaps most, if
    their IoU is at least 0.5. Crowds and ignored objects are left out, and so are false alarms.

    Args:
        any_class: Match whatever the class, for a detector that has only one.

    Returns:
        Each object's ``image_id``, ``category``, ``size_px`` (the root of its box's area),
        ``objects_in_image``, its image's metadata (nested keys joined with dots), and its
        detection's ``confidence`` and ``iou``, which are 0 for a miss.

    Example:
        >>> coco_objects("truth.json", "results.json")[["category", "confidence"]].head(2)
          category  confidence
        0     boat         0.0
        1     boat         0.9
    """
    known, detections = read_coco(Path(truth), Path(results), any_class)
    objects = [box for box in known.annotations if not (box.iscrowd or box.ignore)]
    if not objects:
        raise InputError(f"{truth} has no objects but crowds and ignored ones.")
    found = _corners(detections)
    matches = _match(objects, detections, found, any_class)
    if (hits := int(np.count_nonzero(matches[:, 1]))) < len(objects) / 2:
        _refuse_misreading(results, objects, detections, hits)

    names = {category.id: category.name for category in known.categories}
    ids = pd.Series([box.image_id for box in objects])
    table = pd.DataFrame(
        {
            "image_id": ids.astype("int64") if ids.str.fullmatch("[0-9]{1,18}").all() else ids,
            "category": [names[box.category_id] for box in objects],
            "size_px": [(box.bbox[2] * box.bbox[3]) ** 0.5 for box in objects],
            "objects_in_image": ids.groupby(ids).transform("size"),
        }
    )
    images = pd.json_normalize([image.model_extra for image in known.images]).dropna(
        axis=1, how="all"
    )
    images = images.set_axis([image.id for image in known.images]).loc[ids].reset_index(drop=True)
    taken = {*table, "confidence", "iou", "width", "height"}
    images.columns = [f"image_{name}" if name.lower() in taken else name for name in images]
    return table.join(images).assign(confidence=matches[:, 0], iou=matches[:, 1])


@progress("Looking for failures")
def summarize_coco(
    truth: str | PathLike[str],
    results: str | PathLike[str],
    *,
    any_class: bool = False,
    score: str = "confidence",
    group: str | None = None,
    ignore: Sequence[str] = (),
    **options: Any,
) -> Summary:
    """:func:`summarize` the table of :func:`coco_objects`, with the options of either.

    The default group is the metadata that names each image's clip, or else the image.

    Example:
        >>> summarize_coco("truth.json", "results.json").statements[0].conditions
        {'weather': 'fog'}
    """
    objects = coco_objects(truth, results, any_class=any_class)
    return summarize(
        Table.of(objects, str(results)),
        score,
        group=group or default_group(objects),
        ignore=[*([ignore] if isinstance(ignore, str) else ignore), "confidence", "iou"],
        noun="objects",
        **options,
    )


def default_group(objects: pd.DataFrame) -> str:
    """The metadata that names each image's clip, if there are ten or more. Else the image."""
    for column in filter(group_like, objects):
        if objects[column].notna().all() and objects[column].astype(str).nunique() >= 10:
            return str(column)
    return "image_id"


def _refuse_misreading(
    results: object, objects: Sequence[Box], detections: Sequence[Detection], hits: int
) -> None:
    """Most objects were missed. Stop if another reading of the file finds far more of them."""
    boxes = np.array([box.bbox for box in detections], float).reshape(-1, 4)
    from_centres = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
    form = "COCO's boxes are [left, top, width, height], in pixels."
    for found, any_class, cause in [
        (boxes, False, f"its boxes seem to be two corners. {form}"),
        (from_centres, False, f"its boxes seem to start from their centres. {form}"),
        (
            _corners(detections),
            True,
            "its boxes fit, but its category ids are not the ground truth's. "
            "Renumber them, or pass --any-class.",
        ),
    ]:
        if np.count_nonzero(_match(objects, detections, found, any_class)[:, 1]) > 5 * hits + 2:
            raise InputError(f"{results} finds {hits:,} of {len(objects):,} objects: {cause}")
    if not hits:
        raise InputError(f"{results} finds none of the {len(objects):,} objects. {form}")
