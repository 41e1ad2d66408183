"""A pretrained image model, pruned with a folder of photographs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from xaibook.core.errors import InputError
from xaibook.core.modules import source_files
from xaibook.core.progress import progress as progress_bar
from xaibook.pruning.api import Pruner
from xaibook.pruning.report import Pruned
from xaibook.pruning.settings import Settings
from xaibook.pruning.vision import sources
from xaibook.pruning.vision.labels import folder_labels, table_labels
from xaibook.pruning.vision.photos import (
    Photos,
    few_named,
    image_files,
    prepare,
    read_photo,
    read_photos,
)

MOST_IMAGES = 1024
_MOST_TEST_IMAGES = 5000
_MODEL_ENDINGS = (".safetensors", ".json")
_Path = str | PathLike[str]


def _data(photos: Photos, labels: dict[Path, int]) -> Any:
    if not all(file in labels for file in photos.files):
        return photos.inputs
    return photos.inputs, torch.tensor([labels[file] for file in photos.files])


def _model_files(name: str, weights: _Path | None) -> list[Path]:
    """The user's files that a model is read from. Its code may change folder, so in full."""
    files = source_files(name)
    if weights:
        files.append(Path(weights))
    if Path(name).is_dir():
        files += [file for file in Path(name).iterdir() if file.suffix in _MODEL_ENDINGS]
    return [file.absolute() for file in files]


class _PhotoPruner(Pruner):
    """Its results name the files, and know how to build their model again."""

    origin: dict[str, Any]
    scored_files: Sequence[Path]
    notes: Sequence[str]

    def prune(self, **choices: Any) -> Pruned:
        result = super().prune(**choices)
        changed = result.changed
        if changed is not None:
            changed = changed.assign(input=[str(self.scored_files[n]) for n in changed["input"]])
        origin = replace(result._origin, **self.origin)
        return replace(result, changed=changed, notes=(*self.notes, *result.notes), _origin=origin)


class Pretrained:
    """A timm, torchvision or Hugging Face image model, with its own preprocessing.

    Args:
        name: Such as ``timm/resnet18.a1_in1k``, ``microsoft/resnet-50`` or
            ``torchvision/resnet18``; a folder with such a model, pruned or not; or
            ``module:function``, for a function that returns a model or ``(model, preprocess)``.
        weights: A safetensors file, to use in place of the model's own weights.

    Attributes:
        model: The torch module, in eval mode.
        class_names: Empty if they did not come with the model.
    """

    @progress_bar("Loading the model")
    def __init__(self, name: _Path, weights: _Path | None = None) -> None:
        self._name = str(name)
        self._model_files = _model_files(self._name, weights)
        self._source = sources.find(self._name, Path(weights) if weights else None)
        self.model = self._source.model
        self.class_names = self._source.class_names

    def inputs(self, *files: _Path) -> Tensor:
        """These image files as one batch for the model."""
        images = (read_photo(Path(file)) for file in files)
        return torch.stack([prepare(image, self._source.preprocess) for image in images])

    def _plan(
        self, images: Path, test: Path | None, table: Path | None
    ) -> tuple[list[Path], list[Path], dict[Path, int], list[str]]:
        """The files to calibrate on, those to score on, what labels there are, and any note."""
        files = image_files(images)
        tests = image_files(test) if test else []
        home = test or images
        names = self.class_names
        if table is None:
            return files, tests, folder_labels(home, tests or files, names), []
        labels, unmatched = table_labels(table, home, tests or files, names)
        if not labels and not test:
            labels, unmatched = table_labels(table, table.parent, image_files(table.parent), names)
        if not labels:
            raise InputError(
                f"None of the files that {table} lists is in {home}, counting the folders that "
                f"it gives: {few_named(unmatched[:3])}."
            )
        notes = []
        if unmatched:
            notes.append(f"These rows of {table} match no image: {few_named(unmatched)}.")
        if not test and labels.keys() >= set(files):
            return files, [], labels, notes
        listed = {file.resolve() for file in labels}
        others = [file for file in files if file.resolve() not in listed]
        return others, sorted(labels), labels, notes

    def pruner(
        self,
        images: _Path,
        settings: Settings | None = None,
        *,
        test: _Path | None = None,
        labels: _Path | None = None,
        most_images: int = MOST_IMAGES,
        class_names: Sequence[str] | None = None,
        progress: Callable[[str], object] | None = None,
        **choices: Any,
    ) -> Pruner:
        """A :class:`Pruner` with folders in place of tensors. Its other arguments are the same.

        Args:
            images: A folder of typical images. ``most_images`` of them are drawn, by the seed.
            test: A folder of other images, to score the result on.
            labels: A table with the columns ``file`` and ``label``. The images that it lists are
                the test, unless they are all of ``images``. Folders named after the model's
                classes need no table.
        """
        settings = (settings or Settings()).changed(**choices)
        folder, table = (Path(path) if path else None for path in (test, labels))
        files, tests, known, notes = self._plan(Path(images), folder, table)
        if not files:
            raise InputError(f"Every image in {images} is a test image. Calibrate on others.")
        source = self._source
        photos = read_photos(files, source.preprocess, most_images, settings.seed)
        others = None
        if tests:
            others = read_photos(tests, source.preprocess, _MOST_TEST_IMAGES, settings.seed)
            notes += others.notes
        read = [*self._model_files, *photos.files, *tests, *filter(None, [table])]
        input_files = tuple(file.absolute() for file in read)
        pruner = _PhotoPruner(
            source.model,
            _data(photos, known),
            settings,
            test=_data(others, known) if others else None,
            class_names=class_names or source.class_names,
            progress=progress,
        )
        pruner.origin = {"name": self._name, "configs": source.configs, "files": input_files}
        pruner.scored_files = (others or photos).files
        pruner.notes = (*source.notes, *photos.notes, *notes)
        return pruner

    @progress_bar("Pruning")
    def prune(self, images: _Path, settings: Settings | None = None, **options: Any) -> Pruned:
        """As :func:`prune`, for one budget. The ``options`` are those of :meth:`pruner`."""
        return self.pruner(images, settings, **options).prune()
