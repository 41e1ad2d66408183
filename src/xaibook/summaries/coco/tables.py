"""A detector's results as two tables: a row for each true object, and one for each detection."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.progress import progress
from xaibook.core.table import Table
from xaibook.summaries.coco import names
from xaibook.summaries.coco.files import Box, Detection, Truth, read_coco
from xaibook.summaries.coco.matching import MIN_IOU, Matches, corners, match
from xaibook.summaries.coco.misreading import refuse_misreading
from xaibook.summaries.settings import Settings
from xaibook.summaries.table.names import named_columns
from xaibook.summaries.table.questions import rate_sentence
from xaibook.summaries.table.task import Measure, Question, Task

OUTCOMES = ("found", "confidence", "iou")
"""The columns that come from the matching, and so describe no object."""
_USUAL_CONFIDENCE = 0.5


@dataclass(frozen=True)
class Run:
    """A detector's results, with the ground truth's ids."""

    truth: Truth
    detections: Sequence[Detection]
    matches: Matches
    any_class: bool
    notes: Sequence[str]

    @classmethod
    def read(cls, truth_file: Path, results_file: Path, any_class: bool) -> Self:
        """Read both files, and match their boxes."""
        truth, results = read_coco(truth_file, results_file)
        notes = [] if results.annotations else ["The file has no detections."]
        boxes = results.annotations
        if not any_class:
            boxes = names.with_true_classes(truth, results, results_file, notes)
        boxes = names.with_true_images(truth, results, boxes, results_file, notes)
        unlisted = names.unlisted_images(truth, results, boxes, notes)
        truth.annotations = [box for box in truth.annotations if box.image_id not in unlisted]
        if not any(box.is_an_object for box in truth.annotations):
            raise InputError(f"{truth_file} has no objects but crowds and ignored ones.")
        notes += names.notes_on_a_silent_end(truth, boxes)
        matches = match(truth.annotations, boxes, corners(boxes), any_class)
        refuse_misreading(results_file, truth, boxes, matches.hits, any_class)
        unverified = _unverified(truth, boxes, matches, any_class)
        if unverified.any():
            matches.counted[unverified] = False
            notes.append(
                f"As in LVIS, {unverified.sum():,} detections count neither way, since their "
                "images were not checked in full for their classes."
            )
        return cls(truth, boxes, matches, any_class, notes)

    @cached_property
    def _scores(self) -> np.ndarray:
        return np.array([box.score for box in self.detections], float)

    @cached_property
    def _object_places(self) -> list[int]:
        return [place for place, box in enumerate(self.truth.annotations) if box.is_an_object]

    def _table(self, boxes: Sequence[Box]) -> pd.DataFrame:
        classes = {category.id: category.name for category in self.truth.categories}
        ids = pd.Series([box.image_id for box in boxes], dtype=str)
        crowding = pd.Series([box.image_id for box in self.truth.annotations if box.is_an_object])
        table = pd.DataFrame(
            {
                "image_id": ids.astype("int64") if ids.str.fullmatch("[0-9]{1,18}").all() else ids,
                "category": [classes.get(box.category_id) for box in boxes],
                "size_px": [(max(box.bbox[2], 0) * max(box.bbox[3], 0)) ** 0.5 for box in boxes],
                "objects_in_image": ids.map(crowding.value_counts()).fillna(0).astype("int64"),
            }
        )
        images = self.truth.images
        records = [{"file_name": image.file_name, **(image.model_extra or {})} for image in images]
        metadata = pd.json_normalize(records).dropna(axis=1, how="all")
        metadata = metadata.set_axis([image.id for image in images]).loc[ids].reset_index(drop=True)
        taken = {*table, *OUTCOMES, "false_alarm", "width", "height"}
        metadata.columns = [f"image_{name}" if name.lower() in taken else name for name in metadata]
        return table.join(metadata)

    def objects(self) -> pd.DataFrame:
        """A row for each true object."""
        detection = self.matches.detection[self._object_places]
        return self._table([self.truth.annotations[place] for place in self._object_places]).assign(
            found=detection >= 0,
            confidence=np.append(self._scores, 0)[detection],
            iou=self.matches.iou[self._object_places],
        )

    def alarms(self, least: float) -> pd.DataFrame:
        """A row for each detection that has at least this confidence."""
        places = np.flatnonzero(self.matches.counted & (self._scores >= least))
        table = self._table([self.detections[place] for place in places.tolist()])
        if self.any_class:
            table = table.drop(columns="category")
        is_false = ~np.isin(places, self.matches.detection)
        return table.assign(confidence=self._scores[places], false_alarm=is_false)

    def least_confidence(self, given: float | None) -> float:
        """The user's. Else 0.5, unless the scores are not probabilities, or most hits have less."""
        if given is not None:
            return given
        hits = self._scores[self.matches.detection[self.matches.detection >= 0]]
        if not len(hits) or not 0 <= self._scores.min() <= self._scores.max() <= 1:
            return -np.inf
        is_usual = self._scores.min() < _USUAL_CONFIDENCE <= np.median(hits)
        return _USUAL_CONFIDENCE if is_usual else -np.inf

    def fit_sentence(self) -> str:
        """What the report means by "fits"."""
        of_its_class = "" if self.any_class else " of its class"
        return (
            f"A detection fits an object{of_its_class} if the area that their boxes share is at "
            f"least {MIN_IOU:.0%} of the area that they cover (an IoU of {MIN_IOU:g})."
        )

    def recall_sentence(self) -> str:
        """How many objects are found at all."""
        count = len(self._object_places)
        return f"At any confidence, the detector finds {self.matches.hits:,} of {count:,} objects."

    def misses_task(self, least: float) -> Task:
        """Which objects have no detection with at least this confidence."""
        detection = self.matches.detection[self._object_places]
        is_found = (detection >= 0) & (np.append(self._scores, 0)[detection] >= least)
        question = Question(name="misses", events=1.0 - is_found, verb="are missed")
        failure = f"no detection{_sure(least)} fits the object"
        return _task(question, "confidence", f"A miss means that {failure}.", failure, "objects")


def alarms_task(alarms: pd.DataFrame, least: float) -> Task:
    """Which rows of :meth:`Run.alarms` are false."""
    events = alarms["false_alarm"].to_numpy(float)
    question = Question(name="false alarms", events=events, verb="are false alarms")
    failure = f"a detection{_sure(least)} fits no object, or one already found"
    return _task(
        question, "false_alarm", f"A false alarm means that {failure}.", failure, "detections"
    )


def _sure(least: float) -> str:
    return f" with a confidence of {least:g} or more" if np.isfinite(least) else ""


def _task(question: Question, column: str, reading: str, failure: str, noun: str) -> Task:
    return Task(
        kind="score",
        models=[column],
        failure=failure,
        opening=[reading, rate_sentence(question, noun)],
        overall=question,
        questions=[question],
        measures=[Measure(f"rate of {question.name}", question.events)],
    )


def settings_for(detections: Table, settings: Settings) -> Settings:
    """The objects' settings, less what they say of columns that the detections lack."""
    group = settings.group
    if group and (group not in detections or len(detections[group].cells.texts) < 3):
        group = None
    by = [settings.by] if isinstance(settings.by, str) else settings.by
    audited = [name for text in by for name in text.split(",") if name in detections]
    return replace(
        settings,
        noun="detections",
        group=group,
        ignore=[column for column in settings.ignore if column in detections],
        by=named_columns(detections, audited),
    )


def _unverified(
    truth: Truth, detections: Sequence[Detection], matches: Matches, any_class: bool
) -> np.ndarray:
    """LVIS checks each image for only some classes, and may not mark all the objects of those.

    So a detection that fits nothing is a false alarm only if its class is known to be absent, or
    is marked in full.
    """
    images = {image.id: image for image in truth.images}
    unverified = np.zeros(len(detections), bool)
    if not any(image.is_federated for image in truth.images):
        return unverified
    if any_class:
        raise InputError("LVIS checks each image for only some classes. Leave out --any-class.")
    present = {(box.image_id, box.category_id) for box in truth.annotations}
    for place, box in enumerate(detections):
        image = images[box.image_id]
        absent = image.neg_category_ids
        is_checked = (
            absent is None
            or box.category_id in absent
            or (box.image_id, box.category_id) in present
        )
        unverified[place] = not is_checked or box.category_id in (
            image.not_exhaustive_category_ids or ()
        )
    unverified[matches.detection[matches.detection >= 0]] = False
    return unverified


@progress("Matching the boxes")
def coco_objects(
    truth: str | PathLike[str], results: str | PathLike[str], *, any_class: bool = False
) -> pd.DataFrame:
    """Match a detector's results with COCO ground truth, as pycocotools does at an IoU of 0.5.

    Crowds and ignored objects are left out, and so are images that the results' own list lacks.
    The frame's ``attrs["notes"]`` says how the files were read.

    Args:
        any_class: Match whatever the class, for a detector that has only one.

    Returns:
        Each object's ``image_id``, ``category``, ``size_px`` (the root of its box's area),
        ``objects_in_image``, its image's metadata (nested keys joined with dots), whether it was
        ``found``, and its detection's ``confidence`` and ``iou``, which are 0 for a miss.

    Example:
        >>> coco_objects("truth.json", "results.json")[["category", "confidence"]].head(2)
          category  confidence
        0     boat         0.0
        1     boat         0.9
    """
    run = Run.read(Path(truth), Path(results), any_class)
    objects = run.objects()
    objects.attrs["notes"] = list(run.notes)
    return objects
