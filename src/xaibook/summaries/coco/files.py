"""Reading COCO's ground truth and results, with a message for each thing that can be wrong."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from xaibook.core.errors import InputError
from xaibook.core.text import decode, plain_name
from xaibook.summaries.coco.masks import mask_box

MAX_BYTES = 500 * 2**20
_Kind = TypeVar("_Kind")


def as_id(value: Any) -> Any:
    """7, 7.0 and "007" are one id."""
    if isinstance(value, int | float | str):
        text = str(value).strip().removesuffix(".0")
        return (text.lstrip("0") or "0") if text.isdecimal() else text
    return value


Id = Annotated[str, BeforeValidator(as_id)]
_Side = Annotated[float, Field(ge=0)]


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, record: Any) -> Any:
        if not isinstance(record, dict) or record.keys() <= cls.model_fields.keys():
            return record
        names = {plain_name(name): name for name in cls.model_fields}
        return {names.get(plain_name(key), key): value for key, value in record.items()}


class Image(_Record):
    """Whatever else an image's record holds is its metadata."""

    model_config = ConfigDict(extra="allow")
    id: Id
    file_name: str | None = None
    neg_category_ids: list[Id] | None = None
    not_exhaustive_category_ids: list[Id] | None = None

    @property
    def is_federated(self) -> bool:
        """Whether it was checked for only some of the classes, as LVIS's images are."""
        return self.neg_category_ids is not None or self.not_exhaustive_category_ids is not None


class Category(_Record):
    id: Id
    name: str


class Box(_Record):
    image_id: Id
    category_id: Id
    bbox: tuple[float, float, float, float]

    @model_validator(mode="before")
    @classmethod
    def _round_its_mask(cls, record: Any) -> Any:
        if isinstance(record, dict) and not record.get("bbox") and "segmentation" in record:
            return record | {"bbox": mask_box(record["segmentation"])}
        return record


class Annotation(Box):
    bbox: tuple[float, float, _Side, _Side]
    iscrowd: bool | None = False
    ignore: bool | None = False

    @property
    def is_an_object(self) -> bool:
        """Whether it is there to be found."""
        return not (self.iscrowd or self.ignore)


class Detection(Box):
    score: float
    file_name: str | None = None
    category_name: str | None = None


class Results(_Record):
    """Some tools write results in the ground truth's layout, with lists of their own."""

    annotations: list[Detection]
    images: list[Image] = Field(default_factory=list)
    categories: list[Category] = Field(default_factory=list)


class Truth(_Record):
    images: list[Image]
    annotations: list[Annotation] = Field(min_length=1)
    categories: list[Category]


def _load(path: Path) -> Any:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES >> 20} MiB, the limit for COCO files.")
    try:
        return json.loads(decode(path.read_bytes()))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not one whole JSON document: {error}.") from error


def _validated(path: Path, document: Any, kind: type[_Kind], what: str) -> _Kind:
    try:
        return TypeAdapter(kind).validate_python(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in first["loc"])
        raise InputError(
            f"{path} is not COCO {what}. At {place.lstrip('.') or 'the top'}: {first['msg']}."
        ) from error


def require_known(path: Path, boxes: Sequence[Box], field: str, known: set[str]) -> None:
    """Refuse a box with an id that the ground truth does not list."""
    for number, box in enumerate(boxes):
        value = getattr(box, field)
        if value not in known:
            raise InputError(
                f"{path}: box {number} has {field} {value}, which the ground truth does not list. "
                f"Its ids are such as {', '.join(sorted(known)[:3]) or 'none'}."
            )


def read_coco(truth_file: Path, results_file: Path) -> tuple[Truth, Results]:
    """Both files, with the ground truth's ids checked against its own lists."""
    document = _load(truth_file)
    if isinstance(document, list):
        raise InputError(f"{truth_file} is a list, as results are. Are the two files swapped?")
    truth = _validated(truth_file, document, Truth, "ground truth")
    lists: dict[str, list[Any]] = {"image_id": truth.images, "category_id": truth.categories}
    for field, listed in lists.items():
        ids = Counter(item.id for item in listed)
        if len(ids) < len(listed):
            raise InputError(f"{truth_file} lists the {field} {ids.most_common(1)[0][0]} twice.")
        require_known(truth_file, truth.annotations, field, set(ids))
    document = _load(results_file)
    if isinstance(document, dict):
        return truth, _validated(results_file, document, Results, "results")
    boxes = _validated(results_file, document, list[Detection], "results, a list of boxes")
    return truth, Results.model_construct(annotations=boxes)
