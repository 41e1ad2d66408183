"""A detector's results as two tables: a row for each true object, and one for each detection."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.progress import progress
from xaibook.core.table import Table
from xaibook.summaries.coco.files import Box, Detection, Truth, read_coco
from xaibook.summaries.coco.matching import Matches, corners, match
from xaibook.summaries.coco.names import images_not_run, with_true_classes, with_true_images
from xaibook.summaries.compute import Options, summarize_outcome
from xaibook.summaries.fuzzy.discretize import tokens
from xaibook.summaries.fuzzy.intake import VocabularyLike, as_vocabulary, named, score_words
from xaibook.summaries.outcome import Outcome, from_score
from xaibook.summaries.report import Summary

_CLIPS = {"clip", "video", "sequence", "folder", "recording", "episode", "session", "patient"}
_OUTCOMES = ("found", "confidence", "iou")


@dataclass(frozen=True)
class _Run:
    """A detector's results, with the ground truth's ids, on the images that it was run on."""

    truth: Truth
    detections: Sequence[Detection]
    matches: Matches
    any_class: bool
    notes: tuple[str, ...]

    @classmethod
    def read(cls, truth_file: Path, results_file: Path, any_class: bool) -> Self:
        (truth, results), notes = read_coco(truth_file, results_file), list[str]()
        boxes = results.annotations
        boxes = boxes if any_class else with_true_classes(truth, results, results_file, notes)
        boxes = with_true_images(truth, results, boxes, results_file, notes)
        unrun = images_not_run(truth, results, boxes, notes)
        truth.annotations = [box for box in truth.annotations if box.image_id not in unrun]
        if not (count := sum(not (box.iscrowd or box.ignore) for box in truth.annotations)):
            raise InputError(f"{truth_file} has no objects but crowds and ignored ones.")
        matches = match(truth.annotations, boxes, corners(boxes), any_class)
        if boxes and matches.hits < count / 2:
            _refuse_misreading(results_file, truth, boxes, matches.hits, count)
        notes += [] if results.annotations else ["The file has no detections."]
        return cls(truth, boxes, matches, any_class, tuple(notes))

    @cached_property
    def scores(self) -> np.ndarray:
        return np.array([box.score for box in self.detections], float)

    def _table(self, boxes: Sequence[Box]) -> pd.DataFrame:
        names = {category.id: category.name for category in self.truth.categories}
        ids = pd.Series([box.image_id for box in boxes], dtype=str)
        crowding = pd.Series(
            [b.image_id for b in self.truth.annotations if not (b.iscrowd or b.ignore)]
        )
        table = pd.DataFrame(
            {
                "image_id": ids.astype("int64") if ids.str.fullmatch("[0-9]{1,18}").all() else ids,
                "category": [names.get(box.category_id) for box in boxes],
                "size_px": [(max(box.bbox[2], 0) * max(box.bbox[3], 0)) ** 0.5 for box in boxes],
                "objects_in_image": ids.map(crowding.value_counts()).fillna(0).astype("int64"),
            }
        )
        records = [{"file_name": i.file_name, **(i.model_extra or {})} for i in self.truth.images]
        images = pd.json_normalize(records).dropna(axis=1, how="all")
        images = images.set_axis([i.id for i in self.truth.images]).loc[ids].reset_index(drop=True)
        taken = {*table, *_OUTCOMES, "false_alarm", "width", "height"}
        images.columns = [f"image_{name}" if name.lower() in taken else name for name in images]
        return table.join(images)

    def objects(self) -> pd.DataFrame:
        boxes, places = self.truth.annotations, self.matches.detection
        real = [place for place, box in enumerate(boxes) if not (box.iscrowd or box.ignore)]
        return self._table([boxes[place] for place in real]).assign(
            found=places[real] >= 0,
            confidence=np.append(self.scores, 0)[places[real]],
            iou=self.matches.iou[real],
        )

    def alarms(self, least: float) -> pd.DataFrame:
        places = np.flatnonzero(self.matches.counted & (self.scores >= least))
        table = self._table([self.detections[place] for place in places.tolist()])
        return (table.drop(columns="category") if self.any_class else table).assign(
            confidence=self.scores[places], false_alarm=~np.isin(places, self.matches.detection)
        )

    def threshold(self) -> float:
        """0.5, unless the scores are not probabilities, or most of the hits have less."""
        hits = self.scores[self.matches.detection[self.matches.detection >= 0]]
        usual = len(hits) and 0 <= self.scores.min() <= self.scores.max() <= 1
        return 0.5 if usual and self.scores.min() < 0.5 <= np.median(hits) else -np.inf


@progress("Matching the boxes")
def coco_objects(
    truth: str | PathLike[str], results: str | PathLike[str], *, any_class: bool = False
) -> pd.DataFrame:
    """Match a detector's results with COCO ground truth, as pycocotools does at an IoU of 0.5.

    Crowds and ignored objects are left out, and so are images that the detector was not run on.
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
    run = _Run.read(Path(truth), Path(results), any_class)
    objects = run.objects()
    objects.attrs["notes"] = list(run.notes)
    return objects


@progress("Looking for failures")
def summarize_coco(
    truth: str | PathLike[str],
    results: str | PathLike[str],
    *,
    any_class: bool = False,
    score: str | None = None,
    vocabulary: VocabularyLike = None,
    high_is_bad: bool | None = None,
    **options: Any,
) -> Summary:
    """Where a detector misses objects and, in ``false_alarms``, where it reports what is not there.

    Args:
        score: A column of :func:`coco_objects`, such as ``iou``, to explain in place of the misses.
        options: Those of :func:`summarize` that steer the search. The default group is the
            metadata that names each image's clip, or else what the data show.

    Example:
        >>> summarize_coco("truth.json", "results.json").statements[0].conditions
        {'weather': 'fog'}
    """
    run, chosen = (
        _Run.read(Path(truth), Path(results), any_class),
        Options(as_vocabulary(vocabulary), **options),
    )
    objects, least = run.objects(), run.threshold()
    table, sure = (
        Table.of(objects, str(results)),
        " with a confidence of 0.5 or more" * (least == 0.5),
    )
    count = (
        f"At any confidence, the detector finds {run.matches.hits:,} of {len(objects):,} objects."
    )
    if score or score_words(table, "confidence", chosen.vocabulary):
        outcome = from_score(
            table, score or "confidence", None, chosen.vocabulary, high_is_bad, False
        )
        outcome, verb = replace(outcome, reason=f"{outcome.reason} {count}".strip()), "fail"
    else:
        missed = (~objects["found"] | (objects["confidence"] < least)).to_numpy(float)
        failure, verb = f"no detection{sure} fits the object", "are missed"
        outcome = Outcome(
            "confidence", failure, {"found": missed}, count, label="A miss", needs_columns=False
        )
    ignore = [*named(table, chosen.ignore), *_OUTCOMES]
    chosen = replace(
        chosen, ignore=ignore, group=_clip(objects) if chosen.group is None else chosen.group
    )
    summary = summarize_outcome(table, outcome, chosen, "objects", verb)
    summary = replace(summary, notes=[*run.notes, *summary.notes])

    if not len(alarms := run.alarms(least)):
        return summary
    table, failure = (
        Table.of(alarms, str(results)),
        f"a detection{sure} fits no object, or one already found",
    )
    failing = {"false_alarm": alarms["false_alarm"].to_numpy(float)}
    outcome = Outcome("false_alarm", failure, failing, label="A false alarm", needs_columns=False)
    words, group = chosen.vocabulary, chosen.group
    chosen = replace(
        chosen,
        vocabulary=words
        and replace(words, columns={c: w for c, w in words.columns.items() if c in table}),
        ignore=[column for column in ignore if column in table],
        group=None
        if group and (group not in table or len(table[group].cells.texts) < 3)
        else group,
    )
    return replace(
        summary,
        false_alarms=summarize_outcome(table, outcome, chosen, "detections", "are false alarms"),
    )


def _clip(objects: pd.DataFrame) -> str | None:
    """The metadata that names each image's clip, if every image has one and there are ten."""
    for column, values in objects.items():
        kind = [part for part in tokens(column) if part not in ("id", "name")][-1:]
        if (
            _CLIPS.intersection(kind)
            and values.notna().all()
            and values.astype(str).nunique() >= 10
        ):
            return str(column)
    return None


def _refuse_misreading(
    results: Path, truth: Truth, detections: Sequence[Detection], hits: int, count: int
) -> None:
    """Most objects were missed. Stop if another reading of the file finds far more of them."""
    boxes = np.array([box.bbox for box in detections], float).reshape(-1, 4)
    from_centres = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
    form = "COCO's boxes are [left, top, width, height], in pixels."
    for found, any_class, cause in [
        (boxes, False, f"its boxes seem to be two corners. {form}"),
        (from_centres, False, f"its boxes seem to start from their centres. {form}"),
        (
            corners(detections),
            True,
            "its boxes fit, but its category ids are not the ground truth's. "
            "Renumber them, or pass --any-class.",
        ),
    ]:
        if match(truth.annotations, detections, found, any_class).hits > 5 * hits + 2:
            raise InputError(f"{results} finds {hits:,} of {count:,} objects: {cause}")
    if not hits:
        raise InputError(f"{results} finds none of the {count:,} objects. {form}")
