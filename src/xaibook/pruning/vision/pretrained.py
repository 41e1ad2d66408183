"""A pretrained image model, pruned with a folder of photographs."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from xaibook.core.errors import InputError
from xaibook.core.modules import source_files
from xaibook.core.progress import progress as progress_bar
from xaibook.pruning.pruner import Pruner, require_goal
from xaibook.pruning.report import Pruned
from xaibook.pruning.vision import sources
from xaibook.pruning.vision.labels import folder_labels, table_labels
from xaibook.pruning.vision.photos import Photos, image_files, read_photo, read_photos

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

    def __init__(
        self,
        name: str,
        source: sources.LoadedModel,
        photos: Photos,
        test: Photos | None,
        labels: dict[Path, int],
        input_files: Sequence[Path],
        **options: Any,
    ) -> None:
        options = {"class_names": source.class_names, **options}
        super().__init__(
            source.model,
            _data(photos, labels),
            test=_data(test, labels) if test else None,
            **options,
        )
        self._name = name
        self._configs = source.configs
        self._input_files = tuple(file.absolute() for file in input_files)
        self._files = (test or photos).files
        self._notes = (*source.notes, *photos.notes, *(test.notes if test else ()))

    def prune(self, **goal: Any) -> Pruned:
        result = super().prune(**goal)
        changed = result.changed
        notes = (*self._notes, *result.notes)
        if changed is not None:
            changed = changed.assign(input=[str(self._files[row]) for row in changed["input"]])
        return replace(
            result,
            changed=changed,
            notes=notes,
            _configs=self._configs,
            _name=self._name,
            _inputs=self._input_files,
        )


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
        return torch.stack([self._source.preprocess(read_photo(Path(file))) for file in files])

    def _plan(
        self, images: Path, test: Path | None, table: Path | None
    ) -> tuple[list[Path], list[Path], dict[Path, int]]:
        """The files to calibrate on, those to score on, and what labels there are."""
        files = image_files(images)
        tests = image_files(test) if test else []
        home = test or images
        names = self.class_names
        if table is None:
            return files, tests, folder_labels(home, tests or files, names)
        labels = table_labels(table, tests or files, names)
        if not labels and not test:
            labels = table_labels(table, image_files(table.parent), names)
        if not labels:
            raise InputError(f"None of the files that {table} lists is in {home}.")
        if not test and labels.keys() >= set(files):
            return files, [], labels
        return [file for file in files if file not in labels], sorted(labels), labels

    def pruner(
        self,
        images: _Path,
        *,
        test: _Path | None = None,
        labels: _Path | None = None,
        most_images: int = MOST_IMAGES,
        seed: int = 0,
        **options: Any,
    ) -> Pruner:
        """A :class:`Pruner` with folders in place of tensors. It takes the other ``options``.

        Args:
            images: A folder of typical images. ``most_images`` of them are drawn, by ``seed``.
            test: A folder of other images, to score the result on.
            labels: A table with the columns ``file`` and ``label``. The images that it lists are
                the test, unless they are all of ``images``. Folders named after the model's
                classes need no table.
        """
        folder, table = (Path(path) if path else None for path in (test, labels))
        files, tests, known = self._plan(Path(images), folder, table)
        if not files:
            raise InputError(f"Every image in {images} is a test image. Calibrate on others.")
        preprocess = self._source.preprocess
        photos = read_photos(files, preprocess, most_images, seed)
        others = read_photos(tests, preprocess, _MOST_TEST_IMAGES, seed) if tests else None
        read = [*self._model_files, *photos.files, *tests]
        if labels:
            read.append(Path(labels))
        return _PhotoPruner(self._name, self._source, photos, others, known, read, **options)

    @progress_bar("Pruning")
    def prune(
        self,
        images: _Path,
        *,
        keep_macs: float | None = None,
        min_agreement: float | None = None,
        distill: float | None = None,
        compare: Sequence[float] = (),
        **options: Any,
    ) -> Pruned:
        """As :func:`prune`, for one budget. The other ``options`` are those of :meth:`pruner`."""
        require_goal(keep_macs, min_agreement, distill, compare)
        return self.pruner(images, **options).prune(
            keep_macs=keep_macs, min_agreement=min_agreement, distill=distill, compare=compare
        )
