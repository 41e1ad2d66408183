"""Reading a user's batches: which parts go to the model, how, and which are labels."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only
from torch.utils.data import DataLoader, Dataset

from xaibook.core.errors import InputError
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.inputs.running import evaluating

MAX_INPUTS = 100_000
MAX_BYTES = 4 * 2**30

Calibration = Tensor | np.ndarray | Mapping[str, Any] | Dataset[Any] | Iterable[Any]
_FORMS = "a tensor, an array or a dict of inputs, a Dataset, or a DataLoader"
_LABEL_KEYS = ("label", "labels", "target", "targets", "y")
_BATCH_SIZE = 64
_Reader = Callable[[Any], Inputs]


def unwrapped(model: nn.Module) -> nn.Module:
    """Without ``DataParallel`` and ``torch.compile``, which hide its signature."""
    if isinstance(model, nn.DataParallel):
        return unwrapped(model.module)
    inner = getattr(model, "_orig_mod", None)
    return model if inner is None else unwrapped(inner)


def _parameters(model: nn.Module) -> tuple[list[str], int]:
    """The names that the model's ``forward`` takes, and how many it needs by position."""
    parameters = inspect.signature(unwrapped(model).forward).parameters.values()
    variadic = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    named = [parameter for parameter in parameters if parameter.kind not in variadic]
    required = sum(parameter.default is parameter.empty for parameter in named)
    return [parameter.name for parameter in named], max(1, required)


def _as_tensors(batch: Any) -> Any:
    def convert(array: np.ndarray) -> Any:
        return torch.from_numpy(array.copy()) if array.dtype.kind in "fiub" else array

    plain = dict(batch) if isinstance(batch, Mapping) else batch
    return tree_map_only(np.ndarray, convert, plain)


def _unlabelled(batch: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in batch.items()
        if isinstance(value, Tensor) and key not in _LABEL_KEYS
    }


def _of_first_part(read: _Reader) -> _Reader:
    return lambda batch: read(batch[0])


def _readers(model: nn.Module, example: Any) -> list[_Reader]:
    """The ways in which a batch of this form may be meant, the likeliest first."""
    names, needed = _parameters(model)
    if isinstance(example, Mapping):
        wanted = {*names[:needed], *_unlabelled(example)}
        keys = [name for name in names if name in example and name in wanted]
        readers: list[_Reader] = [
            lambda batch: Inputs.of(_unlabelled(batch)),
            lambda batch: Inputs.of(**_unlabelled(batch)),
            lambda batch: Inputs.of(*list(_unlabelled(batch).values())[:needed]),
        ]
        if keys:
            readers.insert(0, lambda batch: Inputs.of(**{key: batch[key] for key in keys}))
        return readers
    if not isinstance(example, tuple | list) or not example:
        return [Inputs.of]
    if isinstance(example[0], Tensor):
        return [lambda batch: Inputs.of(*batch[:needed]), lambda batch: Inputs.of(tuple(batch))]
    return [_of_first_part(read) for read in _readers(model, example[0])]


def _not_rows(part: Any) -> InputError:
    found = f"shape {tuple(part.shape)}" if isinstance(part, Tensor) else type(part).__name__
    return InputError(
        f"The data holds a batch with a {found}. It must be {_FORMS}, with a row for each input."
    )


def _checked(inputs: Inputs) -> Inputs:
    parts: list[Any] = list(inputs.tensors)
    if not parts:
        raise _not_rows(None)
    for part in parts:
        if not isinstance(part, Tensor) or not part.ndim or len(part) != len(inputs):
            raise _not_rows(part)
    if all(tensor.dtype == torch.uint8 for tensor in inputs.tensors):
        raise InputError(
            "The inputs are bytes. Give floating-point inputs, prepared as in training."
        )
    tensors = [
        tensor.detach().to("cpu", torch.float32 if tensor.is_floating_point() else None)
        for tensor in inputs.tensors
    ]
    return replace(inputs, tensors=tensors)


def _reader(model: nn.Module, batch: Any) -> _Reader:
    """The first reading of a batch that the model runs on."""
    refusals = []
    for read in _readers(model, batch):
        try:
            inputs = _checked(read(batch))[:2]
            with evaluating(model), torch.random.fork_rng(devices=[]):
                inputs.through(model)
        except InputError as refusal:
            refusals.append(refusal)
        except Exception as error:  # The user's forward may raise anything.
            shapes = " and ".join(str(tuple(tensor.shape)) for tensor in inputs.tensors)
            refusals.append(
                InputError(
                    f"The model fails on a batch of shape {shapes}: {error}. Give inputs prepared "
                    "as in training, batch first. Give several as a tuple, or as a dict by name."
                )
            )
        else:
            return read
    raise refusals[0]


def _labels(batch: Any, inputs: Inputs) -> Tensor | None:
    """Class numbers that came with the inputs, and that the model does not read."""
    if isinstance(batch, Mapping):
        found = next((batch[key] for key in _LABEL_KEYS if key in batch), None)
    elif isinstance(batch, tuple | list) and len(batch) > 1:
        found = batch[-1]
    else:
        return None
    if isinstance(found, list) and all(isinstance(label, int) for label in found):
        found = torch.tensor(found)
    if not isinstance(found, Tensor) or any(found is tensor for tensor in inputs.tensors):
        return None
    if found.is_floating_point() or found.shape not in ((len(inputs),), (len(inputs), 1)):
        return None
    return found.flatten().to("cpu", torch.int64)


def _batches(model: nn.Module, data: Calibration) -> Iterator[Any]:
    if isinstance(data, Dataset):
        data = DataLoader(data, batch_size=_BATCH_SIZE, generator=torch.Generator())
    elif isinstance(data, Tensor | np.ndarray | Mapping):
        data = [data]
    elif isinstance(data, tuple | list) and data and isinstance(data[0], Tensor | np.ndarray):
        # One tensor for each argument, or inputs and their labels, as against several batches.
        _, needed = _parameters(model)
        is_labelled = len(data) == 2 and np.ndim(data[1]) == 1 and data[0].ndim > 1
        if needed > 1 or is_labelled:
            data = [data]
    elif isinstance(data, str) or not isinstance(data, Iterable):
        raise InputError(f"The data is a {type(data).__name__}. It must be {_FORMS}.")
    return map(_as_tensors, data)


def example_inputs(model: nn.Module, batch: Any) -> Inputs:
    """One batch, as the model takes it."""
    if isinstance(batch, Inputs):
        return batch
    batch = _as_tensors(batch)
    return Inputs.of(batch) if isinstance(batch, Tensor) else _reader(model, batch)(batch)


def _input_shapes(inputs: Inputs) -> list[tuple[int, ...]]:
    return [tuple(tensor.shape[1:]) for tensor in inputs.tensors]


def read_inputs(model: nn.Module, data: Calibration) -> tuple[Inputs, Tensor | None]:
    """All the inputs, on the CPU, and their labels if every batch has class numbers."""
    batches = _batches(model, data)
    first = next(batches, None)
    if first is None:
        raise InputError("The data holds no inputs.")
    read = _reader(model, first)
    parts = []
    labels = []
    count = size = 0
    for batch in chain([first], batches):
        try:
            given = read(batch)
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(f"The batches are not all of one form ({error!r}).") from error
        parts.append(_checked(given))
        labels.append(_labels(batch, given))
        first_shapes, shapes = _input_shapes(parts[0]), _input_shapes(parts[-1])
        if first_shapes != shapes:
            raise InputError(
                f"The batches differ in shape: an input is {first_shapes} in one and {shapes} in "
                "another. Resize or pad them to one size."
            )
        count += len(given)
        size += sum(tensor.nbytes for tensor in parts[-1].tensors)
        if count > MAX_INPUTS or size > MAX_BYTES:
            raise InputError(
                f"The data is over the limit of {MAX_INPUTS:,} inputs or {MAX_BYTES >> 30} GiB. "
                "A random one or two thousand inputs are enough."
            )
    columns = zip(*(part.tensors for part in parts), strict=True)
    tensors = [torch.cat(column) if len(parts) > 1 else column[0] for column in columns]
    if not all(piece.isfinite().all() for tensor in tensors for piece in tensor.split(_BATCH_SIZE)):
        raise InputError("The inputs hold NaN or infinite values. Remove those inputs.")
    known = [part for part in labels if part is not None]
    all_labels = torch.cat(known) if len(known) == len(parts) else None
    return replace(parts[0], tensors=tensors), all_labels
