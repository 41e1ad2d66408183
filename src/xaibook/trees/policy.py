"""An ML-Agents policy, read from its ONNX file and run by onnxruntime."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

import numpy as np
import onnx

from xaibook.core.errors import InputError
from xaibook.core.onnx.graph import MAX_VALUES, Graph, count_values
from xaibook.core.onnx.reading import read_model
from xaibook.core.onnx.runtime import open_session
from xaibook.trees.heads import CONTINUOUS, DISCRETE, EITHER, declared_sizes, find_heads

_ADVICE = "Use the .onnx file that mlagents-learn writes under results/RUN_ID/."
_BATCH = 256
_SHARE_OF_ENTITIES_PRESENT = 0.7
_CONTROL_FLOW = ("If", "Loop", "Scan")


class Policy:
    """The network in an ML-Agents export, without the masking and sampling that follow it.

    Attributes:
        path: The file.
        inputs: Each input's shape without the batch axis, by name. Action masks are left out.
        branches: The number of actions in each discrete branch.
        continuous: The number of continuous actions.
        heads: The names in the file of each branch's logits, then of the continuous mean.
        graph: The part of the file that computes the heads.
        capacity: How many observations can be run at once, within the limit on size.

    Raises:
        InputError: The file is not a whole ML-Agents policy, or it is too large.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        whole = Graph(read_model(self.path, _ADVICE))
        heads = find_heads(whole)
        self.heads = heads.logits + heads.means
        if not self.heads:
            raise InputError(
                f"{self.path} is an ONNX file, but not an ML-Agents policy: no dense layer leads "
                f"to an output named {DISCRETE[0]}, {CONTINUOUS[0]} or {EITHER}. "
                f"Its outputs are: {', '.join(whole.outputs[:10]) or 'none'}."
            )
        needed = set(whole.upstream(self.heads))
        self._check_operators({whole.operator(name) for name in needed} - {""}, heads.foreign)
        self.inputs = {n: self._shape(value) for n, value in whole.inputs.items() if n in needed}

        with self._reporting_damage():
            single = whole.cut(self.heads, {n: (1, *shape) for n, shape in self.inputs.items()})
            if (values := count_values(single)) > MAX_VALUES:
                raise InputError(
                    f"{self.path} computes {values:,} numbers for one observation. "
                    f"The limit is {MAX_VALUES:,}."
                )
            self.capacity = min(_BATCH, MAX_VALUES // values)
            model = whole.cut(self.heads, {n: ("batch", *s) for n, s in self.inputs.items()})
            self.graph = Graph(model)
            self._session = open_session(model.SerializeToString())
            samples = self.examples(3)
            one_by_one = self._run(samples, 1)
            sizes = [output.shape[1] for output in one_by_one]
            self.branches = tuple(sizes[: len(heads.logits)])
            self.continuous = sum(sizes[len(heads.logits) :])
            self._check_sizes(whole, len(heads.means))

        # Some exports fix the batch size at 1, or put the memory's batch axis in the wrong place.
        self._batch = 1
        with suppress(Exception):
            pairs = zip(self._run(samples, _BATCH), one_by_one, strict=True)
            if all(np.allclose(a, b, rtol=1e-4, atol=1e-4) for a, b in pairs):
                self._batch = self.capacity

    def __repr__(self) -> str:
        return (
            f"Policy({str(self.path)!r}, inputs={self.inputs}, "
            f"branches={self.branches}, continuous={self.continuous})"
        )

    @property
    def output_sizes(self) -> dict[str, int]:
        """A name for each of :meth:`outputs`, and its number of actions."""
        sizes = {f"branch_{place}": size for place, size in enumerate(self.branches)}
        if self.continuous:
            sizes["continuous_mean"] = self.continuous
        return sizes

    def logits(self, inputs: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        """The unmasked logits of each discrete branch, of shape (batch, actions)."""
        return self.outputs(inputs)[: len(self.branches)]

    def outputs(self, inputs: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        """The logits of each branch, then the unclipped mean of any continuous actions."""
        arrays = {}
        for name, shape in self.inputs.items():
            if name not in inputs:
                raise InputError(f"{self.path} needs an input {name} of shape {_batched(shape)}.")
            arrays[name] = np.asarray(inputs[name])
            if arrays[name].shape[1:] != shape:
                raise InputError(
                    f"{self.path} takes {name} in the shape {_batched(shape)}, "
                    f"not {arrays[name].shape}."
                )
        counts = {len(array) for array in arrays.values()}
        if len(counts) > 1:
            raise InputError(f"The inputs for {self.path} differ in batch size: {sorted(counts)}.")
        if counts == {0}:
            return [np.zeros((0, size), np.float32) for size in self.output_sizes.values()]
        return self._run(arrays, self._batch)

    def examples(self, count: int, seed: int = 0) -> dict[str, np.ndarray]:
        """Random inputs: images in [0, 1], all else in [-1, 1], and some entities absent."""
        random = np.random.default_rng(seed)
        arrays = {}
        for name, shape in self.inputs.items():
            is_image = len(shape) == 3
            values = random.uniform(0 if is_image else -1, 1, (count, *shape))
            if len(shape) == 2 and shape[0] > 1:  # A buffer sensor pads with rows of zeros.
                values *= random.random((count, shape[0], 1)) < _SHARE_OF_ENTITIES_PRESENT
            arrays[name] = values.astype(np.float32)
        return arrays

    def trace(self) -> dict[str, np.ndarray]:
        """Every tensor of :attr:`graph`, by name, as it is for one example."""
        example = self.examples(1)
        names = self.graph.upstream(self.heads)
        computed = [name for name in names if name in self.graph.makers]
        with self._reporting_damage():
            model = self.graph.cut(computed, {n: array.shape for n, array in example.items()})
            session = open_session(model.SerializeToString())
            values = dict(zip(computed, session.run(None, example), strict=True))
            stored = {n: onnx.numpy_helper.to_array(w) for n, w in self.graph.weights.items()}
        return example | stored | values

    def _run(self, inputs: Mapping[str, np.ndarray], batch: int) -> list[np.ndarray]:
        count = len(next(iter(inputs.values())))
        parts = []
        for start in range(0, count, batch):
            feed = {
                name: np.ascontiguousarray(array[start : start + batch], np.float32)
                for name, array in inputs.items()
            }
            rows = min(batch, count - start)
            parts.append([output.reshape(rows, -1) for output in self._session.run(None, feed)])
        return [np.concatenate(head) for head in zip(*parts, strict=True)]

    def _check_operators(self, before: set[str], after: Sequence[str]) -> None:
        if strange := [name for name in before if name in _CONTROL_FLOW or not onnx.defs.has(name)]:
            raise unsupported(self.path, strange)
        if after:
            raise unsupported(self.path, after, " after its last dense layer")

    def _shape(self, value: onnx.ValueInfoProto) -> tuple[int, ...]:
        tensor = value.type.tensor_type
        shape = tuple(axis.dim_value for axis in tensor.shape.dim[1:])
        if tensor.elem_type != onnx.TensorProto.FLOAT or min(shape, default=0) < 1:
            raise InputError(
                f"{self.path} is not an ML-Agents policy that can be read: its input {value.name} "
                "must be float32, with a batch axis and then axes of fixed sizes."
            )
        return shape

    def _check_sizes(self, whole: Graph, means: int) -> None:
        """Refuse a file whose own account of its actions differs from the heads found."""
        if means > 1:
            raise InputError(
                f"{self.path} makes its continuous actions from {means} dense layers, "
                "where an ML-Agents policy has one."
            )
        for kind, found in (("discrete", sum(self.branches)), ("continuous", self.continuous)):
            declared = declared_sizes(whole, kind)
            if found and declared and found not in declared:
                raise InputError(
                    f"{self.path} declares {max(declared)} {kind} actions, but its last dense "
                    f"layers give {found}. Use the file as ML-Agents exported it."
                )

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # The errors of onnx and onnxruntime share no other base class.
            reason = " ".join(str(error).split())[:400]
            raise InputError(
                f"{self.path} is damaged, or not valid ONNX. Export it again. ({reason})"
            ) from error


def unsupported(path: Path, operators: Iterable[str], where: str = "") -> InputError:
    """The error for a file whose network needs operators that are not covered."""
    names = sorted(operators)
    noun = "operators" if len(names) > 1 else "operator"
    return InputError(
        f"{path} uses the unsupported {noun} "
        f"{', '.join(names)}{where}. docs/convert.md lists what is covered."
    )


def _batched(shape: Sequence[int]) -> str:
    return f"(batch, {', '.join(map(str, shape))})"
