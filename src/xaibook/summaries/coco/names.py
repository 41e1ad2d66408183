"""Which image and class each detection means, where its ids are not the ground truth's."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path, PureWindowsPath

from xaibook.core.errors import InputError
from xaibook.core.text import listing, plain_name
from xaibook.summaries.coco.files import Detection, Image, Results, Truth, as_id, require_known
from xaibook.summaries.coco.matching import corners, match

_SURPRISE = 1e-4


def _spellings(file_name: str) -> list[str]:
    """From the whole path to the bare stem."""
    path = PureWindowsPath(file_name.casefold())  # It takes either kind of slash.
    tails = ["/".join(path.parts[start:]) for start in range(len(path.parts))]
    return [*tails, as_id(path.stem)]


def _by_file_name(images: Iterable[Image]) -> Callable[[str], str | None]:
    """From any spelling of an image's file to its id, if no other image shares that spelling."""
    pairs = {
        (spelling, image.id) for image in images for spelling in _spellings(image.file_name or "")
    }
    counts = Counter(spelling for spelling, _ in pairs)
    ids = {spelling: id for spelling, id in pairs if spelling and counts[spelling] == 1}
    return lambda name: next(
        (ids[spelling] for spelling in _spellings(name) if spelling in ids), None
    )


def _with(boxes: Iterable[Detection], field: str, ids: Iterable[str]) -> list[Detection]:
    return [
        box if getattr(box, field) == id else box.model_copy(update={field: id})
        for box, id in zip(boxes, ids, strict=True)
    ]


def with_true_classes(
    truth: Truth, results: Results, path: Path, notes: list[str]
) -> list[Detection]:
    """The detections, with their classes matched by name if the results give any that fit."""
    boxes = results.annotations
    listed_names = {item.id: item.name for item in results.categories}
    names = [box.category_name or listed_names.get(box.category_id) for box in boxes]
    known = {plain_name(item.name): item.id for item in truth.categories}
    exact = {item.name: item.id for item in truth.categories}
    ids = {name: exact.get(name) or known.get(plain_name(name)) for name in set(names) if name}
    if not any(ids.values()):
        require_known(path, boxes, "category_id", {item.id for item in truth.categories})
        return boxes
    if not all(names):
        nameless = next(box for box, name in zip(boxes, names, strict=True) if not name)
        raise InputError(f"{path} names some classes, but not {nameless.category_id}. Name it.")
    true_ids = [ids[name or ""] for name in names]
    strange = sorted(name for name, id in ids.items() if id is None)
    if strange:
        listed = listing(
            strange if len(strange) <= 5 else [*strange[:5], f"{len(strange) - 5} more"]
        )
        spare = [box for box, id in zip(boxes, true_ids, strict=True) if id is None]
        unnamed = [box for box in truth.annotations if box.category_id not in ids.values()]
        if match(unnamed, spare, corners(spare), True).hits > min(len(unnamed), len(spare)) / 2:
            raise InputError(
                f"{path} has {listed}, which the ground truth seems to call by another name. "
                "Name the classes alike, or pass --any-class."
            )
        notes.append(f"Detections of {listed} are left out: the ground truth has no such class.")
    kept = [box for box, id in zip(boxes, true_ids, strict=True) if id]
    return _with(kept, "category_id", filter(None, true_ids))


def with_true_images(
    truth: Truth, results: Results, boxes: Sequence[Detection], path: Path, notes: list[str]
) -> list[Detection]:
    """The detections, with their images matched by file name where the results give one.

    Where they give none, their ids may still be the files' stems. If both readings fit, the one
    that finds more objects is taken.
    """
    find = _by_file_name(truth.images)
    known = {image.id for image in truth.images}
    listed_names = {image.id: image.file_name for image in results.images}
    names = [box.file_name or listed_names.get(box.image_id) for box in boxes]
    by_name: Mapping[str | None, str | None] = {name: find(name) for name in set(names) if name}
    if any(by_name.values()):
        lost = next((name for name, id in by_name.items() if id is None), None)
        if lost:
            raise InputError(
                f"{path} names the image {lost}, which the ground truth does not list once."
            )
        boxes = _with(
            boxes,
            "image_id",
            (by_name.get(n) or b.image_id for n, b in zip(names, boxes, strict=True)),
        )
    else:
        stems = {id: find(id) for id in {box.image_id for box in boxes}}
        if all(stems.values()) and any(id != stem for id, stem in stems.items()):
            renamed = _with(boxes, "image_id", (stems[box.image_id] or "" for box in boxes))
            hits = [match(truth.annotations, b, corners(b), True).hits for b in (boxes, renamed)]
            if hits[1] > hits[0] or not stems.keys() <= known:
                notes.append("The results' image ids are read as the stems of the files' names.")
                boxes = renamed
    require_known(path, boxes, "image_id", known)
    return list(boxes)


def unlisted_images(
    truth: Truth, results: Results, boxes: Sequence[Detection], notes: list[str]
) -> set[str]:
    """Those with objects that the results' own list of images lacks."""
    seen = {box.image_id for box in boxes}
    if not seen or len(results.images) <= len(seen):  # It may list only those with detections.
        return set()
    find = _by_file_name(truth.images)
    listed = {find(image.file_name or "") or image.id for image in results.images}
    unlisted = {box.image_id for box in truth.annotations} - listed - seen
    if unlisted:
        notes.append(f"{len(unlisted):,} images are left out, since the results do not list them.")
    return unlisted


def notes_on_a_silent_end(truth: Truth, boxes: Sequence[Detection]) -> list[str]:
    """Say so if the last images have no detections, and are too many for that to be chance."""
    seen = {box.image_id for box in boxes}
    with_objects = {box.image_id for box in truth.annotations}
    ids = [image.id for image in truth.images if image.id in with_objects]
    reached = max((place + 1 for place, id in enumerate(ids) if id in seen), default=0)
    end = ids[reached:]
    chance_of_none = (sum(id not in seen for id in ids[:reached]) + 1) / (reached + 2)
    if not reached or len(end) < 5 or chance_of_none ** len(end) >= _SURPRISE:
        return []
    return [
        f"Images {end[0]} to {end[-1]} have no results, so their objects count as missed. If the "
        f"run stopped there, take these {len(end):,} out of the ground truth."
    ]
